#include "harness/supervisor/run.h"

#include "harness/supervisor/agenda.h"
#include "harness/supervisor/defects.h"
#include "harness/supervisor/interrupts.h"
#include "harness/supervisor/run_record.h"
#include "harness/supervisor/setbacks.h"
#include "harness/supervisor/verdict.h"
#include "reports/progress.h"
#include "reports/terminal.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <unistd.h>

/* Far beyond any small case, even on a machine that is busy with other things. */
#define USUAL_DEADLINE 10.0
/* A hang that is listed, or only observed, needs less proof. */
#define EXPECTED_HANG_DEADLINE 1.0

typedef struct {
    const cc_run_request *request;
    int interrupt_fd;
    double started, launch_seconds;
    cc_defects defects;
    cc_agenda agenda;
    cc_backend_contract contract;
    cc_job job;
    cc_setbacks setbacks;
    cc_results results;
    char *log_folder;
    cc_overview overview;
    cc_progress progress;
    json_t *notes;
} run;

/* Takes the reference. */
static cc_status publish(run *r, json_t *record, cc_error *err)
{
    cc_status status = cc_results_append(&r->results, record, err);

    cc_overview_add(&r->overview, record);
    if (cc_verdict_of(record) >= 0)
        cc_progress_step(&r->progress, &r->overview, record);
    json_decref(record);
    return status;
}

static void finish_job(run *r)
{
    char *note =
        cc_format("The %d-rank job did not shut down cleanly after its last case; any output is in %s.",
                  r->job.processes, r->log_folder);

    if (!cc_job_finish(&r->job))
        json_array_append_new(r->notes, cc_json_text(note));
    free(note);
}

static cc_status have_job(run *r, int processes, cc_error *err)
{
    if (r->job.processes == processes)
        return CC_OK;
    finish_job(r);

    const double start = cc_now();
    cc_status status = cc_job_start(&r->job, r->request, processes, r->log_folder, r->interrupt_fd, err);
    r->launch_seconds = cc_now() - start;
    return status;
}

static void mark_defect(const run *r, const cc_defect *defect, json_t *record)
{
    if (!r->request->strict && !defect->corrupts_memory)
        cc_set_verdict(record, CC_KNOWN);
    cc_json_set_text(record, "defect", defect->id);
    cc_json_set_text(record, "reason", defect->reason);
    if (defect->reference)
        cc_json_set_text(record, "reference", defect->reference);
}

/* A hang or crash can be the work of an earlier case, which rerunning this one alone would miss. */
static void record_history(const run *r, json_t *record)
{
    char *path = cc_job_save_history(&r->job);

    if (!path)
        return;

    char *list = cc_format("@%s", path), *rerun = cc_rerun_command(r->request, list);
    cc_json_set_text(record, "rerun_with_history", rerun);
    free(rerun);
    free(list);
    free(path);
}

static void drop_job(run *r, const cc_outcome *outcome, json_t *record)
{
    const bool failed = cc_verdict_of(record) == CC_FAIL && !json_object_get(record, "defect");
    char *log = r->job.log ? cc_copy_string(r->job.log) : NULL;

    if (failed && outcome->ending != CC_ALL_DONE)
        record_history(r, record);
    cc_job_kill(&r->job);
    if (log && access(log, F_OK) == 0)
        cc_json_set_text(record, "log", log);
    free(log);
    if (failed)
        cc_setbacks_add(&r->setbacks, record, outcome->seconds + r->launch_seconds);
}

static void record_outcome(run *r, const cc_item *item, const cc_outcome *outcome, json_t *record)
{
    cc_record_outcome(outcome, record);

    const cc_defect *defect =
        cc_verdict_of(record) == CC_SKIP ? NULL : cc_defects_explain(&r->defects, record, outcome->findings);
    if (item->scenario->conclude)
        item->scenario->conclude(&r->request->settings, &r->contract, record);
    if (cc_verdict_of(record) == CC_FAIL) {
        char *rerun = cc_rerun_command(r->request, item->id);

        cc_json_set_text(record, "rerun", rerun);
        free(rerun);
    }
    if (defect)
        mark_defect(r, defect, record);
}

static cc_status carry_out(run *r, const cc_item *item, const cc_outline *outline, cc_expected expected,
                           json_t *record, cc_error *err)
{
    const double usual = expected.hang || outline->only_observes
                             ? EXPECTED_HANG_DEADLINE + outline->seconds / 10
                             : USUAL_DEADLINE + outline->seconds;
    cc_outcome outcome;

    if (outline->only_observes && r->job.history.length)
        finish_job(r);

    cc_status status = have_job(r, item->processes, err);
    if (status != CC_OK)
        return status;
    cc_attend(&r->job, item->id, expected.failure, r->request->timeout > 0 ? r->request->timeout : usual,
              &outcome);
    status = cc_complete_findings(&outcome, err);
    if (status == CC_OK && outline->only_observes)
        cc_record_observation(&outcome, record);
    else if (status == CC_OK)
        record_outcome(r, item, &outcome, record);
    if (status == CC_OK && (outline->only_observes || expected.corrupting || !cc_outcome_is_tidy(&outcome)))
        drop_job(r, &outcome, record);
    cc_outcome_free(&outcome);
    return status == CC_ERR_SYSTEM ? cc_fail_at(err, status, "case %s", item->id) : status;
}

/* NULL if the case is worth its time. The caller frees it. */
static char *reason_to_skip(const run *r, const cc_outline *outline, cc_expected expected,
                            const json_t *record)
{
    if (outline->unsupported.length)
        return cc_copy_string(outline->unsupported.bytes);
    if (json_array_size(r->request->case_ids))
        return NULL;
    if (expected.corrupting && !r->request->strict)
        return cc_format("the known defect %s would corrupt memory; --strict runs them",
                         expected.corrupting->id);
    if (expected.repeated)
        return cc_format("the known defect %s has shown already, and would end the job again",
                         expected.repeated->id);
    return cc_setbacks_advise(&r->setbacks, record);
}

static cc_status run_case(run *r, const cc_item *item, cc_error *err)
{
    json_t *record = json_pack("{ss ss ss ss}", "record", "case", "id", item->id, "verdict", "", "scenario",
                               item->scenario->label.name);
    cc_outline outline = {0};
    cc_status status =
        item->scenario->inspect(item->id, &r->request->settings, &r->contract, &outline, record, err);
    const cc_expected expected =
        outline.only_observes ? (cc_expected){0} : cc_defects_expect(&r->defects, record);
    char *reason = reason_to_skip(r, &outline, expected, record);

    if (reason)
        cc_record_skip(record, reason);
    else if (status == CC_OK)
        status = carry_out(r, item, &outline, expected, record, err);
    if (status == CC_OK)
        status = publish(r, json_incref(record), err);
    cc_text_free(&outline.unsupported);
    json_decref(record);
    free(reason);
    return status;
}

/* The first job also tells what the library supports, and the agenda is made again to suit. */
static cc_status begin(run *r, cc_error *err)
{
    cc_status status = have_job(r, r->agenda.items[0].processes, err);
    cc_error later;

    cc_agenda_free(&r->agenda);
    if (status == CC_OK) {
        r->contract = r->job.contract;
        cc_defects_select(&r->defects, json_object_get(r->job.hello, "library"));
        status = cc_agenda_make(&r->agenda, r->request, &r->contract, err);
    }

    cc_status written = publish(r, cc_run_record(r->request, &r->job, status == CC_OK ? r->agenda.count : 0),
                                status == CC_OK ? err : &later);
    return status == CC_OK ? written : status;
}

static cc_status conclude(run *r, cc_error *err)
{
    json_t *stale = json_array();

    finish_job(r);
    cc_defects_list_stale(&r->defects, stale, r->notes);

    json_t *summary = cc_summary_record(&r->overview, cc_now() - r->started);
    json_object_set_new(summary, "stale_defects", stale);
    json_object_set(summary, "notes", r->notes);

    cc_status status = cc_results_append(&r->results, summary, err);
    if (status == CC_OK)
        cc_overview_add(&r->overview, summary);
    json_decref(summary);
    return status;
}

static cc_status run_agenda(run *r, cc_error *err)
{
    cc_status status = CC_OK;

    cc_print_heading(stdout, r->overview.run);
    fflush(stdout);
    cc_progress_start(&r->progress, stdout);
    for (size_t i = 0;
         status == CC_OK && i < r->agenda.count && !(r->request->fail_fast && r->overview.counts[CC_FAIL]);
         i++)
        status = run_case(r, &r->agenda.items[i], err);
    if (status == CC_OK)
        status = conclude(r, err);
    cc_job_kill(&r->job);
    cc_progress_end(&r->progress);
    cc_print_overview(stdout, &r->overview);
    cc_print_line(stdout, "Results: %s", r->results.path);
    fflush(stdout);
    return status;
}

static cc_status run_into_folder(run *r, cc_error *err)
{
    char *folder = r->request->out ? cc_copy_string(r->request->out) : cc_default_result_folder();
    cc_status status = cc_results_create(&r->results, folder, err);

    r->log_folder = cc_format("%s/logs", folder);
    if (status == CC_OK)
        status = begin(r, err);
    if (status == CC_OK)
        status = run_agenda(r, err);
    cc_job_kill(&r->job);
    if (r->results.fd >= 0)
        rmdir(r->log_folder); /* only if no job had anything to say */
    cc_results_close(&r->results);
    free(r->log_folder);
    free(folder);
    return status;
}

cc_status cc_run(const cc_run_request *request, cc_exit_status *verdict, cc_error *err)
{
    run r = {
        .request = request, .interrupt_fd = cc_interrupts_hold(), .started = cc_now(), .notes = json_array()};
    cc_status status = cc_defects_load(&r.defects, request, err);

    if (status == CC_OK)
        status = cc_agenda_make(&r.agenda, request, NULL, err);
    if (status == CC_OK)
        status = run_into_folder(&r, err);
    if (status == CC_OK)
        *verdict = cc_overview_status(&r.overview);
    cc_overview_free(&r.overview);
    cc_setbacks_free(&r.setbacks);
    cc_agenda_free(&r.agenda);
    cc_defects_free(&r.defects);
    json_decref(r.notes);
    close(r.interrupt_fd);
    return status;
}

cc_status cc_ask_contract(const cc_run_request *request, cc_backend_contract *contract, cc_error *err)
{
    cc_job job;
    cc_status status = cc_job_start(&job, request, 1, NULL, -1, err);

    if (status == CC_OK) {
        *contract = job.contract;
        cc_job_finish(&job);
    }
    return status;
}
