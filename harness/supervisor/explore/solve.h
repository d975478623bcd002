/* harness/supervisor/explore/solve.h - finds the counts at which a case's comparisons come out otherwise.
 *
 * Method: it runs the case with a few other counts, and sees how the difference of each comparison's
 *         operands moves. If that wraps round, as a remainder does, it solves the congruence. Otherwise it
 *         follows secants to where the difference is 0. The counts on both sides become seeds.
 * Limits: it does not invert a hash, and sees no comparison of pointers or inside uninstrumented code.
 *
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_SOLVE_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_SOLVE_H

#include "harness/supervisor/explore/explorer.h"

/* It moves the count by multiples of `stride`, and starts on no further comparison after `end`. Unless it
 * `insists`, it stops at once if it has met all of them in such a case before. */
void cc_solve_comparisons(cc_explorer *x, const cc_case *c, size_t stride, bool insists, double end);

#endif
