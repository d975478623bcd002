#include "reports/record/watched.h"

#include "reports/record/facts.h"
#include "reports/record/findings.h"
#include "reports/record/results.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

void cc_rank_list_add(cc_rank_list *list, int rank)
{
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof *list->at);
    list->at[list->count++] = rank;
}

void cc_rank_groups_free(cc_rank_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t k = 0; k < groups->at[i].history_count; k++)
            free(groups->at[i].history[k]);
        free(groups->at[i].call);
        free(groups->at[i].ranks);
    }
    free(groups->at);
}

void cc_watch_finding_free(cc_watch_finding *finding)
{
    cc_finding_free(&finding->is);
    cc_rank_groups_free(&finding->groups);
    free(finding->field);
    free(finding->communicator);
    free(finding->at_fault.at);
    json_decref(finding->defect);
}

void cc_watch_findings_free(cc_watch_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        cc_watch_finding_free(&findings->at[i]);
    free(findings->at);
}

void cc_unwatched_list_free(cc_unwatched_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->at[i].program);
        free(list->at[i].host);
        free(list->at[i].reason);
    }
    free(list->at);
}

static void set_group(json_t *json, const cc_rank_group *group)
{
    cc_fact_text(json, CC_KEY_CALL, group->call);
    cc_fact_text(json, CC_KEY_SITE, group->site);

    json_t *ranks = cc_fact_list(json, CC_KEY_RANKS), *world_ranks = cc_fact_list(json, CC_KEY_WORLD_RANKS),
           *hosts = cc_fact_list(json, CC_KEY_HOSTS), *before = cc_fact_list(json, CC_KEY_BEFORE);
    for (size_t i = 0; i < group->rank_count; i++) {
        cc_fact_integer(ranks, NULL, group->ranks[i].rank);
        if (group->ranks[i].host) {
            cc_fact_integer(world_ranks, NULL, group->ranks[i].world_rank);
            cc_json_add_once(hosts, cc_json_text(group->ranks[i].host));
        }
    }
    for (size_t i = group->history_count; i > 0; i--)
        cc_fact_text(before, NULL, group->history[i - 1]);

    json_t *callers = group->callers[0] ? cc_fact_list(json, CC_KEY_CALLERS) : NULL;
    for (size_t i = 0; i < CC_CALLERS && group->callers[i]; i++)
        cc_fact_text(callers, NULL, group->callers[i]);
}

json_t *cc_rank_groups_to_json(const cc_rank_groups *groups)
{
    json_t *json = json_array();

    for (size_t i = 0; i < groups->count; i++)
        set_group(cc_fact_group(json, NULL), &groups->at[i]);
    return json;
}

static void set_finding(json_t *json, const cc_watch_finding *finding)
{
    const cc_finding *is = &finding->is;

    cc_fact_text(json, CC_KEY_KIND, cc_kind_name(is->kind));
    cc_fact_text(json, CC_KEY_MESSAGE, is->message);
    if (is->rank >= 0)
        cc_fact_integer(json, CC_KEY_RANK, is->rank);
    cc_fact_text(json, CC_KEY_FIELD, finding->field);
    if (finding->communicator) {
        cc_fact_text(json, CC_KEY_COMMUNICATOR, finding->communicator);
        cc_fact_integer(json, CC_KEY_CALL, is->call);
    }
    if (finding->has_range) {
        cc_fact_integer(json, CC_KEY_INDEX, (int64_t)is->index);
        cc_fact_integer(json, CC_KEY_LAST_INDEX, (int64_t)is->last_index);
    }
    /* No one rank has made a mismatch, so the first of the minority stands for it. */
    if (is->kind == CC_KIND_MISMATCH && finding->at_fault.count)
        cc_fact_integer(json, CC_KEY_RANK, finding->at_fault.at[0]);
    cc_fact_ints(json, CC_KEY_RANKS, finding->at_fault.at, (int)finding->at_fault.count);
    json_object_set_new(json, CC_KEY_CALLS, cc_rank_groups_to_json(&finding->groups));
}

static void set_unwatched(json_t *record, const cc_unwatched_list *list)
{
    json_t *all = cc_fact_list(record, CC_KEY_UNWATCHED);

    for (size_t i = 0; i < list->count; i++) {
        json_t *json = cc_fact_group(all, NULL);

        cc_fact_text(json, CC_KEY_PROGRAM, list->at[i].program);
        cc_fact_integer(json, CC_KEY_PID, list->at[i].pid);
        cc_fact_text(json, CC_KEY_HOST, list->at[i].host);
        cc_fact_text(json, CC_KEY_REASON, list->at[i].reason);
    }
}

static void set_unless_empty(json_t *json, const char *key, const char *text)
{
    if (text && *text)
        cc_fact_text(json, key, text);
}

json_t *cc_workload_call_to_json(const cc_workload_call *call)
{
    json_t *json = json_object();

    cc_fact_text(json, CC_KEY_BACKEND, call->backend);
    set_unless_empty(json, CC_KEY_BUILD, call->build);
    set_unless_empty(json, CC_KEY_PYTHON, call->python);
    cc_fact_text(json, CC_KEY_COLLECTIVE, call->collective);
    cc_fact_text(json, CC_KEY_FORM, call->form);
    set_unless_empty(json, CC_KEY_TYPE, call->type);
    set_unless_empty(json, CC_KEY_OP, call->op);
    cc_fact_integer(json, CC_KEY_COUNT, (int64_t)call->count);
    cc_fact_integer(json, CC_KEY_NP, call->size);
    cc_fact_integer(json, CC_KEY_ROOT, call->root);
    json_object_set_new(json, CC_KEY_IN_PLACE, json_boolean(call->in_place));
    set_unless_empty(json, CC_KEY_LAYOUT, call->is_uneven ? "uneven" : NULL);
    set_unless_empty(json, CC_KEY_COMM, call->is_inter ? "inter" : NULL);
    return json;
}

json_t *cc_generation_to_json(const cc_generation *generation)
{
    json_t *json = json_object();

    cc_fact_integer(json, CC_KEY_PROCESSES, generation->size);
    cc_fact_integer(json, CC_KEY_MATCHED_CALLS, (int64_t)generation->matched_calls);
    set_unless_empty(json, CC_KEY_REASON, generation->failure);
    return json;
}

json_t *cc_watch_case_record(const cc_watch_case *seen)
{
    json_t *record =
        json_pack("{ss ss ss sI sI sI}", CC_KEY_RECORD, "case", CC_KEY_ID, "watch/calls", CC_KEY_SCENARIO,
                  "watch", CC_KEY_PROCESSES, (json_int_t)seen->processes, CC_KEY_COMMUNICATORS,
                  (json_int_t)seen->communicators, CC_KEY_MATCHED_CALLS, (json_int_t)seen->matched_calls);

    cc_set_verdict(record, seen->findings->count ? CC_FAIL : seen->why_unjudged ? CC_SKIP : CC_PASS);
    if (seen->why_unjudged)
        cc_fact_text(record, CC_KEY_REASON, seen->why_unjudged);
    if (seen->unwatched->count)
        set_unwatched(record, seen->unwatched);
    if (seen->wants_digests)
        cc_fact_integer(record, CC_KEY_DIGESTS_DUE, (int64_t)seen->digests_due);
    if (seen->findings->count) {
        json_t *findings = json_array();

        for (size_t i = 0; i < seen->findings->count; i++)
            set_finding(cc_fact_group(findings, NULL), &seen->findings->at[i]);
        cc_record_failure(record, findings);
        cc_fact_text(record, CC_KEY_RERUN, seen->rerun);
    }
    if (!seen->findings->count && !seen->why_unjudged && seen->known) {
        set_finding(record, seen->known);
        json_object_update(record, seen->known->defect);
        cc_set_verdict(record, CC_KNOWN);
        cc_fact_text(record, CC_KEY_RERUN, seen->rerun);
    }
    if (seen->verifies)
        cc_fact_integer(record, CC_KEY_VERIFIED_CALLS, (int64_t)seen->verified_calls);
    if (json_array_size(seen->generations))
        json_object_set(record, CC_KEY_GENERATIONS, seen->generations);
    if (json_array_size(seen->workload))
        json_object_set(record, CC_KEY_WORKLOAD, seen->workload);
    if (seen->digests_file) {
        cc_fact_text(record, CC_KEY_DIGESTS_FILE, seen->digests_file);
        cc_fact_integer(record, CC_KEY_DIGESTS, (int64_t)seen->digests);
    }
    return record;
}
