/* reports/summary/groups.h - cases of one verdict with one explanation: a bug, a known defect, a kind and
 * cause, or a reason for skipping. Local. */
#ifndef CC_REPORTS_SUMMARY_GROUPS_H
#define CC_REPORTS_SUMMARY_GROUPS_H

#include "reports/record/results.h"
#include "reports/summary/profile.h"
#include "reports/summary/symptoms.h"

typedef struct {
    cc_verdict verdict;
    char *title;
    json_t *example; /* the simplest */
    double example_cost;
    json_t *titles; /* of failures that are not yet merged: all that they could go under */
    cc_profile profile;
    cc_symptom_tally symptoms; /* of a bug's cases; a merged group borrows it */
    bool is_merged;
} cc_group;

/* Starts as {0}; ends with cc_groups_free. */
typedef struct {
    cc_group *at;
    size_t count, capacity;
    json_t *places; /* of the groups, by the explanations of their cases; or NULL */
} cc_groups;

/* Adds a case that did not pass to those that fit the same explanations. Only the example's record is kept.
 */
void cc_groups_add(cc_groups *groups, json_t *record);

/* New groups, in which a failure that fits several causes goes under the one that explains most. Failures
 * come first, and larger groups before smaller. They must not outlive `groups`. */
cc_groups cc_groups_merged(const cc_groups *groups);

/* The index of the group of a case that was added; or -1. */
int cc_group_of(const cc_groups *groups, const json_t *record);

void cc_groups_free(cc_groups *groups);

#endif
