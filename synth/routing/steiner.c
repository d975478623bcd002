/* Each method only picks the vertices; the tree over them is then an arborescence. */
#include "synth/routing/digraph.h"

#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Steps that an exact method, and the dual ascent, may take. */
#define EXACT_WORK 4e6
#define ASCENT_WORK 3e7

typedef struct {
    const cc_digraph *g;
    int root;
    const bool *is_terminal;
    const int *levels;
    int *terminals, terminal_count, *optional, optional_count;
    bool *chosen;
    int *via, *tried; /* the best tree so far, and the latest */
    cc_total cost;
} search;

/* Keeps the tree over the chosen vertices if it is the best, and leaves chosen just those that it needs. */
static void try_chosen(search *s)
{
    const cc_digraph *g = s->g;
    cc_total cost = 0;

    if (cc_arborescence(g, s->root, s->chosen, s->levels, s->tried) < 0)
        return;
    memset(s->chosen, 0, (size_t)g->vertices * sizeof *s->chosen);
    for (int i = 0; i < s->terminal_count; i++) {
        for (int v = s->terminals[i]; v != s->root && !s->chosen[v]; v = g->arcs[s->tried[v]].from) {
            s->chosen[v] = true;
            cost += g->arcs[s->tried[v]].cost;
        }
    }
    if (s->cost >= 0 && cost >= s->cost)
        return;
    s->cost = cost;
    for (int v = 0; v < g->vertices; v++)
        s->via[v] = s->chosen[v] ? s->tried[v] : -1;
}

static void try_subsets(search *s)
{
    for (unsigned subset = 0; subset < 1U << s->optional_count; subset++) {
        memcpy(s->chosen, s->is_terminal, (size_t)s->g->vertices * sizeof *s->chosen);
        for (int i = 0; i < s->optional_count; i++)
            s->chosen[s->optional[i]] = subset >> i & 1;
        try_chosen(s);
    }
}

/* An arc's label is its number in `g`. */
static cc_digraph reversed(const cc_digraph *g)
{
    cc_digraph back = {.vertices = g->vertices};

    for (int i = 0; i < g->arc_count; i++)
        cc_add_arc(&back, (cc_arc){g->arcs[i].to, g->arcs[i].from, i, g->arcs[i].cost});
    cc_digraph_index(&back);
    return back;
}

/* From a vertex to a set of terminals: the cost, and either the next vertex or the part that splits off here.
 */
typedef struct {
    int64_t cost;
    int next;
    unsigned part;
} subtree;

static void choose_subtrees(const search *s, const subtree *table)
{
    struct {
        unsigned set;
        int vertex;
    } stack[32] = {{(1U << s->terminal_count) - 1, s->root}};

    memcpy(s->chosen, s->is_terminal, (size_t)s->g->vertices * sizeof *s->chosen);
    for (int depth = 1; depth;) {
        const subtree *best =
            &table[(size_t)stack[depth - 1].set * (size_t)s->g->vertices + (size_t)stack[depth - 1].vertex];

        s->chosen[stack[depth - 1].vertex] = true;
        if (best->next >= 0) {
            stack[depth - 1].vertex = best->next;
        } else if (best->part) {
            stack[depth] = stack[depth - 1];
            stack[depth - 1].set ^= best->part;
            stack[depth++].set = best->part;
        } else {
            depth--;
        }
    }
}

static void try_dreyfus_wagner(search *s)
{
    const size_t vertices = (size_t)s->g->vertices;
    subtree *table = cc_alloc(vertices << s->terminal_count, sizeof *table);
    cc_digraph back = reversed(s->g);
    cc_paths paths = cc_paths_new(s->g->vertices);

    for (unsigned set = 1; set < 1U << s->terminal_count; set++) {
        subtree *row = table + set * vertices;

        cc_paths_clear(&paths);
        for (size_t v = 0; v < vertices; v++) {
            row[v] = (subtree){!(set & (set - 1)) && (int)v == s->terminals[__builtin_ctz(set)] ? 0 : CC_FAR,
                               -1, 0};
            for (unsigned part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set)
                if (table[part * vertices + v].cost + table[(set ^ part) * vertices + v].cost < row[v].cost)
                    row[v] = (subtree){
                        table[part * vertices + v].cost + table[(set ^ part) * vertices + v].cost, -1, part};
            if (row[v].cost < CC_FAR)
                cc_paths_start(&paths, (int)v, row[v].cost);
        }
        cc_paths_spread(&paths, &back, NULL);
        for (size_t v = 0; v < vertices; v++)
            if (paths.via[v] >= 0)
                row[v] = (subtree){paths.distance[v], back.arcs[paths.via[v]].from, 0};
    }
    choose_subtrees(s, table);
    try_chosen(s);
    cc_paths_free(&paths);
    cc_digraph_free(&back);
    free(table);
}

/* One step of Wong's dual ascent: makes the cheapest arc free, of those into the vertices that reach the
 * terminal for free. Returns by how much; or -1 if those include the root, or a terminal that is still
 * active. */
static int64_t ascend(const search *s, cc_digraph *back, int terminal, const bool *active, double *work)
{
    int *inside = s->tried, count = 0;
    int64_t least = CC_FAR;

    memset(s->chosen, 0, (size_t)back->vertices * sizeof *s->chosen);
    s->chosen[inside[count++] = terminal] = true;
    for (int i = 0; i < count; i++) {
        if (inside[i] == s->root || (i && active[inside[i]]))
            return -1;
        *work += 1 + back->first[inside[i] + 1] - back->first[inside[i]];
        for (int k = back->first[inside[i]]; k < back->first[inside[i] + 1]; k++)
            if (!back->arcs[k].cost && !s->chosen[back->arcs[k].to])
                s->chosen[inside[count++] = back->arcs[k].to] = true;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            for (cc_arc *arc = back->arcs + back->first[inside[i]];
                 arc < back->arcs + back->first[inside[i] + 1]; arc++) {
                if (!s->chosen[arc->to] && pass)
                    arc->cost -= least;
                else if (!s->chosen[arc->to] && arc->cost < least)
                    least = arc->cost;
            }
        }
    }
    return least;
}

/* Returns a lower bound, which is that of a feasible dual of the flow relaxation. */
static cc_total try_dual_ascent(search *s)
{
    const size_t vertices = (size_t)s->g->vertices;
    bool *active = memcpy(cc_alloc(vertices, sizeof *active), s->is_terminal, vertices * sizeof *active);
    cc_digraph back = reversed(s->g);
    cc_paths paths = cc_paths_new(s->g->vertices);
    cc_total bound = 0;
    double work = 0;

    for (int left = s->terminal_count, i = 0; left && work < ASCENT_WORK; i = (i + 1) % s->terminal_count) {
        const int64_t gain = active[s->terminals[i]] ? ascend(s, &back, s->terminals[i], active, &work) : 0;

        active[s->terminals[i]] &= gain >= 0;
        left -= gain < 0;
        bound += gain > 0 ? gain : 0;
    }

    /* The paths that have become free are a good guess. */
    cc_digraph reduced = reversed(&back);
    for (int i = 0; i < reduced.arc_count; i++)
        reduced.arcs[i].cost++;
    cc_paths_start(&paths, s->root, 0);
    cc_paths_spread(&paths, &reduced, NULL);
    memset(s->chosen, 0, vertices * sizeof *s->chosen);
    for (int i = 0; i < s->terminal_count; i++)
        for (int v = s->terminals[i]; paths.via[v] >= 0 && !s->chosen[v]; v = reduced.arcs[paths.via[v]].from)
            s->chosen[v] = true;
    try_chosen(s);
    cc_digraph_free(&reduced);
    cc_digraph_free(&back);
    cc_paths_free(&paths);
    free(active);
    return bound;
}

/* Adds or drops one optional vertex at a time, for as long as the work allows. */
static void improve(search *s, cc_total bound)
{
    const double each = s->g->arc_count + 4.0 * s->terminal_count * s->terminal_count;

    for (int i = 0; i < s->optional_count && s->cost > bound && i * each < EXACT_WORK; i++) {
        for (int v = 0; v < s->g->vertices; v++)
            s->chosen[v] = (s->via[v] >= 0) != (v == s->optional[i]);
        try_chosen(s);
    }
}

static cc_total try_heuristics(search *s)
{
    memcpy(s->chosen, s->is_terminal, (size_t)s->g->vertices * sizeof *s->chosen);
    try_chosen(s);

    const cc_total bound = try_dual_ascent(s);
    try_chosen(s);
    improve(s, bound);
    return bound;
}

cc_total cc_steiner_tree(const cc_digraph *g, int root, const bool *terminals, const int *levels, int *via,
                         cc_total *bound)
{
    const size_t vertices = (size_t)g->vertices;
    search s = {.g = g,
                .root = root,
                .is_terminal = terminals,
                .levels = levels,
                .terminals = cc_alloc(vertices, sizeof(int)),
                .optional = cc_alloc(vertices, sizeof(int)),
                .chosen = cc_alloc(vertices, sizeof(bool)),
                .tried = cc_alloc(vertices, sizeof(int)),
                .cost = -1};

    s.via = via;
    for (int v = 0; v < g->vertices; v++) {
        if (v != root && terminals[v])
            s.terminals[s.terminal_count++] = v;
        else if (v != root)
            s.optional[s.optional_count++] = v;
    }

    const double by_subsets = exp2(s.optional_count) * (g->arc_count + 4.0 * g->vertices * g->vertices);
    const double by_parts =
        pow(3, s.terminal_count) * g->vertices / 2 + exp2(s.terminal_count) * 4 * g->arc_count;
    const bool exact = !s.optional_count || s.terminal_count <= 3 || fmin(by_subsets, by_parts) <= EXACT_WORK;
    if (!exact)
        *bound = try_heuristics(&s);
    else if (!s.optional_count || by_subsets < by_parts)
        try_subsets(&s);
    else
        try_dreyfus_wagner(&s);
    *bound = exact ? s.cost : *bound;
    free(s.terminals);
    free(s.optional);
    free(s.chosen);
    free(s.tried);
    return s.cost;
}
