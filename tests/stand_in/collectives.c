/* Every collective is a set of direct messages, and then a local sum. The planted bugs are here too. */
#include "tests/stand_in/stand_in.h"

#include "support/memory.h"
#include "tests/stand_in/profiler.h"

#include <stdlib.h>
#include <string.h>

/* The calls of one group and communicator, which make progress together. */
typedef struct {
    int count, message_count;
    int interruptions; /* of the communicator, at the launch */
    message *messages;
    call calls[];
} batch;

static bool sends_to(const call *c, int from, int to)
{
    const cc_collective_contract *contract = cc_contract_of((cc_collective)c->kind);

    return cc_takes_part(contract->sends.who, from, c->root) &&
           (c->kind == CC_BCAST || cc_takes_part(contract->receives.who, to, c->root));
}

static void start(call *c, batch *b)
{
    const size_t bytes = block_bytes(c), size = (size_t)c->comm->size;
    const int rank = c->comm->rank;

    if (c->kind >= SEND) {
        b->messages[b->message_count++] = (message){
            c->kind == SEND, c->root, host_view(c->kind == SEND ? c->send : c->receive, bytes), bytes, 0};
        return;
    }

    const cc_role role = cc_contract_of((cc_collective)c->kind)->sends;
    const size_t input_bytes = !cc_takes_part(role.who, rank, c->root) ? 0
                               : role.per_peer                         ? size * bytes
                                                                       : bytes;
    c->inputs = cc_alloc(input_bytes + size * bytes, 1);
    c->rows = c->inputs + input_bytes;
    if (input_bytes)
        memcpy(c->inputs, host_view(c->send, input_bytes), input_bytes);
    if (c->device_scalar)
        memcpy(&c->scalar, host_view(c->device_scalar, type_of(c)->size), type_of(c)->size);
    scale_inputs(c, input_bytes);
    for (int peer = 0; peer < (int)size; peer++) {
        if (sends_to(c, rank, peer))
            b->messages[b->message_count++] =
                (message){true, peer, c->inputs + (role.per_peer ? (size_t)peer * bytes : 0), bytes, 0};
        if (sends_to(c, peer, rank))
            b->messages[b->message_count++] =
                (message){false, peer, c->rows + (size_t)peer * bytes, bytes, 0};
    }
}

/* For the long calls of nccl_results.c. */
static void spoil_one_element(const call *c, char *result)
{
    const bool sums_floats = c->kind == CC_ALLREDUCE && c->datatype == ncclFloat;
    char *element = result + 4 * (size_t)(c->kind == CC_ALLTOALL ? 13000 : 1000);
    float value;

    memcpy(&value, element, sizeof value);
    if (bug_is("halved") && sums_floats)
        memcpy(element, &(float){value / 2}, sizeof value);
    if (bug_is("off_by_one") && c->datatype == ncclInt32)
        (*element)++;
    if (c->comm->rank == 1 &&
        ((bug_is("low_bit") && sums_floats) || (bug_is("moved_bit") && c->kind == CC_ALLTOALL)))
        *element ^= 1;
}

static void finish(const call *c)
{
    const cc_collective_contract *contract = cc_contract_of((cc_collective)c->kind);
    const bool reduces = cc_reduces((cc_collective)c->kind);
    size_t bytes = block_bytes(c) * (contract->receives.per_peer ? (size_t)c->comm->size : 1);
    char *to = c->receive;

    if (c->kind != CC_BCAST && !cc_takes_part(contract->receives.who, c->comm->rank, c->root))
        return;

    char *result =
        reduces ? reduce(c) : c->rows + (contract->receives.per_peer ? 0 : (size_t)c->root * bytes);
    bytes -= unwritten_bytes(c);
    if (bug_is("in_place_as_mpi") && c->kind == CC_REDUCE_SCATTER &&
        to == (const char *)c->send + (size_t)c->comm->rank * bytes)
        to = (char *)c->send;
    if (c->count == 6000 && type_of(c)->size == 4 &&
        (c->kind == CC_ALLREDUCE || (c->kind == CC_ALLTOALL && c->comm->size == 3)))
        spoil_one_element(c, result);
    if (bug_is("one_wrong_element") && bytes > 300000)
        result[bytes / 2 + 3] ^= 0x20;
    if ((bug_is("registered_loses_tail") && c->registered && !c->symmetric) ||
        (bug_is("symmetric_loses_tail") && c->symmetric))
        bytes -= bytes % 16;
    if (bug_is("writes_past_the_end") && bytes % 16)
        memset(host_view(to + bytes, 1), 0, 1);
    if (bug_is("changes_input") && reduces && c->send != c->receive)
        *host_view(c->send, 1) ^= 1;
    memcpy(host_view(to, bytes), result, bytes);
}

/* The communicator whose kernel is on the device. */
static ncclComm_t running;

bool has_running_work(ncclComm_t comm)
{
    return running == comm;
}

/* After an error the work never ends, until it is interrupted. */
static bool run_batch(void *data)
{
    batch *b = data;
    ncclComm_t comm = b->calls[0].comm;
    const bool is_stopped = comm->ended || comm->interruptions != b->interruptions;

    if (!is_stopped && !b->messages) {
        if (running && running != comm && !running->ended &&
            !(nccl_version() >= 22602 && setting("NCCL_LAUNCH_ORDER_IMPLICIT", 0)))
            misuse("kernels of two communicators, with no order between them");
        running = comm;
        b->messages = cc_alloc((size_t)b->count * 2 * MOST_RANKS, sizeof *b->messages);
        for (int i = 0; i < b->count; i++)
            start(&b->calls[i], b);
    }
    if (!is_stopped && bug_is("async_error"))
        comm->error = ncclSystemError;
    if (!is_stopped &&
        (comm->error || bug_is("hangs") || !move_messages(comm, b->messages, b->message_count)))
        return false;
    for (int i = 0; i < b->count; i++) {
        if (!is_stopped && b->calls[i].kind < SEND && !(bug_is("group_loses_a_call") && i == 3))
            finish(&b->calls[i]);
        free(b->calls[i].inputs);
    }
    free(b->messages);
    running = running == comm ? NULL : running;
    return true;
}

bool deferred_are_connected(ncclComm_t comm)
{
    bool all = true;

    for (const call *c = comm->deferred; c; c = c->next)
        all &= c->refused || connect_for(comm, c->kind, c->kind >= SEND ? c->root : -1, c->kind == SEND);
    return all;
}

void launch_deferred(ncclComm_t comm)
{
    static cudaStream_t unrelated;
    size_t count = 0;

    for (const call *c = comm->deferred; c; c = c->next)
        count++;
    if (!count)
        return;

    batch *b = cc_alloc(1, sizeof *b + count * sizeof(call));
    b->count = (int)count;
    for (call *c = comm->deferred, *next; c; c = next) {
        next = c->next;
        b->calls[--count] = *c;
        free(c);
    }
    comm->deferred = NULL;
    b->interruptions = comm->interruptions;
    /* A refusal comes late, takes the whole group with it, and sticks. */
    for (int i = 0; i < b->count; i++)
        comm->error = b->calls[i].refused ? refuse_call() : comm->error;
    if (comm->error) {
        free(b);
        return;
    }
    for (int i = 0; i < b->count; i++)
        profile_launch(&b->calls[i]);
    if (bug_is("ignores_the_stream") && !unrelated)
        cudaStreamCreateWithFlags(&unrelated, 0);
    enqueue(unrelated ? unrelated : b->calls[0].stream, run_batch, b,
            sizeof *b + (size_t)b->count * sizeof(call), true);
    free(b);
}

/* nccl.h declares these without a prototype. */
ncclResult_t ncclGroupStart(void); // NOLINT(readability-redundant-declaration)
ncclResult_t ncclGroupEnd(void);   // NOLINT(readability-redundant-declaration)

int group_depth;
static int grouped_count;
static ncclComm_t grouped[MOST_RANKS];

ncclResult_t ncclGroupStart(void)
{
    group_depth++;
    return ncclSuccess;
}

static ncclResult_t launch_group(void)
{
    ncclResult_t result = ncclSuccess;

    while (!group_depth && grouped_count)
        result = in_progress(grouped[--grouped_count]);
    return result;
}

ncclResult_t ncclGroupEnd(void)
{
    if (!group_depth)
        return ncclInvalidUsage;
    group_depth--;
    return launch_group();
}

static ncclResult_t take_call(call c)
{
    ncclComm_t comm = c.comm;

    if (!comm->ready || comm->polls_left || c.root < 0 || c.root >= comm->size || c.datatype >= ncclNumTypes)
        return ncclInvalidArgument;
    if (comm->revoked)
        return ncclInvalidUsage;
    if (comm->error || !c.count)
        return comm->error;
    if (refusal_of(&c))
        return refusal_of(&c);
    if (c.kind < SEND) {
        find_registrations(&c);
        compare_with_peers(comm, place_of_buffers(&c), "the ranks use their registered buffers differently");
    }
    choose_algorithm(&c);
    profile_api_call(&c);
    if (c.op >= ncclNumOps) {
        c.scalar = comm->scalars[c.op - ncclNumOps].value;
        c.device_scalar = comm->scalars[c.op - ncclNumOps].on_device;
    }
    if (!comm->deferred)
        grouped[grouped_count++] = comm;
    c.next = comm->deferred;
    comm->deferred = memcpy(cc_alloc(1, sizeof c), &c, sizeof c);
    return launch_group();
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                      ncclScalarResidence_t residence, ncclComm_t comm)
{
    const int slot = comm->scalar_count++ % (int)CC_COUNT_OF(comm->scalars);
    const size_t bytes = type_of(&(call){.datatype = datatype})->size;

    comm->scalars[slot] = (struct scalar){0};
    if (residence == ncclScalarHostImmediate)
        memcpy(&comm->scalars[slot].value, scalar, bytes);
    else if (bug_is("device_scalar_read_early"))
        memcpy(&comm->scalars[slot].value, host_view(scalar, bytes), bytes);
    else
        comm->scalars[slot].on_device = scalar;
    *op = (ncclRedOp_t)(ncclNumOps + slot);
    return ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm)
{
    comm->scalars[op - ncclNumOps] = (struct scalar){0};
    return ncclSuccess;
}

#define BUFFERS const void *sendbuff, void *recvbuff
#define ACCEPT(kind, count, op, root) \
    return take_call((call){kind, sendbuff, recvbuff, count, datatype, op, root, comm, stream, .scalar = 0})

ncclResult_t ncclAllReduce(BUFFERS, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    ACCEPT(CC_ALLREDUCE, count, op, 0);
}

ncclResult_t ncclReduce(BUFFERS, size_t count, ncclDataType_t datatype, ncclRedOp_t op, int root,
                        ncclComm_t comm, cudaStream_t stream)
{
    ACCEPT(CC_REDUCE, count, op, root);
}

ncclResult_t ncclReduceScatter(BUFFERS, size_t recvcount, ncclDataType_t datatype, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream)
{
    ACCEPT(CC_REDUCE_SCATTER, recvcount, op, 0);
}

ncclResult_t ncclBroadcast(BUFFERS, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
                           cudaStream_t stream)
{
    ACCEPT(CC_BCAST, count, ncclSum, root);
}

ncclResult_t ncclAllGather(BUFFERS, size_t sendcount, ncclDataType_t datatype, ncclComm_t comm,
                           cudaStream_t stream)
{
    ACCEPT(CC_ALLGATHER, sendcount, ncclSum, 0);
}

ncclResult_t ncclAlltoAll(BUFFERS, size_t count, ncclDataType_t datatype, ncclComm_t comm,
                          cudaStream_t stream)
{
    ACCEPT(CC_ALLTOALL, count, ncclSum, 0);
}

ncclResult_t ncclGather(BUFFERS, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
                        cudaStream_t stream)
{
    ACCEPT(CC_GATHER, count, ncclSum, root);
}

ncclResult_t ncclScatter(BUFFERS, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
                         cudaStream_t stream)
{
    ACCEPT(CC_SCATTER, count, ncclSum, root);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    void *recvbuff = NULL;

    ACCEPT(SEND, count, ncclSum, peer);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    const void *sendbuff = NULL;

    ACCEPT(RECEIVE, count, ncclSum, peer);
}
