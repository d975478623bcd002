/* Chooses among the methods. A small problem is solved exactly. A large one starts from the nearest symmetric
 * machine, is balanced on the true speeds, and is solved only if that leaves too large a gap. */
#include "synth/solver/solve.h"

#include "support/clock.h"
#include "support/memory.h"
#include "synth/solver/balance.h"
#include "synth/solver/cuts.h"
#include "synth/solver/master.h"

#include <math.h>
#include <stdlib.h>

/* As cc_work_of_round counts. An exact answer takes about a second for the first, and ten for the second. */
#define MEDIUM_PROBLEM 2e5
#define LARGE_PROBLEM 1.5e6
#define USUAL_GAP 0.01
#define GAP_OF_LARGEST 0.1 /* where even balancing takes long */

/* The seconds that the symmetric machine gets under any time limit. It seldom needs a tenth of them. */
#define LEAST_FOR_A_START 1

double cc_work_of_round(const cc_symmetry *s)
{
    double members = 0;

    for (int orbit = 0; orbit < s->commodities.count; orbit++) {
        const int commodity = s->commodities.first[orbit], count = cc_demand_of(s->p, commodity)->count;

        for (int root = 0; count > 2 && root < s->p->t->device_count; root++)
            members += cc_root_matters(s, commodity, root) ? count : 0;
    }
    return members * s->budgets.count;
}

/* The best routes and the best prices so far, which need not come from one method. */
typedef struct {
    const cc_problem *p;
    const cc_solver_options *options;
    cc_effort *effort;
    cc_solution *best;
    cc_bounds bounds; /* 0 while there are none */
    double gap;
} search;

static bool is_done(const search *s, double gap)
{
    return s->bounds.seconds > 0 &&
           (cc_gap(&s->bounds) <= fmax(gap, CC_OPTIMAL_GAP) || cc_time_left(s->options, s->effort) <= 0);
}

/* Takes them. */
static void offer_prices(search *s, int64_t *prices, double bound)
{
    const bool is_better = !s->best->prices || bound > s->bounds.lower_bound;

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses the next line's assignment between two calls
    free(is_better ? s->best->prices : prices);
    s->best->prices = is_better ? prices : s->best->prices;
    s->bounds.lower_bound = fmax(s->bounds.lower_bound, bound);
}

/* Takes what is better in it, and frees the rest. */
static void offer(search *s, cc_solution *found)
{
    const size_t budgets = (size_t)s->p->t->budget_count;
    double *busy = cc_alloc(budgets, sizeof *busy);
    const double seconds = found->routes.count ? cc_busy_seconds(found, busy) : 0;

    if (found->prices)
        offer_prices(s, found->prices, cc_price_bound(found, NULL));
    found->prices = NULL;
    if (seconds > 0 && (s->bounds.seconds <= 0 || seconds < s->bounds.seconds)) {
        const cc_solution worse = {s->best->symmetry, s->best->routes, NULL, 0};
        int64_t *prices = cc_alloc(budgets, sizeof *prices);

        *s->best = (cc_solution){found->symmetry, found->routes, s->best->prices, 0};
        *found = worse;
        s->bounds.seconds = seconds;
        offer_prices(s, prices, cc_find_cut(s->p, busy, prices));
    }
    cc_solution_free(found);
    free(busy);
}

bool cc_find_nearest_symmetry(const cc_problem *p, cc_symmetry *symmetry)
{
    static const double tolerances[] = {1.15, 2.5, 1e30};

    for (size_t i = 0; i < CC_COUNT_OF(tolerances); i++) {
        cc_find_symmetry(p, tolerances[i], symmetry);
        if (cc_work_of_round(symmetry) <= LARGE_PROBLEM)
            return true;
        cc_symmetry_free(symmetry);
        *symmetry = (cc_symmetry){0};
    }
    return false;
}

static cc_status solve_nearest_symmetric(search *s, const cc_symmetry *exact, cc_error *err)
{
    cc_solution rounded = {0};
    cc_solver_options patient = *s->options;
    cc_status status = CC_OK;
    double bound;

    if (cc_find_nearest_symmetry(s->p, &rounded.symmetry) &&
        rounded.symmetry.budgets.count < exact->budgets.count) {
        patient.deadline = fmax(patient.deadline, cc_now() + LEAST_FOR_A_START);
        status = cc_generate_routes(&patient, &(cc_goal){0}, &rounded, &bound, s->effort, err);
    }
    offer(s, &rounded);
    return status;
}

/* Returns whether column generation has a chance after it. */
static bool balance(search *s)
{
    cc_solution found;

    if (s->bounds.seconds <= 0 && cc_route_roughly(s->p, &found))
        offer(s, &found);
    if (s->bounds.seconds <= 0 || is_done(s, s->gap / 4))
        return true;
    if (!cc_is_quick_to_balance(s->p, &s->bounds) && s->options->gap < 0 && is_done(s, GAP_OF_LARGEST) &&
        isinf(s->options->deadline))
        return false;
    if (!cc_balance(s->p, s->options, &s->bounds, s->gap / 4, &found, s->effort))
        return !s->effort->out_of_time;
    offer(s, &found);
    return true;
}

/* `exact` has only its symmetry. */
static cc_status find_routes(search *s, cc_solution *exact, cc_error *err)
{
    const cc_solver_options *options = s->options;
    const bool may_approximate = options->method == CC_METHOD_TREES && !options->without_symmetry,
               large = may_approximate && cc_work_of_round(&exact->symmetry) > LARGE_PROBLEM,
               may_end_early = large || (may_approximate && (isfinite(options->deadline) ||
                                                             options->gap > 0 || options->rounds_down));
    cc_status status = CC_OK;
    double bound;

    s->gap = options->gap >= 0 ? options->gap : large ? USUAL_GAP : 0;
    if (may_end_early)
        status = solve_nearest_symmetric(s, &exact->symmetry, err);
    if (status != CC_OK ||
        ((options->rounds_down || (large && options->most_rounds)) && s->bounds.seconds > 0))
        return status;
    if ((may_end_early && !s->p->layers && cc_work_of_round(&exact->symmetry) > MEDIUM_PROBLEM &&
         !balance(s)) ||
        is_done(s, s->gap))
        return CC_OK;
    status = cc_generate_routes(options, &(cc_goal){NULL, s->gap, s->bounds}, exact, &bound, s->effort, err);
    if (s->bounds.seconds > 0) {
        offer(s, exact);
    } else {
        *s->best = *exact;
        *exact = (cc_solution){0};
    }
    return status;
}

cc_status cc_solve(const cc_problem *p, const cc_solver_options *options, cc_solution *solution,
                   cc_bounds *bounds, cc_effort *effort, cc_error *err)
{
    search s = {p, options, effort, solution, .gap = 0};
    cc_solution exact = {0};

    *solution = (cc_solution){0};
    if (options->without_symmetry)
        cc_symmetry_make(&exact.symmetry, p, NULL, 0);
    else
        cc_find_symmetry(p, 1, &exact.symmetry);

    const cc_status status = find_routes(&s, &exact, err);
    const char *flaw = status == CC_OK ? cc_certify(solution, bounds) : NULL;
    cc_solution_free(&exact);
    return flaw ? cc_fail(err, CC_ERR_SYSTEM, "the solver's answer fails its own check: %s", flaw) : status;
}
