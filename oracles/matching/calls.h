/* oracles/matching/calls.h - do the ranks' calls make one collective? docs/matching.md lists the rules.
 *
 * A pure function of what each rank says about its call, so every rank reaches the same verdict. Local. */
#ifndef CC_ORACLES_MATCHING_CALLS_H
#define CC_ORACLES_MATCHING_CALLS_H

#include "oracles/matching/description.h"
#include "oracles/matching/mismatch.h"

/* `calls` has one for each of `size` > 0 ranks. Returns whether they match. */
bool cc_match_calls(cc_matching_rules rules, const cc_description *calls, int size, cc_mismatch *mismatch);

/* The same for an MPI intercommunicator, whose ranks count on through both groups. The second starts at
 * `split`. A root, and the blocks of a side, are numbered within the other group. A side that the call
 * ignores must be empty. A reduce_scatter gives the parts for the rank's own group. */
bool cc_match_inter_calls(const cc_description *calls, int size, int split, cc_mismatch *mismatch);

/* In what a message differs from what its receiver expects; CC_NO_FIELD if it matches. Each has its one block
 * on the send side, or none if that cannot be compared. MPI lets a message be shorter than the receive
 * buffer. */
cc_field cc_match_message(cc_matching_rules rules, const cc_description *sent,
                          const cc_description *expected);

#endif
