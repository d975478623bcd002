/* A rank's neighbours in its communicator's topology. They never change, so they are looked up once. */
#include "harness/watch/mpi/interceptor.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

enum { OUT, IN };

static size_t count_of(const int degrees[2])
{
    return (size_t)degrees[OUT] + (size_t)degrees[IN];
}

static void count_neighbours(MPI_Comm handle, int kind, int rank, int degrees[2])
{
    int dimensions = 0, weighted = 0;

    if (kind == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(handle, &degrees[IN], &degrees[OUT], &weighted);
    } else if (kind == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(handle, rank, &degrees[OUT]);
        degrees[IN] = degrees[OUT];
    } else {
        PMPI_Cartdim_get(handle, &dimensions);
        degrees[IN] = degrees[OUT] = 2 * dimensions;
    }
}

static void list_neighbours(MPI_Comm handle, int kind, int rank, cc_watched_topology *topology)
{
    const int *degrees = topology->degrees;
    int *to = topology->ranks, *from = to + degrees[OUT];

    if (kind == MPI_DIST_GRAPH) {
        int *weights = cc_alloc(count_of(degrees) + 1, sizeof *weights);

        PMPI_Dist_graph_neighbors(handle, degrees[IN], from, weights + degrees[OUT], degrees[OUT], to,
                                  weights);
        free(weights);
        return;
    }
    if (kind == MPI_GRAPH)
        PMPI_Graph_neighbors(handle, rank, degrees[OUT], to);
    for (int block = 0; kind == MPI_CART && block < degrees[OUT]; block += 2)
        PMPI_Cart_shift(handle, block / 2, 1, &to[block], &to[block + 1]);
    memcpy(from, to, (size_t)degrees[OUT] * sizeof *to);
}

static bool has_peers(const int *ranks, int count)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL)
            return true;
    return false;
}

void cc_learn_topology(cc_watched_comm *comm, MPI_Comm handle)
{
    int kind = MPI_UNDEFINED, degrees[2] = {0};

    if (comm->topology || comm->comm_slot.is.split)
        return;
    PMPI_Topo_test(handle, &kind);
    if (kind == MPI_UNDEFINED)
        return;
    count_neighbours(handle, kind, comm->rank, degrees);

    cc_watched_topology *topology =
        cc_alloc(1, sizeof *topology + (count_of(degrees) + 1) * sizeof *topology->ranks);
    topology->on_grid = kind == MPI_CART;
    memcpy(topology->degrees, degrees, sizeof degrees);
    list_neighbours(handle, kind, comm->rank, topology);
    topology->has_peers[OUT] = has_peers(topology->ranks, degrees[OUT]);
    topology->has_peers[IN] = has_peers(topology->ranks + degrees[OUT], degrees[IN]);
    comm->topology = topology;
    cc_report_topology(topology, &comm->comm_slot);
}

void cc_report_topology(const cc_watched_topology *topology, const cc_comm_slot *comm_slot)
{
    const cc_event_topology event = {
        comm_slot->is.comm_slot, {topology->degrees[OUT], topology->degrees[IN]}, topology->on_grid};
    const size_t count = count_of(topology->degrees);
    int *ranks = cc_alloc(count + 1, sizeof *ranks);

    for (size_t i = 0; i < count; i++)
        ranks[i] = topology->ranks[i] == MPI_PROC_NULL ? CC_NO_PEER : topology->ranks[i];
    cc_event_buffer_put(CC_EVENT_TOPOLOGY, &event, sizeof event, ranks, count * sizeof *ranks);
    free(ranks);
}

/* Stored digests hold this, so a change would make equal runs compare as different. */
uint64_t cc_digest_neighbour_arguments(const cc_watched_call *call)
{
    const cc_watched_topology *topology = call->comm->topology;
    uint64_t digest = cc_digest_bytes(topology->ranks, count_of(topology->degrees) * sizeof(int)).low;

    for (int block = 0; block < call->sides[OUT].blocks; block++)
        digest = cc_mix(digest, (uint64_t)cc_count_at(&call->sides[OUT], block));
    return digest;
}
