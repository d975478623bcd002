#include "synth/cost/paths.h"

#include "support/memory.h"

#include <stdlib.h>

/* The cost of entering a rank. Links cost less than this together. */
#define RANK_COST (INT64_C(1) << 46)

struct cc_router {
    const cc_topology *t;
    double latency;
    cc_digraph backwards;
    int64_t **distances; /* to each device, from all; NULL until they are needed */
    cc_digraph forwards;
    cc_map numbers;
    cc_message_path **paths;
    size_t count, capacity;
};

static double seconds_a_gigabyte(const cc_topology *t, int edge)
{
    double seconds = 0;

    for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
        seconds += 1 / t->budgets[t->budgets_of[i]].bandwidth;
    return seconds;
}

cc_router *cc_router_new(const cc_topology *t, double latency)
{
    cc_router *r = cc_alloc(1, sizeof *r);
    double slowest = 1e-30;

    *r = (cc_router){.t = t,
                     .latency = latency,
                     .backwards.vertices = t->device_count,
                     .forwards.vertices = t->device_count,
                     .distances = cc_alloc((size_t)t->device_count, sizeof(int64_t *))};
    for (int edge = 0; edge < t->edge_count; edge++)
        slowest = seconds_a_gigabyte(t, edge) > slowest ? seconds_a_gigabyte(t, edge) : slowest;
    for (int edge = 0; edge < t->edge_count; edge++) {
        const cc_edge *e = &t->edges[edge];
        const int64_t cost = 1 + (int64_t)(0x1p30 * seconds_a_gigabyte(t, edge) / slowest) +
                             (t->devices[e->to].is_rank ? RANK_COST : 0);

        cc_add_arc(&r->forwards, (cc_arc){e->from, e->to, edge, cost});
        cc_add_arc(&r->backwards, (cc_arc){e->to, e->from, edge, cost});
    }
    cc_digraph_index(&r->forwards);
    cc_digraph_index(&r->backwards);
    return r;
}

void cc_router_free(cc_router *r)
{
    for (int device = 0; device < r->t->device_count; device++)
        free(r->distances[device]);
    for (size_t i = 0; i < r->count; i++) {
        free(r->paths[i]->loads);
        free(r->paths[i]);
    }
    cc_digraph_free(&r->forwards);
    cc_digraph_free(&r->backwards);
    cc_map_free(&r->numbers);
    free(r->distances);
    free(r->paths);
    free(r);
}

static const int64_t *distances_to(cc_router *r, int to)
{
    if (r->distances[to])
        return r->distances[to];

    cc_paths search = cc_paths_new(r->t->device_count);
    cc_paths_clear(&search);
    cc_paths_start(&search, to, 0);
    cc_paths_spread(&search, &r->backwards, NULL);
    r->distances[to] = search.distance;
    search.distance = NULL;
    cc_paths_free(&search);
    return r->distances[to];
}

static void add_load(const cc_topology *t, int edge, double share, cc_message_path *path, size_t *capacity)
{
    for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++) {
        const int budget = t->budgets_of[i];
        int at = 0;

        while (at < path->load_count && path->loads[at].budget != budget)
            at++;
        if (at == path->load_count) {
            path->loads = cc_reserve(path->loads, capacity, (size_t)at + 1, sizeof *path->loads);
            path->loads[path->load_count++] = (cc_path_load){budget, 0};
        }
        path->loads[at].seconds += share / 1e9 / t->budgets[budget].bandwidth;
    }
}

/* The part of a message that has come to a device. */
typedef struct {
    int device;
    double latency, share;
} stop;

typedef struct {
    stop *at;
    size_t count, capacity;
} stops;

static void arrive(stops *all, stop s)
{
    for (stop *known = all->at; known < all->at + all->count; known++) {
        if (known->device == s.device) {
            known->share += s.share;
            known->latency = s.latency > known->latency ? s.latency : known->latency;
            return;
        }
    }
    all->at = cc_reserve(all->at, &all->capacity, all->count + 1, sizeof s);
    all->at[all->count++] = s;
}

static stop take_furthest(stops *all, const int64_t *distance)
{
    size_t furthest = 0;

    for (size_t i = 1; i < all->count; i++)
        furthest = distance[all->at[i].device] > distance[all->at[furthest].device] ? i : furthest;

    const stop taken = all->at[furthest];
    all->at[furthest] = all->at[--all->count];
    return taken;
}

static void find_path(cc_router *r, int from, int to, cc_message_path *path)
{
    const int64_t *distance = distances_to(r, to);
    stops open = {0};
    size_t capacity = 0;

    path->is_direct = distance[from] < 2 * RANK_COST;
    path->exists = distance[from] < CC_FAR;
    if (path->exists)
        arrive(&open, (stop){from, 0, 1});
    while (open.count) {
        const stop s = take_furthest(&open, distance);
        const cc_arc *first = r->forwards.arcs + r->forwards.first[s.device],
                     *end = r->forwards.arcs + r->forwards.first[s.device + 1];
        int ways = 0;

        path->latency = s.latency;
        for (const cc_arc *arc = first; arc < end; arc++)
            ways += distance[arc->to] + arc->cost == distance[s.device];
        for (const cc_arc *arc = first; ways && arc < end; arc++) {
            if (distance[arc->to] + arc->cost != distance[s.device])
                continue;
            add_load(r->t, arc->label, s.share / ways, path, &capacity);
            arrive(&open, (stop){arc->to, s.latency + cc_latency_of(&r->t->edges[arc->label], r->latency),
                                 s.share / ways});
        }
    }
    free(open.at);
}

const cc_message_path *cc_path_between(cc_router *r, int from, int to)
{
    uint32_t *number = cc_map_at(&r->numbers, (uint64_t)from << 32 | (uint64_t)to);

    if (!*number) {
        r->paths = cc_reserve(r->paths, &r->capacity, r->count + 1, sizeof(cc_message_path *));
        r->paths[r->count] = cc_alloc(1, sizeof(cc_message_path));
        find_path(r, from, to, r->paths[r->count]);
        *number = (uint32_t)++r->count;
    }
    return r->paths[*number - 1];
}
