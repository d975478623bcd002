#include "harness/standalone/sample.h"

#include "reports/record/fields.h"
#include "scenarios/call/user_data.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

static const cc_region *region_with(const cc_regions *outputs, size_t index)
{
    for (const cc_region *region = outputs->at; region < outputs->at + outputs->count; region++)
        if (index >= region->position && index - region->position < region->elements)
            return region->contributors.count ? region : NULL;
    return NULL;
}

static bool fill_terms(const cc_outline *outline, cc_sample *sample)
{
    const cc_step *step = cc_last_step(outline);
    const cc_peers contributors = sample->region->contributors;
    const json_t *seed = json_object_get(outline->job->failure, CC_KEY_SEED);
    const bool is_users = step->c.family == CC_USER_DATA;
    cc_user_data data = {0};
    const cc_inputs inputs = {.type = step->c.pattern.type,
                              .op = step->c.pattern.op,
                              .family = step->c.family,
                              .contributors = sample->part->placement.call.size,
                              .seed =
                                  seed ? (uint64_t)json_integer_value(seed) : outline->job->settings->seed,
                              .data_set = step->data_set,
                              .step = step->input_step,
                              .kernels = cc_kernels_best(),
                              .source = is_users ? cc_user_data_source : NULL,
                              .source_data = &data};
    cc_error ignored;
    const bool has_inputs =
        !is_users || (outline->job->data && cc_user_data_open(&data, outline->job->data, &ignored) == CC_OK);

    for (int i = 0; has_inputs && i < contributors.count; i++)
        cc_inputs_fill(&inputs, cc_peer_at(contributors, i), sample->region->first_index + sample->element, 1,
                       sample->terms + (size_t)i * inputs.type->size);
    cc_user_data_close(&data);
    return has_inputs;
}

/* The program's own arithmetic, on pairs and in a user op on a small float, has no rule for special values.
 */
static bool suits_program(const cc_outline *outline, const cc_sample *sample)
{
    const cc_pattern *p = &cc_last_step(outline)->c.pattern;
    const bool is_emulated = outline->job->capabilities->emulated_types & CC_MEMBER(cc_type_index(p->type));
    const bool computes = cc_is_encoded(p) && (p->op->user_defined || is_emulated);

    if (computes && (p->op->arithmetic == CC_MIN || p->op->arithmetic == CC_MAX))
        return false;
    if (!computes && (p->type->group != CC_PAIR || !p->type->format))
        return true;
    for (int i = 0; i < sample->region->contributors.count; i++)
        if (!isfinite(cc_float_load(p->type->format, sample->terms + (size_t)i * p->type->size)))
            return false;
    return p->op != NULL;
}

bool cc_take_sample(const cc_outline *outline, const cc_rank_part *part, cc_sample *sample)
{
    const json_t *index = json_object_get(outline->job->failure, CC_KEY_INDEX);
    const cc_region *region = region_with(&part->placement.outputs, (size_t)json_integer_value(index));

    if (!index || !region || outline->kind == CC_KIND_INPUT_CHANGED)
        return false;
    *sample = (cc_sample){part, region, (size_t)json_integer_value(index) - region->position,
                          cc_alloc((size_t)region->contributors.count, part->placement.call.type->size)};
    if (fill_terms(outline, sample) && suits_program(outline, sample))
        return true;
    free(sample->terms);
    *sample = (cc_sample){0};
    return false;
}

/* The ranks that do not contribute to the element take the first one's input. */
static const char *term_of(const cc_sample *sample, int rank)
{
    const cc_peers contributors = sample->region->contributors;

    for (int i = 0; i < contributors.count; i++)
        if (sample->part->members[cc_peer_at(contributors, i)] == rank)
            return sample->terms + (size_t)i * sample->part->placement.call.type->size;
    return sample->terms;
}

const char *cc_sample_input(cc_source *source, const cc_pattern *p, const cc_sample *sample)
{
    const char *type = cc_stored_type(source, p);
    cc_text list = {0};

    if (sample->region->contributors.count == 1)
        return cc_define(source, (cc_definition){CC_SECTION_TABLES, "input",
                                                 cc_code(source, "static const %s @ = %s;", type,
                                                         cc_stored_constant(source, p, sample->terms)),
                                                 NULL});
    for (int rank = 0; rank < source->ranks; rank++)
        cc_text_add_item(&list, ", ", "%s", cc_stored_constant(source, p, term_of(sample, rank)));

    const char *text = cc_code(source, "static const %s @[RANKS] = {%s};", type, cc_keep_text(source, &list));
    return cc_code(source, "%s[rank]",
                   cc_define(source, (cc_definition){CC_SECTION_TABLES, "inputs", text, NULL}));
}
