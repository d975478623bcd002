#include "harness/supervisor/bugs/search.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/record/results.h"
#include "support/clock.h"
#include "support/json.h"

#include <stdlib.h>

void cc_search_free(cc_search *search)
{
    json_decref(search->before);
    json_decref(search->after);
    json_decref(search->records);
    json_decref(search->symptoms);
}

bool cc_has_time(const cc_search *search)
{
    return cc_now() < search->end;
}

bool cc_all_cost_launches(const cc_search *search)
{
    return search->needs_fresh_jobs || search->at_shutdown || json_array_size(search->before) ||
           json_array_size(search->after);
}

bool cc_failures_cost_launches(const cc_search *search)
{
    return cc_all_cost_launches(search) || cc_ends_job(search->original);
}

const cc_bug *cc_bug_explaining(const cc_bug *bugs, const cc_scenario_case *s, const json_t *record,
                                bool by_symptom)
{
    const bool at_shutdown = cc_json_is(record, CC_KEY_SCENARIO, "shutdown");

    for (const cc_bug *bug = bugs; bug; bug = bug->next)
        if (bug->at_shutdown == at_shutdown &&
            (by_symptom ? cc_is_among_symptoms(bug->symptoms, record)
                        : cc_are_related(json_array_get(bug->symptoms, 0), record)) &&
            cc_trigger_explains(&bug->trigger, s))
            return bug;
    return NULL;
}

/* A command runs an id only once, so a repeat could not be rerun. */
static bool add_id(json_t *set, const cc_scenario_case *s)
{
    char *id = cc_flaw_of(s) ? NULL : cc_id_of(s);
    const bool is_new = id && !json_object_get(set, id);

    if (is_new)
        json_object_set_new(set, id, json_null());
    free(id);
    return is_new;
}

static bool add_resized(json_t *set, const json_t *ids, int processes)
{
    bool fit = true;

    for (size_t i = 0; fit && i < json_array_size(ids); i++) {
        cc_scenario_case s;
        cc_error flaw;

        if (cc_read_case(cc_json_text_at(ids, i), &s, &flaw) != CC_OK)
            return false;

        const cc_scenario_case resized = cc_resized(&s, processes, s.c.pattern.count);
        fit = add_id(set, &resized);
        cc_scenario_case_free(&s);
    }
    return fit;
}

json_t *cc_ids_around(const cc_search *search, const cc_scenario_case *variant)
{
    const int processes = variant->c.pattern.size;
    json_t *set = json_object(), *ids = NULL;

    if (add_resized(set, search->before, processes) && add_id(set, variant) &&
        add_resized(set, search->after, processes))
        ids = json_array();
    for (void *at = json_object_iter(set); ids && at; at = json_object_iter_next(set, at))
        json_array_append_new(ids, json_string(json_object_iter_key(at)));
    json_decref(set);
    return ids;
}

/* A symptom that only the original has shown is its own, even within the trigger of another bug. */
static bool is_of_other_bug(const cc_search *search, const cc_scenario_case *variant, const json_t *record)
{
    return !json_array_size(search->after) &&
           cc_bug_explaining(search->known, variant, record, cc_are_alike(search->original, record));
}

static cc_variant_result result_of(cc_search *search, const cc_scenario_case *variant, const json_t *record)
{
    if (cc_verdict_of(record) == CC_PASS)
        return CC_VARIANT_PASSES;
    if (cc_verdict_of(record) != CC_FAIL)
        return CC_VARIANT_IS_UNJUDGED;
    if (!(search->is_strict ? cc_are_alike : cc_are_related)(search->original, record) ||
        is_of_other_bug(search, variant, record))
        return CC_VARIANT_FAILS_OTHERWISE;
    if (search->symptoms)
        cc_add_symptom(search->symptoms, record);
    return CC_VARIANT_FAILS;
}

static json_t *run(const cc_search *search, const json_t *ids, bool in_fresh_job, bool expects_hang)
{
    const cc_replay replay = {.ids = ids,
                              .tries = search->tries ? search->tries : 1,
                              .in_fresh_job = in_fresh_job || cc_all_cost_launches(search),
                              .with_shutdown = search->at_shutdown,
                              .expects_hang = expects_hang && cc_kind_of(search->original) == CC_KIND_HANG,
                              .is_about_time = cc_kind_of(search->original) == CC_KIND_TIMEOUT,
                              .end = search->end,
                              .purpose = search->purpose};

    return cc_has_time(search) ? search->replay(search->context, &replay) : NULL;
}

cc_variant_result cc_run_variant(cc_search *search, const cc_scenario_case *variant)
{
    json_t *ids = cc_is_in_space(search->space, variant) ? cc_ids_around(search, variant) : NULL;

    if (!ids)
        return CC_VARIANT_IS_INVALID;

    char *key = json_dumps(ids, JSON_COMPACT);
    search->records = search->records ? search->records : json_object();
    if (!json_object_get(search->records, key)) {
        json_t *record = run(search, ids, false, !search->needs_fresh_jobs);

        /* One for which time was up may get another turn. */
        if (record || cc_has_time(search))
            json_object_set_new(search->records, key, record ? record : json_null());
    }

    const cc_variant_result result = result_of(search, variant, json_object_get(search->records, key));
    free(key);
    json_decref(ids);
    return result;
}

cc_variant_result cc_run_again(cc_search *search, const cc_scenario_case *variant, bool in_fresh_job,
                               json_t **record)
{
    json_t *ids = cc_ids_around(search, variant),
           *again = ids ? run(search, ids, in_fresh_job, !record) : NULL;
    const cc_variant_result result = ids ? result_of(search, variant, again) : CC_VARIANT_IS_INVALID;

    if (record)
        *record = json_incref(again);
    json_decref(again);
    json_decref(ids);
    return result;
}
