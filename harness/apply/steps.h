/* harness/apply/steps.h - a rank's share of a plan, for executors that are not written in C. Local. */
#ifndef CC_HARNESS_APPLY_STEPS_H
#define CC_HARNESS_APPLY_STEPS_H

#include "harness/apply/plans.h"

/* For a plan, and blocks of so many elements. Sets `*steps` to a new object, which docs/schedule-formats.md
 * describes. They come in the order in which the cost model starts them, so a rank may take them one by one.
 */
cc_status cc_steps_of_rank(const cc_applied_plans *plans, uint64_t rank, uint64_t elements,
                           size_t element_bytes, json_t **steps, cc_error *err);

#endif
