/* scenarios/cases/rungs.h - the counts of a ladder of sizes. Local.
 *
 * Libraries switch algorithm by size, at thresholds that nobody has told us. The rungs are at most a factor
 * of 1.5 apart, so no wider window of sizes can be missed. */
#ifndef CC_SCENARIOS_CASES_RUNGS_H
#define CC_SCENARIOS_CASES_RUNGS_H

#include "scenarios/cases/case.h"

/* In bytes, over all blocks of a rank's buffer. */
enum { CC_LOWEST_RUNG = 256 };

enum { CC_MOST_RUNGS = 96 };

/* In those bytes. `largest` is the user's, or 0. */
size_t cc_top_of_ladder(size_t largest, int processes);

/* What each item of the count adds to those bytes. */
size_t cc_rung_item_bytes(const cc_pattern *p);

/* From the top down, since that is where the time goes. No count is a multiple of the ranks, so that an
 * algorithm which cuts the buffer up has a remainder. Returns how many there are. */
size_t cc_write_rungs(const cc_pattern *p, size_t top_bytes, size_t counts[CC_MOST_RUNGS]);

#endif
