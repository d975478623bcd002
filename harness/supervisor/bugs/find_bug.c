#include "harness/supervisor/bugs/find_bug.h"

#include "reports/record/findings.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ATTEMPTS = 3, RUNS_TO_USE_A_JOB = 10 };

/* Of the time that is left: for what follows shrinking; for writing the bug up; and for the later bugs, once
 * each parameter of this one has had a turn. The first two are at most the seconds beside them. */
#define SHARE_AFTER_SHRINKING 0.4
#define SECONDS_AFTER_SHRINKING 15.0
#define SHARE_FOR_VISITOR 0.5
#define SECONDS_FOR_VISITOR 4.0
#define SECONDS_FOR_VISITOR_OF_HANG 8.0 /* its program ends by an alarm */
#define SHARE_FOR_LATER_BUGS 0.5

static double leaving(double end, double share, double most_seconds)
{
    return end - fmin(share * (end - cc_now()), most_seconds);
}

static void shrink(cc_search *search, cc_scenario_case *s, bool is_strict)
{
    const double end = search->end;

    search->end = leaving(end, SHARE_AFTER_SHRINKING, SECONDS_AFTER_SHRINKING);
    search->is_strict = is_strict;
    cc_shrink(search, s);
    if (!is_strict)
        cc_shrink_history(search, s);
    search->is_strict = false;
    search->end = end;
}

/* A new record, or NULL if the case does not fail in a fresh job. */
static json_t *confirm(cc_search *search, const cc_scenario_case *s)
{
    json_t *record = NULL;

    search->purpose = "confirming it";
    if (cc_run_again(search, s, true, &record) == CC_VARIANT_FAILS)
        return record;
    json_decref(record);
    return NULL;
}

/* A library may take another path once a communicator has had a few calls. */
static bool fails_in_used_job(cc_search *search, const cc_scenario_case *s)
{
    for (int run = 0; run < RUNS_TO_USE_A_JOB && !cc_failures_cost_launches(search); run++)
        if (cc_run_again(search, s, false, NULL) == CC_VARIANT_PASSES)
            return false;
    return true;
}

/* The variants share a job, so one may have failed through the damage of another, or passed for coming late.
 */
static json_t *shrink_and_confirm(cc_search *search, const cc_scenario_case *failed, cc_scenario_case *s)
{
    shrink(search, s, false);

    json_t *record = confirm(search, s);
    if (search->needs_fresh_jobs || (record && fails_in_used_job(search, s)))
        return record;
    if (!record)
        *s = *failed;
    json_decref(record);
    search->needs_fresh_jobs = true;
    json_object_clear(search->records);
    shrink(search, s, false);
    return confirm(search, s);
}

/* Takes the record of the minimal case, and returns that of the trigger's, which measuring can lower. */
static json_t *measure(cc_search *search, cc_bug *bug, json_t *record)
{
    cc_scenario_case *minimal = &bug->trigger.minimal;
    const size_t count = minimal->c.pattern.count;
    const double end = search->end;

    cc_add_symptom(bug->symptoms, record);
    cc_add_symptom(bug->symptoms, search->original);
    search->symptoms = json_incref(bug->symptoms);
    search->end =
        leaving(end, SHARE_FOR_VISITOR,
                cc_kind_of(record) == CC_KIND_HANG ? SECONDS_FOR_VISITOR_OF_HANG : SECONDS_FOR_VISITOR);
    cc_measure_trigger(search, &bug->trigger, leaving(end, SHARE_FOR_LATER_BUGS, INFINITY));
    search->end = end;
    json_decref(search->symptoms);
    search->symptoms = NULL;

    json_t *lower = minimal->c.pattern.count == count ? NULL : confirm(search, minimal);
    if (!lower) {
        minimal->c.pattern.count = count;
        return record;
    }
    json_decref(record);
    return lower;
}

static void append(cc_bug **bugs, cc_bug *bug)
{
    while (*bugs)
        bugs = &(*bugs)->next;
    *bugs = bug;
}

cc_bug *cc_find_bug(cc_search *search, cc_bug **bugs, const cc_scenario_case *failed,
                    cc_new_bug_visitor *visit, void *context)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS && cc_has_time(search); attempt++) {
        cc_scenario_case s = *failed;

        /* Keeping to the symptom at first makes it less likely that another bug takes over. */
        shrink(search, &s, true);

        json_t *record = shrink_and_confirm(search, failed, &s);
        if (!record)
            break;

        cc_bug *bug = cc_alloc(1, sizeof *bug);
        *bug =
            (cc_bug){.symptoms = json_array(), .at_shutdown = search->at_shutdown, .fields = json_object()};
        cc_trigger_init(&bug->trigger, search->space, &s);
        record = measure(search, bug, record);
        cc_add_levels_of(&bug->trigger, failed);
        visit(context, bug, search, record);
        json_decref(record);
        append(bugs, bug);
        search->known = *bugs;
        if (cc_trigger_explains(&bug->trigger, failed))
            return bug;
    }
    return NULL;
}

void cc_bugs_free(cc_bug *bugs)
{
    for (cc_bug *next; bugs; bugs = next) {
        next = bugs->next;
        cc_trigger_free(&bugs->trigger);
        json_decref(bugs->symptoms);
        json_decref(bugs->fields);
        free(bugs);
    }
}
