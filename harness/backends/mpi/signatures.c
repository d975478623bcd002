#include "harness/backends/mpi/signatures.h"

#include "support/assert.h"

// clang-format off
static const char *const signatures[CC_COLLECTIVE_COUNT] = {
    [CC_BARRIER] = "M",
    [CC_BCAST] = "sctRM",
    [CC_REDUCE] = "srctoRM",
    [CC_ALLREDUCE] = "srctoM",
    [CC_GATHER] = "sctrCTRM",
    [CC_GATHERV] = "sctrVDTRM",
    [CC_SCATTER] = "sctrCTRM",
    [CC_SCATTERV] = "svdtrCTRM",
    [CC_ALLGATHER] = "sctrCTM",
    [CC_ALLGATHERV] = "sctrVDTM",
    [CC_ALLTOALL] = "sctrCTM",
    [CC_ALLTOALLV] = "svdtrVDTM",
    [CC_ALLTOALLW] = "svdwrVDWM",
    [CC_REDUCE_SCATTER] = "srvtoM",
    [CC_REDUCE_SCATTER_BLOCK] = "srctoM",
    [CC_SCAN] = "srctoM",
    [CC_EXSCAN] = "srctoM",
    [CC_NEIGHBOR_ALLGATHER] = "sctrCTM",
    [CC_NEIGHBOR_ALLGATHERV] = "sctrVDTM",
    [CC_NEIGHBOR_ALLTOALL] = "sctrCTM",
    [CC_NEIGHBOR_ALLTOALLV] = "svdtrVDTM",
    [CC_NEIGHBOR_ALLTOALLW] = "svdwrVDWM",
};
// clang-format on

const char *cc_mpi_signature(cc_collective collective)
{
    CC_ASSERT(collective < CC_COLLECTIVE_COUNT && signatures[collective]);
    return signatures[collective];
}

/* MPI says that an exscan's receive buffer is not significant on rank 0. */
bool cc_mpi_ignores_receive_buffer(const cc_call *call)
{
    return (!call->receive.block_count && !call->receive.no_neighbour.datatype) ||
           (call->collective == CC_EXSCAN && call->rank == 0 && !call->in_place);
}

/* MPI does not say that a rank with no neighbour may pass a count with no buffer. */
static bool is_empty(const cc_side *side)
{
    for (int i = 0; i < side->block_count; i++)
        if (side->blocks[i].count)
            return false;
    return !side->no_neighbour.count;
}

bool cc_mpi_may_pass_null(const cc_call *call, bool sending)
{
    const bool holds_inputs = call->in_place && !is_empty(&call->send);

    if (sending)
        return is_empty(&call->send);
    return !holds_inputs && (is_empty(&call->receive) || cc_mpi_ignores_receive_buffer(call));
}
