/* synth/routing/pricer.h - a commodity's cheapest route, when each budget has a price. All functions are
 * Local. */
#ifndef CC_SYNTH_ROUTING_PRICER_H
#define CC_SYNTH_ROUTING_PRICER_H

#include "synth/routing/digraph.h"
#include "synth/routing/problem.h"

/* Fine enough for nine digits of a bound, and small enough that no sum overflows. */
#define CC_HIGHEST_PRICE (INT64_C(1) << 38)

/* The topology as trees in one direction see it, from their root. With layers it is repeated: a device that
 * stores passes data on in the next layer, and a free arc lets it wait. An arc's label is its edge, or -1. */
typedef struct {
    cc_digraph g;
    int copies; /* of each device */
} cc_network;

cc_network cc_network_of(const cc_problem *p, cc_direction direction);

static inline int cc_first_vertex(const cc_network *network, int device)
{
    return device * network->copies;
}

static inline int cc_last_vertex(const cc_network *network, int device)
{
    return (device + 1) * network->copies - 1;
}

typedef struct cc_pricer cc_pricer;

/* Borrows the problem. The caller ends with cc_pricer_free. */
cc_pricer *cc_pricer_new(const cc_problem *p);
void cc_pricer_free(cc_pricer *pricer);

/* One length for each edge. Unless `tie_seed` is 0, ties go to short, shallow and varying trees, and a bound
 * can be off in its last digits. */
void cc_pricer_set(cc_pricer *pricer, const int64_t *lengths, uint64_t tie_seed);

/* A member that the root's trees cannot reach, or -1. */
int cc_unreachable_member(cc_pricer *pricer, int commodity, int root, cc_direction *direction);

/* For a root that reaches all. Returns a length that no route from it is below. The caller frees the route.
 */
cc_total cc_cheapest_route(cc_pricer *pricer, int commodity, int root, cc_route *route);

/* The same, but for the route on which each member's path is the shortest. */
void cc_nearest_route(cc_pricer *pricer, int commodity, int root, cc_route *route);

/* The second gives the length of the shortest path between that root and a device, or CC_FAR, until the next
 * search. */
void cc_measure_distances(cc_pricer *pricer, int root);
int64_t cc_distance(const cc_pricer *pricer, cc_direction direction, int device);

#endif
