/* harness/supervisor/job/history.h - a file of a job's cases so far, from which the job can be replayed.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_HISTORY_H
#define CC_HARNESS_SUPERVISOR_JOB_HISTORY_H

#include "harness/supervisor/job/job.h"

/* Keeps the history in a file beside the log, and returns its absolute path. The file grows with the job.
 * NULL if the job keeps no log, or the file cannot be written. */
const char *cc_job_save_history(cc_job *job);

#endif
