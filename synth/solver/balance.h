/* synth/solver/balance.h - routes that nearly balance a large problem with no symmetry. For use inside
 * synth/solver only. Local.
 *
 * Each commodity gets several greedy routes with equal shares, and each of those is then routed again a few
 * times, under ever steeper prices. */
#ifndef CC_SYNTH_SOLVER_BALANCE_H
#define CC_SYNTH_SOLVER_BALANCE_H

#include "synth/solver/effort.h"

/* Both give a solution with no symmetry and no prices; or false, with nothing to free, if some data cannot
 * get through. */

/* One route for each commodity, however long that takes. */
bool cc_route_roughly(const cc_problem *p, cc_solution *solution);

/* `known` are the bounds so far. It ends within `gap` of the lower one, and is also false if there is no time
 * for a first pass. */
bool cc_balance(const cc_problem *p, const cc_solver_options *options, const cc_bounds *known, double gap,
                cc_solution *solution, cc_effort *effort);

/* Would that take no more than some seconds? */
bool cc_is_quick_to_balance(const cc_problem *p, const cc_bounds *known);

#endif
