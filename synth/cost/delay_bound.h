/* synth/cost/delay_bound.h - a time that no schedule beats under the cost model, with its delays. Local. */
#ifndef CC_SYNTH_COST_DELAY_BOUND_H
#define CC_SYNTH_COST_DELAY_BOUND_H

#include "synth/cost/cost.h"

typedef struct {
    double idle;   /* before the first message enters a link, and after the last has left one */
    double spread; /* for even one byte to get everywhere that it must */
} cc_delays;

cc_delays cc_least_delays(const cc_cost_model *model, const cc_problem *p);

/* `seconds` is the lower bound without delays. */
static inline double cc_delay_bound(cc_delays delays, double seconds)
{
    return delays.idle + seconds > delays.spread ? delays.idle + seconds : delays.spread;
}

/* Each edge's latency, as a length for cc_pricer_set. `*unit` gets the seconds of 1. The caller frees them.
 */
int64_t *cc_latency_lengths(const cc_cost_model *model, double *unit);

#endif
