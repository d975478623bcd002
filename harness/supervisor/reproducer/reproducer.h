/* harness/supervisor/reproducer/reproducer.h - the files that explain a finding to a library's maintainers: a
 * program that needs nothing of collcheck, a draft bug report, and an entry for --known-defects. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_REPRODUCER_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_REPRODUCER_H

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
    const json_t *failure; /* its record, with `rerun`; of the scenario "shutdown" for that */
    unsigned tries;        /* how often the cases must run for the failure to be all but sure; mostly 1 */
    const json_t *trigger; /* as in a record, with `text` and `when`; NULL if none was measured */
    const json_t *symptoms; /* each `kind` and `causes` with which cases within the trigger failed; or NULL */

    double end; /* by cc_now: nothing may run beyond it. If it has passed, the files are only written */
} cc_finding_to_report;

/* Writes the files, and builds and runs the program where it can. Returns a new object with the fields for the
 * record, which also say if there is no program, and why. It never fails the run. */
json_t *cc_write_reproducer(const cc_finding_to_report *finding);

#endif
