/* synth/cost/plan_cost.h - the time of a plan's schedule, and the cut that makes it short. Local. */
#ifndef CC_SYNTH_COST_PLAN_COST_H
#define CC_SYNTH_COST_PLAN_COST_H

#include "synth/cost/cost.h"
#include "synth/routing/solution.h"

/* Of the schedule of one demand, or with -1 of all together, for the chunks as they are shared. `scale`
 * multiplies their bytes. 0 if that would take more than about `most_steps`. */
double cc_time_plan(const cc_cost_model *model, const cc_solution *solution, int demand, int slices,
                    double scale, double most_steps);

/* Starts from a pipeline that has been estimated, and shares the chunks for the one that it leaves there.
 * False, with nothing changed, if it has too many steps to time. */
bool cc_tune_pipeline(const cc_cost_model *model, cc_solution *solution, cc_pipeline *pipeline);

/* Do the routes store, copy or reduce data where a schedule cannot, since no member is there? */
bool cc_routes_use_others(const cc_solution *solution);

#endif
