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
