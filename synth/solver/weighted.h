/* synth/solver/weighted.h - routes in phases, for the least sum of finish times, each times its weight.
 * Local.
 *
 * Once the order of finishing is fixed, that is a linear program. The best order is NP-hard to find, so all
 * are tried only if they are few. */
#ifndef CC_SYNTH_SOLVER_WEIGHTED_H
#define CC_SYNTH_SOLVER_WEIGHTED_H

#include "synth/routing/plan.h"
#include "synth/solver/solve.h"

/* For a plan that is solved for the last finish time. Adds the routes to its others, if they are better than
 * its own. Returns a lower bound of the sum. */
double cc_solve_weighted(cc_synthesis *plan, const cc_solver_options *options, cc_effort *effort);

#endif
