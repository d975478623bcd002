/* synth/solver/turns.h - a workload's groups one after another: the yardstick for a joint plan. Local. */
#ifndef CC_SYNTH_SOLVER_TURNS_H
#define CC_SYNTH_SOLVER_TURNS_H

#include "synth/routing/plan.h"
#include "synth/solver/solve.h"

cc_status cc_compare_with_turns(const cc_synthesis *plan, const cc_solver_options *options, json_t *report,
                                cc_error *err);

#endif
