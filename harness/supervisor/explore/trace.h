/* harness/supervisor/explore/trace.h - the operands of the comparisons that one case made. Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_TRACE_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_TRACE_H

#include "harness/supervisor/explore/explorer.h"

/* Ends with cc_trace_free. */
typedef struct {
    cc_feedback_item *at;
    size_t count;
    cc_map index;
} cc_trace;

/* Runs the case. The trace is empty if that was not judged. `stride` is as in cc_seed. */
cc_trace cc_trace_case(cc_explorer *x, const cc_case *c, size_t stride);
void cc_trace_free(cc_trace *trace);

/* The same turn of the same comparison, on that process; or NULL. */
const cc_code_observation *cc_in_trace(const cc_trace *trace, const cc_feedback_item *comparison,
                                       int process);

/* Finds the comparisons with the number of ranks, a rank or the root, and adds the rank counts on both sides
 * of each. It takes two cases to tell such an operand from one that only happens to be equal. */
void cc_follow_ranks(cc_explorer *x, const cc_case *c, const cc_trace *trace);

#endif
