/* An estimate for one ring in rank order: the yardstick where no classic schedule can be timed. */
#include "synth/routing/solution.h"

#include "support/memory.h"
#include "synth/routing/pricer.h"

#include <math.h>
#include <stdlib.h>

/* Hops count from the first rank that sends. */
static double gigabytes_on_hop(const cc_demand *demand, int hop)
{
    const int n = demand->count;
    const double whole = demand->bytes / 1e9, share = whole / n;

    switch (demand->collective) {
    case CC_ALLTOALL:
        return share * n * (n - 1) / 2;
    case CC_SCATTER:
        return share * (n - 1 - hop);
    case CC_GATHER:
        return share * (hop + 1);
    case CC_ALLREDUCE:
        return 2 * share * (n - 1);
    case CC_BCAST:
    case CC_REDUCE:
        return whole;
    default:
        return share * (n - 1);
    }
}

static void load_edge(const cc_topology *t, int edge, double gigabytes, double *seconds)
{
    for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
        seconds[t->budgets_of[i]] += gigabytes / t->budgets[t->budgets_of[i]].bandwidth;
}

/* Adds to the budgets' seconds. Returns the edges of the longest hop, or 0 if some rank cannot reach the
 * next. */
static int load_ring(const cc_topology *t, const cc_demand *demand, const cc_digraph *g, cc_paths *paths,
                     double *seconds)
{
    const int n = demand->count;
    const bool rooted = cc_is_rooted(demand->collective);
    const int first_sender = demand->root + (rooted && cc_goes(demand, CC_INWARD));
    int longest = 0;

    for (int hop = 0; hop < n - rooted; hop++) {
        const int from = demand->members[(first_sender + hop) % n],
                  to = demand->members[(first_sender + hop + 1) % n];
        int edges = 0;

        cc_paths_clear(paths);
        cc_paths_start(paths, from, 0);
        cc_paths_spread(paths, g, NULL);
        for (int at = to; paths->via[at] >= 0; at = g->arcs[paths->via[at]].from, edges++)
            load_edge(t, g->arcs[paths->via[at]].label, gigabytes_on_hop(demand, hop), seconds);
        if (!edges)
            return 0;
        longest = edges > longest ? edges : longest;
    }
    return longest;
}

double cc_model_ring(const cc_problem *p, double latency, double message_cost)
{
    const cc_topology *t = p->t;
    cc_network network = cc_network_of(&(cc_problem){.t = t}, CC_OUTWARD);
    cc_paths paths = cc_paths_new(t->device_count);
    double *seconds = cc_alloc((size_t)t->budget_count, sizeof *seconds), waiting = 0, busiest = 0;
    bool closed = true;

    for (cc_arc *arc = network.g.arcs; arc < network.g.arcs + network.g.arc_count; arc++)
        for (int i = t->first_budget[arc->label]; i < t->first_budget[arc->label + 1]; i++)
            arc->cost += 1 + (int64_t)(1e6 / t->budgets[t->budgets_of[i]].bandwidth);
    for (const cc_demand *demand = p->demands; closed && demand < p->demands + p->demand_count; demand++) {
        const int longest = load_ring(t, demand, &network.g, &paths, seconds);

        closed = longest && !demand->matrix;
        waiting = fmax(waiting, (latency * longest + message_cost) * (demand->count - 1) *
                                    (demand->collective == CC_ALLREDUCE ? 2 : 1));
    }
    for (int i = 0; i < t->budget_count; i++)
        busiest = fmax(busiest, seconds[i]);
    free(seconds);
    cc_paths_free(&paths);
    cc_digraph_free(&network.g);
    return closed ? busiest + waiting : 0;
}
