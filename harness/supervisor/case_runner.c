#include "harness/supervisor/case_runner.h"

#include "harness/supervisor/case_checks.h"
#include "harness/supervisor/failure_location.h"
#include "harness/supervisor/job/devices.h"
#include "harness/supervisor/job/serve_fault_case.h"
#include "harness/supervisor/verdict.h"
#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "reports/summary/subjects.h"
#include "scenarios/recovery/fault_case.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Far beyond any small case, even on a machine that is busy with other things. */
#define USUAL_DEADLINE 10.0
/* A hang that is listed, or only observed, needs less proof. */
#define EXPECTED_HANG_DEADLINE 1.0

typedef struct {
    const char *id;
    cc_scenario_case s;
    const cc_scenario *scenario;
    cc_requirements requirements;
    cc_expected expected; /* if the library gets the call */
    bool enters_preload;  /* so only running the case tells whether it does */
    json_t *record;
} running_case;

/* Takes the text, which may be NULL. */
static void set_owned(json_t *record, const char *key, char *text)
{
    if (text)
        cc_json_set_text(record, key, text);
    free(text);
}

static bool may_skip(const cc_case_runner *runner)
{
    return !json_array_size(runner->config->case_ids) || runner->is_trying;
}

/* Takes the reason. */
static void skip_for(const cc_defect *defect, char *reason, json_t *record)
{
    cc_record_skip(record, reason);
    if (defect)
        cc_json_set_text(record, CC_KEY_DEFECT, defect->id);
    free(reason);
}

/* Returns whether the case is skipped. */
static bool skip_if_corrupting(const cc_case_runner *runner, const cc_defect *corrupting, json_t *record)
{
    if (!corrupting || runner->config->strict || !may_skip(runner))
        return false;
    skip_for(corrupting,
             cc_format("the known defect %s would corrupt memory; --strict runs them", corrupting->id),
             record);
    return true;
}

static void mark_defect(const cc_case_runner *runner, const cc_defect *defect, json_t *record)
{
    if (!runner->config->strict && !defect->corrupts_memory)
        cc_set_verdict(record, CC_KNOWN);
    cc_json_set_text(record, CC_KEY_DEFECT, defect->id);
    cc_json_set_text(record, CC_KEY_REASON, defect->reason);
    if (defect->reference)
        cc_json_set_text(record, CC_KEY_REFERENCE, defect->reference);
}

/* `defect` is the known one that the record names, or NULL. */
static bool is_new_failure(const json_t *record, const cc_defect *defect)
{
    return cc_verdict_of(record) == CC_FAIL && !defect;
}

static void drop_job(cc_case_runner *runner, const cc_outcome *outcome, const cc_defect *defect,
                     json_t *record)
{
    char *log = runner->jobs.job.log ? cc_copy_string(runner->jobs.job.log) : NULL;

    cc_job_kill(&runner->jobs.job);
    if (log && access(log, F_OK) == 0)
        cc_json_set_text(record, CC_KEY_LOG, log);
    free(log);
    if (runner->is_trying)
        return;
    runner->schedule_is_stuck |= runner->config->schedule_deadlocks && is_new_failure(record, defect);
    /* A fault case ends its job by design. */
    if (is_new_failure(record, defect) && outcome->ending != CC_SPENT)
        cc_skip_policy_add(&runner->skip_policy, record, outcome->deadline,
                           cc_launch_seconds(runner->config));
}

/* Returns the known defect that explains the findings, or NULL. */
static const cc_defect *record_outcome(cc_case_runner *runner, const running_case *running,
                                       const cc_outcome *outcome)
{
    json_t *record = running->record;

    cc_record_outcome(outcome, record);

    const json_t *handed = cc_calls_handed_on(outcome);
    const cc_defect *defect = cc_defects_explain(&runner->defects, record, handed, &outcome->findings);
    /* How many variants are tried depends on the clock, and what a run skips must not. */
    if (cc_verdict_of(record) != CC_SKIP && !runner->is_trying)
        cc_defects_count(&runner->defects, record, handed, &outcome->findings);

    const cc_case_ending ending = {running->id, cc_verdict_of(record) == CC_SKIP,
                                   cc_leading_finding(&outcome->findings)};
    if (running->scenario->conclude)
        running->scenario->conclude(&running->s, &runner->config->settings, &runner->capabilities, &ending,
                                    record);
    if (cc_verdict_of(record) == CC_FAIL) {
        set_owned(record, CC_KEY_RERUN, cc_rerun_command(runner->config, running->id));
        /* After a relaunch, a fault case's processes are no longer where they began. */
        if (!running->requirements.fault_case.steps)
            cc_record_failure_location(&runner->jobs.job, outcome, record);
    }
    if (defect)
        mark_defect(runner, defect, record);
    /* The failure can be the work of an earlier case, which rerunning this one alone would miss. */
    if (is_new_failure(record, defect) && !runner->is_trying && runner->jobs.job.history.lines > 1)
        set_owned(record, CC_KEY_RERUN_WITH_HISTORY, cc_job_cache_save_cases(&runner->jobs, record));
    return defect;
}

static double usual_deadline(const cc_case_runner *runner, const running_case *running, bool expects_hang)
{
    if (runner->config->timeout > 0)
        return runner->config->timeout;
    if (((expects_hang || runner->config->schedule_deadlocks) && !running->requirements.fault_case.steps) ||
        running->requirements.only_observes)
        return EXPECTED_HANG_DEADLINE + running->requirements.seconds / 10;
    return USUAL_DEADLINE + running->requirements.seconds;
}

static double deadline_of(const cc_case_runner *runner, const running_case *running, bool expects_hang)
{
    double deadline = usual_deadline(runner, running, expects_hang);

    /* A user who has raised the deadline knows the library to be slow. */
    if (runner->variant_deadline > 0 && runner->config->timeout <= USUAL_DEADLINE &&
        !running->requirements.fault_case.steps)
        deadline = fmin(deadline, runner->variant_deadline + running->requirements.seconds / 10);
    return runner->variant_end > 0 ? fmin(deadline, fmax(runner->variant_end - cc_now(), 0)) : deadline;
}

static double renewable_until(const cc_case_runner *runner, const running_case *running)
{
    if (!running->requirements.is_open_ended)
        return 0;
    return runner->variant_end > 0 ? runner->variant_end : INFINITY;
}

static void serve(cc_case_runner *runner, const running_case *running, cc_outcome *outcome)
{
    const bool may_hang = running->expected.hang ||
                          (running->expected.corrupting && !runner->config->strict && may_skip(runner));
    char *call = running->enters_preload && may_hang
                     ? cc_library_call_name(cc_json_get_text(running->record, CC_KEY_COLLECTIVE),
                                            cc_json_get_text(running->record, CC_KEY_FORM))
                     : NULL;

    cc_serve_case(
        &runner->jobs.job,
        &(cc_case_order){running->id, running->expected.failure,
                         deadline_of(runner, running, running->expected.hang && !running->enters_preload),
                         renewable_until(runner, running), call, deadline_of(runner, running, true),
                         runner->meanwhile},
        outcome);
    free(call);
}

static bool needs_fresh_job(const cc_case_runner *runner, const running_case *running)
{
    const cc_defect *corrupting = running->enters_preload ? running->expected.corrupting : NULL;

    return running->requirements.only_observes || running->requirements.launches ||
           (corrupting && !cc_has_answered(&runner->forwarding, corrupting, &running->s.c));
}

/* The library needs buffers of its own. Only a size that the user named is worth the risk of running out. */
static double memory_to_ask_for(const cc_case_runner *runner, const running_case *running)
{
    const double usual_margin = cc_size_is_users(runner->config, &running->s.c) ? 1 : 1.5;

    return running->requirements.memory * (running->requirements.where_it_fits ? 2 : usual_margin);
}

static cc_status serve_launches(cc_case_runner *runner, const running_case *running, cc_outcome *outcome,
                                cc_error *err)
{
    json_t *earlier = json_array(), *entered = json_object();
    cc_status status = CC_OK;

    for (int launch = 1;; launch++) {
        if (needs_fresh_job(runner, running) && runner->jobs.job.history.lines)
            cc_job_cache_finish(&runner->jobs);
        status = cc_job_cache_get(&runner->jobs,
                                  (cc_job_spec){running->requirements.processes,
                                                .forces = running->requirements.forces,
                                                .has_threads = running->requirements.has_threads,
                                                .placement = running->s.c.placement},
                                  err);
        if (status != CC_OK)
            break;
        if (memory_to_ask_for(runner, running) >
            runner->jobs.job.memory_a_rank * running->requirements.processes) {
            outcome->shows_nothing = "the hosts have too little memory for it";
            break;
        }
        serve(runner, running, outcome);
        if (launch >= running->requirements.launches ||
            cc_outcome_count(outcome, CC_OK) < outcome->processes || outcome->findings.count)
            break;
        json_array_append(earlier, outcome->facts);
        cc_json_add_counts(entered, outcome->entered);
        cc_outcome_free(outcome);
        *outcome = (cc_outcome){0};
    }
    if (json_array_size(earlier))
        json_object_set(outcome->facts, CC_KEY_EARLIER_LAUNCHES, earlier);
    cc_json_add_counts(outcome->entered, entered);
    json_decref(earlier);
    json_decref(entered);
    return status;
}

/* Whatever the status, the caller ends with cc_outcome_free. */
static cc_status perform(cc_case_runner *runner, const running_case *running, cc_outcome *outcome,
                         cc_error *err)
{
    const cc_fault_case *fault_case = &running->requirements.fault_case;

    if (fault_case->steps)
        return cc_serve_fault_case(
            &runner->jobs, running->id, fault_case,
            cc_fault_case_route(fault_case, &runner->config->settings, &runner->capabilities),
            deadline_of(runner, running, false), outcome, err);
    return serve_launches(runner, running, outcome, err);
}

static cc_status judge(cc_case_runner *runner, const running_case *running, cc_outcome *outcome,
                       cc_error *err)
{
    const json_t *handed = cc_calls_handed_on(outcome);
    const cc_defect *corrupting =
        handed ? cc_defects_expect(&runner->defects, running->record, handed).corrupting
               : running->expected.corrupting;
    const cc_defect *defect = NULL;

    if (running->enters_preload && running->expected.corrupting && !runner->is_trying)
        cc_forwarding_add(&runner->forwarding, running->expected.corrupting, &running->s.c, corrupting);
    if (outcome->ending == CC_INTERRUPTED || !skip_if_corrupting(runner, corrupting, running->record)) {
        const cc_status status = cc_complete_findings(outcome, err);

        if (status != CC_OK)
            return status;
        runner->is_cut_off |= cc_find_unreachable(&runner->jobs.job, outcome);
        if (running->requirements.only_observes && !runner->is_cut_off)
            cc_record_observation(outcome, running->record);
        else
            defect = record_outcome(runner, running, outcome);
    }
    if (running->requirements.only_observes || corrupting || !cc_outcome_is_tidy(outcome))
        drop_job(runner, outcome, defect, running->record);
    return CC_OK;
}

static cc_status carry_out(cc_case_runner *runner, const running_case *running, cc_error *err)
{
    cc_outcome outcome = {0};
    cc_status status = perform(runner, running, &outcome, err);

    if (status == CC_OK && !outcome.rank_states)
        cc_record_skip(running->record, outcome.shows_nothing);
    else if (status == CC_OK)
        status = judge(runner, running, &outcome, err);
    cc_outcome_free(&outcome);
    return status == CC_ERR_SYSTEM ? cc_fail_at(err, status, "case %s", running->id) : status;
}

/* NULL if they can have the placement. */
static const char *obstacle_of_hosts(const cc_hosts *hosts, const cc_case *c)
{
    if (c->placement == CC_PACKED)
        return NULL;

    cc_hosts spread = cc_hosts_of_job(hosts, c->pattern.size, c->placement);
    const bool fits = spread.count;
    cc_hosts_free(&spread);
    if (fits)
        return NULL;
    return hosts->count < 2 ? "its placement needs several hosts; give --hosts"
                            : "its placement needs more ranks on some host than that has slots";
}

/* NULL if the case can run, and is worth its time. The caller frees it. */
static char *reason_to_skip(const cc_case_runner *runner, const running_case *running)
{
    const int most = cc_most_processes(runner->config, &runner->capabilities);
    const char *obstacle = obstacle_of_hosts(&runner->config->hosts, &running->s.c);

    if (running->requirements.unsupported.length)
        return cc_copy_string(running->requirements.unsupported.bytes);
    if (obstacle)
        return cc_copy_string(obstacle);
    if (most &&
        (running->requirements.fault_case.steps ? cc_fault_case_processes(&running->requirements.fault_case)
                                                : running->requirements.processes) > most)
        return cc_format("it needs a spare process, and there are only %d devices; --share-device allows it",
                         most);
    if (runner->schedule_is_stuck && may_skip(runner))
        return cc_copy_string("the schedule has hung or could not be run, whatever the data");
    return may_skip(runner) && !runner->is_trying
               ? cc_skip_policy_advise(&runner->skip_policy, running->record)
               : NULL;
}

/* Returns whether it did. */
static bool skip_in_advance(const cc_case_runner *runner, const running_case *running)
{
    /* With --strict, a known defect is shrunk like any failure. */
    const bool may_show_again = runner->is_trying && runner->config->strict;
    const cc_defect *repeated =
        may_skip(runner) && !may_show_again && !running->enters_preload ? running->expected.repeated : NULL;
    const cc_defect *corrupting = running->expected.corrupting;
    const bool reaches_library =
        !running->enters_preload ||
        (corrupting && !cc_is_worth_trying(&runner->forwarding, corrupting, &running->s.c));
    char *reason = reason_to_skip(runner, running);

    if (reason)
        skip_for(NULL, reason, running->record);
    else if (reaches_library && skip_if_corrupting(runner, corrupting, running->record))
        return true;
    else if (repeated)
        skip_for(
            repeated,
            cc_format("the known defect %s has shown already, and would end the job again", repeated->id),
            running->record);
    return cc_verdict_of(running->record) == CC_SKIP;
}

cc_status cc_run_case(cc_case_runner *runner, const char *id, json_t **record, cc_error *err)
{
    running_case running = {.id = id};
    cc_feedback *feedback = runner->jobs.feedback;
    cc_status status = cc_read_case(id, &running.s, err);

    *record = NULL;
    if (status != CC_OK)
        return status;
    running.scenario = cc_scenario_at(running.s.scenario);
    running.record = json_pack("{ss ss ss ss}", CC_KEY_RECORD, "case", CC_KEY_ID, id, CC_KEY_VERDICT, "",
                               CC_KEY_SCENARIO, running.scenario->syntax.label.name);
    cc_inspect_case(&running.s, &runner->config->settings, &runner->capabilities, &running.requirements,
                    running.record);
    if (!running.requirements.unsupported.length)
        cc_span_fits(&running.requirements, &runner->capabilities, &running.requirements.unsupported);
    if (!running.requirements.only_observes)
        running.expected = cc_defects_expect(&runner->defects, running.record, NULL);
    running.enters_preload = cc_preload_for(runner->library, running.record);
    if (feedback)
        feedback->count = 0;
    if (!skip_in_advance(runner, &running))
        status = carry_out(runner, &running, err);
    if (feedback)
        cc_feedback_end_case(feedback, status == CC_OK && cc_verdict_of(running.record) != CC_SKIP &&
                                           !running.requirements.only_observes);
    *record = status == CC_OK ? json_incref(running.record) : NULL;
    cc_text_free(&running.requirements.unsupported);
    cc_scenario_case_free(&running.s);
    json_decref(running.record);
    return status;
}
