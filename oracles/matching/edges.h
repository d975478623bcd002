/* oracles/matching/edges.h - in which block of its receiver each block of a neighbourhood collective lands.
 *
 * Rule:   on a Cartesian grid, what is sent in one direction of a dimension lands in the block for the other
 *         direction, also where both neighbours are one rank. In a graph, a rank's n-th edge to another is
 *         that one's n-th edge from it.
 * Source: MPI 4.0, section 8.6.
 * Cost:   O(e log e) for e edges. Local. */
#ifndef CC_ORACLES_MATCHING_EDGES_H
#define CC_ORACLES_MATCHING_EDGES_H

#include "oracles/matching/description.h"
#include "oracles/matching/mismatch.h"

typedef struct {
    int from, to;
    int send_block, receive_block;
} cc_block_edge;

typedef struct {
    cc_block_edge *at;
    size_t count;
} cc_block_edges;

/* Lists the edges between the ranks whose calls are known; the caller frees `edges->at`. Returns false, with
 * no edges, if two ranks disagree on how many join them. */
bool cc_match_edges(const cc_description *calls, int size, cc_block_edges *edges, cc_mismatch *mismatch);

#endif
