#include "synth/solver/greedy.h"

#include "oracles/model/hash.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "synth/routing/pricer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A price is this for the busiest budget at the typical bandwidth. The limits keep the longest path in range.
 */
#define TOP_PRICE 0x1p26
#define HIGHEST_EXPONENT 10
#define MOST_FOR_SLOWNESS 256

/* Even an idle link costs this share of the top price, and each level of a tree adds this share to a path. */
#define IDLE_SHARE 1e-4
#define LEVEL_SHARE 0.05

struct cc_greedy {
    const cc_problem *p;
    int pieces;
    double typical, scale, level; /* the last is the load that has the top price */
    double *loads, *prices;
    cc_network networks[CC_DIRECTIONS];
    int *arc_of[CC_DIRECTIONS]; /* by edge */
    cc_paths paths;
    int *visit_of, *depth_of; /* by device, for those of the tree in hand that can branch; otherwise -1 */
    int *order, *stack;
    uint64_t random;
};

typedef struct {
    cc_tree_visits *tree;
    size_t capacity;
    const cc_demand *demand;
    cc_direction direction;
    double gigabytes;
} growing;

double cc_typical_bandwidth(const cc_topology *t)
{
    double *all = cc_alloc((size_t)t->budget_count, sizeof *all);

    for (int i = 0; i < t->budget_count; i++)
        all[i] = t->budgets[i].bandwidth;
    cc_sort_doubles(all, (size_t)t->budget_count);

    const double typical = all[t->budget_count / 10];
    free(all);
    return typical;
}

cc_greedy *cc_greedy_new(const cc_problem *p, int pieces)
{
    const size_t devices = (size_t)p->t->device_count, budgets = (size_t)p->t->budget_count;
    cc_greedy *g = cc_alloc(1, sizeof *g);

    *g = (cc_greedy){p,
                     pieces,
                     cc_typical_bandwidth(p->t),
                     .loads = cc_alloc(budgets, sizeof(double)),
                     .prices = cc_alloc(budgets, sizeof(double)),
                     .paths = cc_paths_new(p->t->device_count),
                     .visit_of = cc_alloc(devices, sizeof(int)),
                     .depth_of = cc_alloc(devices, sizeof(int)),
                     .order = cc_alloc(devices, sizeof(int)),
                     .stack = cc_alloc(devices, sizeof(int)),
                     .random = 1};
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        const cc_network network = cc_network_of(p, direction);

        g->networks[direction] = network;
        g->arc_of[direction] = cc_alloc((size_t)p->t->edge_count, sizeof(int));
        for (int i = 0; i < p->t->edge_count; i++)
            g->arc_of[direction][network.g.arcs[i].label] = i;
    }
    return g;
}

void cc_greedy_free(cc_greedy *g)
{
    void *const arrays[] = {
        g->loads, g->prices, g->arc_of[CC_INWARD], g->arc_of[CC_OUTWARD], g->visit_of, g->depth_of,
        g->order, g->stack};

    for (size_t i = 0; i < CC_COUNT_OF(arrays); i++)
        free(arrays[i]);
    cc_digraph_free(&g->networks[CC_INWARD].g);
    cc_digraph_free(&g->networks[CC_OUTWARD].g);
    cc_paths_free(&g->paths);
    free(g);
}

double cc_greedy_seconds(const cc_greedy *g)
{
    double longest = 0;

    for (int i = 0; i < g->p->t->budget_count; i++)
        longest = g->loads[i] > longest ? g->loads[i] : longest;
    return longest;
}

static void price_budget(cc_greedy *g, int budget)
{
    g->prices[budget] = TOP_PRICE * fmin(g->typical / g->p->t->budgets[budget].bandwidth, MOST_FOR_SLOWNESS) *
                        (IDLE_SHARE + exp(fmin((g->loads[budget] - g->level) / g->scale, HIGHEST_EXPONENT)));
}

static void price_edge(const cc_greedy *g, int edge)
{
    const cc_topology *t = g->p->t;
    double price = 1;

    for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
        price += g->prices[t->budgets_of[i]];
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++)
        g->networks[direction].g.arcs[g->arc_of[direction][edge]].cost = (int64_t)fmin(price, 0x1p47);
}

static void load_edge(cc_greedy *g, int edge, double gigabytes, bool reprices)
{
    const cc_topology *t = g->p->t;

    for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++) {
        const cc_budget *budget = &t->budgets[t->budgets_of[i]];

        g->loads[t->budgets_of[i]] += gigabytes / budget->bandwidth;
        if (reprices)
            price_budget(g, t->budgets_of[i]);
        for (int k = 0; reprices && k < budget->count; k++)
            price_edge(g, budget->edges[k]);
    }
}

static int random_below(cc_greedy *g, int below)
{
    g->random = cc_mix(g->random, 0);
    return (int)((g->random >> 16) % (uint64_t)below);
}

static void shuffle_members(cc_greedy *g, const cc_demand *demand)
{
    for (int i = 0; i < demand->count; i++) {
        const int other = random_below(g, i + 1);

        g->order[i] = g->order[other];
        g->order[other] = demand->members[i];
    }
}

static int add_visit(growing *t, int parent, int device, int edge)
{
    t->tree->at = cc_reserve(t->tree->at, &t->capacity, (size_t)t->tree->count + 1, sizeof(cc_tree_visit));
    t->tree->at[t->tree->count] = (cc_tree_visit){parent, device, edge, parent < 0};
    return t->tree->count++;
}

/* Searches from the member towards the tree. Returns the device at which it is best joined, or -1. */
static int nearest_branch(cc_greedy *g, const cc_digraph *backwards, int member)
{
    double least = INFINITY;
    int best = -1;

    cc_paths_clear(&g->paths);
    cc_paths_start(&g->paths, member, 0);
    for (int at; (at = cc_paths_settle(&g->paths)) >= 0 && (double)g->paths.distance[at] < least;) {
        const double cost = (double)g->paths.distance[at] * (1 + LEVEL_SHARE * g->depth_of[at]);

        if (g->visit_of[at] < 0) {
            cc_paths_relax(&g->paths, backwards, at);
        } else if (cost < least) {
            least = cost;
            best = at;
        }
    }
    return best;
}

static bool join_member(cc_greedy *g, growing *t, int member)
{
    const cc_digraph *backwards = &g->networks[!t->direction].g;
    int at = nearest_branch(g, backwards, member);

    if (at < 0)
        return false;
    for (int visit = g->visit_of[at], depth = g->depth_of[at]; at != member;) {
        const cc_arc *arc = &backwards->arcs[g->paths.via[at]];

        at = arc->from;
        visit = add_visit(t, visit, at, arc->label);
        load_edge(g, arc->label, t->gigabytes, true);
        t->tree->at[visit].delivers = t->demand->place_of[at] >= 0;
        depth += g->p->t->devices[at].stores;
        if (cc_can_branch(&g->p->t->devices[at], t->direction)) {
            g->visit_of[at] = visit;
            g->depth_of[at] = depth;
        }
    }
    return true;
}

static bool grow_shared(cc_greedy *g, growing *t)
{
    memset(g->visit_of, -1, (size_t)g->p->t->device_count * sizeof(int));
    g->visit_of[t->tree->at->device] = g->depth_of[t->tree->at->device] = 0;
    for (const int *member = g->order; member < g->order + t->demand->count; member++)
        if (g->visit_of[*member] < 0 && !join_member(g, t, *member))
            return false;
    return true;
}

/* Along the latest search from the root. `children` has the visit for each parent and edge. */
static void add_path(cc_greedy *g, growing *t, int member, double gigabytes, cc_map *children)
{
    const cc_arc *arcs = g->networks[t->direction].g.arcs;
    int length = 0, visit = 0;

    for (int at = member; g->paths.via[at] >= 0; at = arcs[g->paths.via[at]].from)
        g->stack[length++] = g->paths.via[at];
    while (length--) {
        const cc_arc *arc = &arcs[g->stack[length]];
        uint32_t *child = cc_map_at(children, (uint64_t)visit << 32 | (uint64_t)arc->label);

        *child = *child ? *child : (uint32_t)add_visit(t, visit, arc->to, arc->label);
        visit = (int)*child;
        load_edge(g, arc->label, gigabytes, true);
    }
    t->tree->at[visit].delivers = true;
}

/* Small blocks share a search, until they could have changed a price by much. */
static bool grow_personal(cc_greedy *g, growing *t)
{
    const int root = t->tree->at->device;
    double unseen = INFINITY;
    cc_map children = {0};
    bool reaches_all = true;

    for (const int *member = g->order; reaches_all && member < g->order + t->demand->count; member++) {
        const double gigabytes = t->gigabytes * (double)cc_amount(t->demand, root, *member);

        if (unseen > g->scale * g->typical / 2) {
            cc_paths_clear(&g->paths);
            cc_paths_start(&g->paths, root, 0);
            cc_paths_spread(&g->paths, &g->networks[t->direction].g, NULL);
            unseen = 0;
        }
        reaches_all = g->paths.distance[*member] < CC_FAR;
        add_path(g, t, *member, gigabytes, &children);
        unseen += *member == root ? 0 : gigabytes;
    }
    cc_map_free(&children);
    return reaches_all;
}

bool cc_greedy_add(cc_greedy *g, int commodity, double scale, cc_route *route)
{
    const cc_commodity *c = &g->p->commodities[commodity];
    const cc_demand *demand = cc_demand_of(g->p, commodity);
    const int root = c->root < 0 ? demand->members[random_below(g, demand->count)] : c->root;

    g->scale = scale;
    g->level = cc_greedy_seconds(g);
    for (int budget = 0; budget < g->p->t->budget_count; budget++)
        price_budget(g, budget);
    for (int edge = 0; edge < g->p->t->edge_count; edge++)
        price_edge(g, edge);
    *route = (cc_route){commodity, .weight = 1};
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        growing t = {&route->trees[direction], 0, demand, direction, c->gigabytes / g->pieces};

        if (!cc_goes(demand, direction))
            continue;
        add_visit(&t, -1, root, -1);
        shuffle_members(g, demand);
        if (!(cc_is_personal(demand) ? grow_personal : grow_shared)(g, &t))
            return false;
    }
    return true;
}

void cc_greedy_remove(cc_greedy *g, cc_route *route)
{
    const double gigabytes = g->p->commodities[route->commodity].gigabytes / g->pieces;
    int count;
    cc_crossing *crossings = cc_crossings(g->p, route, &count);

    for (int i = 0; i < count; i++)
        load_edge(g, crossings[i].edge, -gigabytes * (double)crossings[i].amount, false);
    free(crossings);
    cc_route_free(route);
}
