/* The interceptor's entry, and the calls that move data. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { FEW_PAYLOADS = 16 };

static _Atomic bool is_threaded;

bool cc_is_threaded(void)
{
    return atomic_load_explicit(&is_threaded, memory_order_relaxed);
}

static void note_thread(void)
{
    static _Atomic(void *) first;
    void *own = __builtin_thread_pointer(), *earlier = atomic_load_explicit(&first, memory_order_relaxed);

    if (earlier == own || cc_is_threaded() ||
        (!earlier && atomic_compare_exchange_strong(&first, &earlier, own)))
        return;
    cc_event_buffer_put(CC_EVENT_THREADS, NULL, 0, NULL, 0);
    is_threaded = true;
}

static void intercept(void *context)
{
    const cc_invocation *invocation = context;
    const cc_mpi_function *function = cc_mpi_function_of(invocation->entry);

    if (cc_event_buffer_is_open())
        note_thread();
    if (function && (cc_event_buffer_is_open() || function->handle == cc_watch_init))
        function->handle(invocation, function);
    else if (!cc_event_buffer_was_opened())
        invocation->shim->report_unwatched("it was not seen to call MPI_Init or MPI_Session_init");
}

__attribute__((visibility("default"))) cc_interceptor_entry cc_watch_interceptor;

void cc_watch_interceptor(cc_invocation *invocation)
{
    cc_while_watching(intercept, invocation, invocation->shim);
}

bool cc_look_up(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    if (symbol)
        memcpy(function, &symbol, sizeof symbol);
    else
        dlerror(); /* or the program would take the error for its own */
    return symbol;
}

/* Every member gets these alike, so the calls stay in step. */
static bool is_shared_refusal(int result)
{
    int error_class = MPI_ERR_UNKNOWN;

    PMPI_Error_class(result, &error_class);
    return error_class == MPI_ERR_ARG || error_class == MPI_ERR_DIMS || error_class == MPI_ERR_TOPOLOGY;
}

int cc_proceed_with(const cc_invocation *invocation, cc_watched_comm *comm, cc_call_place place,
                    uint64_t site, bool blocking)
{
    cc_wait_need need; /* not zeroed, for speed */

    need.awaits = comm && blocking ? CC_AWAITS_ALL : CC_AWAITS_UNKNOWN;
    need.count = 1;
    need.awaited[0] = place;
    cc_thread_enters(invocation->entry->name, site, &need);

    const int result = cc_proceed(invocation);
    cc_thread_leaves();
    if (result != MPI_SUCCESS && comm &&
        !(cc_mpi_function_of(invocation->entry)->handle == cc_watch_creation && is_shared_refusal(result))) {
        cc_event_buffer_unchecked("calls on a communicator after one has returned an error");
        cc_comm_slot_leave(&comm->comm_slot, invocation->entry->name, site, true);
    }
    return result;
}

int cc_proceed_unmatched(const cc_invocation *invocation, uint64_t site)
{
    return cc_proceed_with(invocation, NULL, (cc_call_place){0}, site, false);
}

int cc_proceed_invalid(const cc_invocation *invocation, cc_event_fault origin, const char *field,
                       cc_text *why)
{
    origin.is_provisional = true;
    cc_report_fault(origin, CC_KIND_INVALID_ARGUMENT, field, cc_text_string(why));
    cc_text_free(why);

    const int result = cc_proceed_unmatched(invocation, origin.site);
    cc_event_buffer_put(CC_EVENT_RETURNED, &(cc_event_returned){origin.site, result != MPI_SUCCESS},
                        sizeof(cc_event_returned), NULL, 0);
    return result;
}

/* Takes what `posted` points to. */
static void track(const cc_invocation *invocation, const cc_mpi_function *function,
                  const cc_watched_comm *comm, cc_posted *posted)
{
    posted->among_neighbours = cc_is_neighbourhood(function->collective);
    posted->is_collective = true;
    posted->is_persistent = function->form == CC_PERSISTENT;
    cc_request_track(cc_argument_of(invocation, function, 'q').pointer, posted,
                     posted->is_persistent ? comm : NULL);
}

/* Makes the call that has been reported as `place`. Takes `buffers`, which may be NULL. */
static int follow(const cc_invocation *invocation, const cc_mpi_function *function, cc_watched_comm *comm,
                  cc_call_place place, uint64_t site, cc_watched_buffers *buffers)
{
    cc_posted posted = {.origin =
                            cc_fault_origin(&comm->comm_slot, place.number, invocation->entry->name, site),
                        .buffers = buffers};

    if (function->form != CC_PERSISTENT)
        cc_buffers_before(buffers, &posted.origin, &comm->comm_slot.is);

    const int result = cc_proceed_with(invocation, comm, place, site, function->form != CC_NONBLOCKING);
    if (result == MPI_SUCCESS && function->form != CC_BLOCKING) {
        if (function->form == CC_NONBLOCKING)
            cc_buffers_posted(buffers, invocation->shim);
        track(invocation, function, comm, &posted);
        return result;
    }
    if (result == MPI_SUCCESS)
        cc_buffers_after(buffers);
    cc_buffers_free(buffers);
    return result;
}

/* One that the library refuses has never been made. */
static int make_invalid(const cc_invocation *invocation, const cc_mpi_function *function,
                        cc_watched_comm *comm, cc_event_definition *definition, const char *field,
                        cc_text *why)
{
    cc_posted posted = {.origin = cc_fault_origin(&comm->comm_slot, comm->comm_slot.calls + 1,
                                                  definition->name, definition->site)};
    const int result = cc_proceed_invalid(invocation, posted.origin, field, why);

    definition->invalid = true;
    if (result == MPI_SUCCESS)
        cc_comm_slot_call(&comm->comm_slot, definition, NULL, NULL);
    if (result == MPI_SUCCESS && function->form != CC_BLOCKING)
        track(invocation, function, comm, &posted);
    return result;
}

static int make_valid(const cc_invocation *invocation, const cc_mpi_function *function, cc_watched_comm *comm,
                      const cc_watched_call *call, cc_event_definition *definition)
{
    const size_t most = cc_most_payloads(call);
    cc_payload few[FEW_PAYLOADS], *payloads = most > FEW_PAYLOADS ? cc_alloc(most, sizeof *payloads) : few;
    const uint64_t site = definition->site;

    cc_describe_call(call, definition, payloads);

    const cc_call_place place = cc_comm_slot_call(&comm->comm_slot, definition, payloads, NULL);
    const bool has_data =
                   call->collective != CC_BARRIER && cc_check_extents(call, invocation, place.number, site),
               has_contents = function->form == CC_PERSISTENT || cc_contents_are_wanted(place.number);
    cc_watched_buffers *buffers =
        has_data && (has_contents || function->form != CC_BLOCKING || cc_any_buffer_is_pending())
            ? cc_buffers_of(call, function->form, has_contents ? definition : NULL, payloads)
            : NULL;
    if (has_data || call->collective == CC_BARRIER)
        cc_remember_call(comm, invocation, function, call, site);
    if (payloads != few)
        free(payloads);
    return buffers || function->form != CC_BLOCKING ? follow(invocation, function, comm, place, site, buffers)
                                                    : cc_proceed_with(invocation, comm, place, site, true);
}

static int check_and_make(const cc_invocation *invocation, const cc_mpi_function *function,
                          cc_watched_comm *comm, uint64_t site)
{
    cc_event_definition definition;
    cc_watched_call call;
    cc_text why = {0};

    if (cc_is_neighbourhood(function->collective))
        cc_learn_topology(comm, cc_handle_of(invocation, function, 'M').comm);
    cc_read_call(&call, invocation, function, comm);
    cc_definition_start(&definition, invocation->entry->name, site);
    definition.head.form = function->form;
    definition.has_contents = call.collective != CC_BARRIER && function->form != CC_PERSISTENT;

    const char *field = cc_check_call(&call, &why);
    return field ? make_invalid(invocation, function, comm, &definition, field, &why)
                 : make_valid(invocation, function, comm, &call, &definition);
}

int cc_watch_collective(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const uint64_t site = cc_site_of(invocation->caller);
    cc_watched_comm *comm = cc_watched(cc_handle_of(invocation, function, 'M').comm);

    if (!comm)
        return cc_proceed_unwatched(invocation, function, site);
    cc_enter_collective(comm, invocation->entry->name, site);

    const cc_call_place place = cc_repeat_call(comm, invocation, function, site);
    const int result = place.number ? cc_proceed_with(invocation, comm, place, site, true)
                                    : check_and_make(invocation, function, comm, site);
    cc_leave_collective(comm);
    return result;
}

/* The library may use MPI for these, and complete its requests where we cannot see. */
int cc_watch_opaque(const cc_invocation *invocation, const cc_mpi_function *function)
{
    (void)function;
    return cc_proceed_unmatched(invocation, cc_site_of(invocation->caller));
}
