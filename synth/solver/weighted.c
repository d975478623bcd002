#include "synth/solver/weighted.h"

#include "support/clock.h"
#include "support/memory.h"
#include "synth/solver/master.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ORDERING_SOLVES = 32,
    MOST_SOLVED_ALONE = 128,
    PHASES_OF_LARGE = 8,
    FEW_DEMANDS = 7,
    ROUNDS_FOR_A_SET = 16,
    ROUNDS_FOR_PRICES = 40
};

/* In rows of budgets: up to so many, each demand ends a phase of its own. */
#define MOST_ROWS 4000

/* Over the rounds of all orders that are tried, and again over those of all sets. */
#define MOST_WORK 1e8

/* With more work in one order, its program ends within the gap. */
#define LARGE_WORK 3e6
#define GAP_OF_LARGE 0.01

/* Of a time limit. The rest is for the phases. */
#define SHARE_FOR_BOUNDS 0.3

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
    double best_seconds, work;
} search;

/* Solves some demands alone, and writes each one's part of the lower bound. All are 0 if nothing limits them.
 */
static void price_demands(const search *s, const int *demands, int count, int most_rounds, double *shares)
{
    cc_solver_options brief = *s->options;
    cc_problem part = {.t = s->p->t, .layers = s->p->layers};
    cc_solution solution;
    cc_bounds bounds;
    cc_error unlimited;

    brief.wants_only_bounds = true;
    brief.most_rounds = most_rounds;
    memset(shares, 0, (size_t)count * sizeof *shares);
    for (int i = 0; i < count; i++)
        cc_add_demand(&part, &s->p->demands[demands[i]], &unlimited);
    if (cc_solve(&part, &brief, &solution, &bounds, s->effort, &unlimited) == CC_OK)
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
            price_demands(s, &i, 1, ROUNDS_FOR_PRICES, &alone[i]);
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

    if (left->ratio != right->ratio)
        return left->ratio < right->ratio ? 1 : -1;
    return left->weight != right->weight ? (left->weight < right->weight) - (left->weight > right->weight)
                                         : left->demand - right->demand;
}

/* The primal-dual rule of Mastrolilli and others (2010), with the prices of the unplaced demands as the
 * bottleneck. Under them the network is one machine, on which the demand with the least weight for its share
 * goes last. Returns the dual's value, which is a lower bound. */
static double order_by_prices(search *s, const cc_solution *whole)
{
    const int count = s->p->demand_count;
    job *jobs = cc_alloc((size_t)count, sizeof *jobs);
    double *shares = cc_alloc((size_t)count, sizeof *shares), bound = 0;

    for (int i = 0; i < count; i++)
        jobs[s->order[i] = i] = (job){i, s->p->demands[i].weight, 0};
    for (int left = count, solves = 0; left && (!solves || cc_time_left(s->options, s->effort) > 0);
         solves++) {
        double least = INFINITY, sum = 0, squares = 0;

        if (solves)
            price_demands(s, s->order, left, ROUNDS_FOR_PRICES, shares);
        else
            cc_price_bound(whole, shares);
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
    /* What the time left unplaced keeps the order of the last prices, or else of the weights. */
    for (int i = 0; i < count && !s->tie[i]; i++)
        s->tie[i] = -1 - i;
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
    return (cc_work_of_round(&s->group) + 2.0 * s->group.commodities.count * s->group.budgets.count) *
           s->phases;
}

/* Keeps its routes if they are the best so far. Returns a lower bound for these phases. */
static double try_phases(search *s)
{
    double costs[CC_MOST_PHASES] = {0}, total = 0, bound = 0;
    const int rounds = s->effort->rounds;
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
    s->work += (s->effort->rounds - rounds) * work_of_one_order(s);
    return bound * total;
}

static bool may_go_on(const search *s)
{
    return s->work < MOST_WORK && cc_time_left(s->options, s->effort) > 0;
}

static void swap(int *order, int a, int b)
{
    const int kept = order[a];

    order[a] = order[b];
    order[b] = kept;
}

typedef struct {
    int order[FEW_DEMANDS];
    double bound;
} candidate;

static int by_bound(const void *a, const void *b)
{
    const candidate *left = a, *right = b;

    return left->bound != right->bound ? (left->bound > right->bound) - (left->bound < right->bound)
                                       : memcmp(left->order, right->order, sizeof left->order);
}

/* For each set of demands, as a mask: a time before which they cannot all be done. */
static void bound_sets(const search *s, double *seconds)
{
    const double most_rounds = s->effort->rounds + MOST_WORK / work_of_one_order(s) * s->phases;

    for (int set = 1; set < 1 << s->phases; set++) {
        int demands[FEW_DEMANDS], count = 0;
        double shares[FEW_DEMANDS] = {0};

        for (int i = 0; i < s->phases; i++)
            if (set >> i & 1)
                demands[count++] = i;
        if (s->effort->rounds < most_rounds && cc_time_left(s->options, s->effort) > 0)
            price_demands(s, demands, count, ROUNDS_FOR_A_SET, shares);
        for (int i = 0; i < count; i++)
            seconds[set] += shares[i];
        for (int i = 0; i < count; i++)
            seconds[set] = fmax(seconds[set], seconds[set ^ 1 << demands[i]]);
    }
}

/* The order with that number. No demand finishes before it and all that precede it could. */
static candidate candidate_at(const search *s, int number, const double *seconds_of_sets)
{
    candidate c = {{0, 1, 2, 3, 4, 5, 6}, 0};

    for (int i = 0, set = 0; i < s->phases; number /= s->phases - i++) {
        swap(c.order, i, i + number % (s->phases - i));
        set |= 1 << c.order[i];
        c.bound += s->p->demands[c.order[i]].weight * seconds_of_sets[set];
    }
    return c;
}

/* Solves the orders from the most promising on, until no other can be better. Returns the least bound of any.
 */
static double try_every_order(search *s)
{
    const int count = (int)lround(tgamma(s->phases + 1));
    candidate *all = cc_alloc((size_t)count, sizeof *all);
    double seconds_of_sets[1 << FEW_DEMANDS] = {0}, bound = INFINITY;

    bound_sets(s, seconds_of_sets);
    for (int i = 0; i < count; i++)
        all[i] = candidate_at(s, i, seconds_of_sets);
    qsort(all, (size_t)count, sizeof *all, by_bound);
    for (candidate *c = all; c < all + count; c++) {
        if (c->bound < s->best_seconds * (1 - CC_OPTIMAL_GAP / 10) && may_go_on(s)) {
            memcpy(s->order, c->order, (size_t)s->phases * sizeof(int));
            follow_order(s);
            c->bound = fmax(c->bound, try_phases(s));
        }
        bound = fmin(bound, c->bound);
    }
    free(all);
    return bound;
}

static void try_swaps(search *s)
{
    for (int place = 0, failures = 0; failures < s->phases - 1 && may_go_on(s);
         place = (place + 1) % (s->phases - 1)) {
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
    try_phases(s);
    if (s->best_seconds <= bound * (1 + CC_OPTIMAL_GAP / 10))
        return bound;
    if (count <= FEW_DEMANDS)
        return fmax(bound, try_every_order(s));
    try_swaps(s);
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
    by_trees.deadline = cc_now() + (options->deadline - cc_now()) * SHARE_FOR_BOUNDS;

    double bound = bound_by_lone_runs(&s, &plan->solution.symmetry);
    bound = fmax(bound, order_by_prices(&s, &plan->solution));
    by_trees.deadline = options->deadline;
    bound = search_orders(&s, bound);
    if (s.best.routes.count)
        plan->others[plan->other_count++] = s.best;
    cc_symmetry_free(&s.group);
    free(s.order);
    free(s.tie);
    free(s.last);
    return fmin(bound, s.best_seconds);
}
