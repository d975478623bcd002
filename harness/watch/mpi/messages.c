/* Point-to-point calls. The monitor pairs their posts. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"

enum { SEND, RECEIVE };

void cc_report_unpaired(cc_call_place place)
{
    cc_event_buffer_put(CC_EVENT_UNPAIRED, &place, sizeof place, NULL, 0);
}

bool cc_message_has_wildcard(const cc_watched_message *message)
{
    return message->is.peer == CC_ANY || message->is.tag == CC_ANY;
}

void cc_message_post(cc_watched_message *message, const cc_event_fault *origin, cc_form form)
{
    cc_event_definition definition;

    cc_definition_start(&definition, origin->name, origin->site);
    definition.head.form = form;
    definition.blocks[0] = message->is_comparable;
    message->place = cc_event_buffer_post(message->is, &definition, &message->payload);
}

static void send_receipt(const cc_watched_message *message, const MPI_Status *status,
                         cc_event_receipt receipt)
{
    const bool has_wildcard = status && cc_message_has_wildcard(message);

    receipt.number = message->place.number;
    if (receipt.source != CC_ANY) {
        receipt.source = has_wildcard ? message->first_peer + status->MPI_SOURCE : message->is.peer;
        receipt.tag = has_wildcard ? status->MPI_TAG : message->is.tag;
    }
    if (message->is.is_open)
        cc_event_buffer_put(CC_EVENT_RECEIPT, &receipt, sizeof receipt, NULL, 0);
}

void cc_message_fail(const cc_watched_message *message, const MPI_Status *status, int error)
{
    const cc_call_place comm = {.comm_slot = message->is.comm_slot, .channel = message->is.channel};
    int error_class = MPI_ERR_UNKNOWN;

    PMPI_Error_class(error, &error_class);
    if (error_class != MPI_ERR_TRUNCATE)
        cc_report_unpaired(comm);
    send_receipt(
        message, status,
        (cc_event_receipt){.source = error_class == MPI_ERR_TRUNCATE ? 0 : CC_ANY, .is_refused = true});
}

void cc_message_complete(const cc_watched_message *message, const MPI_Status *status, bool is_awaited)
{
    int is_cancelled = 0;

    if (status && message->may_be_cancelled)
        PMPI_Test_cancelled(status, &is_cancelled);
    /* The monitor has paired a send already. */
    if (is_cancelled && message->is.sends)
        cc_message_fail(message, status, MPI_ERR_UNKNOWN);
    else
        send_receipt(message, status,
                     (cc_event_receipt){.source = is_cancelled ? CC_ANY : 0,
                                        .is_awaited = is_awaited && !message->is_buffered});
}

static const char *check_envelope(const cc_invocation *invocation, const cc_mpi_function *function,
                                  const cc_watched_comm *comm, bool sends, cc_text *why)
{
    const int peer = cc_argument_of(invocation, function, sends ? 'p' : 'P').narrow,
              tag = cc_argument_of(invocation, function, sends ? 'g' : 'G').narrow;

    if (!cc_has_argument(function, sends ? 'p' : 'P') || peer == MPI_PROC_NULL)
        return NULL;
    if ((peer < 0 || peer >= comm->peers) && (sends || peer != MPI_ANY_SOURCE)) {
        cc_text_add(why, "the %s is %d, and the %s has %d rank%s", sends ? "destination" : "source", peer,
                    comm->comm_slot.is.split ? "other group" : "communicator", comm->peers,
                    cc_plural((unsigned)comm->peers));
        return "peer";
    }
    if (tag >= 0 || (!sends && tag == MPI_ANY_TAG))
        return NULL;
    cc_text_add(why, "the tag is %d", tag);
    return "tag";
}

static const char *check(const cc_invocation *invocation, const cc_mpi_function *function,
                         const cc_watched_call *call, cc_text *why)
{
    const char *field = check_envelope(invocation, function, call->comm, true, why);

    field = field ? field : check_envelope(invocation, function, call->comm, false, why);
    field = field ? field : cc_check_sides(call, why);
    if (field || !cc_buffers_are_aliased(call))
        return field;
    cc_text_add(why, "the send and receive buffers are the same, which needs MPI_Sendrecv_replace");
    return "buffer";
}

/* Adds one side, unless the call lacks it or its peer is MPI_PROC_NULL. */
static void add_message(cc_posted *posted, const cc_invocation *invocation, const cc_mpi_function *function,
                        const cc_watched_call *call, bool sends)
{
    const cc_event_join *own = &call->comm->comm_slot.is;
    const int peer = cc_argument_of(invocation, function, sends ? 'p' : 'P').narrow,
              tag = cc_argument_of(invocation, function, sends ? 'g' : 'G').narrow,
              first_peer = own->rank < own->split ? own->split : 0;
    const bool waits = function->form == CC_BLOCKING;

    if (!cc_has_argument(function, sends ? 'p' : 'P') || peer == MPI_PROC_NULL)
        return;

    cc_watched_message *message = &posted->messages[posted->message_count++];
    *message = (cc_watched_message){.is = {.comm_slot = own->comm_slot,
                                           .channel = (uint32_t)own->channel,
                                           .peer = peer == MPI_ANY_SOURCE ? CC_ANY : first_peer + peer,
                                           .tag = tag == MPI_ANY_TAG ? CC_ANY : tag,
                                           .sends = sends,
                                           .is_open = !sends || !waits,
                                           .is_awaited = sends && waits && !function->is_buffered,
                                           .is_synchronous = function->is_synchronous},
                                    .is_buffered = function->is_buffered,
                                    .first_peer = first_peer};
    message->is_comparable = cc_describe_side(&call->sides[sends ? SEND : RECEIVE], &message->payload);
}

/* A copy of the invocation with a status, where the program has asked for none. */
static cc_invocation with_status(const cc_invocation *invocation, const cc_mpi_function *function,
                                 MPI_Status *spare)
{
    cc_invocation changed = *invocation;

    if (cc_has_argument(function, 'U') &&
        cc_argument_of(invocation, function, 'U').pointer == MPI_STATUS_IGNORE)
        changed.arguments[function->places['U'] - 1].pointer = spare;
    return changed;
}

static int wait_in(const cc_invocation *invocation, const cc_mpi_function *function, const cc_posted *posted)
{
    const bool only_probes = strcmp(function->stem, "probe") == 0;
    cc_wait_need need = {
        function->is_buffered ? CC_AWAITS_UNKNOWN : CC_AWAITS_ALL, posted->message_count, {{0}}};
    MPI_Status spare = {0};
    const cc_invocation changed = with_status(invocation, function, &spare);
    const MPI_Status *status = cc_argument_of(&changed, function, 'U').pointer;

    for (int i = 0; i < posted->message_count; i++)
        need.awaited[i] = posted->messages[i].place;
    cc_thread_enters(invocation->entry->name, posted->origin.site, &need);

    const int result = cc_proceed(&changed);
    cc_thread_leaves();
    for (const cc_watched_message *m = posted->messages; m < posted->messages + posted->message_count; m++) {
        if (result != MPI_SUCCESS)
            cc_message_fail(m, status, result);
        else if (only_probes)
            send_receipt(m, NULL, (cc_event_receipt){.source = CC_ANY});
        else
            cc_message_complete(m, status, true);
    }
    cc_buffers_free(posted->buffers);
    return result;
}

static int start(const cc_invocation *invocation, const cc_mpi_function *function, cc_posted *posted)
{
    const int result = cc_proceed(invocation);

    if (result == MPI_SUCCESS) {
        if (!posted->is_persistent)
            cc_buffers_posted(posted->buffers, invocation->shim);
        cc_request_track(cc_argument_of(invocation, function, 'q').pointer, posted, NULL);
        return result;
    }
    for (int i = 0; !posted->is_persistent && i < posted->message_count; i++)
        cc_message_fail(&posted->messages[i], NULL, result);
    cc_buffers_free(posted->buffers);
    return result;
}

/* If the library takes it, no one knows what it has sent or received. */
static int make_invalid(const cc_invocation *invocation, const cc_mpi_function *function,
                        cc_event_fault origin, const char *field, cc_text *why)
{
    const int result = cc_proceed_invalid(invocation, origin, field, why);

    if (result == MPI_SUCCESS)
        cc_report_unpaired(origin.place);
    cc_request_pass(invocation, function, result);
    return result;
}

int cc_watch_message(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const uint64_t site = cc_site_of(invocation->caller);
    cc_watched_comm *comm = cc_watched(cc_handle_of(invocation, function, 'M').comm);
    cc_watched_call call;
    cc_text why = {0};

    if (!comm)
        return cc_proceed_unwatched(invocation, function, site);
    cc_read_message_call(&call, invocation, function, comm);

    cc_posted posted = {.origin = cc_fault_origin(&comm->comm_slot, 0, invocation->entry->name, site),
                        .is_persistent = function->form == CC_PERSISTENT};
    const char *field = check(invocation, function, &call, &why);
    if (field)
        return make_invalid(invocation, function, posted.origin, field, &why);
    /* The receive begins before the call waits for the send. */
    add_message(&posted, invocation, function, &call, false);
    add_message(&posted, invocation, function, &call, true);
    if (cc_check_extents(&call, invocation, 0, site) && posted.message_count &&
        (function->form != CC_BLOCKING || cc_any_buffer_is_pending()))
        posted.buffers = cc_buffers_of(&call, function->form, NULL, NULL);
    /* MPICH 4.0 gives MPI_Isendrecv the status of some earlier call. */
    if (function->form == CC_NONBLOCKING && cc_starts_with(function->stem, "sendrecv") &&
        posted.message_count && cc_message_has_wildcard(posted.messages))
        cc_report_unpaired(posted.origin.place);
    comm->had_persistent_messages |= posted.is_persistent;
    if (!posted.is_persistent)
        cc_buffers_before(posted.buffers, &posted.origin, NULL);
    for (int i = 0; !posted.is_persistent && i < posted.message_count; i++)
        cc_message_post(&posted.messages[i], &posted.origin, function->form);
    return function->form == CC_BLOCKING ? wait_in(invocation, function, &posted)
                                         : start(invocation, function, &posted);
}

/* MPI_Improbe takes the message, as a receive would. */
int cc_watch_iprobe(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const int *flag = cc_argument_of(invocation, function, 'f').pointer;
    MPI_Status spare = {0};
    const cc_invocation changed = with_status(invocation, function, &spare);
    const int result = cc_proceed(&changed);
    const cc_watched_comm *comm =
        result == MPI_SUCCESS && *flag ? cc_watched(cc_handle_of(invocation, function, 'M').comm) : NULL;

    if (comm)
        cc_event_buffer_put(CC_EVENT_POLLED, NULL, 0, NULL, 0);
    if (!comm || strcmp(function->stem, "iprobe") == 0)
        return result;

    cc_posted posted = {
        .origin = cc_fault_origin(NULL, 0, invocation->entry->name, cc_site_of(invocation->caller))};
    add_message(&posted, invocation, function, &(cc_watched_call){.comm = comm}, false);
    if (posted.message_count) {
        cc_message_post(posted.messages, &posted.origin, CC_NONBLOCKING);
        cc_message_complete(posted.messages, cc_argument_of(&changed, function, 'U').pointer, false);
    }
    return result;
}

int cc_watch_matched_receive(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const int result = cc_proceed_unmatched(invocation, cc_site_of(invocation->caller));

    cc_request_pass(invocation, function, result);
    return result;
}
