/* scenarios/matched/different_calls.h - the calls that a case makes beside the one in its id. Local. */
#ifndef CC_SCENARIOS_MATCHED_DIFFERENT_CALLS_H
#define CC_SCENARIOS_MATCHED_DIFFERENT_CALLS_H

#include "scenarios/cases/case.h"

/* A rank with an empty block may take a short cut that leaves it out of step with the others. One more
 * call, with even blocks, makes that this case's failure and not the next one's. */
bool cc_needs_follow_up(const cc_case *c);
cc_case cc_follow_up_of(cc_case c);

/* What the idiom mixed_forms has beside the case's own call: by turns the same collective, whose messages are
 * the easiest to confuse, and an allreduce. It is plain, since known defects go by the case's own form. */
cc_case cc_companion_of(const cc_case *c, uint32_t pair);

/* With the name of its collective, this starts the message of each finding in that call. */
#define CC_COMPANION_MARK "in the small %s: "

/* Of the idiom changing_counts: never above the case's own. Calls count from 0. */
enum { CC_COUNT_CHANGES = 5 };
size_t cc_changed_count(size_t count, uint32_t call);

/* Writes the case itself, and then each of those as a case with no idiom. Returns how many there are. */
enum { CC_MOST_DIFFERENT_CALLS = 2 + CC_COUNT_CHANGES };
size_t cc_different_calls(const cc_case *c, cc_case calls[CC_MOST_DIFFERENT_CALLS]);

#endif
