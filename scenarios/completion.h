/* scenarios/completion.h - posting is not completion, and a collective is not a barrier.
 *
 * The guard would synchronise the ranks, so it is off. See scenario.h for the functions. */
#ifndef CC_SCENARIOS_COMPLETION_H
#define CC_SCENARIOS_COMPLETION_H

#include "scenarios/scenario.h"
#include "scenarios/situation.h"

cc_scenario_plan cc_completion_plan;
cc_scenario_inspect cc_completion_inspect;
cc_scenario_run cc_completion_run;

typedef enum {
    CC_AFTER_WAIT,
    CC_AFTER_TEST,
    CC_EARLY_READ,
    CC_EARLY_OVERWRITE,
    CC_HELD_BACK,
    CC_OUTSTANDING_IN_ORDER,
    CC_OUTSTANDING_REVERSED,
    CC_OUTSTANDING_SHUFFLED,
    CC_OUTSTANDING_POLLED,
    CC_SEVERAL_COMMS,
} cc_completion_situation;

extern const cc_table cc_completion_situations;

enum { CC_OUTSTANDING = 5 };

/* Local. */
cc_status cc_completion_read(const char *id, cc_situated *s, cc_error *err);

/* Local. Can `rank` finish only after `peer` has entered? */
bool cc_needs_peer(const cc_pattern *pattern, int rank, int peer);

/* Collective. The situations with several requests. */
cc_status cc_run_outstanding(cc_rank *rank, const cc_situated *s, uint64_t data_set, cc_error *err);

#endif
