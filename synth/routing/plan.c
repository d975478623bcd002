#include "synth/routing/plan.h"

#include <stdlib.h>

/* A second slice shows that slices do not disturb each other, and is worth its cost below so many steps. */
enum { FEW_STEPS = 2000 };

void cc_synthesis_free(cc_synthesis *plan)
{
    for (int i = 0; i < plan->entry_count; i++)
        free(plan->table[i].orders);
    for (int i = 0; i < plan->other_count; i++)
        cc_solution_free(&plan->others[i]);
    cc_solution_free(&plan->solution);
    cc_problem_free(&plan->p);
    cc_topology_free(&plan->t);
}

cc_solution cc_routes_of_entry(const cc_synthesis *plan, const cc_plan_entry *entry)
{
    cc_solution routes = cc_route_set(plan, entry->routes);

    cc_share_chunks(&routes, entry->cut.chunks);
    return routes;
}

double cc_weighted_seconds(const cc_synthesis *plan, cc_period *periods)
{
    const cc_solution routes = cc_route_set(plan, plan->table->routes);

    return cc_finish_times(&routes, periods);
}

int cc_part_for_size(const cc_synthesis *plan, double bytes)
{
    int part = plan->entry_count - 1;

    while (part > 0 && bytes < plan->table[part].least_bytes)
        part--;
    return part;
}

const char *cc_algorithm_name(const cc_plan_entry *entry)
{
    return entry->rings ? "rings" : entry->generator ? cc_generator_label(entry->generator)->name : "trees";
}

void cc_generate_entry(const cc_plan_entry *entry, const cc_demand *demand, cc_schedule *schedule)
{
    if (entry->rings)
        cc_generate_rings(entry->orders, entry->rings, demand->collective, demand->count, demand->root,
                          schedule);
    else
        cc_generate(entry->generator, demand->collective, demand->count, demand->root, schedule);
}

bool cc_plan_schedule(const cc_synthesis *plan, int part, cc_schedule *schedule)
{
    const cc_plan_entry *entry = cc_entry_of_part(plan, part);
    const int demand = cc_demand_of_part(plan, part);

    if (entry->generator) {
        cc_generate_entry(entry, plan->p.demands, schedule);
        return true;
    }

    const cc_solution routes = cc_routes_of_entry(plan, entry);
    const bool is_small = entry->cut.slices > 1 && cc_lowered_steps(&routes, demand) < FEW_STEPS;
    return cc_lower_routes(&routes, demand, &(cc_lowering){.slices = 1 + is_small, .delay = entry->cut.delay},
                           schedule) ||
           cc_lower_routes(&routes, demand, &(cc_lowering){.slices = 1}, schedule);
}
