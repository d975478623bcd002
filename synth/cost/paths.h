/* synth/cost/paths.h - the way that a message takes from one rank to another. Local.
 *
 * A schedule names only the two ranks, so the network chooses: the path through the fewest other ranks, and
 * then with the least sum of 1/bandwidth. Equal paths share the message equally. */
#ifndef CC_SYNTH_COST_PATHS_H
#define CC_SYNTH_COST_PATHS_H

#include "synth/routing/digraph.h"
#include "synth/topology/topology.h"

typedef struct {
    int budget;
    double seconds; /* for each byte of the message */
} cc_path_load;

typedef struct {
    cc_path_load *loads;
    int load_count;
    double latency; /* of the longest of the equal paths */
    bool exists;
    bool is_direct; /* it passes no other rank */
} cc_message_path;

typedef struct cc_router cc_router;

/* Borrows a finished topology. `latency` is that of a link with none of its own. The caller ends with
 * cc_router_free. */
cc_router *cc_router_new(const cc_topology *t, double latency);
void cc_router_free(cc_router *router);

/* Between two different devices. The router owns it. */
const cc_message_path *cc_path_between(cc_router *router, int from, int to);

#endif
