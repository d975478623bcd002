#include "synth/routing/digraph.h"

#include "support/assert.h"
#include "support/memory.h"

#include <stdlib.h>

void cc_add_arc(cc_digraph *g, cc_arc arc)
{
    g->arcs = cc_reserve(g->arcs, &g->capacity, (size_t)g->arc_count + 1, sizeof arc);
    g->arcs[g->arc_count++] = arc;
}

void cc_digraph_index(cc_digraph *g)
{
    int *first = cc_alloc((size_t)g->vertices + 2, sizeof *first);
    cc_arc *sorted = cc_alloc((size_t)g->arc_count, sizeof *sorted);

    for (int i = 0; i < g->arc_count; i++)
        first[g->arcs[i].from + 2]++;
    for (int v = 0; v < g->vertices; v++)
        first[v + 2] += first[v + 1];
    for (int i = 0; i < g->arc_count; i++)
        sorted[first[g->arcs[i].from + 1]++] = g->arcs[i];
    free(g->arcs);
    free(g->first);
    g->arcs = sorted;
    g->capacity = (size_t)g->arc_count;
    g->first = first;
}

void cc_digraph_free(cc_digraph *g)
{
    free(g->arcs);
    free(g->first);
    *g = (cc_digraph){0};
}

struct cc_heap_entry {
    int64_t distance;
    int vertex;
};

cc_paths cc_paths_new(int vertices)
{
    cc_paths paths = {.distance = cc_alloc((size_t)vertices, sizeof(int64_t)),
                      .via = cc_alloc((size_t)vertices, sizeof(int)),
                      .settled = cc_alloc((size_t)vertices, sizeof(int)),
                      .settled_count = vertices};

    for (int v = 0; v < vertices; v++)
        paths.settled[v] = v;
    cc_paths_clear(&paths);
    return paths;
}

void cc_paths_free(cc_paths *paths)
{
    free(paths->distance);
    free(paths->via);
    free(paths->settled);
    free(paths->heap);
}

void cc_paths_clear(cc_paths *paths)
{
    for (int i = 0; i < paths->settled_count; i++) {
        paths->distance[paths->settled[i]] = CC_FAR;
        paths->via[paths->settled[i]] = -1;
    }
    for (size_t i = 0; i < paths->heap_count; i++) {
        paths->distance[paths->heap[i].vertex] = CC_FAR;
        paths->via[paths->heap[i].vertex] = -1;
    }
    paths->settled_count = 0;
    paths->heap_count = 0;
}

void cc_paths_start(cc_paths *paths, int vertex, int64_t distance)
{
    size_t at = paths->heap_count++;

    paths->heap = cc_reserve(paths->heap, &paths->heap_capacity, paths->heap_count, sizeof *paths->heap);
    for (; at && paths->heap[(at - 1) / 2].distance > distance; at = (at - 1) / 2)
        paths->heap[at] = paths->heap[(at - 1) / 2];
    paths->heap[at] = (struct cc_heap_entry){distance, vertex};
    paths->distance[vertex] = distance;
}

static struct cc_heap_entry take_nearest(cc_paths *paths)
{
    struct cc_heap_entry *heap = paths->heap;
    const struct cc_heap_entry nearest = heap[0], last = heap[--paths->heap_count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < paths->heap_count; at = child) {
        child += child + 1 < paths->heap_count && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return nearest;
}

int cc_paths_settle(cc_paths *paths)
{
    while (paths->heap_count) {
        const struct cc_heap_entry next = take_nearest(paths);

        if (next.distance <= paths->distance[next.vertex])
            return paths->settled[paths->settled_count++] = next.vertex;
    }
    return -1;
}

void cc_paths_relax(cc_paths *paths, const cc_digraph *g, int vertex)
{
    const int64_t distance = paths->distance[vertex];

    for (int i = g->first[vertex]; i < g->first[vertex + 1]; i++) {
        if (distance + g->arcs[i].cost < paths->distance[g->arcs[i].to]) {
            cc_paths_start(paths, g->arcs[i].to, distance + g->arcs[i].cost);
            paths->via[g->arcs[i].to] = i;
        }
    }
}

void cc_paths_spread(cc_paths *paths, const cc_digraph *g, const bool *stops)
{
    CC_ASSERT(g->first);
    for (int vertex; (vertex = cc_paths_settle(paths)) >= 0;)
        if (!stops || !stops[vertex] || paths->via[vertex] < 0)
            cc_paths_relax(paths, g, vertex);
}

/* A group is a chosen vertex, or a cycle of groups that was contracted. It keeps the row of one of its
 * vertices: the cheapest arc into it from each chosen vertex. */
typedef struct {
    int64_t cost;
    int arc;
} entry;

typedef struct {
    int row, parent, top, arc;
    int64_t cost;
    int walk; /* that reached it, plus 1 */
    bool done;
} group;

typedef struct {
    int size, count;
    entry *table;
    group *groups;
    int *index_of;
} contraction;

static int top_of(const contraction *c, int at)
{
    while (c->groups[at].top != at)
        at = c->groups[at].top = c->groups[c->groups[at].top].top;
    return at;
}

static bool choose_entry(const contraction *c, int at)
{
    const entry *row = c->table + (size_t)c->groups[at].row * (size_t)c->size;
    entry best = {CC_FAR, -1};

    for (int from = 0; from < c->size; from++)
        if (row[from].cost < best.cost && top_of(c, from) != at)
            best = row[from];
    c->groups[at].arc = best.arc;
    c->groups[at].cost = best.cost;
    return best.arc >= 0;
}

static int contract(contraction *c, const cc_digraph *g, int start)
{
    const int whole = c->count++;
    entry *row = c->table + (size_t)c->groups[start].row * (size_t)c->size;

    c->groups[whole] = (group){.row = c->groups[start].row, .parent = -1, .top = whole};
    for (int at = start, next; at != whole; at = next) {
        const entry *own = c->table + (size_t)c->groups[at].row * (size_t)c->size;

        for (int from = 0; from < c->size; from++)
            if (own[from].cost < CC_FAR &&
                (at == start || own[from].cost - c->groups[at].cost < row[from].cost))
                row[from] = (entry){own[from].cost - c->groups[at].cost, own[from].arc};
        c->groups[at].parent = c->groups[at].top = whole;
        next = top_of(c, c->index_of[g->arcs[c->groups[at].arc].from]);
    }
    return whole;
}

static bool contract_all(contraction *c, const cc_digraph *g, int root)
{
    c->groups[root].walk = -1;
    c->groups[root].done = true;
    for (int start = 0; start < c->size; start++) {
        for (int at = top_of(c, start); !c->groups[at].walk;) {
            if (!choose_entry(c, at))
                return false;
            c->groups[at].walk = start + 1;
            at = top_of(c, c->index_of[g->arcs[c->groups[at].arc].from]);
            if (c->groups[at].walk == start + 1)
                at = contract(c, g, at);
        }
    }
    return true;
}

cc_total cc_arborescence(const cc_digraph *g, int root, const bool *chosen, const int *levels, int *via)
{
    contraction c = {.index_of = cc_alloc((size_t)g->vertices, sizeof(int))};

    for (int v = 0; v < g->vertices; v++) {
        c.index_of[v] = chosen[v] || v == root ? c.size++ : -1;
        via[v] = -1;
    }
    c.table = cc_alloc((size_t)c.size * (size_t)c.size, sizeof *c.table);
    c.groups = cc_alloc(2 * (size_t)c.size, sizeof *c.groups);
    for (size_t i = 0; i < (size_t)c.size * (size_t)c.size; i++)
        c.table[i].cost = CC_FAR;
    for (; c.count < c.size; c.count++)
        c.groups[c.count] = (group){.row = c.count, .parent = -1, .top = c.count};
    for (int i = 0; i < g->arc_count; i++) {
        const cc_arc *arc = &g->arcs[i];

        if (c.index_of[arc->from] >= 0 && c.index_of[arc->to] >= 0)
            c.table[(size_t)c.index_of[arc->to] * (size_t)c.size + (size_t)c.index_of[arc->from]] =
                (entry){arc->cost + (levels ? levels[arc->from] : 0), i};
    }

    cc_total cost = contract_all(&c, g, c.index_of[root]) ? 0 : -1;
    /* The arc into a cycle replaces those of the groups that it enters. */
    for (int at = c.count - 1; cost >= 0 && at >= 0; at--) {
        if (c.groups[at].done)
            continue;

        const cc_arc *arc = &g->arcs[c.groups[at].arc];
        for (int inner = c.index_of[arc->to]; inner != at && inner >= 0; inner = c.groups[inner].parent)
            c.groups[inner].done = true;
        via[arc->to] = c.groups[at].arc;
        cost += arc->cost;
    }
    free(c.table);
    free(c.groups);
    free(c.index_of);
    return cost;
}
