/* synth/routing/problem.h - collectives on a topology, as commodities, and the trees that can carry one.
 *
 * A commodity is one block that goes from a root to the other members, or to it from them, or both. All
 * functions are Local. */
#ifndef CC_SYNTH_ROUTING_PROBLEM_H
#define CC_SYNTH_ROUTING_PROBLEM_H

#include "oracles/model/collectives.h"
#include "support/text.h"
#include "synth/topology/topology.h"

enum { CC_MOST_LAYERS = 16, CC_MOST_PHASES = 128 };

/* One collective. A point-to-point message is a bcast between two. */
typedef struct {
    char *name, *group, *turn; /* those with the same turn run together in that comparison */
    cc_collective collective;
    int *members, count; /* devices, in rank order */
    int root;            /* a place among the members */
    double bytes;        /* of the larger buffer; in an alltoallv, the largest of any member */
    int64_t *matrix;     /* of an alltoallv: the bytes from each member to each; otherwise NULL */
    double weight;       /* of its finish time; 0 in a workload without weights */
    int repeats;         /* of its turn, when the collectives are compared with running in turn */

    /* Set by cc_add_demand. */
    int *place_of; /* by device; -1 for no member */
    int first_commodity;
} cc_demand;

/* The root is a device, or -1 where any will do. */
typedef struct {
    int demand, root;
    double gigabytes; /* of a block; in an alltoallv, of a byte */
} cc_commodity;

/* Starts as {.t = ...}; ends with cc_problem_free. */
typedef struct {
    const cc_topology *t;
    cc_demand *demands;
    cc_commodity *commodities;
    int demand_count, commodity_count;
    size_t demand_capacity, commodity_capacity;
    int layers; /* how often data may be stored and sent on; 0 for no limit */
} cc_problem;

/* Copies the demand, and adds its commodities. Refuses fewer than two members, one that is no rank, and one
 * that is there twice. */
cc_status cc_add_demand(cc_problem *p, const cc_demand *given, cc_error *err);
void cc_problem_free(cc_problem *p);

/* For a problem with one demand, and no matrix. */
void cc_resize_problem(cc_problem *p, double bytes);

/* How many times its commodity's gigabytes go between two members, which are devices. */
static inline int64_t cc_amount(const cc_demand *demand, int from, int to)
{
    return demand->matrix ? demand->matrix[demand->place_of[from] * demand->count + demand->place_of[to]] : 1;
}

/* Adds what an optimum of the problem is the best among, unless that is everything. */
void cc_describe_scope(const cc_problem *p, cc_text *text);

typedef enum { CC_INWARD, CC_OUTWARD, CC_DIRECTIONS } cc_direction;

bool cc_goes(const cc_demand *demand, cc_direction direction);

/* Does each member have a block of its own, so that nothing is shared on the way? */
bool cc_is_personal(const cc_demand *demand);

/* The blocks of its larger buffer: one for each member, or one in all. */
int cc_block_count(const cc_demand *demand);
/* May one copy become several there, or several one? */
static inline bool cc_can_branch(const cc_device *device, cc_direction direction)
{
    return direction == CC_OUTWARD ? device->copies : device->reduces;
}

static inline const cc_demand *cc_demand_of(const cc_problem *p, int commodity)
{
    return &p->demands[p->commodities[commodity].demand];
}

/* Can the device be the root of the commodity's trees? */
bool cc_can_be_root(const cc_problem *p, int commodity, int device);

/* A tree may pass a device more than once. Visit 0 is the root, and a parent comes before its children. */
typedef struct {
    int parent, device;
    int edge;      /* between it and its parent, the way that the data goes */
    bool delivers; /* the member's data ends here, or starts here */
} cc_tree_visit;

typedef struct {
    cc_tree_visit *at;
    int count;
} cc_tree_visits;

typedef struct {
    int commodity;
    cc_tree_visits trees[CC_DIRECTIONS]; /* empty where the commodity does not go that way */
    uint64_t weight;                     /* relative to the commodity's other routes */
    int chunks;                          /* its share after rounding */
    int phase;                           /* in which it runs, in a workload with weights */
} cc_route;

/* Starts as {0}; ends with cc_routes_free. */
typedef struct {
    cc_route *at;
    size_t count, capacity;
} cc_routes;

void cc_route_free(cc_route *route);

/* Takes the route's trees. */
void cc_routes_add(cc_routes *routes, cc_route route);
void cc_routes_free(cc_routes *routes);
size_t cc_count_visits(const cc_routes *routes);

/* A tree's use of an edge: by how many blocks, and in which round of an unpipelined run. */
typedef struct {
    int edge, blocks, level;
    int64_t amount; /* of those blocks together, as cc_amount counts */
} cc_crossing;

/* One for each visit but the roots: first the inward tree's, in their order. The caller frees them. */
cc_crossing *cc_crossings(const cc_problem *p, const cc_route *route, int *count);

/* NULL, or why the route does not carry its commodity. */
const char *cc_route_flaw(const cc_problem *p, const cc_route *route);

#endif
