/* Finds what it takes for a failure to come back: nothing, more tries, a fresh job, or earlier cases. */
#include "harness/supervisor/bugs/search.h"

#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>

enum { RUNS_TO_TRUST = 30, LAUNCHES_TO_TRUST = 2, MOST_RUNS = 400, MOST_TRIES = 1000, RECENT_CASES = 16 };

/* Of what is left of the time. */
#define SHARE_FOR_REPEATS 0.1

#define CHANCE_TO_MISS 1e-3

typedef struct {
    cc_recurrence counts;
    unsigned first_failure, last_failure, last_pass; /* runs, from 1; or 0 */
} repeats;

static repeats repeat_alone(cc_search *search, const cc_scenario_case *s)
{
    const double end = cc_now() + SHARE_FOR_REPEATS * (search->end - cc_now());
    const unsigned enough = cc_failures_cost_launches(search) ? LAUNCHES_TO_TRUST : RUNS_TO_TRUST;
    repeats r = {0};

    while (r.counts.runs < (r.last_pass ? MOST_RUNS : enough) && (!r.counts.runs || cc_now() < end)) {
        const cc_variant_result result = cc_run_again(search, s, !r.counts.runs, NULL);

        if (result != CC_VARIANT_FAILS && result != CC_VARIANT_PASSES)
            break;
        r.counts.runs++;
        r.counts.failures += result == CC_VARIANT_FAILS;
        *(result == CC_VARIANT_FAILS ? &r.last_failure : &r.last_pass) = r.counts.runs;
        r.first_failure = r.first_failure ? r.first_failure : r.last_failure;
    }
    return r;
}

/* If the case fails after these, they become its history. Takes the reference. */
static bool fails_after(cc_search *search, const cc_scenario_case *s, json_t *ids)
{
    json_t *old = search->before;

    search->before = ids;

    /* Alone it has passed, and would now run in a job that an earlier trial may have damaged. */
    const bool fails = cc_all_cost_launches(search) && cc_run_variant(search, s) == CC_VARIANT_FAILS;
    json_decref(fails ? old : ids);
    search->before = fails ? ids : old;
    return fails;
}

/* A new array. */
static json_t *without(const json_t *ids, size_t first, size_t end)
{
    json_t *rest = json_array();

    for (size_t i = 0; i < json_array_size(ids); i++)
        if (i < first || i >= end)
            json_array_append(rest, json_array_get(ids, i));
    return rest;
}

static json_t *of_same_collective(const json_t *ids, const cc_scenario_case *like)
{
    json_t *same = json_array();

    for (size_t i = 0; i < json_array_size(ids); i++) {
        cc_scenario_case s;
        cc_error flaw;

        if (cc_read_case(cc_json_text_at(ids, i), &s, &flaw) != CC_OK)
            continue;
        if (s.c.pattern.collective == like->c.pattern.collective)
            json_array_append(same, json_array_get(ids, i));
        cc_scenario_case_free(&s);
    }
    return same;
}

/* Delta debugging: drops ever smaller pieces, down to single cases. */
static void shorten_history(cc_search *search, const cc_scenario_case *s)
{
    for (size_t piece = json_array_size(search->before); piece && cc_has_time(search);) {
        piece = (cc_min_size(piece, json_array_size(search->before)) + 1) / 2;
        for (size_t first = 0; first < json_array_size(search->before) && cc_has_time(search);)
            if (!fails_after(search, s, without(search->before, first, first + piece)))
                first += piece;
        piece = piece > 1 ? piece : 0;
    }
}

/* A whole job can take longer than there is time, so likely parts of it come first. */
static bool find_history(cc_search *search, const cc_scenario_case *s, const json_t *history)
{
    const size_t cases = json_array_size(history);

    search->purpose = "looking for the cases that it needs before it";
    if (!cases || !(fails_after(search, s, without(history, 0, cases - cc_min_size(cases, RECENT_CASES))) ||
                    fails_after(search, s, of_same_collective(history, s)) ||
                    fails_after(search, s, without(history, 0, 0))))
        return false;
    shorten_history(search, s);
    if (json_array_size(search->before) && cc_run_again(search, s, true, NULL) != CC_VARIANT_PASSES)
        return true;
    json_array_clear(search->before);
    return false;
}

/* Any case of the job may have done the damage, so the last can go too. */
static void drop_last_if_needless(cc_search *search, cc_scenario_case *s)
{
    const size_t cases = json_array_size(search->before);
    cc_scenario_case earlier;
    cc_error flaw;

    if (!cases || cc_read_case(cc_json_text_at(search->before, cases - 1), &earlier, &flaw) != CC_OK)
        return;
    if (fails_after(search, &earlier, without(search->before, cases - 1, cases))) {
        cc_scenario_case_free(s);
        *s = earlier;
    } else {
        cc_scenario_case_free(&earlier);
    }
}

static unsigned tries_for(const repeats *r)
{
    const double rate = (double)r->counts.failures / r->counts.runs;

    return (unsigned)fmin(MOST_TRIES, fmax(ceil(log(CHANCE_TO_MISS) / log1p(-rate)), 2.0 * r->first_failure));
}

static bool fails_in_fresh_jobs(cc_search *search, const cc_scenario_case *s)
{
    int launches = 0;

    while (launches < LAUNCHES_TO_TRUST && cc_run_again(search, s, true, NULL) == CC_VARIANT_FAILS)
        launches++;
    return launches == LAUNCHES_TO_TRUST;
}

cc_recurrence cc_make_recur(cc_search *search, cc_scenario_case *s, const json_t *history)
{
    search->purpose = "running it again";

    const repeats r = repeat_alone(search, s);
    /* Such a failure goes by what came before, and not by chance. */
    const bool goes_by_state = r.counts.failures <= 1 || r.last_pass < r.first_failure;
    cc_recurrence recurrence = r.counts;

    if (r.counts.runs && !r.last_pass)
        return (cc_recurrence){.recurs = true};
    if (r.counts.failures && r.last_failure == r.counts.failures && fails_in_fresh_jobs(search, s)) {
        search->needs_fresh_jobs = true;
        return (cc_recurrence){.recurs = true};
    }
    if (goes_by_state && find_history(search, s, history)) {
        if (search->at_shutdown)
            drop_last_if_needless(search, s);
        return (cc_recurrence){.recurs = true};
    }
    if (!r.counts.failures)
        return recurrence;
    json_object_clear(search->records);
    search->tries = tries_for(&r);
    recurrence.recurs = cc_run_again(search, s, true, NULL) == CC_VARIANT_FAILS;
    search->needs_fresh_jobs = goes_by_state && cc_run_again(search, s, false, NULL) != CC_VARIANT_FAILS;
    return recurrence;
}
