#include "harness/supervisor/examiner.h"

#include "harness/supervisor/devices.h"
#include "harness/supervisor/stage.h"
#include "harness/supervisor/verdict.h"
#include "harness/supervisor/whereabouts.h"
#include "reports/results.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <unistd.h>

/* Far beyond any small case, even on a machine that is busy with other things. */
#define USUAL_DEADLINE 10.0
/* A hang that is listed, or only observed, needs less proof. */
#define EXPECTED_HANG_DEADLINE 1.0

typedef struct {
    const char *id;
    const cc_scenario *scenario;
    cc_outline outline;
    cc_expected expected;
    json_t *record;
} examinee;

/* Takes the text, which may be NULL. */
static void set_owned(json_t *record, const char *key, char *text)
{
    if (text)
        cc_json_set_text(record, key, text);
    free(text);
}

static void mark_defect(const cc_examiner *e, const cc_defect *defect, json_t *record)
{
    if (!e->request->strict && !defect->corrupts_memory)
        cc_set_verdict(record, CC_KNOWN);
    cc_json_set_text(record, "defect", defect->id);
    cc_json_set_text(record, "reason", defect->reason);
    if (defect->reference)
        cc_json_set_text(record, "reference", defect->reference);
}

static bool is_new_failure(const json_t *record)
{
    return cc_verdict_of(record) == CC_FAIL && !json_object_get(record, "defect");
}

static void drop_job(cc_examiner *e, const cc_outcome *outcome, json_t *record)
{
    char *log = e->venue.job.log ? cc_copy_string(e->venue.job.log) : NULL;

    cc_job_kill(&e->venue.job);
    if (log && access(log, F_OK) == 0)
        cc_json_set_text(record, "log", log);
    free(log);
    if (e->is_trying)
        return;
    e->schedule_is_stuck |= e->request->schedule_deadlocks && is_new_failure(record);
    /* A drill ends its job by design. */
    if (is_new_failure(record) && outcome->ending != CC_SPENT)
        cc_setbacks_add(&e->setbacks, record, outcome->seconds + e->venue.launch_seconds);
}

static void record_outcome(cc_examiner *e, const examinee *x, const cc_outcome *outcome)
{
    json_t *record = x->record;

    cc_record_outcome(outcome, record);

    const cc_defect *defect =
        cc_verdict_of(record) == CC_SKIP ? NULL : cc_defects_explain(&e->defects, record, outcome->findings);
    if (x->scenario->conclude)
        x->scenario->conclude(&e->request->settings, &e->contract, record);
    if (cc_verdict_of(record) == CC_FAIL) {
        set_owned(record, "rerun", cc_rerun_command(e->request, x->id));
        cc_record_whereabouts(&e->venue.job, outcome, record);
    }
    if (defect)
        mark_defect(e, defect, record);
    /* The failure can be the work of an earlier case, which rerunning this one alone would miss. */
    if (is_new_failure(record) && !e->is_trying)
        set_owned(record, "rerun_with_history", cc_venue_history_rerun(&e->venue));
}

static double deadline_of(const cc_examiner *e, const examinee *x)
{
    if (e->request->timeout > 0)
        return e->request->timeout;
    if (((x->expected.hang || e->request->schedule_deadlocks) && !x->outline.drill.steps) ||
        x->outline.only_observes)
        return EXPECTED_HANG_DEADLINE + x->outline.seconds / 10;
    return USUAL_DEADLINE + x->outline.seconds;
}

static cc_status attend_launches(cc_examiner *e, const examinee *x, cc_outcome *outcome, cc_error *err)
{
    json_t *earlier = json_array();
    cc_status status = CC_OK;

    for (int launch = 1;; launch++) {
        if ((x->outline.only_observes || x->outline.launches) && e->venue.job.history.lines)
            cc_venue_finish(&e->venue);
        status =
            cc_venue_have(&e->venue, (cc_job_shape){x->outline.processes, .forces = x->outline.forces}, err);
        if (status != CC_OK)
            break;
        if (x->outline.memory * (x->outline.where_it_fits ? 2 : 1) >
            e->venue.job.memory_a_rank * x->outline.processes) {
            outcome->shows_nothing = "the hosts have too little memory for it";
            break;
        }
        cc_attend(&e->venue.job, x->id, x->expected.failure, deadline_of(e, x), outcome);
        if (launch >= x->outline.launches || cc_outcome_count(outcome, CC_OK) < outcome->processes ||
            json_array_size(outcome->findings))
            break;
        json_array_append(earlier, outcome->facts);
        cc_outcome_free(outcome);
        *outcome = (cc_outcome){0};
    }
    if (json_array_size(earlier))
        json_object_set(outcome->facts, "earlier_launches", earlier);
    json_decref(earlier);
    return status;
}

/* Whatever the status, the caller ends with cc_outcome_free. */
static cc_status perform(cc_examiner *e, const examinee *x, cc_outcome *outcome, cc_error *err)
{
    const cc_drill *drill = &x->outline.drill;

    if (drill->steps)
        return cc_stage_drill(&e->venue, x->id, drill,
                              cc_drill_route(drill, &e->request->settings, &e->contract), deadline_of(e, x),
                              outcome, err);
    return attend_launches(e, x, outcome, err);
}

static cc_status carry_out(cc_examiner *e, const examinee *x, cc_error *err)
{
    cc_outcome outcome = {0};
    cc_status status = perform(e, x, &outcome, err);

    if (status == CC_OK && !outcome.attendees) {
        cc_record_skip(x->record, outcome.shows_nothing);
        return CC_OK;
    }
    if (status == CC_OK)
        status = cc_complete_findings(&outcome, err);
    if (status == CC_OK && cc_find_unreachable(&e->venue.job, &outcome))
        e->is_cut_off = true;
    if (status == CC_OK && x->outline.only_observes && !e->is_cut_off)
        cc_record_observation(&outcome, x->record);
    else if (status == CC_OK)
        record_outcome(e, x, &outcome);
    if (status == CC_OK &&
        (x->outline.only_observes || x->expected.corrupting || !cc_outcome_is_tidy(&outcome)))
        drop_job(e, &outcome, x->record);
    cc_outcome_free(&outcome);
    return status == CC_ERR_SYSTEM ? cc_fail_at(err, status, "case %s", x->id) : status;
}

/* NULL if the case is worth its time. The caller frees it. */
static char *reason_to_skip(const cc_examiner *e, const examinee *x)
{
    if (x->outline.unsupported.length)
        return cc_copy_string(x->outline.unsupported.bytes);
    const int most = cc_most_processes(e->request, &e->contract);
    if (most &&
        (x->outline.drill.steps ? cc_drill_processes(&x->outline.drill) : x->outline.processes) > most)
        return cc_format("it needs a spare process, and there are only %d devices; --share-device allows it",
                         most);
    if (json_array_size(e->request->case_ids) && !e->is_trying)
        return NULL;
    if (e->schedule_is_stuck)
        return cc_copy_string(
            "the schedule has hung or could not be run, whatever the data; 'collcheck prove' says why");
    if (x->expected.corrupting && !e->request->strict)
        return cc_format("the known defect %s would corrupt memory; --strict runs them",
                         x->expected.corrupting->id);
    if (x->expected.repeated)
        return cc_format("the known defect %s has shown already, and would end the job again",
                         x->expected.repeated->id);
    return e->is_trying ? NULL : cc_setbacks_advise(&e->setbacks, x->record);
}

cc_status cc_examine(cc_examiner *e, const char *id, json_t **record, cc_error *err)
{
    examinee x = {.id = id};
    cc_status status = cc_scenario_of(id, &x.scenario, err);

    x.record = json_pack("{ss ss ss ss}", "record", "case", "id", id, "verdict", "", "scenario",
                         x.scenario->label.name);
    if (status == CC_OK)
        status = x.scenario->inspect(id, &e->request->settings, &e->contract, &x.outline, x.record, err);
    if (!x.outline.only_observes)
        x.expected = cc_defects_expect(&e->defects, x.record);

    char *reason = reason_to_skip(e, &x);
    if (reason)
        cc_record_skip(x.record, reason);
    else if (status == CC_OK)
        status = carry_out(e, &x, err);
    *record = status == CC_OK ? json_incref(x.record) : NULL;
    cc_text_free(&x.outline.unsupported);
    json_decref(x.record);
    free(reason);
    return status;
}
