/* harness/supervisor/bugs/replay.h - runs variants on real ranks, so that they leave no trace in the run.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_REPLAY_H
#define CC_HARNESS_SUPERVISOR_BUGS_REPLAY_H

#include "harness/supervisor/bugs/search.h"
#include "harness/supervisor/case_runner.h"
#include "reports/render/progress.h"

typedef struct {
    cc_case_runner *runner;
    cc_progress *progress;
    const char *about; /* the id of the case that failed */
    bool is_interrupted;

    /* For replay.c. */
    cc_run_config config;
    const cc_run_config *usual_config;
    json_t *unclean;
    const char *log_folder;
    cc_feedback *feedback;
    double launch_seconds;
    size_t runs;
} cc_replays;

/* The first lets the run's job shut down. The caller sets the members before `is_interrupted`. */
void cc_begin_replays(cc_replays *replays);
void cc_end_replays(cc_replays *replays);

/* Its context is a cc_replays. */
cc_replayer cc_replay_on_ranks;

/* These add to `record`, which is the failure of `failed`. The first removes faults for as long as a fault
 * case fails in the same way. The second runs a case on single hosts, and then on pairs. */
void cc_shrink_faults(cc_replays *replays, const cc_scenario_case *failed, json_t *record, double end);
void cc_isolate(cc_replays *replays, const cc_scenario_case *failed, json_t *record);

#endif
