/* harness/supervisor/reproducer/finding.h - all that is known of a finding when it is written up. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_FINDING_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_FINDING_H

#include "harness/supervisor/config/run_config.h"

/* All is borrowed. */
typedef struct {
    const cc_run_config *config;
    const cc_capabilities *capabilities;
    const json_t *run; /* how the entry ran: its library, environment and hosts, as in a run record */
    int interrupt_fd;

    const char *folder; /* the run's; the files go to a subfolder */
    const char *name;   /* of the finding, and so of its files */

    /* The ids of cases for one job, in order. The last is the one that fails, unless the failure comes when
     * the library shuts down after it. */
    const json_t *cases;
    const json_t *failure;  /* its record, with `rerun`; of the scenario "shutdown" for that */
    unsigned tries;         /* how often the cases must run for the failure to be all but sure; mostly 1 */
    const json_t *trigger;  /* as in a record, with `text` and `when`; NULL if none was measured */
    const json_t *symptoms; /* each `kind` and `causes` with which cases within the trigger failed; or NULL */

    double end; /* by cc_now: nothing may run beyond it. If it has passed, the files are only written */
} cc_finding_to_report;

/* In a trigger's sentence, it comes before the parameters that were not measured. */
#define CC_UNVARIED_MARK "not varied"

#endif
