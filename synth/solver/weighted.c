#include "synth/solver/weighted.h"

#include "support/memory.h"
#include "synth/solver/master.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ORDERING_SOLVES = 32, MOST_SOLVED_ALONE = 128, PHASES_OF_LARGE = 8, MOST_ORDERS = 5040 };

/* In rows of budgets: up to so many, each demand ends a phase of its own. */
#define MOST_ROWS 4000

/* In commodities times rows, over all orders that are tried. */
#define MOST_WORK 4e6

/* With more work in one order, its program ends within the gap. */
#define LARGE_WORK 2e5
#define GAP_OF_LARGE 0.01

typedef struct {
    const cc_problem *p;
    const cc_solver_options *options;
    cc_effort *effort;
    int *order; /* of the demands, by their finish times */
    int *tie;   /* by place in that order: equal where the prices saw no difference */
    int *last;  /* by demand: its phase */
    int phases;
    cc_symmetry group; /* that keeps the phases */
    cc_solution best;
    double best_seconds;
} search;

/* Solves some demands alone, and writes each one's part of the lower bound. All are 0 if nothing limits them.
 */
static void price_demands(const search *s, const int *demands, int count, double *shares)
{
    cc_problem part = {.t = s->p->t, .layers = s->p->layers};
    cc_solution solution;
    cc_bounds bounds;
    cc_error unlimited;

    memset(shares, 0, (size_t)count * sizeof *shares);
    for (int i = 0; i < count; i++)
        cc_add_demand(&part, &s->p->demands[demands[i]], &unlimited);
    if (cc_solve(&part, s->options, &solution, &bounds, s->effort, &unlimited) == CC_OK)
        cc_price_bound(&solution, shares);
    cc_solution_free(&solution);
    cc_problem_free(&part);
}

/* None finishes sooner than it would alone. */
static double bound_by_lone_runs(const search *s, const cc_symmetry *symmetry)
{
    const cc_orbits *orbits = &symmetry->commodities;
    double *alone = cc_alloc((size_t)s->p->demand_count, sizeof *alone), sum = 0;

    for (int i = 0, solved = 0; i < s->p->demand_count; i++) {
        const int like =
            s->p->commodities[orbits->first[orbits->orbit_of[s->p->demands[i].first_commodity]]].demand;

        if (like < i && cc_is_exact(symmetry))
            alone[i] = alone[like];
        else if (solved++ < MOST_SOLVED_ALONE && cc_time_left(s->options, s->effort) > 0)
            price_demands(s, &i, 1, &alone[i]);
        sum += s->p->demands[i].weight * alone[i];
    }
    free(alone);
    return sum;
}

typedef struct {
    int demand;
    double weight, ratio; /* what is left of it, and that over its share */
} job;

static int by_falling_ratio(const void *a, const void *b)
{
    const job *left = a, *right = b;

    return left->ratio != right->ratio ? (left->ratio < right->ratio) - (left->ratio > right->ratio)
                                       : left->demand - right->demand;
}

/* The primal-dual rule of Mastrolilli and others (2010), with the prices of the unplaced demands as the
 * bottleneck. Under them the network is one machine, on which the demand with the least weight for its share
 * goes last. Returns the dual's value, which is a lower bound. */
static double order_by_prices(search *s)
{
    const int count = s->p->demand_count;
    job *jobs = cc_alloc((size_t)count, sizeof *jobs);
    double *shares = cc_alloc((size_t)count, sizeof *shares), bound = 0;

    for (int i = 0; i < count; i++)
        jobs[s->order[i] = i] = (job){i, s->p->demands[i].weight, 0};
    for (int left = count, solves = 0; left && cc_time_left(s->options, s->effort) > 0; solves++) {
        double least = INFINITY, sum = 0, squares = 0;

        price_demands(s, s->order, left, shares);
        for (int i = 0; i < left; i++) {
            least = fmin(least, jobs[i].ratio = shares[i] > 0 ? jobs[i].weight / shares[i] : INFINITY);
            sum += shares[i];
            squares += shares[i] * shares[i];
        }
        if (isinf(least))
            break;
        bound += least * (squares + sum * sum) / 2;
        for (int i = 0; i < left; i++)
            jobs[i].weight = fmax(0, jobs[i].weight - least * shares[i]);
        qsort(jobs, (size_t)left, sizeof *jobs, by_falling_ratio);
        for (int i = 0; i < left; i++)
            s->order[i] = jobs[i].demand;
        for (const int most = left - 1 - count / MOST_ORDERING_SOLVES;
             left && (left > most || jobs[left - 1].ratio <= least * (1 + 1e-6));)
            s->tie[--left] = 1 + solves;
    }
    free(shares);
    free(jobs);
    return bound;
}

/* Few phases, in each of which about as many ties end. */
static void share_phases(search *s)
{
    int ties = 1;

    for (int i = 1; i < s->p->demand_count; i++)
        ties += s->tie[i] != s->tie[i - 1];
    s->phases = ties < PHASES_OF_LARGE ? ties : PHASES_OF_LARGE;
    for (int i = 0, tie = 0; i < s->p->demand_count; i++) {
        tie += i && s->tie[i] != s->tie[i - 1];
        s->last[s->order[i]] = tie * s->phases / ties;
    }
}

static void follow_order(search *s)
{
    s->phases = s->p->demand_count;
    for (int i = 0; i < s->phases; i++)
        s->last[s->order[i]] = i;
}

static void find_group(search *s)
{
    cc_problem marked = *s->p;

    marked.demands = cc_alloc((size_t)marked.demand_count, sizeof *marked.demands);
    for (int i = 0; i < marked.demand_count; i++) {
        marked.demands[i] = s->p->demands[i];
        marked.demands[i].weight += 1e7 * s->last[i]; /* above any weight */
    }
    cc_symmetry_free(&s->group);
    if (s->options->without_symmetry)
        cc_symmetry_make(&s->group, &marked, NULL, 0);
    else
        cc_find_symmetry(&marked, 1, &s->group);
    s->group.p = s->p;
    free(marked.demands);
}

static double work_of_one_order(const search *s)
{
    return (double)s->group.commodities.count * s->group.budgets.count * s->phases;
}

/* Keeps its routes if they are the best so far. Returns a lower bound for these phases. */
static double try_phases(search *s)
{
    double costs[CC_MOST_PHASES] = {0}, total = 0, bound = 0;
    cc_solution found = {0};
    cc_error unlimited;

    for (int i = 0; i < s->p->demand_count; i++)
        total += s->p->demands[i].weight;
    for (int i = 0; i < s->p->demand_count; i++)
        for (int phase = 0; phase <= s->last[i]; phase++)
            costs[phase] += s->p->demands[i].weight / total;

    const cc_goal goal = {&(cc_phases){s->phases, costs, s->last},
                          s->options->gap >= 0                ? s->options->gap
                          : work_of_one_order(s) > LARGE_WORK ? GAP_OF_LARGE
                                                              : 0,
                          {.seconds = s->best_seconds / total}};
    if (!cc_symmetry_make(&found.symmetry, s->p, s->group.generators, s->group.generator_count))
        cc_generate_routes(s->options, &goal, &found, &bound, s->effort, &unlimited);

    const double seconds =
        found.routes.count && !cc_routes_flaw(&found) ? cc_finish_times(&found, NULL) : INFINITY;
    if (seconds < s->best_seconds * (1 - CC_OPTIMAL_GAP / 10)) {
        cc_solution_free(&s->best);
        s->best = found;
        s->best_seconds = seconds;
    } else {
        cc_solution_free(&found);
    }
    return bound * total;
}

static void swap(int *order, int a, int b)
{
    const int kept = order[a];

    order[a] = order[b];
    order[b] = kept;
}

/* By Heap's method, from the order in hand. Returns the least bound of any; 0 if the time ran out. */
static double try_every_order(search *s, double enough)
{
    int counters[CC_MOST_PHASES] = {0};
    double bound = try_phases(s);

    for (int i = 1; i < s->phases;) {
        if (counters[i] == i) {
            counters[i++] = 0;
            continue;
        }
        if (cc_time_left(s->options, s->effort) <= 0 || s->best_seconds <= enough)
            return 0;
        swap(s->order, i % 2 ? counters[i] : 0, i);
        counters[i]++;
        i = 1;
        follow_order(s);
        bound = fmin(bound, try_phases(s));
    }
    return bound;
}

static void try_swaps(search *s, double enough, double most_orders)
{
    try_phases(s);
    for (int tried = 1, failures = 0; tried < most_orders && failures < s->phases - 1 &&
                                      s->best_seconds > enough && cc_time_left(s->options, s->effort) > 0;
         tried++) {
        const int place = (tried - 1) % (s->phases - 1);
        const double before = s->best_seconds;

        swap(s->order, place, place + 1);
        follow_order(s);
        try_phases(s);
        failures = s->best_seconds < before ? 0 : failures + 1;
        if (failures)
            swap(s->order, place, place + 1);
    }
}

static double search_orders(search *s, double bound)
{
    const int count = s->p->demand_count;

    if (count <= CC_MOST_PHASES) {
        follow_order(s);
        find_group(s);
    }
    if (count > CC_MOST_PHASES ||
        (count > PHASES_OF_LARGE && (double)count * s->group.budgets.count > MOST_ROWS)) {
        share_phases(s);
        find_group(s);
        try_phases(s);
        return bound;
    }

    const double most_orders = fmin(MOST_ORDERS, MOST_WORK / work_of_one_order(s)),
                 enough = bound * (1 + CC_OPTIMAL_GAP);
    if (tgamma(count + 1) < fmax(most_orders, 6) + 0.5)
        return fmax(bound, try_every_order(s, enough));
    try_swaps(s, enough, most_orders);
    return bound;
}

double cc_solve_weighted(cc_synthesis *plan, const cc_solver_options *options, cc_effort *effort)
{
    const size_t count = (size_t)plan->p.demand_count;
    cc_solver_options by_trees = *options;
    search s = {&plan->p,
                &by_trees,
                effort,
                cc_alloc(count, sizeof(int)),
                cc_alloc(count, sizeof(int)),
                cc_alloc(count, sizeof(int)),
                .best_seconds = cc_finish_times(&plan->solution, NULL)};

    by_trees.method = CC_METHOD_TREES;

    double bound = order_by_prices(&s);
    bound = search_orders(&s, fmax(bound, bound_by_lone_runs(&s, &plan->solution.symmetry)));
    if (s.best.routes.count)
        plan->others[plan->other_count++] = s.best;
    cc_symmetry_free(&s.group);
    free(s.order);
    free(s.tie);
    free(s.last);
    return fmin(bound, s.best_seconds);
}
