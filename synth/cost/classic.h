/* synth/cost/classic.h - the classic algorithms on a topology: the yardstick for synthesized routes. Local.
 */
#ifndef CC_SYNTH_COST_CLASSIC_H
#define CC_SYNTH_COST_CLASSIC_H

#include "synth/cost/cost.h"
#include "synth/routing/problem.h"

#include <jansson.h>

/* A new array with the `name` and `seconds` of each that can do the demand, the fastest first. The generators
 * keep the ranks' order; "rings" has its own, and says how many `rings`. It is empty beyond some hundred
 * ranks. */
json_t *cc_time_classics(const cc_cost_model *model, const cc_demand *demand);

#endif
