/* synth/routing/plan_file.h - a solved problem as a file: topology, collectives, trees and certificate.
 * Local. */
#ifndef CC_SYNTH_ROUTING_PLAN_FILE_H
#define CC_SYNTH_ROUTING_PLAN_FILE_H

#include "synth/msccl.h"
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
bool cc_plan_schedule(cc_synthesis *plan, int demand, cc_schedule *schedule);

/* The best pipeline of the only collective that fits the runtime. Changes how the chunks are shared. On
 * success the caller ends with cc_schedule_free. */
cc_status cc_fit_runtime(cc_solution *solution, cc_runtime runtime, double latency, cc_schedule *schedule,
                         cc_pipeline *pipeline, cc_error *err);

/* Reads concurrent collectives, in collcheck's format or OptCCL's. */
void cc_read_workload(cc_document *d, cc_problem *p);

/* For a name that a user or a file gave. `*pair` says that it is a point-to-point message, which is a bcast.
 */
cc_status cc_find_routed_collective(const char *name, cc_collective *collective, bool *pair, cc_error *err);

/* Adds "g3", "3" or "0-7" to a list that has room for every device. */
cc_status cc_add_members(const cc_topology *t, const char *word, int *members, int *count, cc_error *err);

#endif
