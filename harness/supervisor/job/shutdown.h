/* harness/supervisor/job/shutdown.h - the orderly end of a job, in which the library's faults still count.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_SHUTDOWN_H
#define CC_HARNESS_SUPERVISOR_JOB_SHUTDOWN_H

#include "harness/supervisor/job/job.h"

typedef enum { CC_SHUTDOWN_CLEAN, CC_SHUTDOWN_DIED, CC_SHUTDOWN_HUNG } cc_shutdown;

/* Lets the workers whose connections are open shut the library down. Each must say that it did. Closes the
 * connections of those that have. Takes an empty job. `seconds` is 0 for the usual deadline. */
cc_shutdown cc_job_shut_down(cc_job *job, double seconds);

#endif
