/* harness/supervisor/result_writer.h - where a run's records go: the result file, the terminal, the reports.
 * Local.
 */
#ifndef CC_HARNESS_SUPERVISOR_RESULT_WRITER_H
#define CC_HARNESS_SUPERVISOR_RESULT_WRITER_H

#include "reports/render/progress.h"

typedef struct {
    cc_results results;
    cc_overview overview;
    cc_progress progress;
    json_t *done; /* how each case ended that ran before a run was resumed, by id; or NULL */
    json_t *notes, *stale, *coverage, *explored; /* arrays, for the summary */
    json_t *reach;                               /* likewise an object; or NULL */
    double started;
} cc_result_writer;

/* The caller ends with cc_result_writer_free. */
cc_result_writer cc_new_result_writer(void);

/* After cc_results_create: writes the run record, whose reference it takes, and prints the heading. */
cc_status cc_result_writer_start(cc_result_writer *writer, json_t *run, cc_error *err);

/* In place of both: goes on with the results in the folder. */
cc_status cc_result_writer_resume(cc_result_writer *writer, const char *folder, cc_error *err);

/* Only takes them in, and writes nothing. */
cc_status cc_result_writer_recall(cc_result_writer *writer, const char *folder, cc_error *err);

/* Takes the reference. */
cc_status cc_result_writer_add(cc_result_writer *writer, json_t *record, cc_error *err);

/* Writes the summary if `status` is CC_OK, and the reports in any case. Prints the outcome. Returns the first
 * error. */
cc_status cc_result_writer_finish(cc_result_writer *writer, cc_status status, cc_error *err);

void cc_result_writer_free(cc_result_writer *writer);

#endif
