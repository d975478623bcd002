/* The calls that move data, and groups. Nothing here waits, for a peer or for a device. */
#include "harness/watch/nccl/interceptor.h"

#include "harness/backends/nccl/types.h"
#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

_Thread_local struct cc_nccl_current_call *cc_nccl_current_call;

static _Thread_local int group_depth;
static _Thread_local cc_stream_table streams;

static cc_argument argument(const cc_invocation *invocation, char letter)
{
    const cc_nccl_function *f = invocation->entry->function;
    const char *place = strchr(f->letters, letter);

    if (!place && (letter == 's' || letter == 'r'))
        place = strchr(f->letters, 'b');
    return place ? invocation->arguments[place - f->letters] : (cc_argument){0};
}

static cc_data_call read_call(const cc_invocation *invocation)
{
    const cc_nccl_function *f = invocation->entry->function;

    return (cc_data_call){.name = invocation->entry->name,
                          .site = cc_site_of(invocation->caller),
                          .collective = f->collective,
                          .is_message = strchr(f->letters, 'p') != NULL,
                          .sends = strchr(f->letters, 's') != NULL,
                          .send = argument(invocation, 's').pointer,
                          .receive = argument(invocation, 'r').pointer,
                          .count = argument(invocation, 'c').wide,
                          .type = argument(invocation, 't').narrow,
                          .op = argument(invocation, 'o').narrow,
                          .root = argument(invocation, 'R').narrow,
                          .peer = argument(invocation, 'p').narrow,
                          .comm = argument(invocation, 'M').pointer,
                          .stream = argument(invocation, 'S').pointer};
}

static int launch(const cc_invocation *invocation, uint64_t site)
{
    if (!group_depth)
        cc_contents_launching();
    cc_thread_enters(invocation->entry->name, site, &(cc_wait_need){.awaits = CC_AWAITS_UNKNOWN});

    const int result = cc_proceed(invocation);
    cc_thread_leaves();
    if (!group_depth) {
        cc_streams_end_group(&streams);
        cc_contents_launched((ncclResult_t)result);
    }
    return result;
}

static cc_stream_state *state_of(void *stream, int device)
{
    return cc_stream_in(&streams, stream, device, !cc_nccl_is_capturing(stream));
}

/* Returns the field that is invalid, or NULL. */
static const char *check(const cc_data_call *call, int size, cc_text *why)
{
    const int rank = call->is_message ? call->peer : call->root;

    if (rank < 0 || rank >= size) {
        cc_text_add(why, "it names rank %d, and there are %d ranks", rank, size);
        return "root";
    }

    const char *negative = call->type < 0 ? "type" : call->count < 0 ? "count" : NULL;
    if (negative)
        cc_text_add(why, "the %s is negative", negative);
    return negative;
}

/* NULL for one of a later release. */
static const cc_type *type_of(const cc_data_call *call)
{
    static _Atomic(const cc_type *) types[CC_COUNT_OF(cc_nccl_type_names)];
    const size_t type = (size_t)call->type;

    if (type >= CC_COUNT_OF(types))
        return NULL;
    if (!types[type])
        types[type] = cc_type_named(cc_nccl_type_names[type]);
    return types[type];
}

static void describe(const cc_data_call *call, cc_event_definition *definition, cc_payload payloads[2])
{
    const size_t op = (size_t)call->op;
    const cc_type *type = type_of(call);

    cc_definition_start(definition, call->name, call->site);
    definition->head.collective = call->collective;
    definition->head.root = call->root;
    definition->has_contents = !call->is_message;
    definition->head.op = (int)cc_op_index(
        cc_op_named(op < CC_COUNT_OF(cc_nccl_op_names) ? cc_nccl_op_names[op] : "premul_sum"));
    if (type) {
        payloads[0] = payloads[1] = (cc_payload){(uint64_t)call->count, cc_signature_of(type)};
        definition->blocks[0] = definition->blocks[1] = 1;
    }
}

cc_call_place cc_nccl_report(cc_comm_slot *comm_slot, const cc_data_call *call, const cc_event_after *after)
{
    cc_event_definition definition;
    cc_payload payloads[2];

    describe(call, &definition, payloads);
    return cc_comm_slot_call(comm_slot, &definition, payloads, after);
}

static cc_summaries *summaries_for(const cc_data_call *call, const cc_comm_slot *comm_slot, uint64_t number)
{
    cc_event_definition definition;
    cc_payload payloads[2];

    if (!cc_event_buffer_settings()->verifies)
        return NULL;
    describe(call, &definition, payloads);

    cc_summaries *s = cc_summaries_new(&definition, payloads, type_of(call));
    cc_summaries_begin(s, &comm_slot->is, number);
    s->is.modes = 0; /* a device has its own */
    return s;
}

static cc_device_buffer buffer_of(const cc_data_call *call, const cc_nccl_comm *comm, cc_role role,
                                  const void *data)
{
    const size_t blocks = !cc_takes_part(role.who, comm->comm_slot.is.rank, call->root) ? 0
                          : role.per_peer ? (size_t)comm->comm_slot.is.size
                                          : 1;

    return (cc_device_buffer){comm->device, call->stream, data, type_of(call), blocks * (size_t)call->count};
}

static uint64_t arguments_of(const cc_data_call *call)
{
    return cc_mix(cc_mix(cc_mix((uint64_t)call->count, (uint64_t)call->type), (uint64_t)call->op),
                  (uint64_t)call->root);
}

static void report_collective(const cc_data_call *call, cc_nccl_comm *comm)
{
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    cc_stream_state *stream = state_of(call->stream, comm->device);
    const uint64_t number = cc_nccl_report(&comm->comm_slot, call, &stream->launched).number;

    stream->latest = (cc_event_after){comm->comm_slot.is.channel, number};
    if (type_of(call))
        cc_contents_note(&(cc_nccl_call){cc_fault_origin(&comm->comm_slot, number, call->name, call->site),
                                         arguments_of(call),
                                         call->comm,
                                         {buffer_of(call, comm, contract->sends, call->send),
                                          buffer_of(call, comm, contract->receives, call->receive)},
                                         false,
                                         summaries_for(call, &comm->comm_slot, number)});
}

static void report_message(const cc_data_call *call, cc_nccl_comm *comm)
{
    cc_stream_state *stream = state_of(call->stream, comm->device);
    cc_comm_slot *comm_slot = cc_nccl_message_slot(comm, call->peer, call->sends);
    const uint64_t number = cc_nccl_report(comm_slot, call, &stream->launched).number;

    /* A send may end before its receive begins, so it holds nothing up. */
    if (!call->sends && call->count)
        stream->latest = (cc_event_after){comm_slot->is.channel, number};
    if (!cc_event_buffer_settings()->verifies || !type_of(call))
        return;

    cc_nccl_call noted = {
        .comm = call->comm, .is_message = true, .summaries = summaries_for(call, comm_slot, number)};
    noted.buffers[!call->sends] =
        (cc_device_buffer){comm->device, call->stream, call->sends ? call->send : call->receive,
                           type_of(call), (size_t)call->count};
    cc_contents_note(&noted);
}

static void report(const cc_data_call *call, cc_nccl_comm *comm)
{
    cc_text why = {0};
    const char *field = check(call, comm->comm_slot.is.size, &why);

    if (field)
        cc_report_fault(cc_fault_origin(&comm->comm_slot, comm->comm_slot.calls + 1, call->name, call->site),
                        CC_KIND_INVALID_ARGUMENT, field, cc_text_string(&why));
    else if (call->is_message)
        report_message(call, comm);
    else if (call->count) /* NCCL drops an empty collective without meeting any peer */
        report_collective(call, comm);
    cc_text_free(&why);
}

static void note_unmatched(const cc_data_call *call)
{
    cc_event_buffer_unchecked(
        "calls on communicators from ncclCommGrow, or whose making was not seen, or on which "
        "a call has failed");
    if (!call->is_message)
        cc_event_buffer_put(CC_EVENT_UNMATCHED, NULL, 0, NULL, 0);
}

static int moves_data(const cc_invocation *invocation)
{
    const cc_data_call call = read_call(invocation);
    cc_nccl_comm *comm = cc_nccl_watched(call.comm);

    cc_nccl_current_call->is_reported = comm;
    if (comm)
        report(&call, comm);
    else if (!call.comm)
        cc_report_fault(cc_fault_origin(NULL, 0, call.name, call.site), CC_KIND_INVALID_ARGUMENT,
                        "communicator", "the communicator is null");

    const int result = launch(invocation, call.site);
    if (!comm && call.comm && !cc_nccl_current_call->was_profiled)
        note_unmatched(&call);
    if (comm && result != ncclSuccess && result != ncclInProgress)
        cc_nccl_give_up(call.comm, call.name, call.site);
    return result;
}

static int group_start(const cc_invocation *invocation)
{
    group_depth++;
    return cc_proceed(invocation);
}

static int group_end(const cc_invocation *invocation)
{
    group_depth -= group_depth > 0;

    const int result = launch(invocation, cc_site_of(invocation->caller));
    cc_nccl_watched(NULL);
    return result;
}

static int poll_comm(const cc_invocation *invocation)
{
    const ncclResult_t *state = invocation->arguments[1].pointer;
    const int result = cc_proceed(invocation);

    if (result == ncclSuccess && *state != ncclInProgress) {
        cc_nccl_watched(*state == ncclSuccess ? invocation->arguments[0].pointer : NULL);
        cc_contents_settled(invocation->arguments[0].pointer, *state);
    }
    return result;
}

/* A message matches as a broadcast between two. */
// clang-format off
static const cc_nccl_function functions[] = {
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
    {.name = "ncclCommRevoke", cc_nccl_revoke},
};
// clang-format on

const cc_nccl_function *cc_nccl_function_named(const char *name)
{
    for (size_t i = 0; i < CC_COUNT_OF(functions); i++) {
        const size_t length = strlen(functions[i].name);

        if (cc_starts_with(name, functions[i].name) &&
            (!name[length] || strcmp(name + length, "Config") == 0))
            return &functions[i];
    }
    return NULL;
}

static void intercept(void *context)
{
    const cc_invocation *invocation = context;

    if (!invocation->entry->function)
        invocation->entry->function = cc_nccl_function_named(invocation->entry->name);

    const cc_nccl_function *f = invocation->entry->function;
    if (!f || !cc_nccl_start(invocation->library)) {
        invocation->shim->report_unwatched("the interceptor for NCCL could not start in it");
        return;
    }
    cc_nccl_current_call = &(struct cc_nccl_current_call){.caller = invocation->caller};
    f->handle(invocation);
    cc_nccl_current_call = NULL;
}

__attribute__((visibility("default"))) cc_interceptor_entry cc_watch_interceptor;

void cc_watch_interceptor(cc_invocation *invocation)
{
    cc_while_watching(intercept, invocation, invocation->shim);
}
