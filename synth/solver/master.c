#include "synth/solver/master.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NEGLIGIBLE 1e-9

/* A plan's weights are whole: so many stand for the whole commodity. A share below the least is the solver's
 * noise. */
#define WHOLE_WEIGHT 0x1p44
#define LEAST_SHARE 1e-11

/* Of a phase's budgets. The commodities' rows follow the last phase's. */
static int first_row(const cc_master *m, int phase)
{
    return phase * m->s->budgets.count;
}

/* There is no answer before the first solve, unless the caller has one. */
static bool may_give_up(const cc_master *m)
{
    return m->weighted || m->goal->known.seconds > 0;
}

static double best_seconds(const cc_master *m)
{
    return fmin(m->time * m->unit, m->goal->known.seconds > 0 ? m->goal->known.seconds : INFINITY);
}

static double best_bound(const cc_master *m)
{
    return fmax(m->bound * m->unit, m->goal->known.lower_bound);
}

bool cc_master_has_met(const cc_master *m)
{
    return m->time <= m->bound * (1 + 10 * NEGLIGIBLE);
}

/* By orbit of budgets, in units, and last the gigabytes on all edges. The caller frees them. */
static double *loads_of(const cc_master *m, const cc_route *route)
{
    double *loads = cc_alloc((size_t)m->s->budgets.count + 1, sizeof *loads), blocks = 0;
    int count;
    cc_crossing *crossings = cc_crossings(m->p, route, &count);

    for (int i = 0; i < count; i++) {
        cc_add_orbit_load(m->s, route->commodity, crossings[i], 1 / m->unit, loads);
        blocks += (double)crossings[i].amount;
    }
    loads[m->s->budgets.count] = blocks * m->p->commodities[route->commodity].gigabytes *
                                 m->s->commodities.size[m->s->commodities.orbit_of[route->commodity]];
    free(crossings);
    return loads;
}

bool cc_master_add(cc_master *m, cc_route route)
{
    const int rows = m->s->budgets.count;
    double *loads = loads_of(m, &route);
    uint32_t *known =
        cc_map_at(&m->known, cc_mix(cc_digest_bytes(loads, ((size_t)rows + 1) * sizeof *loads).low,
                                    (uint64_t)route.commodity + ((uint64_t)route.phase << 32)));
    const bool is_new = !*known;

    *known = 1;
    if (is_new) {
        const int column = cc_lp_column(m->lp, m->byte_cost * loads[rows]);

        for (int row = 0; row < rows; row++)
            cc_lp_set(m->lp, first_row(m, route.phase) + row, column, loads[row]);
        cc_lp_set(m->lp, first_row(m, m->phases.count) + m->s->commodities.orbit_of[route.commodity], column,
                  1);
        cc_routes_add(&m->pool, route);
    } else {
        cc_route_free(&route);
    }
    free(loads);
    return is_new;
}

bool cc_master_solve(cc_master *m)
{
    const double seconds = may_give_up(m) ? cc_seconds_left(m) : INFINITY;

    if (seconds <= 0 || !cc_lp_solve(m->lp, seconds)) {
        cc_seconds_left(m);
        return false;
    }
    free(m->weights);
    m->weighted = m->pool.count;
    m->weights = memcpy(cc_alloc(m->weighted, sizeof(double)), cc_lp_values(m->lp) + m->phases.count,
                        m->weighted * sizeof(double));
    m->time = 0;
    for (int phase = 0; phase < m->phases.count; phase++)
        m->time += m->phases.costs[phase] * (m->durations[phase] = cc_lp_values(m->lp)[phase]);
    m->rounds++;
    m->effort->rounds++;
    cc_show_progress(m->options, m->effort, "round %d: %zu trees, %.7g s, at least %.7g s%s",
                     m->effort->rounds, m->pool.count, best_seconds(m), best_bound(m),
                     m->byte_cost > 0 ? "; now saving bytes" : "");
    return true;
}

/* What a GB costs on a budget, in units. */
static double price_of(const cc_master *m, const double *duals, int budget)
{
    const int orbit = m->s->budgets.orbit_of[budget];

    return duals[orbit] / (m->s->budgets.size[orbit] * m->s->slowest[orbit] * m->unit);
}

/* Sets whole prices, and adds them to the lengths. Returns the cost that 1 stands for. */
static double whole_prices(const cc_master *m, const double *duals, int64_t *prices, int64_t *lengths)
{
    const cc_topology *t = m->p->t;
    double longest = 1e-300;

    for (int edge = 0; edge < t->edge_count; edge++) {
        double length = m->byte_cost;

        for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
            length += price_of(m, duals, t->budgets_of[i]);
        longest = fmax(longest, length);
    }

    const double step = longest / (double)CC_HIGHEST_PRICE;
    for (int budget = 0; budget < t->budget_count; budget++)
        prices[budget] = llround(price_of(m, duals, budget) / step);
    for (int edge = 0; edge < t->edge_count; edge++) {
        lengths[edge] = llround(m->byte_cost / step);
        for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
            lengths[edge] += prices[t->budgets_of[i]];
    }
    return step;
}

static bool would_improve(const cc_master *m, const cc_route *route, const double *lp_duals)
{
    const int rows = m->s->budgets.count;
    double *loads = loads_of(m, route),
           reduced = m->byte_cost * loads[rows] -
                     lp_duals[first_row(m, m->phases.count) + m->s->commodities.orbit_of[route->commodity]];

    for (int row = 0; row < rows; row++)
        reduced -= lp_duals[first_row(m, route->phase) + row] * loads[row];
    free(loads);
    return reduced < -NEGLIGIBLE / m->s->commodities.count;
}

/* One pass over all commodities, under some duals. */
typedef struct {
    const double *lp_duals; /* routes that would improve the program under these are added; or NULL */
    bool adds_all;
    double *least; /* the cost of each orbit's cheapest route so far */
    int added;
} pricing;

/* False if the time ran out. */
static bool price_phase(cc_master *m, int phase, const double *duals, pricing *k)
{
    const cc_topology *t = m->p->t;
    int64_t *prices = cc_alloc((size_t)t->budget_count, sizeof *prices),
            *lengths = cc_alloc((size_t)t->edge_count, sizeof *lengths);
    const double step = whole_prices(m, duals, prices, lengths);

    cc_pricer_set(m->pricer, lengths, 1 + m->pool.count);
    free(prices);
    free(lengths);
    for (int orbit = 0; orbit < m->s->commodities.count; orbit++) {
        const int commodity = m->s->commodities.first[orbit];

        for (int root = 0;
             phase <= m->phases.last[m->p->commodities[commodity].demand] && root < t->device_count; root++) {
            cc_route route;

            if (!cc_is_worth_trying(m, orbit, root))
                continue;
            if (may_give_up(m) && cc_seconds_left(m) <= 0)
                return false;
            k->least[orbit] =
                fmin(k->least[orbit], step * (double)cc_cheapest_route(m->pricer, commodity, root, &route));
            route.phase = phase;
            if (k->adds_all || (k->lp_duals && would_improve(m, &route, k->lp_duals)))
                k->added += cc_master_add(m, route);
            else
                cc_route_free(&route);
        }
    }
    return true;
}

/* Finds each commodity's cheapest routes under the duals, and raises the bound. Returns how many were new. */
static int price(cc_master *m, const double *duals, const double *lp_duals, bool all)
{
    const cc_orbits *orbits = &m->s->commodities;
    pricing k = {lp_duals, all, cc_alloc((size_t)orbits->count, sizeof(double)), 0};
    bool is_whole = true;
    double bound = 0;

    for (int orbit = 0; orbit < orbits->count; orbit++)
        k.least[orbit] = INFINITY;
    for (int phase = 0; is_whole && phase < m->phases.count; phase++)
        is_whole = price_phase(m, phase, duals + first_row(m, phase), &k);
    for (int orbit = 0; is_whole && orbit < orbits->count; orbit++)
        bound += k.least[orbit] * m->p->commodities[orbits->first[orbit]].gigabytes * orbits->size[orbit];
    if (m->byte_cost == 0 && bound > m->bound) {
        m->bound = bound;
        memmove(m->centre, duals, (size_t)first_row(m, m->phases.count) * sizeof *duals);
    }
    free(k.least);
    return k.added;
}

void cc_master_raise_bound(cc_master *m, const double *duals)
{
    price(m, duals, NULL, false);
}

/* Duals jump about from round to round, so it first prices near the best so far (Wentges, 1997). */
static bool add_better_routes(cc_master *m)
{
    static const double pulls[] = {0.9, 0.5, 0};
    const double *lp_duals = cc_lp_duals(m->lp);
    double *duals = cc_alloc((size_t)first_row(m, m->phases.count), sizeof *duals);
    int added = 0;

    for (size_t i = m->byte_cost > 0 ? 2 : 0;
         !added && i < CC_COUNT_OF(pulls) && (m->byte_cost > 0 || !cc_master_has_met(m)); i++) {
        for (int row = 0; row < first_row(m, m->phases.count); row++)
            duals[row] = pulls[i] * m->centre[row] + (1 - pulls[i]) * fmax(0, -lp_duals[row]);
        added = price(m, duals, lp_duals, false);
    }
    free(duals);
    return added;
}

/* With T fixed at its optimum, minimises the bytes on all edges. */
static void save_bytes(cc_master *m)
{
    double *gigabytes = cc_alloc(m->pool.count, sizeof *gigabytes), total = 0;
    const size_t count = m->weighted;

    for (size_t i = 0; i < count; i++) {
        double *loads = loads_of(m, &m->pool.at[i]);

        total += m->weights[i] * (gigabytes[i] = loads[m->s->budgets.count]);
        free(loads);
    }
    m->byte_cost = 1 / total;
    for (int phase = 0; phase < m->phases.count; phase++)
        cc_lp_change(m->lp, phase, 0, m->durations[phase] + NEGLIGIBLE * m->time);
    for (size_t i = 0; i < count; i++)
        cc_lp_change(m->lp, (int)i + m->phases.count, m->byte_cost * gigabytes[i], CC_UNBOUNDED);
    for (int round = 1; cc_master_solve(m) && round != m->options->most_rounds && add_better_routes(m);
         round++)
        continue;
    m->byte_cost = 0;
    free(gigabytes);
}

static cc_status refuse_cut_off(const cc_master *m, int commodity, cc_error *err)
{
    const cc_topology *t = m->p->t;
    const int root = m->p->commodities[commodity].root < 0 ? cc_demand_of(m->p, commodity)->members[0]
                                                           : m->p->commodities[commodity].root;
    cc_direction direction;
    const int member = cc_unreachable_member(m->pricer, commodity, root, &direction);
    const cc_device *lost = &t->devices[member < 0 ? root : member];

    cc_fail(err, CC_ERR_INPUT, "no path leads from '%s' to '%s'%s",
            direction == CC_OUTWARD ? t->devices[root].name : lost->name,
            direction == CC_OUTWARD ? lost->name : t->devices[root].name,
            m->p->layers ? " within --layers" : "");
    return lost->line ? cc_fail_at(err, CC_ERR_INPUT, "%s:%u", t->source, lost->line)
                      : cc_fail_at(err, CC_ERR_INPUT, "%s", t->source);
}

static cc_status find_roots(cc_master *m, cc_error *err)
{
    const size_t devices = (size_t)m->p->t->device_count;

    m->roots = cc_alloc((size_t)m->s->commodities.count * devices, sizeof *m->roots);
    for (int orbit = 0; orbit < m->s->commodities.count; orbit++) {
        const int commodity = m->s->commodities.first[orbit];
        cc_direction direction;
        bool any = false;

        for (size_t root = 0; root < devices; root++)
            any |= m->roots[(size_t)orbit * devices + root] =
                cc_root_matters(m->s, commodity, (int)root) &&
                cc_unreachable_member(m->pricer, commodity, (int)root, &direction) < 0;
        if (!any)
            return refuse_cut_off(m, commodity, err);
    }
    return CC_OK;
}

static void start_program(cc_master *m)
{
    const cc_orbits *budgets = &m->s->budgets;

    for (int row = 0; row < first_row(m, m->phases.count); row++)
        m->centre[row] = m->phases.costs[row / budgets->count] * budgets->size[row % budgets->count] /
                         m->p->t->budget_count;

    /* The bound under these first prices gives the unit. */
    m->unit = 1;
    cc_master_raise_bound(m, m->centre);
    m->unit = m->bound > 0 ? m->bound : 1;
    m->bound = 0;
    for (int phase = 0; phase < m->phases.count; phase++) {
        cc_lp_column(m->lp, m->phases.costs[phase]);
        for (int row = 0; row < budgets->count; row++)
            cc_lp_set(m->lp, cc_lp_row(m->lp, -CC_UNBOUNDED, 0), phase, -1);
    }
    for (int orbit = 0; orbit < m->s->commodities.count; orbit++)
        cc_lp_row(m->lp, 1, 1);
    price(m, m->centre, NULL, true);
    cc_master_solve(m);
}

static void keep_solution(cc_master *m, cc_solution *solution)
{
    int64_t *lengths = cc_alloc((size_t)m->p->t->edge_count, sizeof *lengths);

    if (!m->goal->phases) {
        solution->prices = cc_alloc((size_t)m->p->t->budget_count, sizeof *solution->prices);
        whole_prices(m, m->centre, solution->prices, lengths);
    }
    free(lengths);
    for (int orbit = 0; orbit < m->s->commodities.count; orbit++) {
        for (size_t i = 0; i < m->weighted; i++) {
            cc_route *route = &m->pool.at[i];

            if (m->weights[i] < LEAST_SHARE || route->weight ||
                route->commodity != m->s->commodities.first[orbit])
                continue;
            route->weight = (uint64_t)llround(m->weights[i] * WHOLE_WEIGHT);
            cc_routes_add(&solution->routes, *route);
            memset(route->trees, 0, sizeof route->trees);
        }
    }
}

static bool is_good_enough(const cc_master *m)
{
    return best_seconds(m) * (1 - m->goal->gap) <= best_bound(m) ||
           (m->options->most_rounds && m->rounds >= m->options->most_rounds);
}

static cc_status optimise(cc_master *m, cc_error *err)
{
    cc_status status = find_roots(m, err);

    if (status != CC_OK)
        return status;
    if (m->p->t->budget_count)
        start_program(m);
    if (!m->weighted && may_give_up(m))
        return CC_OK;
    if (m->options->method == CC_METHOD_TREES) {
        while (m->time > NEGLIGIBLE && !is_good_enough(m) && add_better_routes(m) && cc_master_solve(m))
            continue;
    } else if (m->time > NEGLIGIBLE) {
        status = cc_solve_by_flow(m, err);
    }
    if (status == CC_OK && m->time <= NEGLIGIBLE)
        return cc_fail(err, CC_ERR_INPUT, "%s: no bandwidth limits the data, so it would take no time",
                       m->p->t->source);
    if (status == CC_OK && m->weighted == m->pool.count && m->goal->gap <= 0 &&
        !m->options->wants_only_bounds && cc_seconds_left(m) > 0 &&
        (m->goal->known.seconds <= 0 || m->time * m->unit < m->goal->known.seconds))
        save_bytes(m);
    return status;
}

cc_status cc_generate_routes(const cc_solver_options *options, const cc_goal *goal, cc_solution *solution,
                             double *bound, cc_effort *effort, cc_error *err)
{
    static const double one_cost = 1;
    const cc_problem *p = solution->symmetry.p;
    int *first_phases = cc_alloc((size_t)p->demand_count, sizeof *first_phases);
    cc_master m = {.p = p,
                   .s = &solution->symmetry,
                   .options = options,
                   .goal = goal,
                   .phases = goal->phases ? *goal->phases : (cc_phases){1, &one_cost, first_phases},
                   .effort = effort,
                   .pricer = cc_pricer_new(p),
                   .lp = cc_lp_new()};

    m.centre = cc_alloc((size_t)first_row(&m, m.phases.count), sizeof *m.centre);

    const cc_status status = optimise(&m, err);
    if (status == CC_OK)
        keep_solution(&m, solution);
    *bound = m.bound * m.unit;
    cc_pricer_free(m.pricer);
    cc_lp_free(m.lp);
    cc_routes_free(&m.pool);
    cc_map_free(&m.known);
    free(first_phases);
    free(m.roots);
    free(m.weights);
    free(m.centre);
    return status;
}
