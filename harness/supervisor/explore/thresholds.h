/* harness/supervisor/explore/thresholds.h - the thresholds that the search has found, for its account. Local.
 */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_THRESHOLDS_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_THRESHOLDS_H

#include "harness/supervisor/explore/explorer.h"

/* docs/results.md has the meaning of each. */
typedef struct {
    const char *by, *where, *parameter;
    uint64_t value, modulus;
    const cc_case *c; /* in which it was seen */
    bool is_tried;
} cc_found_threshold;

/* Returns whether it is new. */
bool cc_add_threshold(cc_explorer *x, cc_found_threshold threshold);

/* For a comparison, whose place it looks up. */
bool cc_add_threshold_at(cc_explorer *x, const cc_feedback_item *comparison, cc_found_threshold threshold);

/* A new array, in the order of their places. */
json_t *cc_sorted_thresholds(const cc_explorer *x);

/* Does nothing if the options or the machine rule that many ranks out. */
void cc_add_rank_count(cc_explorer *x, int processes);

#endif
