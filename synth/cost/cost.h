/* synth/cost/cost.h - how long a schedule takes on a topology, as it is written. Local.
 *
 * Rule:   a step starts once its lane, its wait and its message allow. A send first takes the message cost,
 *         and a rank pays that for one message at a time. The message then shares each link and limit of
 *         its path equally with the others there, and holds its lane until it has passed them all. It
 *         arrives after the latencies of its links.
 * Limits: copies and reductions take no time, a step is one message, and a FIFO is never full.
 * Cost:   O(log lanes) for each step. */
#ifndef CC_SYNTH_COST_COST_H
#define CC_SYNTH_COST_COST_H

#include "synth/cost/paths.h"
#include "synth/routing/problem.h"
#include "synth/schedule/schedule.h"

typedef struct {
    const cc_topology *t;
    double latency, message_cost; /* in seconds; the first is of a link with none of its own */
    double mean_latency;          /* of all links, for estimates */
    cc_router *router;
} cc_cost_model;

/* Borrows a finished topology. The caller ends with cc_cost_model_free. */
cc_cost_model cc_cost_model_of(const cc_topology *t, double latency, double message_cost);
void cc_cost_model_free(const cc_cost_model *model);

/* Does anything take time but for its bytes? */
static inline bool cc_has_delays(const cc_cost_model *model)
{
    return model->mean_latency + model->message_cost > 0;
}

typedef struct {
    const cc_schedule *s;
    const int *devices;    /* by rank; NULL for the topology's first */
    double bytes;          /* of the larger buffer */
    uint32_t *order;       /* NULL, or room for all steps, which it gets in the order of their starts */
    const int64_t *matrix; /* of an alltoallv: each block has so many times `bytes`; NULL for equal blocks */
} cc_placed_schedule;

/* On a demand's members, with `scale` times its bytes. */
static inline cc_placed_schedule cc_place_schedule(const cc_schedule *s, const cc_demand *demand,
                                                   double scale)
{
    return (cc_placed_schedule){s, demand->members, demand->matrix ? scale : scale * demand->bytes, NULL,
                                demand->matrix};
}

/* Of schedules that start together. INFINITY if some step never ends, as when a message has no path. */
double cc_time_schedules(const cc_cost_model *model, const cc_placed_schedule *schedules, int count);

#endif
