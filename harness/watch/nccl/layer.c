/* The calls that move data, and groups. Nothing here waits, for a peer or for a device. */
#include "harness/watch/nccl/layer.h"

#include "harness/backends/nccl/types.h"
#include "harness/watch/layer/program.h"
#include "harness/watch/layer/threads.h"
#include "oracles/hash.h"
#include "support/memory.h"

enum { STREAMS = 16 };

typedef struct {
    const char *name;
    cc_nccl_handler *handle;
    /* s, r: buffers; b: both; c: count; t: type; o: op; R: root; p: peer; M: communicator; S: stream */
    const char *letters;
    cc_collective collective;
} function;

typedef struct {
    const void *stream;
    int device;
    cc_news_after launched, latest; /* they differ inside a group, whose calls wait for none of each other */
} stream_state;

static _Thread_local int group_depth;
static _Thread_local stream_state streams[STREAMS];

static cc_argument argument(const cc_visit *visit, char letter)
{
    const function *f = visit->entry->meaning;
    const char *place = strchr(f->letters, letter);

    if (!place && (letter == 's' || letter == 'r'))
        place = strchr(f->letters, 'b');
    return place ? visit->arguments[place - f->letters] : (cc_argument){0};
}

static int launch(const cc_visit *visit, uint64_t site)
{
    if (!group_depth)
        cc_contents_launching();
    cc_thread_enters(visit->entry->name, site, &(cc_wait_need){.awaits = CC_AWAITS_UNKNOWN});

    const int result = visit->proceed(visit);
    cc_thread_leaves();
    for (size_t i = 0; !group_depth && i < STREAMS; i++)
        streams[i].launched = streams[i].latest;
    if (!group_depth)
        cc_contents_launched((ncclResult_t)result);
    return result;
}

/* Forgetting a stream only loses a check. */
static stream_state *state_of(const void *stream, int device)
{
    stream_state *state = &streams[cc_mix((uintptr_t)stream, (uint64_t)device) % STREAMS];

    if (state->stream != stream || state->device != device)
        *state = (stream_state){.stream = stream, .device = device};
    return state;
}

static const char *check(const cc_visit *visit, const cc_nccl_comm *comm, char *why, size_t capacity)
{
    const int type = argument(visit, 't').narrow, size = comm->seat.is.size;
    const int rank = argument(visit, 'R').narrow + argument(visit, 'p').narrow;

    if (rank < 0 || rank >= size) {
        snprintf(why, capacity, "it names rank %d, and there are %d ranks", rank, size);
        return "root";
    }
    if (type < 0 || argument(visit, 'c').wide < 0) {
        snprintf(why, capacity, "the %s is negative", type < 0 ? "type" : "count");
        return type < 0 ? "type" : "count";
    }
    return NULL;
}

static void note_contents(const cc_visit *visit, const cc_nccl_comm *comm, const cc_news_fault *origin,
                          const cc_type *type)
{
    const cc_collective_contract *contract =
        cc_contract_of(((const function *)visit->entry->meaning)->collective);
    cc_nccl_call call = {.origin = *origin, .comm = comm->handle};

    for (int side = 0; side < 2; side++) {
        const cc_role role = side ? contract->receives : contract->sends;
        const size_t blocks = !cc_takes_part(role.who, origin->rank, argument(visit, 'R').narrow) ? 0
                              : role.per_peer ? (size_t)comm->seat.is.size
                                              : 1;

        call.buffers[side] = (cc_device_buffer){comm->device, argument(visit, 'S').pointer,
                                                argument(visit, side ? 'r' : 's').pointer, type,
                                                blocks * (size_t)argument(visit, 'c').wide};
    }
    cc_contents_note(&call);
}

/* Returns the type; NULL for one of a later release. */
static const cc_type *describe(const cc_visit *visit, cc_news_shape *shape, cc_payload payloads[2])
{
    static _Atomic(const cc_type *) types[CC_COUNT_OF(cc_nccl_type_names)];
    const size_t type = (size_t)argument(visit, 't').narrow, op = (size_t)argument(visit, 'o').narrow;

    shape->head.collective = ((const function *)visit->entry->meaning)->collective;
    shape->head.root = argument(visit, 'R').narrow;
    shape->head.op = (int)cc_op_index(
        cc_op_named(op < CC_COUNT_OF(cc_nccl_op_names) ? cc_nccl_op_names[op] : "premul_sum"));
    if (type >= CC_COUNT_OF(types))
        return NULL;
    if (!types[type])
        types[type] = cc_type_named(cc_nccl_type_names[type]);
    payloads[0] = payloads[1] =
        (cc_payload){(uint64_t)argument(visit, 'c').wide, cc_signature_of(types[type])};
    shape->blocks[0] = shape->blocks[1] = 1;
    return types[type];
}

static void report(const cc_visit *visit, cc_nccl_comm *comm, uint64_t site)
{
    const char *letters = ((const function *)visit->entry->meaning)->letters;
    char why[128];
    const char *field = check(visit, comm, why, sizeof why);
    cc_payload payloads[2];
    cc_news_shape shape;

    cc_shape_start(&shape, visit->entry->name, site);

    const cc_type *type = describe(visit, &shape, payloads);
    if (field) {
        cc_report_fault(cc_fault_origin(&comm->seat, comm->seat.calls + 1, shape.name, site),
                        CC_INVALID_ARGUMENT, field, why);
    } else if (strchr(letters, 'p')) {
        stream_state *stream = state_of(argument(visit, 'S').pointer, comm->device);
        cc_seat *seat = cc_nccl_message_seat(comm, argument(visit, 'p').narrow, letters[0] == 's');
        const cc_call_place place = cc_seat_call(seat, &shape, payloads, &stream->launched);

        /* A send may end before its receive begins, so it holds nothing up. */
        if (letters[0] == 'r' && argument(visit, 'c').wide)
            stream->latest = (cc_news_after){seat->is.channel, place.number};
    } else if (argument(visit, 'c').wide) { /* NCCL drops an empty collective without meeting any peer */
        stream_state *stream = state_of(argument(visit, 'S').pointer, comm->device);
        const cc_call_place place = cc_seat_call(&comm->seat, &shape, payloads, &stream->launched);
        const cc_news_fault origin = cc_fault_origin(&comm->seat, place.number, shape.name, site);

        stream->latest = (cc_news_after){comm->seat.is.channel, place.number};
        if (type)
            note_contents(visit, comm, &origin, type);
    }
}

static int moves_data(const cc_visit *visit)
{
    const uint64_t site = cc_site_of(visit->caller);
    cc_nccl_comm *comm = cc_nccl_watched(argument(visit, 'M').pointer);

    if (comm)
        report(visit, comm, site);
    else if (!argument(visit, 'M').pointer)
        cc_report_fault(cc_fault_origin(NULL, 0, visit->entry->name, site), CC_INVALID_ARGUMENT,
                        "communicator", "the communicator is null");
    else
        cc_outbox_unwatched("calls on communicators whose making was not seen");

    const int result = launch(visit, site);
    if (comm && result != ncclSuccess && result != ncclInProgress)
        cc_seat_leave(&comm->seat, visit->entry->name, site, true);
    return result;
}

static int group_start(const cc_visit *visit)
{
    group_depth++;
    return visit->proceed(visit);
}

static int group_end(const cc_visit *visit)
{
    group_depth -= group_depth > 0;

    const int result = launch(visit, cc_site_of(visit->caller));
    cc_nccl_watched(NULL);
    return result;
}

static int poll_comm(const cc_visit *visit)
{
    const ncclResult_t *state = visit->arguments[1].pointer;
    const int result = visit->proceed(visit);

    if (result == ncclSuccess && *state != ncclInProgress) {
        cc_nccl_watched(*state == ncclSuccess ? visit->arguments[0].pointer : NULL);
        cc_contents_settled(visit->arguments[0].pointer, *state);
    }
    return result;
}

/* A message matches as a broadcast between two. */
// clang-format off
static const function functions[] = {
    {"ncclAllReduce", moves_data, "srctoMS", CC_ALLREDUCE},
    {"ncclReduce", moves_data, "srctoRMS", CC_REDUCE},
    {"ncclReduceScatter", moves_data, "srctoMS", CC_REDUCE_SCATTER_BLOCK},
    {"ncclBroadcast", moves_data, "srctRMS", CC_BCAST},
    {"ncclBcast", moves_data, "bctRMS", CC_BCAST},
    {"ncclAllGather", moves_data, "srctMS", CC_ALLGATHER},
    {"ncclAlltoAll", moves_data, "srctMS", CC_ALLTOALL},
    {"ncclGather", moves_data, "srctRMS", CC_GATHER},
    {"ncclScatter", moves_data, "srctRMS", CC_SCATTER},
    {"ncclSend", moves_data, "sctpMS", CC_BCAST},
    {"ncclRecv", moves_data, "rctpMS", CC_BCAST},
    {.name = "ncclGroupStart", group_start},
    {.name = "ncclGroupEnd", group_end},
    {.name = "ncclCommGetAsyncError", poll_comm},
    {.name = "ncclCommInitRank", cc_nccl_init_rank},
    {.name = "ncclCommInitRankScalable", cc_nccl_init_scalable},
    {.name = "ncclCommInitAll", cc_nccl_init_all},
    {.name = "ncclCommSplit", cc_nccl_split},
    {.name = "ncclCommShrink", cc_nccl_shrink},
    {.name = "ncclCommGrow", cc_nccl_grow},
    {.name = "ncclCommDestroy", cc_nccl_destroy},
    {.name = "ncclCommAbort", cc_nccl_abort},
    {.name = "ncclCommRevoke", cc_nccl_abort},
};
// clang-format on

__attribute__((visibility("default"))) cc_layer cc_watch_layer;

int cc_watch_layer(const cc_visit *visit, void *library)
{
    const char *name = visit->entry->name;

    for (size_t i = 0; !visit->entry->meaning && i < CC_COUNT_OF(functions); i++) {
        const size_t length = strlen(functions[i].name);

        if (cc_starts_with(name, functions[i].name) &&
            (!name[length] || strcmp(name + length, "Config") == 0))
            visit->entry->meaning = &functions[i];
    }

    const function *f = visit->entry->meaning;
    return f && cc_nccl_start(library) ? f->handle(visit) : visit->proceed(visit);
}
