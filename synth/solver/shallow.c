#include "synth/solver/shallow.h"

#include "synth/cost/delay_bound.h"
#include "synth/routing/pricer.h"

#include <math.h>
#include <stdlib.h>

/* These routes are only candidates, so their search is short. Its work grows with the square of the ranks in
 * all layers, for each tree that a round prices. */
enum { MOST_ROUNDS = 60 };
#define MOST_WORK 4e6

static int64_t radius(cc_pricer *pricer, const cc_demand *demand, int root)
{
    int64_t sum = 0;

    cc_measure_distances(pricer, root);
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        int64_t furthest = 0;

        for (int i = 0; i < demand->count; i++)
            furthest = cc_distance(pricer, direction, demand->members[i]) > furthest
                           ? cc_distance(pricer, direction, demand->members[i])
                           : furthest;
        sum += furthest;
    }
    return sum;
}

static int central_root(cc_pricer *pricer, const cc_symmetry *s, int commodity)
{
    const cc_demand *demand = cc_demand_of(s->p, commodity);
    int best = s->p->commodities[commodity].root;
    int64_t least = INT64_MAX;

    for (int i = 0; s->p->commodities[commodity].root < 0 && i < demand->count; i++) {
        const int64_t own = cc_root_matters(s, commodity, demand->members[i])
                                ? radius(pricer, demand, demand->members[i])
                                : INT64_MAX;

        best = own < least ? demand->members[i] : best;
        least = own < least ? own : least;
    }
    return best;
}

/* A symmetry need not keep the links' own latencies. */
static void add_nearest(const cc_cost_model *model, cc_synthesis *plan, const cc_symmetry *group)
{
    cc_problem unlayered = plan->p;
    cc_solution nearest = {0};
    double unit;

    unlayered.layers = 0;

    cc_pricer *pricer = cc_pricer_new(&unlayered);
    int64_t *lengths = cc_latency_lengths(model, &unit);
    cc_symmetry_make(&nearest.symmetry, &plan->p, group->generators,
                     cc_has_own_latencies(&plan->t) ? 0 : group->generator_count);
    cc_pricer_set(pricer, lengths, 1);
    for (int orbit = 0; orbit < nearest.symmetry.commodities.count; orbit++) {
        const int commodity = nearest.symmetry.commodities.first[orbit];
        cc_route route;

        cc_nearest_route(pricer, commodity, central_root(pricer, &nearest.symmetry, commodity), &route);
        route.weight = 1;
        cc_routes_add(&nearest.routes, route);
    }
    if (cc_routes_flaw(&nearest))
        cc_solution_free(&nearest);
    else
        plan->others[plan->other_count++] = nearest;
    cc_pricer_free(pricer);
    free(lengths);
}

static double work_of_depth(const cc_symmetry *s, int depth)
{
    double trees = 0;

    for (int orbit = 0; orbit < s->commodities.count; orbit++)
        for (int root = 0; root < s->p->t->device_count; root++)
            trees += cc_root_matters(s, s->commodities.first[orbit], root);
    return trees * pow(s->p->t->rank_count * (depth + 1.0), 2);
}

/* Returns their ideal time, or INFINITY if the data cannot get through in that many layers. */
static double add_routes(cc_synthesis *plan, int layers, const cc_solver_options *options, cc_effort *effort)
{
    cc_solution *found = &plan->others[plan->other_count];
    cc_problem layered = plan->p;
    cc_bounds bounds;
    cc_error too_shallow;

    layered.layers = layers;
    if (cc_solve(&layered, options, found, &bounds, effort, &too_shallow) != CC_OK) {
        cc_solution_free(found);
        return INFINITY;
    }
    found->symmetry.p = &plan->p;
    plan->other_count++;
    return bounds.seconds;
}

/* Returns whether the last of them takes no more than `enough` seconds. */
static bool add_depths(cc_synthesis *plan, const cc_symmetry *group, double enough,
                       const cc_solver_options *options, cc_effort *effort)
{
    const int deepest = plan->p.layers ? plan->p.layers : CC_MOST_LAYERS;
    cc_solver_options brief = *options;

    brief.most_rounds = MOST_ROUNDS;
    for (int layers = 1;
         layers <= deepest && work_of_depth(group, layers) <= MOST_WORK && cc_time_left(options, effort) > 0;
         layers++)
        if (add_routes(plan, layers, &brief, effort) <= enough * (1 + CC_OPTIMAL_GAP))
            return true;
    return false;
}

/* Routes that follow each measured speed are many and deep, which costs more than it gains at most sizes. */
static void add_rounded_down(const cc_cost_model *model, cc_synthesis *plan, cc_solver_options options,
                             cc_effort *effort)
{
    cc_symmetry group = {0};

    options.rounds_down = true;
    if (!options.without_symmetry && cc_find_nearest_symmetry(&plan->p, &group) &&
        group.budgets.count < plan->solution.symmetry.budgets.count) {
        add_nearest(model, plan, &group);
        add_depths(plan, &group, add_routes(plan, plan->p.layers, &options, effort), &options, effort);
    }
    cc_symmetry_free(&group);
}

bool cc_add_shallow_routes(const cc_cost_model *model, cc_synthesis *plan, const cc_solver_options *options,
                           cc_effort *effort)
{
    cc_solver_options by_trees = *options;

    by_trees.method = CC_METHOD_TREES;
    add_rounded_down(model, plan, by_trees, effort);
    add_nearest(model, plan, &plan->solution.symmetry);
    return add_depths(plan, &plan->solution.symmetry, plan->bounds.seconds, &by_trees, effort);
}
