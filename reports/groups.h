/* reports/groups.h - cases of one verdict with one explanation: a kind and cause, a known defect, or a reason
 * for skipping. Local. */
#ifndef CC_REPORTS_GROUPS_H
#define CC_REPORTS_GROUPS_H

#include "reports/profile.h"
#include "reports/results.h"

typedef struct {
    cc_verdict verdict;
    char *title;
    json_t *example; /* the simplest */
    double example_cost;
    json_t *ids; /* of its cases, if they are failures */
    cc_profile profile;
} cc_group;

/* Starts as {0}; ends with cc_groups_free. */
typedef struct {
    cc_group *at;
    size_t count, capacity;
} cc_groups;

/* Takes all at once, since a failure can fit several causes, and goes under the one that explains most.
 * Larger groups come first. */
void cc_groups_add_failures(cc_groups *groups, const json_t *records);

/* For a known defect or a skip, which has one explanation. Only the example's record is kept. */
void cc_groups_add_by_title(cc_groups *groups, json_t *record);

/* The index of such a record's group, or -1. */
int cc_group_by_title(const cc_groups *groups, const json_t *record);

/* Adds groups that were made by title: by verdict, and larger before smaller. */
void cc_groups_add_copies(cc_groups *groups, const cc_groups *others);

void cc_groups_free(cc_groups *groups);

#endif
