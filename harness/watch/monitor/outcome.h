/* harness/watch/monitor/outcome.h - the results of a watched command. Local. */
#ifndef CC_HARNESS_WATCH_MONITOR_OUTCOME_H
#define CC_HARNESS_WATCH_MONITOR_OUTCOME_H

#include "harness/watch/monitor/monitor.h"
#include "reports/summary/overview.h"

typedef struct {
    bool command_ended, ended_by_us, interrupted, gave_up;
    int wait_status, warnings;
} cc_watch_ending;

/* Completes the run record, writes it and the others, and shows them on standard error. */
cc_status cc_watch_conclude(cc_monitor *m, const cc_watch_ending *ending, json_t *run, cc_results *results,
                            cc_exit_status *verdict, cc_error *err);

#endif
