#include "oracles/model/collectives.h"

#include "support/assert.h"

// clang-format off
#define ONE(who) {who, false}
#define PER_PEER(who) {who, true}

static const cc_collective_contract contracts[CC_COLLECTIVE_COUNT] = {
    [CC_BARRIER] = {{"barrier", "no rank leaves before all have entered", NULL},
        ONE(CC_NOBODY), ONE(CC_NOBODY), CC_MOVES, .variable = false},
    [CC_BCAST] = {{"bcast", "the root's block goes to every rank", "broadcast"},
        ONE(CC_ROOT), ONE(CC_ALL_BUT_ROOT), CC_MOVES, .variable = false},
    [CC_REDUCE] = {{"reduce", "the root gets the reduction", NULL},
        ONE(CC_EVERYONE), ONE(CC_ROOT), CC_REDUCES_ALL, .variable = false},
    [CC_ALLREDUCE] = {{"allreduce", "every rank gets the reduction", NULL},
        ONE(CC_EVERYONE), ONE(CC_EVERYONE), CC_REDUCES_ALL, .variable = false},
    [CC_GATHER] = {{"gather", "the root gets every rank's block", NULL},
        ONE(CC_EVERYONE), PER_PEER(CC_ROOT), CC_MOVES, .variable = false},
    [CC_GATHERV] = {{"gatherv", "gather, with a count and a place for each block", NULL},
        ONE(CC_EVERYONE), PER_PEER(CC_ROOT), CC_MOVES, .variable = true},
    [CC_SCATTER] = {{"scatter", "each rank gets its block from the root", NULL},
        PER_PEER(CC_ROOT), ONE(CC_EVERYONE), CC_MOVES, .variable = false},
    [CC_SCATTERV] = {{"scatterv", "scatter, with a count and a place for each block", NULL},
        PER_PEER(CC_ROOT), ONE(CC_EVERYONE), CC_MOVES, .variable = true},
    [CC_ALLGATHER] = {{"allgather", "every rank gets every rank's block",
        "all_gather_into_tensor all_gather_single"},
        ONE(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = false},
    [CC_ALLGATHERV] = {{"allgatherv", "allgather, with a count and a place for each block", NULL},
        ONE(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = true},
    [CC_ALLTOALL] = {{"alltoall", "each rank gets its block from every rank", "all_to_all_single"},
        PER_PEER(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = false},
    [CC_ALLTOALLV] = {{"alltoallv", "alltoall, with a count and a place for each block", NULL},
        PER_PEER(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = true},
    [CC_ALLTOALLW] = {{"alltoallw", "alltoallv, with a type for each block too", NULL},
        PER_PEER(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = true, .typed_blocks = true},
    [CC_REDUCE_SCATTER] = {{"reduce_scatter", "each rank gets its part of the reduction; parts may differ", NULL},
        PER_PEER(CC_EVERYONE), ONE(CC_EVERYONE), CC_REDUCES_ALL, .variable = true},
    [CC_REDUCE_SCATTER_BLOCK] = {{"reduce_scatter_block", "reduce_scatter with equal parts",
        "reduce_scatter_tensor reduce_scatter_single"},
        PER_PEER(CC_EVERYONE), ONE(CC_EVERYONE), CC_REDUCES_ALL, .variable = false},
    [CC_SCAN] = {{"scan", "each rank gets the reduction of the ranks up to itself", NULL},
        ONE(CC_EVERYONE), ONE(CC_EVERYONE), CC_REDUCES_UP_TO_SELF, .variable = false},
    [CC_EXSCAN] = {{"exscan", "each rank gets the reduction of the ranks before it", NULL},
        ONE(CC_EVERYONE), ONE(CC_EVERYONE), CC_REDUCES_BEFORE_SELF, .variable = false},
    [CC_NEIGHBOR_ALLGATHER] = {{"neighbor_allgather", "each rank gets every neighbour's block",
        "neighbour_allgather"},
        ONE(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = false, .neighbourhood = true},
    [CC_NEIGHBOR_ALLGATHERV] = {{"neighbor_allgatherv",
        "neighbor_allgather, with a count and a place for each block", "neighbour_allgatherv"},
        ONE(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = true, .neighbourhood = true},
    [CC_NEIGHBOR_ALLTOALL] = {{"neighbor_alltoall", "each rank gets its block from every neighbour",
        "neighbour_alltoall"},
        PER_PEER(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = false, .neighbourhood = true},
    [CC_NEIGHBOR_ALLTOALLV] = {{"neighbor_alltoallv",
        "neighbor_alltoall, with a count and a place for each block", "neighbour_alltoallv"},
        PER_PEER(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = true, .neighbourhood = true},
    [CC_NEIGHBOR_ALLTOALLW] = {{"neighbor_alltoallw", "neighbor_alltoallv, with a type for each block too",
        "neighbour_alltoallw"},
        PER_PEER(CC_EVERYONE), PER_PEER(CC_EVERYONE), CC_MOVES, .variable = true, .typed_blocks = true,
        .neighbourhood = true},
};
// clang-format on

const cc_table cc_collectives = CC_TABLE("collective", contracts);

static const cc_label forms[] = {
    [CC_BLOCKING] = {"blocking", "the call returns when it is complete", NULL},
    [CC_NONBLOCKING] = {"nonblocking", "posted, then tested until complete", NULL},
    [CC_PERSISTENT] = {"persistent", "set up once, then started for each call", NULL},
};

const cc_table cc_forms = CC_TABLE("form", forms);

const cc_collective_contract *cc_contract_of(cc_collective collective)
{
    CC_DEBUG_ASSERT(collective < CC_COLLECTIVE_COUNT);
    return &contracts[collective];
}

bool cc_takes_part(cc_who who, int rank, int root)
{
    return who == CC_EVERYONE || (who == CC_ROOT && rank == root) || (who == CC_ALL_BUT_ROOT && rank != root);
}

bool cc_is_rooted(cc_collective collective)
{
    return contracts[collective].sends.who == CC_ROOT || contracts[collective].receives.who == CC_ROOT;
}

bool cc_reduces(cc_collective collective)
{
    return contracts[collective].reach != CC_MOVES;
}

bool cc_scans(cc_collective collective)
{
    return contracts[collective].reach == CC_REDUCES_UP_TO_SELF ||
           contracts[collective].reach == CC_REDUCES_BEFORE_SELF;
}

bool cc_has_in_place(cc_collective collective)
{
    return collective != CC_BARRIER && collective != CC_BCAST && !cc_is_neighbourhood(collective);
}

bool cc_is_neighbourhood(cc_collective collective)
{
    return contracts[collective].neighbourhood;
}

bool cc_takes_intercomm(cc_collective collective)
{
    return !cc_scans(collective) && !cc_is_neighbourhood(collective);
}
