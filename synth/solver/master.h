/* synth/solver/master.h - the linear program that weights routes. For use inside synth/solver only. Local.
 *
 *   minimise T;  each commodity's weights add up to 1;  each orbit of budgets is busy for at most T.
 *
 * With several phases, each has routes and a T of its own, and the sum of those times their costs is
 * minimised. */
#ifndef CC_SYNTH_SOLVER_MASTER_H
#define CC_SYNTH_SOLVER_MASTER_H

#include "synth/routing/pricer.h"
#include "synth/solver/effort.h"
#include "synth/solver/lp.h"

typedef struct {
    int count;
    const double *costs; /* of a second of each */
    const int *last;     /* by demand: the phase by whose end it is done */
} cc_phases;

typedef struct {
    const cc_phases *phases; /* NULL for one */
    double gap;              /* at which it ends */
    cc_bounds known;         /* of an answer that the caller has already; or 0 */
} cc_goal;

/* For a solution that has only its symmetry. It gets no routes if the time ends too soon, which needs a known
 * answer, and no prices if there are phases. `*bound` is in floating point, and for each orbit's slowest
 * bandwidth. */
cc_status cc_generate_routes(const cc_solver_options *options, const cc_goal *goal, cc_solution *solution,
                             double *bound, cc_effort *effort, cc_error *err);

typedef struct {
    const cc_problem *p;
    const cc_symmetry *s;
    const cc_solver_options *options;
    const cc_goal *goal;
    cc_phases phases;
    cc_effort *effort;
    int rounds;
    cc_pricer *pricer;
    bool *roots; /* for each orbit of commodities and each device: is it worth trying? */

    cc_lp *lp;
    cc_routes pool;  /* their columns follow that of each phase's T */
    cc_map known;    /* the pool's columns */
    double *weights; /* the latest that were optimal, for the first `weighted` routes */
    size_t weighted;
    double durations[CC_MOST_PHASES];
    double unit;      /* seconds; the program counts in these, so that T is near 1 */
    double time;      /* in units, under the weights */
    double bound;     /* the best lower bound so far, in units, */
    double *centre;   /* and its duals, by phase and orbit of budgets */
    double byte_cost; /* of a GB on an edge, once T is fixed; otherwise 0 */
} cc_master;

/* Takes the route, and frees it if it has one like it. Returns whether it was new. */
bool cc_master_add(cc_master *m, cc_route route);

/* False if the time is up. */
bool cc_master_solve(cc_master *m);

/* Keeps the bound that duals which add up to 1 give, if it is the best so far. */
void cc_master_raise_bound(cc_master *m, const double *duals);

/* Do the weights take no longer than the bound? */
bool cc_master_has_met(const cc_master *m);

static inline double cc_seconds_left(const cc_master *m)
{
    return cc_time_left(m->options, m->effort);
}

static inline bool cc_is_worth_trying(const cc_master *m, int orbit, int root)
{
    return m->roots[(size_t)orbit * (size_t)m->p->t->device_count + (size_t)root];
}

/* The flow formulation. Leaves its trees in the pool, and its duals in the centre. */
cc_status cc_solve_by_flow(cc_master *m, cc_error *err);

#endif
