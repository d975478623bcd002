#include "harness/supervisor/run.h"

#include "harness/supervisor/agenda.h"
#include "harness/supervisor/devices.h"
#include "harness/supervisor/examiner.h"
#include "harness/supervisor/interrupts.h"
#include "harness/supervisor/run_record.h"
#include "reports/factors.h"
#include "reports/progress.h"
#include "reports/terminal.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    cc_run_request *request;
    double started;
    cc_agenda agenda;
    cc_examiner examiner;
    cc_results results;
    cc_overview overview;
    cc_progress progress;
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

static cc_status publish_shutdowns(run *r, cc_error *err)
{
    json_t *unclean = r->examiner.venue.unclean;
    cc_status status = CC_OK;

    for (size_t i = 0; status == CC_OK && i < json_array_size(unclean); i++)
        status = publish(r, json_incref(json_array_get(unclean, i)), err);
    json_array_clear(unclean);
    return status;
}

static cc_status run_case(run *r, const char *id, cc_error *err)
{
    json_t *record = NULL;
    cc_status status = cc_examine(&r->examiner, id, &record, err);
    cc_error later;

    if (status != CC_OK)
        return status;
    if (cc_verdict_of(record) == CC_FAIL)
        status = cc_cut_down(&r->examiner, record, err);

    const cc_status written = publish(r, record, status == CC_OK ? err : &later);
    if (status != CC_OK)
        return status;
    return written == CC_OK ? publish_shutdowns(r, err) : written;
}

static int largest_job(const run *r)
{
    const int most = cc_most_processes(r->request, &r->examiner.contract);
    int largest = 1;

    for (const cc_item *item = r->agenda.items; item < r->agenda.items + r->agenda.count; item++)
        largest = item->processes > largest && (!most || item->processes <= most) ? item->processes : largest;
    return largest;
}

static cc_status fit_to_devices(cc_run_request *request, const cc_backend_contract *contract, cc_error *err)
{
    const uint64_t most = (uint64_t)cc_most_processes(request, contract);
    cc_numbers *processes = &request->selection.processes;

    for (size_t i = 0; most && i < processes->count; i++)
        if (processes->at[i] > most)
            return cc_fail(err, CC_ERR_INPUT,
                           "%llu ranks would share %llu device%s. Lower --np, or allow it as a functional "
                           "test with --share-device",
                           (unsigned long long)processes->at[i], (unsigned long long)most, cc_plural(most));
    if (most && !processes->count) {
        cc_numbers_add(processes, most);
        if (request->selection.scenarios == CC_MEMBER(CC_MATCHED))
            cc_numbers_add(processes, cc_min_size(most, 2));
    }
    return CC_OK;
}

/* The first job also tells what the library supports, and the agenda is made again to suit. */
static cc_status begin(run *r, cc_error *err)
{
    const cc_item *first = &r->agenda.items[0];
    cc_examiner *e = &r->examiner;
    /* How many devices there are is not known yet. */
    const bool starts_alone = first->is_drill || (cc_uses_devices(r->request) && !r->request->launcher &&
                                                  !json_array_size(r->request->case_ids));
    cc_status status =
        cc_venue_have(&e->venue, (cc_job_shape){starts_alone ? 1 : first->processes, false, false}, err);
    cc_error later;

    cc_agenda_free(&r->agenda);
    if (status == CC_OK) {
        e->contract = e->venue.job.contract;
        /* The library's defects excuse nothing that is built on top of it. */
        if (!cc_has_layer(r->request))
            cc_defects_select(&e->defects, json_object_get(e->venue.job.hello, "library"));
        status = fit_to_devices(r->request, &e->contract, err);
    }
    if (status == CC_OK) {
        status = cc_agenda_make(&r->agenda, r->request, &e->contract, err);
    }

    /* So that the run record has every device. */
    if (status == CC_OK && e->contract.devices)
        status = cc_venue_have(&e->venue, (cc_job_shape){largest_job(r), false, false}, err);

    cc_status written =
        publish(r, cc_run_record(r->request, &e->venue.job, status == CC_OK ? r->agenda.count : 0),
                status == CC_OK ? err : &later);
    return status == CC_OK ? written : status;
}

/* A gate on a factor that was never varied would pass by silence. */
static void doubt_untried_factors(run *r)
{
    const json_t *records = r->overview.tabulated;
    cc_set untried =
        json_array_size(r->request->case_ids) || r->overview.counts[CC_FAIL] ? 0 : r->request->named_factors;

    for (size_t i = 0; i < json_array_size(records); i++)
        if (json_object_get(json_array_get(records, i), "outcome"))
            untried &= ~CC_MEMBER(
                cc_table_index(&cc_factors, cc_json_get_text(json_array_get(records, i), "situation")));
    for (size_t factor = 0; factor < cc_factors.count; factor++)
        if (untried & CC_MEMBER(factor))
            cc_overview_doubt(
                &r->overview,
                json_sprintf(
                    "The factor %s is required, but cannot be varied for these calls on this backend.",
                    cc_table_label(&cc_factors, factor)->name));
}

static cc_status conclude(run *r, cc_error *err)
{
    cc_venue_finish(&r->examiner.venue);

    cc_status status = publish_shutdowns(r, err);
    if (status != CC_OK)
        return status;

    json_t *stale = json_array(), *notes = json_array();
    cc_agenda_note_gaps(&r->agenda, &r->request->selection, notes);
    cc_defects_list_stale(&r->examiner.defects, stale, notes);
    if (r->request->schedule_deadlocks && !r->overview.counts[CC_FAIL])
        json_array_append_new(notes, json_string("Here a step is one message, but a runtime splits it and "
                                                 "can then deadlock; 'collcheck prove' says how."));
    if (json_array_size(r->request->preloads) && r->overview.counts[CC_KNOWN])
        json_array_append_new(
            notes, json_string("Known defects are the library's, but a preload with the same fault is "
                               "excused too. --strict counts them as failures."));

    doubt_untried_factors(r);

    json_t *summary = cc_summary_record(&r->overview, cc_now() - r->started);
    json_object_set_new(summary, "stale_defects", stale);
    json_object_set_new(summary, "notes", notes);
    status = cc_results_append(&r->results, summary, err);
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
        status = run_case(r, r->agenda.items[i].id, err);
    if (status == CC_OK)
        status = conclude(r, err);
    cc_job_kill(&r->examiner.venue.job);
    cc_progress_end(&r->progress);
    cc_print_overview(stdout, &r->overview);
    cc_print_line(stdout, "Results: %s", r->results.path);
    fflush(stdout);
    return status;
}

static cc_status run_into_folder(run *r, cc_error *err)
{
    char *folder = r->request->out ? cc_copy_string(r->request->out) : cc_default_result_folder();
    char *log_folder = cc_format("%s/logs", folder);
    cc_status status = cc_results_create(&r->results, folder, err);

    r->examiner.venue.log_folder = log_folder;
    if (status == CC_OK)
        status = begin(r, err);
    if (status == CC_OK)
        status = run_agenda(r, err);
    cc_job_kill(&r->examiner.venue.job);
    if (r->results.fd >= 0)
        rmdir(log_folder); /* only if no job had anything to say */
    cc_results_close(&r->results);
    free(log_folder);
    free(folder);
    return status;
}

cc_status cc_run(cc_run_request *request, cc_exit_status *verdict, cc_error *err)
{
    run r = {.request = request,
             .started = cc_now(),
             .examiner = {.request = request,
                          .venue = {.request = request, .interrupt_fd = cc_interrupts_hold()}}};
    cc_status status = cc_defects_load(&r.examiner.defects, request, err);

    if (status == CC_OK)
        status = cc_agenda_make(&r.agenda, request, NULL, err);
    if (status == CC_OK)
        status = run_into_folder(&r, err);
    if (status == CC_OK)
        *verdict = cc_overview_status(&r.overview);
    cc_overview_free(&r.overview);
    cc_agenda_free(&r.agenda);
    cc_setbacks_free(&r.examiner.setbacks);
    cc_defects_free(&r.examiner.defects);
    json_decref(r.examiner.venue.unclean);
    close(r.examiner.venue.interrupt_fd);
    return status;
}

cc_status cc_ask_contract(const cc_run_request *request, cc_backend_contract *contract, cc_error *err)
{
    cc_venue venue = {.request = request, .interrupt_fd = -1};
    cc_status status = cc_venue_have(&venue, (cc_job_shape){1, false, false}, err);

    if (status == CC_OK) {
        *contract = venue.job.contract;
        cc_venue_finish(&venue);
    }
    return status;
}
