/* The order study: surveys the case's call, and holds the trees to predicting further calls bit for bit. */
#include "scenarios/audit/survey.h"

#include "oracles/fast/filter.h"
#include "oracles/model/real.h"
#include "support/memory.h"

#include <stdlib.h>

enum { REPLAYS = 4, MOST_LISTED = 64 };

/* An accumulator that starts at +0 changes the sign of a zero, and not the tree. */
static bool same_sum(cc_real a, cc_real b)
{
    return a == b || cc_real_same(a, b);
}

/* With the terms widened to the type in which the library adds, and the result narrowed again. */
static size_t count_misses(const cc_filter *filter, const cc_tree *tree, const cc_type *wide,
                           const char *results)
{
    const cc_float_format *format = filter->inputs->type->format;
    const size_t count = filter->count, terms = (size_t)filter->terms.count;
    char *rows = cc_alloc(terms * count, wide->size);
    size_t misses = 0;

    for (size_t term = 0; term < terms; term++) {
        const char *row = cc_term(filter->terms, (int)term);

        if (wide->format == format)
            memcpy(rows + term * count * wide->size, row, count * wide->size);
        for (size_t i = 0; wide->format != format && i < count; i++)
            cc_float_store(wide->format, rows + (term * count + i) * wide->size,
                           cc_float_load(format, row + i * format->size));
    }

    const char *sums = cc_tree_replay(tree, &(cc_rule){.type = wide, .op = filter->inputs->op},
                                      (cc_terms){rows, count * wide->size, (int)terms}, count);
    for (size_t i = 0; i < count; i++)
        misses += (wide->format != format ||
                   memcmp(sums + i * format->size, results + i * format->size, format->size) != 0) &&
                  !same_sum(wide->format == format
                                ? cc_real_load(format, sums + i * format->size)
                                : cc_float_round(format, cc_float_load(wide->format, sums + i * wide->size)),
                            cc_real_load(format, results + i * format->size));
    free(rows);
    return misses;
}

static size_t replay(const cc_survey *found, const cc_inputs *data, const cc_type *wide,
                     const cc_audit_result *result)
{
    size_t misses = 0, at = 0;
    cc_filter filter;

    cc_filter_init(&filter, data, result->contributors, result->count);
    for (const cc_stretch *region = found->regions.at; region < found->regions.at + found->regions.count;
         region++) {
        for (; at < region->end; at += filter.count) {
            cc_filter_load(&filter, cc_peer_run(0, result->contributors), at,
                           cc_min_size(filter.capacity, region->end - at));
            misses += count_misses(&filter, &found->trees[region->value], wide,
                                   result->values + at * data->type->size);
        }
    }
    cc_filter_free(&filter);
    return misses;
}

/* The narrowest type that can stand for an accumulator of so many bits. */
static const cc_type *type_with(int precision, const cc_type *own)
{
    for (size_t i = 0; precision > own->format->precision && i < cc_types.count; i++)
        if (cc_type_at(i)->group == CC_FLOAT && cc_type_at(i)->format->precision >= precision &&
            cc_type_at(i)->format->min_exponent <= own->format->min_exponent)
            return cc_type_at(i);
    return own;
}

/* The first is the case's own data, and the others random, as that may hide the order. */
static cc_status confirm(cc_baseline *s, cc_survey *found, const cc_type *wide, cc_error *err)
{
    cc_case drawn = s->c;
    cc_variant variant = cc_usual_variant(s);
    size_t misses = 0, replayed = 0;
    cc_audit_result result;

    drawn.family = CC_RANDOM;
    for (uint64_t call = 0; call < REPLAYS; call++) {
        const cc_inputs data = call ? cc_rank_inputs(s->rank, &drawn, s->comm.size, call) : s->data;

        variant.data = &data;

        const cc_status status = cc_baseline_call_whole(s, &variant, &result, err);
        if (status != CC_OK)
            return status;
        if (!call)
            cc_baseline_note_usual(s, &result);
        if (found->kind == CC_TREES && found->regions.count) {
            misses += replay(found, &data, wide, &result);
            replayed += result.count;
        }
    }
    if (replayed) {
        cc_fact_integer(s->rank->facts, CC_KEY_REPLAYED_ELEMENTS, (int64_t)replayed);
        cc_fact_integer(s->rank->facts, CC_KEY_REPLAY_MISSES, (int64_t)misses);
    }
    found->kind = misses ? CC_NO_STABLE_TREE : found->kind;
    return CC_OK;
}

static void record_regions(const cc_survey *found, cc_facts *facts)
{
    cc_fact_integer(facts, CC_KEY_REGIONS, (int64_t)found->regions.count);

    cc_facts *trees = cc_fact_list(facts, CC_KEY_TREES);
    for (size_t i = 0; i < found->regions.count && i < MOST_LISTED; i++) {
        cc_facts *region = cc_fact_group(trees, NULL);

        cc_fact_integer(region, CC_KEY_FIRST, (int64_t)(i ? found->regions.at[i - 1].end : 0));
        cc_fact_integer(region, CC_KEY_LAST, (int64_t)found->regions.at[i].end - 1);
        cc_state_tree(&found->trees[found->regions.at[i].value], region);
    }
}

cc_status cc_study_order(cc_baseline *s, cc_error *err)
{
    const cc_variant variant = cc_usual_variant(s);
    cc_status status = cc_baseline_settle(s, &variant, err);
    cc_survey found = {0};
    int precision = 0;

    if (status == CC_OK)
        status = cc_take_survey(s, s->c.pattern.count, &found, err);
    if (status == CC_OK)
        status = cc_study_arithmetic(s, &precision, err);
    if (status == CC_OK)
        status = confirm(s, &found, type_with(precision, s->data.type), err);
    if (status == CC_OK && s->comm.rank == cc_baseline_reader(s)) {
        cc_describe_survey(&found, s->rank->facts);
        if (found.kind == CC_TREES)
            record_regions(&found, s->rank->facts);
    }
    cc_survey_free(&found);
    return status;
}
