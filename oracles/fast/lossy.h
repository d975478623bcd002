/* oracles/fast/lossy.h - the filter for sums that pass through a narrower format.
 *
 * Bound: settles only what reference/rule_lossy_sum.c rules alike. It adds in double, and leaves to that rule
 *        each column that is within the error of doing so of either of its limits. Local. */
#ifndef CC_ORACLES_FAST_LOSSY_H
#define CC_ORACLES_FAST_LOSSY_H

#include "oracles/fast/kernels.h"
#include "oracles/reference/ruling.h"

/* The block holds floats or doubles, and all its columns come marked as undecided. */
void cc_filter_lossy_sums(const cc_term_block *block, const cc_loss *loss, cc_marks *marks);

#endif
