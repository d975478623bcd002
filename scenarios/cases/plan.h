/* scenarios/cases/plan.h - the sweep's cases of one part of a collective, as they are listed. It keeps none
 * of them, only what they cover of each covering array. Local. */
#ifndef CC_SCENARIOS_CASES_PLAN_H
#define CC_SCENARIOS_CASES_PLAN_H

#include "scenarios/cases/combinations.h"

typedef struct {
    cc_sweep_space space;
    cc_combinations by_any, by_clear; /* covered by any case, and by one that meets no known defect */
} cc_array_to_cover;

enum { CC_MOST_ARRAYS = 6 };

/* Starts zeroed but for the first four members; ends with cc_plan_free. */
typedef struct {
    cc_case_sink *sink;
    bool has_counts;       /* the user's, which get their two calls whatever the size */
    bool has_large_counts; /* then a case that does not fit an int makes such a call */
    uint64_t key;          /* for the choices that no combination decides */

    bool avoids;             /* take no case that meets a known defect */
    size_t count, ruled_out; /* cases so far, and those of them that meet one */
    cc_array_to_cover arrays[CC_MOST_ARRAYS];
    int array_count;
} cc_plan;

/* Before the first case. Takes the space, and adds nothing if that is empty. */
void cc_plan_open_array(cc_plan *plan, cc_sweep_space space, void (*cross)(cc_combinations *, int),
                        int strength);

void cc_plan_add(cc_plan *plan, const cc_case *c);
void cc_plan_free(cc_plan *plan);

#endif
