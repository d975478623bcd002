/* oracles/model/topology.h - the process topologies that neighbourhood collectives run on. Local. */
#ifndef CC_ORACLES_MODEL_TOPOLOGY_H
#define CC_ORACLES_MODEL_TOPOLOGY_H

#include "support/names.h"

typedef enum {
    CC_RING,
    CC_GRID,
    CC_TORUS,
    CC_STAR,
    CC_MULTIGRAPH,
    CC_ONE_WAY,
    CC_DIRECTED_MULTIGRAPH,
    CC_PROCESS_TOPOLOGY_COUNT
} cc_process_topology;

extern const cc_table cc_process_topologies;

/* MPI's three kinds. In the first two, a rank's sources are its destinations. */
typedef enum { CC_CARTESIAN, CC_GRAPH, CC_DISTRIBUTED_GRAPH } cc_topology_kind;

cc_topology_kind cc_kind_of_topology(cc_process_topology topology);

typedef struct {
    int dimensions, extents[2];
    bool is_periodic;
} cc_grid;

/* Of a Cartesian topology. Ranks fill it row by row. */
cc_grid cc_grid_of(cc_process_topology topology, int size);

/* Beyond the edge of a grid. Its block is neither sent nor written. */
enum { CC_NO_NEIGHBOUR = -1 };

/* One rank's sources or destinations, in the order of its blocks. A rank may come several times. */
typedef struct {
    int count;
    bool is_hub; /* they are the ranks from 1 on, and not listed */
    int listed[4];
} cc_neighbours;

/* 0 <= rank < size. */
cc_neighbours cc_neighbours_of(cc_process_topology topology, int size, int rank, bool destinations);

static inline int cc_neighbour_at(const cc_neighbours *neighbours, int place)
{
    return neighbours->is_hub ? 1 + place : neighbours->listed[place];
}

/* Which block of its source a rank receives as block `place`, where it has a source there. */
int cc_block_sent_to(cc_process_topology topology, int size, int rank, int place);

/* Does some rank have one destination twice? */
bool cc_repeats_neighbour(cc_process_topology topology, int size);

/* No rank has more sources, or more destinations. */
int cc_most_neighbours(cc_process_topology topology, int size);

#endif
