#include "synth/solver/cuts.h"

#include "support/memory.h"
#include "synth/routing/pricer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Budgets count as busy within 1/2^k of the longest, for each k up to this. */
enum { FINEST_MARGIN = 10 };

typedef struct {
    const cc_problem *p;
    const double *busy;
    double threshold, best;
    int *blocker; /* by edge: its busiest budget if that is busy, or -1 */
    bool *inside, *tried, *priced;
    int *queue;
    int64_t *prices;
} search;

static void block_edges(const search *s)
{
    const cc_topology *t = s->p->t;

    for (int edge = 0; edge < t->edge_count; edge++) {
        s->blocker[edge] = -1;
        for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
            if (s->busy[t->budgets_of[i]] >=
                (s->blocker[edge] < 0 ? s->threshold : s->busy[s->blocker[edge]]))
                s->blocker[edge] = t->budgets_of[i];
    }
}

static double personal_amount(const search *s, const cc_demand *demand, int root, bool is_outward)
{
    double amount = 0;

    for (const int *member = demand->members; member < demand->members + demand->count; member++)
        amount += s->inside[*member] == is_outward ? (double)cc_amount(demand, root, *member) : 0;
    return amount;
}

static double gigabytes_in(const search *s)
{
    const cc_problem *p = s->p;
    double gigabytes = 0;

    for (int i = 0, within = 0; i < p->commodity_count; i++) {
        const cc_demand *demand = cc_demand_of(p, i);
        const int root = p->commodities[i].root;
        const bool is_outward = cc_goes(demand, CC_OUTWARD);

        within = i == demand->first_commodity ? 0 : within;
        for (int k = 0; i == demand->first_commodity && k < demand->count; k++)
            within += s->inside[demand->members[k]];
        if (within && within < demand->count && (root < 0 || s->inside[root] != is_outward))
            gigabytes += p->commodities[i].gigabytes *
                         (cc_is_personal(demand) ? personal_amount(s, demand, root, is_outward) : 1);
    }
    return gigabytes;
}

static void judge_cut(search *s)
{
    const cc_topology *t = s->p->t;
    double bandwidth = 0;

    memset(s->priced, 0, (size_t)t->budget_count * sizeof(bool));
    for (int edge = 0; edge < t->edge_count; edge++) {
        if (s->inside[t->edges[edge].from] || !s->inside[t->edges[edge].to] || s->priced[s->blocker[edge]])
            continue;
        s->priced[s->blocker[edge]] = true;
        bandwidth += t->budgets[s->blocker[edge]].bandwidth;
    }

    const double seconds = bandwidth > 0 ? gigabytes_in(s) / bandwidth : 0;
    for (int budget = 0; seconds > s->best && budget < t->budget_count; budget++)
        s->prices[budget] = s->priced[budget];
    s->best = fmax(s->best, seconds);
}

/* Inward, the set has all that reach the rank without a busy link. Outward, it has all that the rank cannot
 * reach so. */
static void try_around(search *s, const cc_digraph *g, cc_direction direction, int rank)
{
    const bool reached = direction == CC_INWARD;
    int count = 0;

    memset(s->inside, !reached, (size_t)g->vertices * sizeof(bool));
    s->inside[s->queue[count++] = rank] = reached;
    for (int i = 0; i < count; i++) {
        s->tried[s->queue[i]] = true;
        for (const cc_arc *arc = g->arcs + g->first[s->queue[i]]; arc < g->arcs + g->first[s->queue[i] + 1];
             arc++)
            if (s->blocker[arc->label] < 0 && s->inside[arc->to] != reached)
                s->inside[s->queue[count++] = arc->to] = reached;
    }
    judge_cut(s);
}

double cc_find_cut(const cc_problem *p, const double *busy, int64_t *prices)
{
    const cc_topology *t = p->t;
    const size_t devices = (size_t)t->device_count;
    search s = {p,
                busy,
                .blocker = cc_alloc((size_t)t->edge_count, sizeof(int)),
                cc_alloc(devices, sizeof(bool)),
                cc_alloc(devices, sizeof(bool)),
                cc_alloc((size_t)t->budget_count, sizeof(bool)),
                cc_alloc(devices, sizeof(int))};
    double longest = 0;

    s.prices = prices;
    for (int budget = 0; budget < t->budget_count; budget++)
        longest = fmax(longest, busy[budget]);
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        cc_network network = cc_network_of(&(cc_problem){.t = t}, direction);

        for (int margin = 0; margin <= FINEST_MARGIN; margin++) {
            s.threshold = longest * (1 - exp2(-margin));
            block_edges(&s);
            memset(s.tried, 0, devices * sizeof(bool));
            for (int rank = 0; rank < t->rank_count; rank++)
                if (!s.tried[rank])
                    try_around(&s, &network.g, direction, rank);
        }
        cc_digraph_free(&network.g);
    }

    void *const arrays[] = {s.blocker, s.inside, s.tried, s.priced, s.queue};
    for (size_t i = 0; i < CC_COUNT_OF(arrays); i++)
        free(arrays[i]);
    return s.best;
}
