/* synth/routing/symmetry.h - a group of relabellings that leave a problem as it is.
 *
 * Averaging any solution over a group gives one that is no slower, so one commodity and one budget of each
 * orbit are enough. The group is listed in full, and the same group expands the answer. Bandwidths may differ
 * within an orbit, which then counts as its slowest. All functions are Local. */
#ifndef CC_SYNTH_ROUTING_SYMMETRY_H
#define CC_SYNTH_ROUTING_SYMMETRY_H

#include "synth/routing/problem.h"

/* The orbits of commodities, budgets or devices. Each is known by its lowest member. */
typedef struct {
    int *orbit_of, *first, *size;
    int count;
} cc_orbits;

/* Ends with cc_symmetry_free. */
typedef struct {
    const cc_problem *p;
    int points; /* an element permutes the devices, then the edges, the budgets and the commodities */
    int *elements, order;
    int *generators, generator_count; /* over the devices alone */
    cc_orbits devices, budgets, commodities;
    double *slowest; /* the least bandwidth in each orbit of budgets */
} cc_symmetry;

/* The largest order that is listed. */
int cc_largest_order(const cc_problem *p);

/* Checks each generator, and copies it. Returns NULL, or what is wrong. */
const char *cc_symmetry_make(cc_symmetry *s, const cc_problem *p, const int *generators, int count);
void cc_symmetry_free(cc_symmetry *s);

static inline const int *cc_device_images(const cc_symmetry *s, int element)
{
    return s->elements + (size_t)element * (size_t)s->points;
}

static inline const int *cc_edge_images(const cc_symmetry *s, int element)
{
    return cc_device_images(s, element) + s->p->t->device_count;
}

static inline const int *cc_commodity_images(const cc_symmetry *s, int element)
{
    return cc_device_images(s, element) + s->points - s->p->commodity_count;
}

/* How many elements keep the commodity where it is. It gets so many images of each of its routes. */
static inline int cc_stabilizer_order(const cc_symmetry *s, int commodity)
{
    return s->order / s->commodities.size[s->commodities.orbit_of[commodity]];
}

/* Does it keep every bandwidth? */
bool cc_is_exact(const cc_symmetry *s);

/* Must the root be tried for the commodity, or does another stand for it? */
bool cc_root_matters(const cc_symmetry *s, int commodity, int device);

/* Adds to each orbit of budgets the seconds that one crossing costs each of them, if the route does that
 * share of its commodity and its images do the rest of the orbit. */
void cc_add_orbit_load(const cc_symmetry *s, int commodity, cc_crossing crossing, double share,
                       double *seconds);

/* Lists a group. Starts as {.length = ...}; ends with cc_closure_free. */
typedef struct {
    int length; /* of a permutation */
    int *elements, order;
    size_t capacity;
    cc_map numbers;
} cc_closure;

/* False if there would be more than `most` elements. */
bool cc_close_group(cc_closure *group, const int *generators, int count, int most);
bool cc_group_has(const cc_closure *group, const int *element);
void cc_closure_free(cc_closure *group);

/* Union-find, in which the lowest stays on top. */
static inline int cc_top_of(int *parents, int at)
{
    while (parents[at] != at)
        at = parents[at] = parents[parents[at]];
    return at;
}

static inline bool cc_unite(int *parents, int a, int b)
{
    a = cc_top_of(parents, a);
    b = cc_top_of(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
    return a != b;
}

#endif
