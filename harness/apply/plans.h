/* harness/apply/plans.h - the plans that `collcheck apply` was given, once they are proved. Local. */
#ifndef CC_HARNESS_APPLY_PLANS_H
#define CC_HARNESS_APPLY_PLANS_H

#include "synth/routing/plan_file.h"

/* Holds the words that name them, one in each line. */
#define CC_PLANS_VARIABLE "COLLCHECK_PLANS"

/* One part of a plan, or a schedule from MSCCL XML. */
typedef struct {
    char *source;
    cc_collective collective;
    int ranks, root;
    const int *members;             /* their ranks in the job; or NULL for any communicator of that size */
    double least_bytes, most_bytes; /* that it is best for; from XML, only for those */
    cc_synthesis *plan;             /* or NULL, with: */
    int part;
    cc_schedule schedule;
    bool owns_plan;
} cc_applied;

/* Starts as {0}; ends with cc_applied_plans_free. */
typedef struct {
    cc_applied *at;
    size_t count, capacity;
    uint64_t digest; /* of all that they do */
} cc_applied_plans;

/* Adds the parts of what the word names, as in synth/source.h. Refuses it unless it is proved in
 * bitwise mode. */
cc_status cc_add_applied_plan(cc_applied_plans *plans, const char *word, cc_error *err);
void cc_applied_plans_free(cc_applied_plans *plans);

/* 1 if it is made for the size; INFINITY if it cannot be used; else by what factor it is off. */
double cc_distance_from_size(const cc_applied *applied, double bytes);

#endif
