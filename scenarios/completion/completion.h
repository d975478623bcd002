/* scenarios/completion/completion.h - posting is not completion, and a collective is not a barrier.
 *
 * The guard would synchronise the ranks, so it is off. */
#ifndef CC_SCENARIOS_COMPLETION_COMPLETION_H
#define CC_SCENARIOS_COMPLETION_COMPLETION_H

#include "scenarios/call/checked_call.h"
#include "scenarios/call/rank.h"
#include "scenarios/cases/hooks.h"

cc_scenario_cases cc_completion_cases;
cc_scenario_flaw cc_completion_flaw;
cc_scenario_inspect cc_completion_inspect;
cc_scenario_run cc_completion_run;

enum {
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
    CC_GROUPED,
    CC_DELAYED_PRODUCER,
    CC_CONSUMER_WITH_EVENT,
    CC_CONSUMER_WITHOUT_EVENT,
    CC_GRAPH_REPLAY,
};

extern const cc_table cc_completion_situations;

enum { CC_OUTSTANDING = 5 };

static inline bool cc_needs_streams(int situation)
{
    return CC_MEMBER(situation) &
           (CC_MEMBER(CC_GROUPED) | CC_MEMBER(CC_DELAYED_PRODUCER) | CC_MEMBER(CC_CONSUMER_WITH_EVENT) |
            CC_MEMBER(CC_CONSUMER_WITHOUT_EVENT) | CC_MEMBER(CC_GRAPH_REPLAY));
}

static inline bool cc_has_several_requests(const cc_scenario_case *s)
{
    return CC_MEMBER(s->situation) &
           (CC_MEMBER(CC_OUTSTANDING_IN_ORDER) | CC_MEMBER(CC_OUTSTANDING_REVERSED) |
            CC_MEMBER(CC_OUTSTANDING_SHUFFLED) | CC_MEMBER(CC_OUTSTANDING_POLLED) |
            CC_MEMBER(CC_SEVERAL_COMMS) | CC_MEMBER(CC_GROUPED));
}

/* Collective. The situations with one request on a stream; it has been filled and prepared. */
cc_status cc_run_on_streams(cc_checked *checked, const cc_scenario_case *s, cc_error *err);

/* Collective. The situations with several requests. */
cc_status cc_run_outstanding(cc_rank *rank, const cc_scenario_case *s, cc_error *err);

#endif
