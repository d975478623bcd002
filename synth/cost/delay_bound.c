#include "synth/cost/delay_bound.h"

#include "support/memory.h"
#include "synth/routing/pricer.h"

#include <math.h>
#include <stdlib.h>

int64_t *cc_latency_lengths(const cc_cost_model *model, double *unit)
{
    const cc_topology *t = model->t;
    int64_t *lengths = cc_alloc((size_t)t->edge_count, sizeof *lengths);

    *unit = 1e-30;
    for (int i = 0; i < t->edge_count; i++)
        *unit = fmax(*unit, cc_latency_of(&t->edges[i], model->latency) / (double)CC_HIGHEST_PRICE);
    for (int i = 0; i < t->edge_count; i++)
        lengths[i] = (int64_t)(cc_latency_of(&t->edges[i], model->latency) / *unit);
    return lengths;
}

/* Data that must reach all ranks gets to one more with each message. At best, every rank that has it sends
 * without a pause (the postal model of Bar-Noy and Kipnis). */
static double time_to_inform(int ranks, double message_cost, double latency)
{
    double *free_at = cc_alloc((size_t)ranks, sizeof *free_at), last = 0;

    for (int informed = 1; informed < ranks; informed++) {
        int sender = 0;

        for (int rank = 1; rank < informed; rank++)
            sender = free_at[rank] < free_at[sender] ? rank : sender;
        free_at[sender] += message_cost;
        last = free_at[informed] = free_at[sender] + latency;
    }
    free(free_at);
    return last;
}

static bool must_reach(const cc_demand *d, int from, int to)
{
    const int root = d->members[d->root];

    return !cc_is_rooted(d->collective) ? cc_amount(d, from, to)
                                        : (cc_goes(d, CC_OUTWARD) ? from : to) == root;
}

cc_delays cc_least_delays(const cc_cost_model *model, const cc_problem *p)
{
    const cc_problem unlayered = {.t = p->t};
    cc_pricer *pricer = cc_pricer_new(&unlayered);
    double unit, nearest = INFINITY, furthest = 0, informed = 0;
    int64_t *lengths = cc_latency_lengths(model, &unit);

    cc_pricer_set(pricer, lengths, 0);
    for (int from = 0; from < p->t->rank_count; from++) {
        cc_measure_distances(pricer, from);
        for (const cc_demand *d = p->demands; d < p->demands + p->demand_count; d++) {
            for (const int *to = d->members; d->place_of[from] >= 0 && to < d->members + d->count; to++) {
                const double latency = unit * (double)cc_distance(pricer, CC_OUTWARD, *to);

                nearest = *to == from ? nearest : fmin(nearest, latency);
                furthest = must_reach(d, from, *to) ? fmax(furthest, latency) : furthest;
            }
        }
    }
    for (const cc_demand *d = p->demands; d < p->demands + p->demand_count; d++)
        if (!d->matrix && (!cc_is_rooted(d->collective) || cc_goes(d, CC_OUTWARD)))
            informed = fmax(informed, time_to_inform(d->count, model->message_cost, nearest));
    cc_pricer_free(pricer);
    free(lengths);
    return (cc_delays){model->message_cost + nearest, fmax(model->message_cost + furthest, informed)};
}
