/* The upper bound is the time of the busiest budget under the routes.
 *
 * The lower bound is an LP dual, which gives each budget a price. Any routing costs at least C, the sum of
 * each commodity's cheapest route. In T seconds the budgets carry a cost of at most T * W, where W is the sum
 * of their bandwidths times their prices. So T >= C / W. */
#include "synth/routing/solution.h"

#include "support/assert.h"
#include "support/memory.h"
#include "synth/routing/pricer.h"

#include <gmp.h>
#include <math.h>
#include <stdlib.h>

enum { EVERY_PHASE = -1 };

void cc_solution_free(cc_solution *solution)
{
    cc_symmetry_free(&solution->symmetry);
    cc_routes_free(&solution->routes);
    free(solution->prices);
    *solution = (cc_solution){0};
}

/* sum += factor * whole */
static void add_product(mpq_ptr sum, mpq_srcptr factor, cc_total whole)
{
    const uint64_t words[] = {(uint64_t)whole, (uint64_t)(whole >> 64)};
    mpq_t term;

    mpq_init(term);
    mpz_import(mpq_numref(term), 2, -1, sizeof *words, 0, 0, words);
    mpq_mul(term, term, factor);
    mpq_add(sum, sum, term);
    mpq_clear(term);
}

/* Adds every image of the route to the amounts, which are by budget; the last is that of all edges. */
static void add_route(const cc_symmetry *s, const cc_route *route, cc_total *amounts)
{
    const cc_topology *t = s->p->t;
    int count;
    cc_crossing *crossings = cc_crossings(s->p, route, &count);

    for (int element = 0; element < s->order; element++) {
        for (const cc_crossing *c = crossings; c < crossings + count; c++) {
            const int edge = cc_edge_images(s, element)[c->edge];

            for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
                amounts[t->budgets_of[i]] += c->amount;
            amounts[t->budget_count] += c->amount;
        }
    }
    free(crossings);
}

/* The GB that the route's amounts stand for. */
static void find_share(const cc_symmetry *s, const cc_route *route, const uint64_t *weights, mpq_ptr share)
{
    mpq_t part;

    mpq_init(part);
    mpq_set_ui(part, route->weight, weights[route->commodity]);
    mpz_mul_ui(mpq_denref(part), mpq_denref(part), (unsigned long)cc_stabilizer_order(s, route->commodity));
    mpq_canonicalize(part);
    mpq_set_d(share, s->p->commodities[route->commodity].gigabytes);
    mpq_mul(share, share, part);
    mpq_clear(part);
}

/* By commodity. The caller frees them. */
static uint64_t *sum_weights(const cc_solution *solution)
{
    uint64_t *weights = cc_alloc((size_t)solution->symmetry.p->commodity_count, sizeof *weights);

    for (const cc_route *r = solution->routes.at; r < solution->routes.at + solution->routes.count; r++)
        weights[r->commodity] += r->weight;
    return weights;
}

/* Routes with equal shares are added up as whole numbers, which is much faster. */
static void add_routes(const cc_solution *solution, int phase, mpq_ptr loads)
{
    const size_t count = (size_t)solution->symmetry.p->t->budget_count + 1;
    const cc_route *end = solution->routes.at + solution->routes.count;
    cc_total *amounts = cc_alloc(count, sizeof *amounts);
    uint64_t *weights = sum_weights(solution);
    mpq_t share, next;

    mpq_inits(share, next, NULL);
    for (const cc_route *route = solution->routes.at; route <= end; route++) {
        if (route < end && phase != EVERY_PHASE && route->phase != phase)
            continue;
        if (route < end)
            find_share(&solution->symmetry, route, weights, next);

        const bool is_other = route == end || !mpq_equal(share, next);
        for (size_t budget = 0; is_other && budget < count; amounts[budget++] = 0)
            if (amounts[budget])
                add_product(loads + budget, share, amounts[budget]);
        mpq_set(share, next);
        if (route < end)
            add_route(&solution->symmetry, route, amounts);
    }
    mpq_clears(share, next, NULL);
    free(weights);
    free(amounts);
}

/* `busy` is by budget, or NULL. */
static cc_bounds find_upper_bound(const cc_solution *solution, int phase, double *busy)
{
    const cc_topology *t = solution->symmetry.p->t;
    mpq_ptr loads = cc_alloc((size_t)t->budget_count + 1, sizeof(mpq_t));
    cc_bounds bounds = {0};
    mpq_t bandwidth;

    for (int i = 0; i <= t->budget_count; i++)
        mpq_init(loads + i);
    add_routes(solution, phase, loads);
    mpq_init(bandwidth);
    for (int i = 0; i < t->budget_count; i++) {
        mpq_set_d(bandwidth, t->budgets[i].bandwidth);
        mpq_div(loads + i, loads + i, bandwidth);
        if (busy)
            busy[i] = mpq_get_d(loads + i);
        bounds.busiest = mpq_cmp(loads + i, loads + bounds.busiest) > 0 ? i : bounds.busiest;
    }
    bounds.seconds = t->budget_count ? mpq_get_d(loads + bounds.busiest) : 0;
    bounds.link_gigabytes = mpq_get_d(loads + t->budget_count);
    for (int i = 0; i <= t->budget_count; i++)
        mpq_clear(loads + i);
    mpq_clear(bandwidth);
    free(loads);
    return bounds;
}

typedef struct {
    const cc_symmetry *s;
    bool is_symmetric; /* the prices are */
    cc_pricer *pricer;

    /* The latest root from which a tree over all branching devices was priced; -1 for none. */
    int demand, root;
    cc_total cost;
} pricing;

/* Then no tree is a Steiner tree, so each has its exact cost. */
static bool only_members_branch(const cc_problem *p, const cc_demand *demand)
{
    for (int i = 0; i < p->t->device_count; i++)
        if (demand->place_of[i] < 0 && (p->t->devices[i].copies || p->t->devices[i].reduces))
            return false;
    return !p->layers && !cc_is_personal(demand);
}

/* -1 if it has none. Two roots that reach each other for free have trees of the same cost. */
static cc_total cheapest_from(pricing *k, int commodity, int root)
{
    const int demand = k->s->p->commodities[commodity].demand;
    cc_direction direction;
    cc_route route;

    if (k->demand == demand) {
        cc_measure_distances(k->pricer, root);
        if (!cc_distance(k->pricer, CC_INWARD, k->root) && !cc_distance(k->pricer, CC_OUTWARD, k->root))
            return k->cost;
    }
    if (cc_unreachable_member(k->pricer, commodity, root, &direction) >= 0)
        return -1;
    k->cost = cc_cheapest_route(k->pricer, commodity, root, &route);
    k->root = root;
    k->demand = only_members_branch(k->s->p, &k->s->p->demands[demand]) ? demand : -1;
    cc_route_free(&route);
    return k->cost;
}

static cc_total cheapest_over_roots(pricing *k, int commodity)
{
    cc_total least = -1;

    for (int root = 0; root < k->s->p->t->device_count; root++) {
        if (k->is_symmetric ? !cc_root_matters(k->s, commodity, root)
                            : !cc_can_be_root(k->s->p, commodity, root))
            continue;

        const cc_total cost = cheapest_from(k, commodity, root);
        least = cost >= 0 && (least < 0 || cost < least) ? cost : least;
    }
    return least < 0 ? 0 : least;
}

bool cc_has_symmetric_prices(const cc_solution *solution)
{
    const cc_orbits *orbits = &solution->symmetry.budgets;

    for (int budget = 0; budget < solution->symmetry.p->t->budget_count; budget++)
        if (solution->prices[budget] != solution->prices[orbits->first[orbits->orbit_of[budget]]])
            return false;
    return true;
}

/* By edge; NULL if a price is out of range. The caller frees them. */
static int64_t *sum_prices(const cc_solution *solution)
{
    const cc_topology *t = solution->symmetry.p->t;
    int64_t *lengths = cc_alloc((size_t)t->edge_count, sizeof *lengths);

    for (int budget = 0; budget < t->budget_count; budget++) {
        for (int i = 0; i < t->budgets[budget].count; i++) {
            if (solution->prices[budget] < 0 ||
                (lengths[t->budgets[budget].edges[i]] += solution->prices[budget]) > 2 * CC_HIGHEST_PRICE) {
                free(lengths);
                return NULL;
            }
        }
    }
    return lengths;
}

double cc_price_bound(const cc_solution *solution, double *shares)
{
    const cc_symmetry *s = &solution->symmetry;
    pricing k = {s, cc_has_symmetric_prices(solution), cc_pricer_new(s->p), .demand = -1};
    int64_t *lengths = sum_prices(solution);
    cc_total *costs = cc_alloc((size_t)s->p->commodity_count, sizeof *costs);
    mpq_t paid, sold, factor;

    CC_ASSERT(lengths);
    mpq_inits(paid, sold, factor, NULL);
    cc_pricer_set(k.pricer, lengths, 0);
    for (int budget = 0; budget < s->p->t->budget_count; budget++) {
        mpq_set_d(factor, s->p->t->budgets[budget].bandwidth);
        add_product(sold, factor, solution->prices[budget]);
    }
    for (int i = 0; mpq_sgn(sold) && i < s->p->commodity_count; i++) {
        const int first = k.is_symmetric ? s->commodities.first[s->commodities.orbit_of[i]] : i;

        costs[i] = first < i ? costs[first] : cheapest_over_roots(&k, i);
        mpq_set_d(factor, s->p->commodities[i].gigabytes);
        add_product(paid, factor, costs[i]);
        if (shares)
            shares[s->p->commodities[i].demand] +=
                s->p->commodities[i].gigabytes * (double)costs[i] / mpq_get_d(sold);
    }
    if (mpq_sgn(sold))
        mpq_div(paid, paid, sold);

    const double bound = mpq_get_d(paid);
    mpq_clears(paid, sold, factor, NULL);
    cc_pricer_free(k.pricer);
    free(lengths);
    free(costs);
    return bound;
}

const char *cc_routes_flaw(const cc_solution *solution)
{
    const cc_symmetry *s = &solution->symmetry;
    uint64_t *weights = cc_alloc((size_t)s->p->commodity_count, sizeof *weights);
    const char *flaw = NULL;

    for (const cc_route *r = solution->routes.at; !flaw && r < solution->routes.at + solution->routes.count;
         r++) {
        flaw = cc_route_flaw(s->p, r);
        if (!flaw && (s->commodities.first[s->commodities.orbit_of[r->commodity]] != r->commodity ||
                      __builtin_add_overflow(weights[r->commodity], r->weight, &weights[r->commodity])))
            flaw = "a route is not for the first commodity of its orbit, or its weight is too large";
    }
    for (int orbit = 0; !flaw && orbit < s->commodities.count; orbit++)
        flaw = weights[s->commodities.first[orbit]] ? NULL : "some data has no route";
    free(weights);
    return flaw;
}

const char *cc_certify(const cc_solution *solution, cc_bounds *bounds)
{
    int64_t *lengths = sum_prices(solution);
    const char *flaw = cc_routes_flaw(solution);

    *bounds = (cc_bounds){0};
    flaw = flaw || lengths ? flaw : "a price is negative or too high";
    free(lengths);
    if (flaw)
        return flaw;
    *bounds = find_upper_bound(solution, EVERY_PHASE, NULL);
    bounds->lower_bound = cc_price_bound(solution, NULL);
    return NULL;
}

double cc_busy_seconds(const cc_solution *solution, double *busy)
{
    return find_upper_bound(solution, EVERY_PHASE, busy).seconds;
}

double cc_finish_times(const cc_solution *solution, cc_period *periods)
{
    const cc_symmetry *s = &solution->symmetry;
    const cc_route *last = solution->routes.at + solution->routes.count;
    double times[CC_MOST_PHASES + 1] = {0}, sum = 0;
    bool is_used[CC_MOST_PHASES] = {false};

    for (const cc_route *r = solution->routes.at; r < last; r++)
        is_used[r->phase] = true;
    for (int phase = 0; phase < CC_MOST_PHASES; phase++)
        times[phase + 1] =
            times[phase] + (is_used[phase] ? find_upper_bound(solution, phase, NULL).seconds : 0);

    cc_period *all = periods ? periods : cc_alloc((size_t)s->p->demand_count, sizeof *all);
    for (int i = 0; i < s->p->demand_count; i++)
        all[i] = (cc_period){times[CC_MOST_PHASES], 0};
    for (const cc_route *r = solution->routes.at; r < last; r++) {
        for (int element = 0; r->weight && element < s->order; element++) {
            const int demand = s->p->commodities[cc_commodity_images(s, element)[r->commodity]].demand;

            all[demand].start = fmin(all[demand].start, times[r->phase]);
            all[demand].finish = fmax(all[demand].finish, times[r->phase + 1]);
        }
    }
    for (int i = 0; i < s->p->demand_count; i++)
        sum += s->p->demands[i].weight * all[i].finish;
    if (!periods)
        free(all);
    return sum;
}
