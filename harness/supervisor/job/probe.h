/* harness/supervisor/job/probe.h - which library a worker loads, found without starting a job. Local. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_PROBE_H
#define CC_HARNESS_SUPERVISOR_JOB_PROBE_H

#include "harness/supervisor/config/run_config.h"

/* The backend must have a worker. Sets `*library` to a new object, that of cc_backend_class's `describe`, or
 * to NULL. Every symbol is bound at once, so that a lack shows here. */
cc_status cc_probe_worker(const cc_run_config *config, json_t **library, cc_error *err);

/* The same, but an error also if that is not the build which the user named, or if the worker refuses it.
 * `library` may be NULL. */
cc_status cc_check_library(const cc_run_config *config, json_t **library, cc_error *err);

#endif
