#include "reports/record/findings.h"

#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/assert.h"
#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <stdlib.h>

static bool is_stray_write(cc_kind kind)
{
    return kind == CC_KIND_OVERRUN || kind == CC_KIND_GAP_WRITTEN;
}

static void set_if(bool condition, json_t *json, const char *key, json_int_t value)
{
    if (condition)
        cc_json_set_integer(json, key, value);
}

static void set_causes(json_t *json, const char *key, const cc_table *table, cc_set causes)
{
    json_t *names = json_array();

    for (size_t i = 0; i < table->count; i++)
        if (causes & CC_MEMBER(i))
            json_array_append_new(names, json_string(cc_table_label(table, i)->name));
    if (causes)
        json_object_set(json, CC_KEY_CAUSE, json_array_get(names, 0));
    json_object_set_new(json, key, names);
}

static void set_elements(json_t *json, const cc_finding *finding)
{
    const cc_table *causes = cc_causes_of(finding->kind);
    const bool is_diagnosed = finding->kind == CC_KIND_WRONG_RESULT;

    cc_json_set_integer(json, CC_KEY_INDEX, (json_int_t)finding->index);
    set_if(finding->wrong, json, CC_KEY_WRONG, (json_int_t)finding->wrong);
    set_if(finding->wrong && !finding->cut_short, json, CC_KEY_LAST_INDEX, (json_int_t)finding->last_index);
    cc_json_set_text(json, CC_KEY_EXPECTED, finding->expected.value);
    cc_json_set_text(json, CC_KEY_EXPECTED_BITS, finding->expected.bits);
    if (finding->bound > 0)
        json_object_set_new(json, CC_KEY_BOUND, cc_json_format("%.3Lg", finding->bound));
    cc_json_set_text(json, CC_KEY_OBSERVED, finding->observed.value);
    cc_json_set_text(json, CC_KEY_OBSERVED_BITS, finding->observed.bits);
    if (is_diagnosed || finding->causes)
        set_causes(json, CC_KEY_CAUSES, causes, finding->causes);
    if (is_diagnosed && !finding->causes)
        set_causes(json, CC_KEY_CAUSES_WHERE_WRITTEN, causes, finding->causes_where_written);
    set_if(finding->elements, json, CC_KEY_ELEMENTS, (json_int_t)finding->elements);
    set_if(finding->wrong_estimate, json, CC_KEY_WRONG_ESTIMATE, (json_int_t)finding->wrong_estimate);
}

static void set_standings(json_t *json, const cc_finding *finding)
{
    static const char *const keys[CC_STANDING_COUNT] = {[CC_INSIDE_CALL] = CC_KEY_INSIDE,
                                                        [CC_RETURNED_FROM_CALL] = CC_KEY_RETURNED,
                                                        [CC_BEFORE_CALL] = CC_KEY_NOT_ENTERED};

    for (cc_standing standing = 0; standing < CC_STANDING_COUNT; standing++)
        json_object_set_new(json, keys[standing], json_array());
    for (int process = 0; process < finding->processes; process++)
        json_array_append_new(json_object_get(json, keys[finding->standings[process]]),
                              json_integer(process));
}

static json_t *describe(const cc_finding *finding)
{
    json_t *json = json_object();

    cc_json_set_text(json, CC_KEY_KIND, cc_kind_name(finding->kind));
    cc_json_set_text(json, CC_KEY_MESSAGE, finding->message);
    set_if(finding->rank >= 0, json, CC_KEY_RANK, finding->rank);
    if (finding->has_element)
        set_elements(json, finding);
    set_if(is_stray_write(finding->kind), json, CC_KEY_OFFSET, finding->offset);
    set_if(finding->signal, json, CC_KEY_SIGNAL, finding->signal);
    if (finding->processes)
        set_standings(json, finding);
    if (finding->invariant)
        cc_json_set_text(json, CC_KEY_INVARIANT, finding->invariant);
    set_if(finding->generation >= 0, json, CC_KEY_GENERATION, finding->generation);
    set_if(finding->call >= 0, json, CC_KEY_CALL, finding->call);
    set_if(finding->process >= 0, json, CC_KEY_PROCESS, finding->process);
    return json;
}

json_t *cc_finding_to_json(cc_finding finding)
{
    json_t *json = describe(&finding);

    cc_finding_free(&finding);
    return json;
}

/* -1 unless the key holds an integer from 0 to `most`. */
static json_int_t get_up_to(const json_t *json, const char *key, json_int_t most)
{
    const json_t *value = json_object_get(json, key);

    return json_is_integer(value) && json_integer_value(value) >= 0 && json_integer_value(value) <= most
               ? json_integer_value(value)
               : -1;
}

/* No buffer has more elements, and the sum over all ranks cannot overflow. */
static uint64_t get_count(const json_t *json, const char *key)
{
    const json_int_t count = get_up_to(json, key, INT64_C(1) << 48);

    return count < 0 ? 0 : (uint64_t)count;
}

static cc_set get_causes(const json_t *json, const char *key, const cc_table *table)
{
    cc_set causes = 0;

    for (size_t i = 0; i < table->count; i++)
        if (cc_json_lists(json_object_get(json, key), cc_table_label(table, i)->name))
            causes |= CC_MEMBER(i);
    return causes;
}

static cc_shown_element get_element(const json_t *json, const char *value_key, const char *bits_key)
{
    cc_shown_element shown;

    snprintf(shown.value, sizeof shown.value, "%s", cc_json_get_text(json, value_key));
    snprintf(shown.bits, sizeof shown.bits, "%s", cc_json_get_text(json, bits_key));
    return shown;
}

cc_finding cc_finding_from_json(const json_t *json)
{
    const int kind = cc_kind_of(json);

    if (kind < 0)
        return cc_finding_new(CC_KIND_CRASH, -1, "a rank's report was garbled");

    cc_finding finding = cc_finding_new((cc_kind)kind, (int)get_up_to(json, CC_KEY_RANK, INT_MAX), "%s",
                                        cc_json_get_text(json, CC_KEY_MESSAGE));
    finding.call = get_up_to(json, CC_KEY_CALL, UINT32_MAX);
    finding.has_element = get_up_to(json, CC_KEY_INDEX, INT64_MAX) >= 0;
    finding.index = get_count(json, CC_KEY_INDEX);
    finding.expected = get_element(json, CC_KEY_EXPECTED, CC_KEY_EXPECTED_BITS);
    finding.observed = get_element(json, CC_KEY_OBSERVED, CC_KEY_OBSERVED_BITS);
    finding.bound = strtold(cc_json_get_text(json, CC_KEY_BOUND), NULL);
    finding.causes = get_causes(json, CC_KEY_CAUSES, cc_causes_of(finding.kind));
    finding.causes_where_written = get_causes(json, CC_KEY_CAUSES_WHERE_WRITTEN, cc_causes_of(finding.kind));
    finding.wrong = get_count(json, CC_KEY_WRONG);
    finding.cut_short = finding.wrong && get_up_to(json, CC_KEY_LAST_INDEX, INT64_MAX) < 0;
    finding.last_index = get_count(json, CC_KEY_LAST_INDEX);
    finding.wrong_estimate = get_count(json, CC_KEY_WRONG_ESTIMATE);
    finding.elements = get_count(json, CC_KEY_ELEMENTS);
    finding.offset = cc_json_get_integer(json, CC_KEY_OFFSET);
    return finding;
}

/* A rank can have a finding for each call, of which the worst counts. */
static uint64_t wrong_on_all_ranks(const cc_finding_list *findings, cc_kind kind, int processes)
{
    uint64_t *most = cc_alloc((size_t)processes, sizeof *most), total = 0;

    for (size_t i = 0; i < findings->count; i++) {
        const cc_finding *f = &findings->at[i];
        const uint64_t wrong = f->wrong_estimate ? f->wrong_estimate : f->wrong;
        const int process = f->process < 0 ? 0 : f->process;

        if (f->kind == kind && process < processes && wrong > most[process]) {
            total += wrong - most[process];
            most[process] = wrong;
        }
    }
    free(most);
    return total;
}

static void set_ranks(json_t *json, const cc_finding_list *findings, cc_kind kind, int processes)
{
    bool *affected = cc_alloc((size_t)processes, sizeof *affected);
    json_t *ranks = json_array();

    for (size_t i = 0; i < findings->count; i++)
        if (findings->at[i].kind == kind && findings->at[i].rank >= 0 && findings->at[i].rank < processes)
            affected[findings->at[i].rank] = true;
    for (int rank = 0; rank < processes; rank++)
        if (affected[rank])
            json_array_append_new(ranks, json_integer(rank));
    if (json_array_size(ranks))
        json_object_set(json, CC_KEY_RANKS, ranks);
    json_decref(ranks);
    free(affected);
}

json_t *cc_findings_by_kind(const cc_finding_list *findings, int processes)
{
    json_t *all = json_array();

    for (cc_kind kind = 0; kind < CC_KIND_COUNT; kind++) {
        const cc_finding *best = cc_best_of_kind(findings, kind);

        if (!best)
            continue;

        json_t *json = describe(best);
        set_ranks(json, findings, kind, processes);
        if (best->wrong)
            cc_json_set_integer(json, CC_KEY_WRONG_ON_ALL_RANKS,
                                (json_int_t)wrong_on_all_ranks(findings, kind, processes));
        json_array_append_new(all, json);
    }
    return all;
}

void cc_record_failure(json_t *record, json_t *findings)
{
    CC_ASSERT(json_array_size(findings) > 0);
    cc_set_verdict(record, CC_FAIL);
    json_object_update(record, json_array_get(findings, 0));
    json_array_remove(findings, 0);
    if (json_array_size(findings))
        json_object_set(record, CC_KEY_OTHER_FINDINGS, findings);
    json_decref(findings);
}

void cc_fail_after_all(json_t *record, cc_finding finding)
{
    json_object_del(record, CC_KEY_REASON);
    cc_record_failure(record, json_pack("[o]", cc_finding_to_json(finding)));
}

int cc_kind_of(const json_t *finding)
{
    return cc_table_index(&cc_kinds, cc_json_get_text(finding, CC_KEY_KIND));
}
