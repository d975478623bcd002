#include "harness/supervisor/defects/known_defects.h"

#include "harness/worker/protocol.h"
#include "oracles/judge/causes.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool cpu_has(const char *flag)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char word[64];
    bool found = false;

    while (file && !found && fscanf(file, "%63s", word) == 1)
        found = strcmp(word, flag) == 0;
    if (file)
        fclose(file);
    return found;
}

/* Only letters and digits count, so OpenMPI and open-mpi are Open MPI. */
static bool same_library(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a && !isalnum((unsigned char)*a))
            a++;
        while (*b && !isalnum((unsigned char)*b))
            b++;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

static bool is_among_releases(const json_t *library, const cc_releases *releases)
{
    const char *version = cc_json_get_text(library, CC_KEY_VERSION),
               *imitated = cc_json_get_text(library, CC_KEY_IMITATES);

    return (same_library(releases->library, cc_json_get_text(library, CC_KEY_NAME)) ||
            (*imitated && same_library(releases->library, imitated))) &&
           (!releases->first || cc_compare_versions(version, releases->first) >= 0) &&
           (!releases->last || cc_compare_versions(version, releases->last) <= 0);
}

static bool has_variables(const json_t *environment, json_t *needed)
{
    const char *name;
    const json_t *value;

    json_object_foreach (needed, name, value)
        if (!json_equal(json_object_get(environment, name), value))
            return false;
    return true;
}

void cc_defects_select(cc_defects *defects, const json_t *library, const json_t *environment)
{
    for (cc_defect *defect = defects->at; defect < defects->at + defects->count; defect++) {
        defect->applies = false;
        for (size_t i = 0; i < defect->release_count; i++)
            defect->applies |= is_among_releases(library, &defect->releases[i]);
        defect->applies = defect->applies && (!defect->cpu || cpu_has(defect->cpu)) &&
                          has_variables(environment, defect->environment);
    }
}

static bool is_in_ranges(json_int_t number, const json_t *ranges)
{
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_t *range = json_array_get(ranges, i);

        if (json_is_array(range) && number >= json_integer_value(json_array_get(range, 0)) &&
            number <= json_integer_value(json_array_get(range, 1)))
            return true;
    }
    return false;
}

/* In a split, either half counts. */
static bool has_total_in(const json_t *record, const json_t *ranges)
{
    const json_int_t bytes = cc_json_get_integer(record, CC_KEY_BYTES),
                     smaller = cc_json_get_integer(record, CC_KEY_SMALLEST_COMM),
                     larger = cc_json_get_integer(record, CC_KEY_NP) - smaller;
    const bool is_split = cc_json_is(record, CC_KEY_COMM, cc_table_label(&cc_comm_kinds, CC_SPLIT)->name);

    return json_object_get(record, CC_KEY_BYTES) &&
           (is_in_ranges(bytes * smaller, ranges) || (is_split && is_in_ranges(bytes * larger, ranges)));
}

static bool allows_usual(const cc_defect *defect, const char *trait)
{
    for (cc_set left = defect->usual; left; left &= left - 1)
        if (strcmp(cc_parameters[__builtin_ctzll(left)].name, trait) == 0)
            return true;
    return false;
}

/* A record leaves out a rare trait, such as large_count or idiom, where it is false or usual. */
static bool meets(const cc_defect *defect, const json_t *record, const char *trait, const json_t *choices)
{
    const json_t *value = json_object_get(record, trait);

    if (json_is_integer(value))
        return is_in_ranges(json_integer_value(value), choices);
    if (!value && strcmp(trait, CC_KEY_TOTAL_BYTES) == 0)
        return has_total_in(record, choices);
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (json_equal(value ? value : json_false(), json_array_get(choices, i)))
            return true;
    return !value && allows_usual(defect, trait);
}

static bool allows(const cc_defect *defect, const char *trait, const char *value)
{
    return !json_object_get(defect->when, trait) ||
           cc_json_lists(json_object_get(defect->when, trait), value);
}

static bool is_about_one_of(const cc_defect *defect, const json_t *record, const json_t *library_calls)
{
    bool found = false;

    for (size_t i = 0; !found && i < cc_collectives.count; i++) {
        const char *collective = cc_table_label(&cc_collectives, i)->name;

        /* The last stands for a function that serves every form. */
        for (size_t k = 0; !found && allows(defect, "collective", collective) && k <= cc_forms.count; k++) {
            const char *form = k < cc_forms.count ? cc_table_label(&cc_forms, k)->name : NULL;
            char *call = cc_library_call_name(collective, form);

            found = json_object_get(library_calls, call) &&
                    allows(defect, "form", form ? form : cc_json_get_text(record, CC_KEY_FORM));
            free(call);
        }
    }
    return found;
}

static json_int_t divide_up(json_int_t number, json_int_t divisor)
{
    return number / divisor + (number % divisor != 0);
}

/* The index of the first element that is in no piece; the count, or more, if there is none. */
static json_int_t start_of_remainder(const cc_division *division, const json_t *record)
{
    const json_int_t count = cc_json_get_integer(record, CC_KEY_COUNT),
                     bytes = cc_json_get_integer(record, CC_KEY_BYTES);

    if (count < 1 || bytes < count)
        return count;

    const json_int_t begun = divide_up(bytes, division->piece_bytes),
                     pieces = begun < division->most_pieces ? begun : division->most_pieces,
                     vector = divide_up(division->vector_bytes, bytes / count);
    return pieces * divide_up(count / pieces, vector) * vector;
}

static bool is_in_remainder(const cc_defect *defect, const json_t *record, json_int_t index)
{
    return !defect->remainder.piece_bytes || index >= start_of_remainder(&defect->remainder, record);
}

/* The row that a trait names, or the first if the case has no such trait. */
static size_t row_of(const json_t *record, cc_parameter_row parameter)
{
    const cc_parameter *trait = &cc_parameters[parameter];
    const int row = cc_table_index(trait->names, cc_json_get_text(record, trait->name));

    return row < 0 ? 0 : (size_t)row;
}

/* Whether a piece ends inside the last item of a block that some rank sends to itself. */
static bool splits_last_item(size_t piece_bytes, const json_t *record)
{
    const cc_pattern p = {.collective = (cc_collective)row_of(record, CC_PARAMETER_COLLECTIVE),
                          .type = cc_type_at(row_of(record, CC_PARAMETER_TYPE)),
                          .datatypes = cc_datatype_pair_at(row_of(record, CC_PARAMETER_DATATYPE)),
                          .layout = (cc_layout)row_of(record, CC_PARAMETER_LAYOUT),
                          .count = (size_t)cc_json_get_integer(record, CC_KEY_COUNT),
                          .size = (int)cc_json_get_integer(record, CC_KEY_NP)};
    const size_t packed =
        p.type->group == CC_PAIR ? p.type->scalar_size + cc_pair_index_size(p.type) : p.type->size;

    for (int rank = 0; rank < p.size; rank++) {
        const size_t bytes = cc_elements_between(&p, rank, rank) * packed, last_piece = bytes % piece_bytes;

        if (bytes > piece_bytes && last_piece && last_piece < packed * (size_t)p.datatypes->send->elements)
            return true;
    }
    return false;
}

static bool is_triggered(const cc_defect *defect, const json_t *record, const json_t *library_calls)
{
    if (!defect->applies || !is_in_remainder(defect, record, cc_json_get_integer(record, CC_KEY_COUNT) - 1))
        return false;
    if (defect->preload && !cc_json_get_integer(json_object_get(record, CC_KEY_ENTERED), defect->preload))
        return false;
    library_calls = defect->preload ? NULL : library_calls;

    /* There, a call that reached the library may have been the case's other one. */
    const bool has_companion = row_of(record, CC_PARAMETER_IDIOM) == CC_MIXED_FORMS;
    for (void *at = json_object_iter(defect->when); at; at = json_object_iter_next(defect->when, at)) {
        const char *trait = json_object_iter_key(at);
        /* A preload may hand the call on as another collective, or in another form. */
        const bool is_preloads_choice = library_calls && !has_companion && !defect->in_datatype &&
                                        (strcmp(trait, "collective") == 0 || strcmp(trait, "form") == 0);

        if (!is_preloads_choice && !meets(defect, record, trait, json_object_iter_value(at)))
            return false;
    }
    if (defect->split_at && !splits_last_item((size_t)defect->split_at, record))
        return false;
    return !library_calls || defect->in_datatype || is_about_one_of(defect, record, library_calls);
}

cc_expected cc_defects_expect(const cc_defects *defects, const json_t *record, const json_t *library_calls)
{
    const cc_set end_the_job = CC_MEMBER(CC_KIND_HANG) | CC_MEMBER(CC_KIND_CRASH) | CC_MEMBER(CC_KIND_ERROR);
    cc_expected expected = {0};

    for (size_t i = 0; i < defects->count; i++) {
        const cc_defect *defect = &defects->at[i];

        if (!is_triggered(defect, record, library_calls))
            continue;

        expected.failure = true;
        expected.hang |= (defect->kinds & CC_MEMBER(CC_KIND_HANG)) != 0;
        if (defect->corrupts_memory)
            expected.corrupting = defect;
        if (defect->reproduced && (defect->corrupts_memory || defect->kinds & end_the_job))
            expected.repeated = defect;
    }
    return expected;
}

/* Spares the planner most of its records. */
static bool may_be_triggered(const cc_defect *defect, const cc_case *c)
{
    if (!defect->applies ||
        (defect->parameters & ~defect->usual & CC_MEMBER(CC_PARAMETER_ALGORITHM) && !c->algorithm[0]))
        return false;
    for (cc_set left = defect->parameters; left; left &= left - 1) {
        const cc_parameter_row parameter = (cc_parameter_row)__builtin_ctzll(left);

        if (defect->levels[parameter] &&
            !(defect->levels[parameter] & CC_MEMBER(cc_level_of(&cc_whole_space, c, parameter))))
            return false;
    }
    return true;
}

cc_set cc_defects_rule_out(const cc_defects *defects, const cc_case *c)
{
    json_t *record = NULL;
    cc_set parameters = 0;

    for (size_t i = 0; !parameters && i < defects->count; i++) {
        if (!may_be_triggered(&defects->at[i], c))
            continue;
        if (!record) {
            record = json_pack("{ss}", CC_KEY_SCENARIO, cc_scenario_at(CC_MATCHED)->syntax.label.name);
            cc_case_traits(c, record);
        }
        if (is_triggered(&defects->at[i], record, NULL))
            parameters = defects->at[i].parameters | CC_MEMBER(CC_PARAMETER_COLLECTIVE);
    }
    json_decref(record);
    return parameters;
}

/* A prediction that has a cause needs it to be among `causes`. */
static bool predicts_one_of(const cc_defect *defect, const cc_finding *finding, cc_set causes)
{
    for (size_t i = 0; i < defect->prediction_count; i++) {
        const cc_prediction *prediction = &defect->predictions[i];

        if (prediction->kind == finding->kind && (!prediction->cause || prediction->cause & causes) &&
            strstr(finding->message, prediction->message))
            return true;
    }
    return false;
}

static bool predicts(const cc_defect *defect, const json_t *record, const cc_finding *finding)
{
    const bool predicted =
        predicts_one_of(defect, finding, finding->causes) ||
        (predicts_one_of(defect, finding, finding->causes_where_written) &&
         predicts_one_of(defect, finding, CC_MEMBER(cc_table_index(&cc_causes, "unwritten"))));

    /* A finding has the index of its first element. */
    return predicted && is_in_remainder(defect, record, (json_int_t)finding->index);
}

static bool predicts_all(const cc_defect *defect, const json_t *record, const cc_finding_list *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (!defect->corrupts_memory && !predicts(defect, record, &findings->at[i]))
            return false;
    return findings->count > 0;
}

static const cc_defect *predictor_of(const cc_defects *defects, const json_t *record,
                                     const json_t *library_calls, const cc_finding *finding)
{
    for (const cc_defect *defect = defects->at; defect < defects->at + defects->count; defect++)
        if (predicts(defect, record, finding) && is_triggered(defect, record, library_calls))
            return defect;
    return NULL;
}

/* A case can meet two defects at once. Returns the entry of its first finding, if each has one. */
static const cc_defect *explain_each(const cc_defects *defects, const json_t *record,
                                     const json_t *library_calls, const cc_finding_list *findings)
{
    const cc_defect *defect = NULL;

    for (size_t i = findings->count; i--;)
        if (!(defect = predictor_of(defects, record, library_calls, &findings->at[i])))
            break;
    return defect;
}

const cc_defect *cc_defects_explain(const cc_defects *defects, const json_t *record,
                                    const json_t *library_calls, const cc_finding_list *findings)
{
    const cc_defect *first = NULL;

    for (const cc_defect *defect = defects->at; defect < defects->at + defects->count; defect++)
        if (predicts_all(defect, record, findings) && is_triggered(defect, record, library_calls))
            first = first && !first->corrupts_memory ? first : defect;
    return first ? first : explain_each(defects, record, library_calls, findings);
}

void cc_defects_count(cc_defects *defects, const json_t *record, const json_t *library_calls,
                      const cc_finding_list *findings)
{
    for (cc_defect *defect = defects->at; defect < defects->at + defects->count; defect++) {
        if (!is_triggered(defect, record, library_calls))
            continue;
        /* Other scenarios share the traits, but may not make the calls that show the defect. */
        defect->triggered +=
            json_object_get(defect->when, CC_KEY_SCENARIO) || !json_object_get(record, CC_KEY_SITUATION);
        defect->reproduced += predicts_all(defect, record, findings);
    }
}

void cc_defects_list_stale(const cc_defects *defects, json_t *ids)
{
    const cc_defect *const end = defects->at + defects->count;

    for (const cc_defect *entry = defects->at, *next; entry < end; entry = next) {
        size_t triggered = entry->triggered, reproduced = entry->reproduced;

        for (next = entry + 1; next < end && next->is_further_trigger; next++) {
            triggered += next->triggered;
            reproduced += next->reproduced;
        }
        if (triggered && !reproduced && !entry->corrupts_memory)
            cc_json_add_once(ids, cc_json_text(entry->id));
    }
}
