#include "oracles/model/topology.h"

#include "support/assert.h"

// clang-format off
static const struct {
    cc_label label;
    cc_topology_kind kind;
    int most_neighbours; /* 0 for all the other ranks */
} topologies[CC_PROCESS_TOPOLOGY_COUNT] = {
    [CC_RING] = {{"ring", "Cartesian, with one periodic dimension", NULL}, CC_CARTESIAN, 2},
    [CC_GRID] = {{"grid", "Cartesian, with two dimensions that end in MPI_PROC_NULL", NULL}, CC_CARTESIAN, 4},
    [CC_TORUS] = {{"torus", "Cartesian, with two periodic dimensions", NULL}, CC_CARTESIAN, 4},
    [CC_STAR] = {{"star", "a graph that joins rank 0 to every other", NULL}, CC_GRAPH, 0},
    [CC_MULTIGRAPH] = {{"multigraph", "a graph with duplicate edges, self edges and an isolated rank", NULL},
        CC_GRAPH, 4},
    [CC_ONE_WAY] = {{"one_way", "a distributed graph in which each rank sends to the next two", NULL},
        CC_DISTRIBUTED_GRAPH, 2},
    [CC_DIRECTED_MULTIGRAPH] = {{"directed_multigraph",
        "a distributed graph with duplicate one-way edges, self edges and an isolated rank", NULL},
        CC_DISTRIBUTED_GRAPH, 3},
};
// clang-format on

const cc_table cc_process_topologies = CC_TABLE("topology", topologies);

cc_topology_kind cc_kind_of_topology(cc_process_topology topology)
{
    return topologies[topology].kind;
}

int cc_most_neighbours(cc_process_topology topology, int size)
{
    return topologies[topology].most_neighbours ? topologies[topology].most_neighbours : size - 1;
}

cc_grid cc_grid_of(cc_process_topology topology, int size)
{
    int columns = 1;

    CC_ASSERT(topologies[topology].kind == CC_CARTESIAN);
    if (topology == CC_RING)
        return (cc_grid){1, {size, 1}, true};
    for (int divisor = 2; divisor * divisor <= size; divisor++)
        columns = size % divisor ? columns : divisor;
    return (cc_grid){2, {size / columns, columns}, topology == CC_TORUS};
}

static void add_if(cc_neighbours *neighbours, bool is_there, int rank)
{
    if (is_there)
        neighbours->listed[neighbours->count++] = rank;
}

/* In each dimension, the negative direction comes first. */
static cc_neighbours on_grid(cc_grid grid, int rank)
{
    cc_neighbours neighbours = {0};

    for (int dimension = 0; dimension < grid.dimensions; dimension++) {
        const int stride = dimension ? 1 : grid.extents[1], extent = grid.extents[dimension],
                  own = rank / stride % extent;

        for (int next = own - 1; next <= own + 1; next += 2)
            neighbours.listed[neighbours.count++] = grid.is_periodic || (next >= 0 && next < extent)
                                                        ? rank + ((next + extent) % extent - own) * stride
                                                        : CC_NO_NEIGHBOUR;
    }
    return neighbours;
}

/* A path, on which each even rank has a self edge, and two edges to the next. */
static cc_neighbours in_multigraph(int joined, int rank)
{
    const bool is_even = rank % 2 == 0;
    cc_neighbours neighbours = {0};

    add_if(&neighbours, rank + 1 < joined, rank + 1);
    add_if(&neighbours, is_even, rank);
    add_if(&neighbours, rank > 0, rank - 1);
    add_if(&neighbours, !is_even || rank + 1 < joined, is_even ? rank + 1 : rank - 1);
    return neighbours;
}

/* A cycle of double edges, on which each odd rank has a self edge. The two lists differ in their order. */
static cc_neighbours in_directed_multigraph(int joined, int rank, bool destinations)
{
    const int other = (rank + (destinations ? 1 : joined - 1)) % joined;
    cc_neighbours neighbours = {0};

    add_if(&neighbours, destinations, other);
    add_if(&neighbours, rank % 2, rank);
    add_if(&neighbours, true, other);
    add_if(&neighbours, !destinations, other);
    return neighbours;
}

cc_neighbours cc_neighbours_of(cc_process_topology topology, int size, int rank, bool destinations)
{
    /* The last rank of a multigraph is isolated, if that leaves two. */
    const int joined = size > 2 ? size - 1 : size, step = destinations ? 1 : -1;
    cc_neighbours neighbours = {0};

    CC_ASSERT(rank >= 0 && rank < size);
    switch (topology) {
    case CC_STAR:
        return rank ? (cc_neighbours){.count = 1} : (cc_neighbours){.count = size - 1, .is_hub = true};
    case CC_MULTIGRAPH:
        return rank < joined ? in_multigraph(joined, rank) : neighbours;
    case CC_DIRECTED_MULTIGRAPH:
        return rank < joined ? in_directed_multigraph(joined, rank, destinations) : neighbours;
    case CC_ONE_WAY:
        for (int other = rank + step; other != rank + 3 * step; other += step)
            add_if(&neighbours, other >= 0 && other < size, other);
        return neighbours;
    default:
        return on_grid(cc_grid_of(topology, size), rank);
    }
}

/* Where any rank does, the first does. */
bool cc_repeats_neighbour(cc_process_topology topology, int size)
{
    const cc_neighbours first = cc_neighbours_of(topology, size, 0, true);

    for (int i = 0; !first.is_hub && i < first.count; i++)
        for (int k = 0; k < i; k++)
            if (first.listed[i] == first.listed[k] && first.listed[i] != CC_NO_NEIGHBOUR)
                return true;
    return false;
}

/* On a grid, what is sent in one direction arrives from the opposite one, even where both lead to the same
 * rank. In a graph, the edges between two ranks match in their order (MPI 4.1, section 8.6). */
int cc_block_sent_to(cc_process_topology topology, int size, int rank, int place)
{
    if (topologies[topology].kind == CC_CARTESIAN)
        return place ^ 1;

    const cc_neighbours sources = cc_neighbours_of(topology, size, rank, false);
    const int source = cc_neighbour_at(&sources, place);
    const cc_neighbours destinations = cc_neighbours_of(topology, size, source, true);
    int earlier = 0;

    for (int i = 0; i < place; i++)
        earlier += cc_neighbour_at(&sources, i) == source;
    for (int block = 0;; block++) {
        CC_ASSERT(block < destinations.count);
        if (cc_neighbour_at(&destinations, block) == rank && !earlier--)
            return block;
    }
}
