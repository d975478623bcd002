/* harness/supervisor/job/job_cache.h - the job that a run has at present, and its replacement when a case
 * needs another. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_JOB_CACHE_H
#define CC_HARNESS_SUPERVISOR_JOB_JOB_CACHE_H

#include "harness/supervisor/job/job.h"

/* Starts zeroed but for the first four members. The caller ends the job, and frees `unclean`. */
typedef struct {
    const cc_run_config *config;
    const char *log_folder;
    int interrupt_fd;
    cc_feedback *feedback; /* for its jobs; or NULL */

    cc_job job;
    double shutdown_seconds; /* 0 for the usual deadline */
    json_t *unclean;         /* a case record for each job that did not shut down cleanly; or NULL */
} cc_job_cache;

cc_status cc_job_cache_get(cc_job_cache *jobs, cc_job_spec spec, cc_error *err);

/* Lets the job shut down, if there is one. */
void cc_job_cache_finish(cc_job_cache *jobs);

/* Names a file of all the job's cases so far in the record. Returns a command that runs them, which the
 * caller frees; or NULL if there is no file. */
char *cc_job_cache_save_cases(cc_job_cache *jobs, json_t *record);

#endif
