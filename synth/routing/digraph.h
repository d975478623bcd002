/* synth/routing/digraph.h - cheapest paths and trees, in whole numbers so that a certificate can rely on
 * them. Local. */
#ifndef CC_SYNTH_ROUTING_DIGRAPH_H
#define CC_SYNTH_ROUTING_DIGRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CC_FAR (INT64_MAX / 4)

__extension__ typedef __int128 cc_total;

typedef struct {
    int from, to;
    int label; /* the owner's */
    int64_t cost;
} cc_arc;

/* Starts as {.vertices = ...}; ends with cc_digraph_free. */
typedef struct {
    int vertices, arc_count;
    cc_arc *arcs;
    size_t capacity;
    int *first; /* by vertex, and one more; set by cc_digraph_index */
} cc_digraph;

void cc_add_arc(cc_digraph *g, cc_arc arc);

/* Sorts the arcs by `from`, which a search needs. */
void cc_digraph_index(cc_digraph *g);
void cc_digraph_free(cc_digraph *g);

/* Ends with cc_paths_free. */
typedef struct {
    int64_t *distance; /* CC_FAR where unreached */
    int *via;          /* the last arc, or -1 */
    int *settled, settled_count;
    struct cc_heap_entry *heap;
    size_t heap_count, heap_capacity;
} cc_paths;

cc_paths cc_paths_new(int vertices);
void cc_paths_free(cc_paths *paths);

/* Forgets the last search. */
void cc_paths_clear(cc_paths *paths);
void cc_paths_start(cc_paths *paths, int vertex, int64_t distance);

/* One step of Dijkstra's search: the first gives the nearest open vertex, or -1, and the second follows its
 * arcs. */
int cc_paths_settle(cc_paths *paths);
void cc_paths_relax(cc_paths *paths, const cc_digraph *g, int vertex);

/* Dijkstra's search. A path ends at a vertex of `stops`, which may be NULL, unless it started there. */
void cc_paths_spread(cc_paths *paths, const cc_digraph *g, const bool *stops);

/* The cheapest tree from `root` over the chosen vertices (Chu, Liu and Edmonds). Sets `via` for each vertex,
 * and returns the cost, or -1 if there is no tree. With `levels`, ties go to the arc whose start has the
 * lowest. O(chosen^2). */
cc_total cc_arborescence(const cc_digraph *g, int root, const bool *chosen, const int *levels, int *via);

/* A tree from `root` that reaches the terminals, through any other vertices. It is the cheapest if those are
 * few, or the terminals are. Returns as cc_arborescence does; no tree costs less than `*bound`. */
cc_total cc_steiner_tree(const cc_digraph *g, int root, const bool *terminals, const int *levels, int *via,
                         cc_total *bound);

#endif
