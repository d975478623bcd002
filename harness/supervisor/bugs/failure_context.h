/* harness/supervisor/bugs/failure_context.h - the run in which a case has failed. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_FAILURE_CONTEXT_H
#define CC_HARNESS_SUPERVISOR_BUGS_FAILURE_CONTEXT_H

#include "harness/supervisor/case_runner.h"
#include "reports/render/progress.h"

/* All is borrowed. */
typedef struct {
    cc_case_runner *runner;
    cc_progress *progress;
    const char *entry;  /* its name, or NULL */
    const json_t *run;  /* how it runs */
    const char *folder; /* of the results */
} cc_failure_context;

#endif
