/* synth/solver/shallow.h - routes that give up bandwidth for fewer hops or less latency. Local. */
#ifndef CC_SYNTH_SOLVER_SHALLOW_H
#define CC_SYNTH_SOLVER_SHALLOW_H

#include "synth/cost/cost.h"
#include "synth/routing/plan.h"
#include "synth/solver/solve.h"

/* Adds to the others of a solved plan: the paths of least latency, and the fastest routes of each depth,
 * until more depth gains nothing; the same for the nearest symmetric machine. Returns whether the last of
 * them is as fast as the plan's own. */
bool cc_add_shallow_routes(const cc_cost_model *model, cc_synthesis *plan, const cc_solver_options *options,
                           cc_effort *effort);

#endif
