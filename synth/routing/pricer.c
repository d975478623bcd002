#include "synth/routing/pricer.h"

#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Tie-breakers, tiny beside a price: what a hop costs at least, and at random on top; and a level of depth,
 * which outdoes both. */
enum { HOP_COST = 4, HOP_JITTER = 3, LEVEL_COST = 8 };

cc_network cc_network_of(const cc_problem *p, cc_direction direction)
{
    const cc_topology *t = p->t;
    cc_network network = {{.vertices = t->device_count * (p->layers + 1)}, p->layers + 1};

    for (int layer = 0; layer < (p->layers ? p->layers : 1); layer++) {
        for (int i = 0; i < t->edge_count; i++) {
            const int from = direction == CC_OUTWARD ? t->edges[i].from : t->edges[i].to,
                      to = t->edges[i].from + t->edges[i].to - from;

            cc_add_arc(&network.g,
                       (cc_arc){from * network.copies + layer,
                                to * network.copies + layer + (p->layers && t->devices[to].stores), i, 0});
        }
        for (int device = 0; p->layers && device < t->device_count; device++)
            if (t->devices[device].stores)
                cc_add_arc(&network.g, (cc_arc){device * network.copies + layer,
                                                device * network.copies + layer + 1, -1, 0});
    }
    cc_digraph_index(&network.g);
    return network;
}

/* A path, from its last arc backwards. */
typedef struct {
    int arc, before;
} trail;

typedef struct {
    cc_network network;
    cc_paths paths;
    bool *branches;              /* by vertex */
    int *station_of, *vertex_of; /* a station is a vertex that can branch */
    int stations;

    /* The cheapest way from each station to the next ones. An arc's label is its trail. */
    cc_digraph closure;
    trail *trails;
    size_t trail_capacity;
    bool fresh;
} side;

struct cc_pricer {
    const cc_problem *p;
    side sides[CC_DIRECTIONS];
    bool breaks_ties, wants_nearest;
};

cc_pricer *cc_pricer_new(const cc_problem *p)
{
    cc_pricer *pricer = cc_alloc(1, sizeof *pricer);

    pricer->p = p;
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        side *s = &pricer->sides[direction];

        s->network = cc_network_of(p, direction);
        s->paths = cc_paths_new(s->network.g.vertices);
        s->branches = cc_alloc((size_t)s->network.g.vertices, sizeof(bool));
        s->station_of = cc_alloc((size_t)s->network.g.vertices, sizeof(int));
        s->vertex_of = cc_alloc((size_t)s->network.g.vertices, sizeof(int));
        for (int v = 0; v < s->network.g.vertices; v++) {
            s->branches[v] = cc_can_branch(&p->t->devices[v / s->network.copies], direction);
            s->station_of[v] = s->branches[v] ? s->stations : -1;
            if (s->branches[v])
                s->vertex_of[s->stations++] = v;
        }
    }
    return pricer;
}

void cc_pricer_free(cc_pricer *pricer)
{
    for (side *s = pricer->sides; s < pricer->sides + CC_DIRECTIONS; s++) {
        cc_digraph_free(&s->network.g);
        cc_digraph_free(&s->closure);
        cc_paths_free(&s->paths);
        free(s->branches);
        free(s->station_of);
        free(s->vertex_of);
        free(s->trails);
    }
    free(pricer);
}

void cc_pricer_set(cc_pricer *pricer, const int64_t *lengths, uint64_t tie_seed)
{
    pricer->breaks_ties = tie_seed;
    for (side *s = pricer->sides; s < pricer->sides + CC_DIRECTIONS; s++) {
        for (cc_arc *arc = s->network.g.arcs; arc < s->network.g.arcs + s->network.g.arc_count; arc++) {
            arc->cost = arc->label < 0 ? 0 : lengths[arc->label];
            if (tie_seed && arc->label >= 0)
                arc->cost += HOP_COST + (int64_t)(cc_mix(tie_seed, (uint64_t)arc->label) % HOP_JITTER);
        }
        s->fresh = false;
    }
}

static void search_from(side *s, int vertex, const bool *stops)
{
    cc_paths_clear(&s->paths);
    cc_paths_start(&s->paths, vertex, 0);
    cc_paths_spread(&s->paths, &s->network.g, stops);
}

int cc_unreachable_member(cc_pricer *pricer, int commodity, int root, cc_direction *direction)
{
    const cc_demand *demand = cc_demand_of(pricer->p, commodity);

    for (*direction = 0; *direction < CC_DIRECTIONS; ++*direction) {
        side *s = &pricer->sides[*direction];

        if (!cc_goes(demand, *direction))
            continue;
        search_from(s, cc_first_vertex(&s->network, root), NULL);
        for (int i = 0; i < demand->count; i++)
            if (s->paths.distance[cc_last_vertex(&s->network, demand->members[i])] == CC_FAR)
                return demand->members[i];
    }
    return -1;
}

static void make_closure(side *s)
{
    int *trail_of = cc_alloc((size_t)s->network.g.vertices, sizeof *trail_of), trails = 0;

    cc_digraph_free(&s->closure);
    s->closure.vertices = s->stations;
    for (int station = 0; station < s->stations; station++) {
        search_from(s, s->vertex_of[station], s->branches);
        trail_of[s->vertex_of[station]] = -1;
        s->trails = cc_reserve(s->trails, &s->trail_capacity, (size_t)trails + (size_t)s->paths.settled_count,
                               sizeof *s->trails);
        for (int i = 1; i < s->paths.settled_count; i++) {
            const int v = s->paths.settled[i], arc = s->paths.via[v];

            s->trails[trails] = (trail){arc, trail_of[s->network.g.arcs[arc].from]};
            trail_of[v] = trails++;
            if (s->branches[v])
                cc_add_arc(&s->closure,
                           (cc_arc){station, s->station_of[v], trail_of[v], s->paths.distance[v]});
        }
    }
    cc_digraph_index(&s->closure);
    s->fresh = true;
    free(trail_of);
}

typedef struct {
    const side *s;
    cc_tree_visits tree;
    size_t capacity;
} grower;

/* Returns the visit that the arc leads to. Waiting makes no new one. */
static int follow(grower *g, int visit, int arc)
{
    const cc_arc *a = &g->s->network.g.arcs[arc];

    if (a->label < 0)
        return visit;
    g->tree.at = cc_reserve(g->tree.at, &g->capacity, (size_t)g->tree.count + 1, sizeof(cc_tree_visit));
    g->tree.at[g->tree.count] = (cc_tree_visit){visit, a->to / g->s->network.copies, a->label, false};
    return g->tree.count++;
}

/* Adds the path to a station, with all that leads to it. `visit_of` is 1 too high, and `stack` has room for
 * two entries for each vertex. */
static int reach_station(grower *g, int station, const int *via, int *visit_of, int *stack)
{
    const side *s = g->s;
    int depth = 0;

    for (int at = station; !visit_of[at]; at = s->closure.arcs[via[at]].from)
        stack[depth++] = at;
    while (depth) {
        const cc_arc *hop = &s->closure.arcs[via[stack[--depth]]];
        int top = depth, visit = visit_of[hop->from] - 1;

        for (int at = hop->label; at >= 0; at = s->trails[at].before)
            stack[top++] = s->trails[at].arc;
        while (top > depth)
            visit = follow(g, visit, stack[--top]);
        visit_of[hop->to] = visit + 1;
    }
    return visit_of[station] - 1;
}

/* LEVEL_COST for each hop from the root. The caller frees them. */
static int *levels_from(const cc_digraph *g, int root)
{
    int *levels = cc_alloc((size_t)g->vertices, sizeof *levels),
        *queue = cc_alloc((size_t)g->vertices, sizeof *queue), count = 0;

    queue[count++] = root;
    for (int i = 0; i < count && count < g->vertices; i++)
        for (const cc_arc *arc = g->arcs + g->first[queue[i]]; arc < g->arcs + g->first[queue[i] + 1]; arc++)
            if (!levels[arc->to] && arc->to != root)
                levels[queue[count++] = arc->to] = levels[queue[i]] + LEVEL_COST;
    free(queue);
    return levels;
}

static void find_nearest(const cc_digraph *g, int root, int *via)
{
    cc_paths paths = cc_paths_new(g->vertices);

    cc_paths_start(&paths, root, 0);
    cc_paths_spread(&paths, g, NULL);
    memcpy(via, paths.via, (size_t)g->vertices * sizeof *via);
    cc_paths_free(&paths);
}

static cc_total shared_tree(const cc_pricer *pricer, side *s, const cc_demand *demand, grower *g)
{
    const int root_device = g->tree.at[0].device,
              root = s->station_of[cc_first_vertex(&s->network, root_device)];
    bool *terminals = cc_alloc((size_t)s->stations, sizeof *terminals);
    int *via = cc_alloc((size_t)s->stations, sizeof *via),
        *visit_of = cc_alloc((size_t)s->stations, sizeof *visit_of);
    int *stack = cc_alloc(2 * (size_t)s->network.g.vertices, sizeof *stack);
    cc_total bound = 0;

    if (!s->fresh)
        make_closure(s);
    for (int i = 0; i < demand->count; i++)
        terminals[s->station_of[cc_last_vertex(&s->network, demand->members[i])]] =
            demand->members[i] != root_device;

    int *levels = pricer->breaks_ties ? levels_from(&s->closure, root) : NULL;
    if (pricer->wants_nearest)
        find_nearest(&s->closure, root, via);
    else
        cc_steiner_tree(&s->closure, root, terminals, levels, via, &bound);
    visit_of[root] = 1;
    for (int station = 0; station < s->stations; station++) {
        if (terminals[station]) {
            const int visit = reach_station(g, station, via, visit_of, stack);

            g->tree.at[visit].delivers = true;
        }
    }

    void *const arrays[] = {terminals, via, visit_of, stack, levels};
    for (size_t i = 0; i < CC_COUNT_OF(arrays); i++)
        free(arrays[i]);
    return bound;
}

static cc_total personal_tree(side *s, const cc_demand *demand, grower *g)
{
    const int root = cc_first_vertex(&s->network, g->tree.at[0].device);
    int *visit_of = cc_alloc((size_t)s->network.g.vertices, sizeof *visit_of),
        *stack = cc_alloc((size_t)s->network.g.vertices, sizeof *stack);
    cc_total total = 0;

    search_from(s, root, NULL);
    visit_of[root] = 1;
    for (int i = 0; i < demand->count; i++) {
        const int end = cc_last_vertex(&s->network, demand->members[i]);
        int depth = 0;

        if (demand->members[i] == g->tree.at[0].device)
            continue;
        for (int v = end; !visit_of[v]; v = s->network.g.arcs[s->paths.via[v]].from)
            stack[depth++] = s->paths.via[v];
        while (depth--)
            visit_of[s->network.g.arcs[stack[depth]].to] =
                1 + follow(g, visit_of[s->network.g.arcs[stack[depth]].from] - 1, stack[depth]);
        g->tree.at[visit_of[end] - 1].delivers = true;
        total +=
            (cc_total)s->paths.distance[end] * cc_amount(demand, g->tree.at[0].device, demand->members[i]);
    }
    free(visit_of);
    free(stack);
    return total;
}

cc_total cc_cheapest_route(cc_pricer *pricer, int commodity, int root, cc_route *route)
{
    const cc_demand *demand = cc_demand_of(pricer->p, commodity);
    cc_total bound = 0;

    *route = (cc_route){.commodity = commodity};
    for (cc_direction direction = 0; direction < CC_DIRECTIONS; direction++) {
        side *s = &pricer->sides[direction];

        if (!cc_goes(demand, direction))
            continue;

        grower g = {s, {cc_alloc(1, sizeof(cc_tree_visit)), 1}, 1};
        g.tree.at[0] = (cc_tree_visit){-1, root, -1, demand->place_of[root] >= 0};
        bound += cc_is_personal(demand) || demand->count == 1 + (demand->place_of[root] >= 0)
                     ? personal_tree(s, demand, &g)
                     : shared_tree(pricer, s, demand, &g);
        route->trees[direction] = g.tree;
    }
    return bound;
}

void cc_nearest_route(cc_pricer *pricer, int commodity, int root, cc_route *route)
{
    pricer->wants_nearest = true;
    cc_cheapest_route(pricer, commodity, root, route);
    pricer->wants_nearest = false;
}

int64_t cc_distance(const cc_pricer *pricer, cc_direction direction, int device)
{
    const side *s = &pricer->sides[direction];

    return s->paths.distance[cc_last_vertex(&s->network, device)];
}

void cc_measure_distances(cc_pricer *pricer, int root)
{
    for (side *s = pricer->sides; s < pricer->sides + CC_DIRECTIONS; s++)
        search_from(s, cc_first_vertex(&s->network, root), NULL);
}
