/* synth/cost/plan_cost.h - the time of a plan's schedule, and the cut that makes it short. Local. */
#ifndef CC_SYNTH_COST_PLAN_COST_H
#define CC_SYNTH_COST_PLAN_COST_H

#include "synth/cost/cost.h"
#include "synth/routing/plan.h"

enum { CC_ALL_DEMANDS = -1 };

/* Of the schedule of one demand, or of all together. `scale` multiplies their bytes. 0 if that would take
 * more than about `most_steps`. */
double cc_time_entry(const cc_cost_model *model, const cc_synthesis *plan, const cc_plan_entry *entry,
                     int demand, double scale, double most_steps);

/* Sets the cut with the shortest time that it finds, by `deadline`. It also starts from the one that is
 * there, unless that is {0}. False if that time is only an estimate, as the schedule has too many steps to
 * time. */
bool cc_tune_pipeline(const cc_cost_model *model, cc_solution *solution, double deadline, cc_pipeline *cut);

/* Do the routes store, copy or reduce data where a schedule cannot, since no member is there? */
bool cc_routes_use_others(const cc_solution *solution);

#endif
