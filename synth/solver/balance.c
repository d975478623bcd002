#include "synth/solver/balance.h"

#include "support/clock.h"
#include "support/memory.h"
#include "synth/solver/greedy.h"

#include <math.h>

/* The largest block of one route should take this share of the whole time, as far as memory allows. */
#define PIECE_SHARE 0.005
#define MOST_VISITS 3e6

/* In members times edges, over all trees of a pass. */
#define QUICK_WORK 3e9

/* For each pass: the share of the whole time over which a price grows e-fold. */
static const double steepness[] = {0.01, 0.006, 0.004, 0.003, 0.002, 0.002};
#define ROUGH_STEEPNESS 0.05

static double count_members(const cc_problem *p)
{
    double members = 0;

    for (int i = 0; i < p->commodity_count; i++)
        members += cc_demand_of(p, i)->count * (p->commodities[i].root < 0 ? 2 : 1);
    return members;
}

static double largest_block(const cc_problem *p)
{
    double gigabytes = 0;

    for (int i = 0; i < p->commodity_count; i++) {
        const cc_demand *d = cc_demand_of(p, i);
        const int root = p->commodities[i].root;

        for (const int *member = d->members; member < d->members + d->count; member++)
            if (*member != root)
                gigabytes =
                    fmax(gigabytes, p->commodities[i].gigabytes * (double)cc_amount(d, root, *member));
    }
    return gigabytes;
}

/* A cut is mostly near the truth, and first routes can be many times too slow. */
static double expected_seconds(const cc_bounds *known)
{
    return fmax(known->lower_bound, known->seconds / 16);
}

static int count_pieces(const cc_problem *p, const cc_bounds *known)
{
    const double wanted =
        largest_block(p) / cc_typical_bandwidth(p->t) / expected_seconds(known) / PIECE_SHARE;
    const double most = MOST_VISITS / 2 / count_members(p);
    int pieces = 1;

    while (pieces < wanted && 2 * pieces <= most)
        pieces *= 2;
    return pieces;
}

bool cc_is_quick_to_balance(const cc_problem *p, const cc_bounds *known)
{
    return count_pieces(p, known) * count_members(p) * p->t->edge_count <= QUICK_WORK;
}

static cc_solution empty_solution(const cc_problem *p, int pieces)
{
    const size_t count = (size_t)p->commodity_count * (size_t)pieces;
    cc_solution solution = {.routes = {cc_alloc(count, sizeof(cc_route)), count, count}};

    cc_symmetry_make(&solution.symmetry, p, NULL, 0);
    return solution;
}

bool cc_route_roughly(const cc_problem *p, cc_solution *solution)
{
    const double least = largest_block(p) / cc_typical_bandwidth(p->t);
    cc_greedy *g = cc_greedy_new(p, 1);
    bool reaches_all = true;

    *solution = empty_solution(p, 1);
    for (int i = 0; reaches_all && i < p->commodity_count; i++)
        reaches_all =
            cc_greedy_add(g, i, fmax(least, ROUGH_STEEPNESS * cc_greedy_seconds(g)), &solution->routes.at[i]);
    cc_greedy_free(g);
    if (!reaches_all)
        cc_solution_free(solution);
    return reaches_all;
}

typedef struct {
    const cc_solver_options *options;
    const cc_bounds *known;
    cc_effort *effort;
    cc_greedy *g;
    cc_routes *routes;
    int commodities, pieces;
} balancer;

/* False if the time ran out, or a first pass cannot end in it. */
static bool route_again(const balancer *b, size_t pass)
{
    const double started = cc_now(), scale = steepness[pass] * expected_seconds(b->known);
    const int count = b->commodities * b->pieces;

    for (int i = 0; i < count; i++) {
        cc_route *route = &b->routes->at[i % b->commodities * b->pieces + i / b->commodities];
        const double needed = pass || 16 * i < count ? 0 : (cc_now() - started) / i * (count - i);

        if (cc_time_left(b->options, b->effort) <= needed) {
            b->effort->out_of_time = true;
            return false;
        }
        if (pass)
            cc_greedy_remove(b->g, route);
        if (!cc_greedy_add(b->g, i % b->commodities, scale, route))
            return false;
        if (i % 16 == 15)
            cc_show_progress(b->options, b->effort, "pass %zu: %d of %d trees, %.7g s, at least %.7g s",
                             pass + 1, i + 1, count, pass ? cc_greedy_seconds(b->g) : b->known->seconds,
                             b->known->lower_bound);
    }
    return true;
}

bool cc_balance(const cc_problem *p, const cc_solver_options *options, const cc_bounds *known, double gap,
                cc_solution *solution, cc_effort *effort)
{
    const int pieces = count_pieces(p, known);

    *solution = empty_solution(p, pieces);

    const balancer b = {
        options, known, effort, cc_greedy_new(p, pieces), &solution->routes, p->commodity_count, pieces};
    const bool has_routes = route_again(&b, 0);
    for (size_t pass = 1; has_routes && pass < CC_COUNT_OF(steepness) &&
                          cc_greedy_seconds(b.g) * (1 - gap) > known->lower_bound && route_again(&b, pass);
         pass++)
        continue;
    cc_greedy_free(b.g);
    if (!has_routes)
        cc_solution_free(solution);
    return has_routes;
}
