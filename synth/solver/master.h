/* synth/solver/master.h - the linear program that weights routes. For use inside synth/solver only. Local.
 *
 *   minimise T;  each job's weights add up to 1;  each orbit of budgets is busy for at most T. */
#ifndef CC_SYNTH_SOLVER_MASTER_H
#define CC_SYNTH_SOLVER_MASTER_H

#include "synth/routing/pricer.h"
#include "synth/solver/lp.h"
#include "synth/solver/solve.h"

typedef struct {
    const cc_problem *p;
    const cc_symmetry *s;
    const cc_solver_options *options;
    cc_effort *effort;
    cc_pricer *pricer;
    bool *roots; /* for each orbit of jobs and each device: is it worth trying? */

    cc_lp *lp;
    cc_routes pool;  /* route i is column i + 1; column 0 is T */
    cc_map known;    /* the pool's columns */
    double *weights; /* the latest that were optimal, for the first `weighted` routes */
    size_t weighted;
    double unit;      /* seconds; the program counts in these, so that T is near 1 */
    double time;      /* in units, under the weights */
    double bound;     /* the best lower bound so far, in units, */
    double *centre;   /* and its duals, by orbit of budgets */
    double byte_cost; /* of a GB on an edge, once T is fixed; otherwise 0 */
    double shown;
} cc_master;

/* Takes the route, and frees it if it has one like it. Returns whether it was new. */
bool cc_master_add(cc_master *m, cc_route route);

/* False if the time is up. */
bool cc_master_solve(cc_master *m);

/* Finds each job's cheapest routes under duals that add up to 1, and keeps the bound that those give if it is
 * the best. Unless `lp_duals` is NULL, it adds the routes that would improve the program, and returns how
 * many. */
int cc_master_price(cc_master *m, const double *duals, const double *lp_duals);

bool cc_master_has_met(const cc_master *m);
double cc_seconds_left(const cc_master *m);

/* The flow formulation. Leaves its trees in the pool, and its duals in the centre. */
cc_status cc_solve_by_flow(cc_master *m, cc_error *err);

#endif
