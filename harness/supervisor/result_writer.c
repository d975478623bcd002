#include "harness/supervisor/result_writer.h"

#include "reports/record/fields.h"
#include "reports/render/formats.h"
#include "reports/render/terminal.h"
#include "reports/summary/reach.h"
#include "support/clock.h"
#include "support/json.h"

#include <stdlib.h>
#include <unistd.h>

cc_result_writer cc_new_result_writer(void)
{
    return (cc_result_writer){.results = {.fd = -1, .lock = -1},
                              .notes = json_array(),
                              .stale = json_array(),
                              .coverage = json_array(),
                              .explored = json_array(),
                              .started = cc_now()};
}

static void announce(cc_result_writer *writer)
{
    if (json_object_get(writer->overview.run, CC_KEY_LIBRARY))
        cc_print_heading(stdout, writer->overview.run);
    if (writer->done)
        cc_print_line(stdout, "Going on after %zu case%s", json_object_size(writer->done),
                      cc_plural(json_object_size(writer->done)));
    fflush(stdout);
    cc_progress_start(&writer->progress, stdout);
}

cc_status cc_result_writer_start(cc_result_writer *writer, json_t *run, cc_error *err)
{
    const cc_status status = cc_results_append(&writer->results, run, err);

    cc_overview_add(&writer->overview, run);
    json_decref(run);
    if (status == CC_OK)
        announce(writer);
    return status;
}

static void recall(void *context, json_t *record)
{
    cc_result_writer *writer = context;

    cc_overview_add(&writer->overview, record);
    writer->started -= cc_json_get_number(record, CC_KEY_SECONDS);
    if (cc_json_is(record, CC_KEY_RECORD, "case"))
        json_object_set_new(writer->done, cc_json_get_text(record, CC_KEY_ID),
                            cc_json_pick(record, CC_KEY_VERDICT, CC_KEY_DEFECT, CC_KEY_REASON));
}

cc_status cc_result_writer_recall(cc_result_writer *writer, const char *folder, cc_error *err)
{
    writer->done = json_object();
    return cc_results_read(folder, recall, writer, err);
}

cc_status cc_result_writer_resume(cc_result_writer *writer, const char *folder, cc_error *err)
{
    cc_status status = cc_results_reopen(&writer->results, folder, err);

    if (status == CC_OK)
        status = cc_result_writer_recall(writer, folder, err);
    if (status == CC_OK)
        announce(writer);
    return status;
}

cc_status cc_result_writer_add(cc_result_writer *writer, json_t *record, cc_error *err)
{
    const cc_status status = cc_results_append(&writer->results, record, err);

    cc_overview_add(&writer->overview, record);
    cc_progress_step(&writer->progress, &writer->overview, record);
    json_decref(record);
    return status;
}

static cc_status add_summary(cc_result_writer *writer, cc_error *err)
{
    json_t *summary = cc_summary_record(&writer->overview, cc_now() - writer->started);

    json_object_set(summary, CC_KEY_STALE_DEFECTS, writer->stale);
    json_object_set(summary, CC_KEY_NOTES, writer->notes);
    if (json_array_size(writer->coverage))
        json_object_set(summary, CC_KEY_COVERAGE, writer->coverage);
    if (json_array_size(writer->explored))
        json_object_set(summary, CC_KEY_EXPLORED, writer->explored);
    if (writer->reach)
        json_object_set(summary, CC_KEY_REACH, writer->reach);

    const cc_status status = cc_results_append(&writer->results, summary, err);
    if (status == CC_OK)
        cc_overview_add(&writer->overview, summary);
    json_decref(summary);
    return status;
}

cc_status cc_result_writer_finish(cc_result_writer *writer, cc_status status, cc_error *err)
{
    char *page = cc_format("%s/%s", writer->results.folder, cc_report_files[0]);
    cc_error later;

    cc_progress_end(&writer->progress);
    if (status == CC_OK)
        status = add_summary(writer, err);

    const cc_status rendered =
        cc_write_reports(&writer->overview, &writer->results, status == CC_OK ? err : &later);
    /* The tables of several entries would bury the verdict. */
    cc_print_overview(stdout, &writer->overview,
                      json_array_size(json_object_get(writer->overview.run, CC_KEY_JOBS)) < 2);
    cc_print_line(stdout, "Results: %s", writer->results.path);
    if (rendered == CC_OK && access(page, F_OK) == 0)
        cc_print_line(stdout, "Report: %s", page);
    if (rendered == CC_OK && cc_reach_has_lines(&writer->overview) && access(page, F_OK) == 0)
        cc_print_line(stdout, "Lines reached: %s/" CC_LCOV_FILE, writer->results.folder);
    fflush(stdout);
    free(page);
    return status == CC_OK ? rendered : status;
}

void cc_result_writer_free(cc_result_writer *writer)
{
    cc_progress_end(&writer->progress);
    cc_results_close(&writer->results);
    cc_overview_free(&writer->overview);
    json_decref(writer->done);
    json_decref(writer->notes);
    json_decref(writer->stale);
    json_decref(writer->coverage);
    json_decref(writer->explored);
    json_decref(writer->reach);
}
