#include "harness/backends/mpi/topologies.h"

#include "harness/worker/current_function.h"
#include "support/assert.h"
#include "support/memory.h"

#include <stdlib.h>

static int as_cartesian(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    const cc_grid grid = cc_grid_of(comm->structure.topology, comm->size);

    return CC_NAMED_CALL(MPI_Cart_create, parent, grid.dimensions, grid.extents,
                         (const int[]){grid.is_periodic, grid.is_periodic}, false, handle);
}

static int as_graph(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    int *ends = cc_alloc((size_t)comm->size, sizeof *ends), *edges = NULL, count = 0;
    size_t capacity = 0;

    for (int rank = 0; rank < comm->size; rank++) {
        const cc_neighbours neighbours = cc_neighbours_of(comm->structure.topology, comm->size, rank, true);

        edges = cc_reserve(edges, &capacity, (size_t)count + (size_t)neighbours.count + 1, sizeof *edges);
        for (int i = 0; i < neighbours.count; i++)
            edges[count++] = cc_neighbour_at(&neighbours, i);
        ends[rank] = count;
    }

    const int code = CC_NAMED_CALL(MPI_Graph_create, parent, comm->size, ends, edges, false, handle);
    free(ends);
    free(edges);
    return code;
}

/* Only the adjacent constructor promises to keep the order of the neighbours. */
static int as_distributed_graph(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    const cc_neighbours sources = cc_neighbours_of(comm->structure.topology, comm->size, comm->rank, false),
                        destinations =
                            cc_neighbours_of(comm->structure.topology, comm->size, comm->rank, true);
    /* The compiler would take the constant for an array of no length. */
    const int *volatile unweighted = MPI_UNWEIGHTED; // NOLINT(performance-no-int-to-ptr): MPI's constant

    CC_ASSERT(!sources.is_hub && !destinations.is_hub);
    return CC_NAMED_CALL(MPI_Dist_graph_create_adjacent, parent, sources.count, sources.listed, unweighted,
                         destinations.count, destinations.listed, unweighted, MPI_INFO_NULL, false, handle);
}

int cc_mpi_add_topology(const cc_comm *comm, MPI_Comm parent, MPI_Comm *handle)
{
    switch (cc_kind_of_topology(comm->structure.topology)) {
    case CC_CARTESIAN:
        return as_cartesian(comm, parent, handle);
    case CC_GRAPH:
        return as_graph(comm, parent, handle);
    default:
        return as_distributed_graph(comm, parent, handle);
    }
}
