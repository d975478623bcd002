/* synth/routing/plan_file.h - a solved problem as a file: topology, collectives, trees and certificate.
 * Local. */
#ifndef CC_SYNTH_ROUTING_PLAN_FILE_H
#define CC_SYNTH_ROUTING_PLAN_FILE_H

#include "synth/routing/solution.h"

enum { CC_PLAN_VERSION = 1 };

/* Its parts point at each other, so it stays where it is. Starts as {0}; ends with cc_synthesis_free. */
typedef struct {
    cc_topology t;
    cc_problem p;
    cc_solution solution;
    cc_bounds bounds;
    int slices;
    bool optimal;
    const char *flaw; /* of a plan that was read: why it proves nothing; or NULL */
} cc_synthesis;

void cc_synthesis_free(cc_synthesis *plan);

cc_status cc_plan_file_write(const char *path, const cc_synthesis *plan, cc_error *err);

/* Refuses what is no plan. Then checks every claim, and sets `flaw` if one fails; without
 * `check_claims`, only those that running it relies on. */
cc_status cc_plan_file_read(const char *path, cc_synthesis *plan, bool check_claims, cc_error *err);

/* One collective as a schedule: a slice or two of its pipeline, the rest of which repeat those on other data.
 * False if even one is too large. */
bool cc_plan_schedule(const cc_synthesis *plan, int demand, cc_schedule *schedule);

#endif
