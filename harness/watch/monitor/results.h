/* harness/watch/monitor/results.h - judges one call by the summaries of all its members. Local. */
#ifndef CC_HARNESS_WATCH_MONITOR_RESULTS_H
#define CC_HARNESS_WATCH_MONITOR_RESULTS_H

#include "harness/watch/monitor/wrong_results.h"

/* `parts` are by rank. */
void cc_judge_results(cc_monitor *m, const cc_channel *channel, const cc_call_summary *parts);

#endif
