/* synth/routing/plan.h - a solved problem: its certified routes, and a table of what runs at which sizes.
 *
 * A part is what can be proved and run alone: one collective of a workload, or one entry of a single
 * collective's table. All functions are Local. */
#ifndef CC_SYNTH_ROUTING_PLAN_H
#define CC_SYNTH_ROUTING_PLAN_H

#include "synth/generators/generators.h"
#include "synth/routing/solution.h"

enum { CC_MOST_ENTRIES = 64, CC_MOST_ROUTE_SETS = 2 * (CC_MOST_LAYERS + 2) };

typedef struct {
    const cc_generator *generator; /* a classic algorithm, or NULL for trees */
    int *orders, rings;            /* of the generator "ring", if it has several or another order */
    int routes;                    /* the trees: a number for cc_route_set */
    cc_pipeline cut;
    double bytes, least_bytes, most_bytes; /* that it was made for, and those at which it was the best */
} cc_plan_entry;

/* Its parts point at each other, so it stays where it is. Starts as {0}; ends with cc_synthesis_free. */
typedef struct {
    cc_topology t;
    cc_problem p;
    cc_solution solution;
    cc_bounds bounds;
    bool optimal;
    cc_solution others[CC_MOST_ROUTE_SETS - 1]; /* shallower or phased routes, which have no prices */
    cc_plan_entry table[CC_MOST_ENTRIES];       /* by size; a workload has one entry */
    int other_count, entry_count;
    const char *flaw; /* of a plan that was read: why it proves nothing; or NULL */
} cc_synthesis;

void cc_synthesis_free(cc_synthesis *plan);

/* 0 is the certified one. The copy borrows all that it has, so that sharing its chunks changes the routes for
 * any other copy too. */
static inline cc_solution cc_route_set(const cc_synthesis *plan, int number)
{
    return number ? plan->others[number - 1] : plan->solution;
}

/* The same, with the entry's chunks shared. */
cc_solution cc_routes_of_entry(const cc_synthesis *plan, const cc_plan_entry *entry);

static inline int cc_part_count(const cc_synthesis *plan)
{
    return plan->p.demand_count > 1 ? plan->p.demand_count : plan->entry_count;
}

static inline int cc_demand_of_part(const cc_synthesis *plan, int part)
{
    return plan->p.demand_count > 1 ? part : 0;
}

static inline const cc_plan_entry *cc_entry_of_part(const cc_synthesis *plan, int part)
{
    return &plan->table[plan->p.demand_count > 1 ? 0 : part];
}

/* That the part was made for. */
static inline double cc_bytes_of_part(const cc_synthesis *plan, int part)
{
    return plan->p.demand_count > 1 ? plan->p.demands[part].bytes : plan->table[part].bytes;
}

static inline bool cc_has_weights(const cc_synthesis *plan)
{
    return plan->p.demands->weight > 0;
}

/* As cc_finish_times, for the routes that run. */
double cc_weighted_seconds(const cc_synthesis *plan, cc_period *periods);

/* Of a plan with one collective. */
int cc_part_for_size(const cc_synthesis *plan, double bytes);

/* "trees", "rings" or the generator's. */
const char *cc_algorithm_name(const cc_plan_entry *entry);

/* For an entry with a generator. The caller ends with cc_schedule_free. */
void cc_generate_entry(const cc_plan_entry *entry, const cc_demand *demand, cc_schedule *schedule);

/* Of trees, a slice or two of the pipeline, the rest of which repeat those on other data. False if even one
 * is too large. */
bool cc_plan_schedule(const cc_synthesis *plan, int part, cc_schedule *schedule);

#endif
