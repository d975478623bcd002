/* The interceptor's entry, and the calls that move data. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { FEW_PAYLOADS = 16 };

static void intercept(void *context)
{
    const cc_invocation *invocation = context;
    const cc_mpi_function *function = cc_mpi_function_of(invocation->entry);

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
    cc_thread_enters(
        invocation->entry->name, site,
        &(cc_wait_need){comm && blocking ? CC_AWAITS_CALLS : CC_AWAITS_UNKNOWN, -1, 1, {place}, {0, 0}});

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

/* Is a digest or a capture of this call wanted? */
static bool needs_contents(cc_call_place place)
{
    return cc_event_buffer_settings()->digests || cc_event_buffer_settings()->capture_call == place.number;
}

/* Makes the call that has been reported as `place`. Takes `buffers`, which may be NULL. */
static int follow(const cc_invocation *invocation, const cc_mpi_function *function, cc_watched_comm *comm,
                  cc_call_place place, uint64_t site, cc_watched_buffers *buffers)
{
    if (!buffers && function->form == CC_BLOCKING)
        return cc_proceed_with(invocation, comm, place, site, true);

    const cc_posted posted = {
        .origin = cc_fault_origin(&comm->comm_slot, place.number, invocation->entry->name, site),
        .buffers = buffers,
        .among_neighbours = cc_is_neighbourhood(function->collective)};
    if (buffers && function->form != CC_PERSISTENT)
        cc_buffers_before(buffers, &posted.origin, function->form == CC_NONBLOCKING);

    const int result = cc_proceed_with(invocation, comm, place, site, function->form != CC_NONBLOCKING);
    if (result == MPI_SUCCESS && function->form != CC_BLOCKING) {
        cc_request_track(cc_argument_of(invocation, function, 'q').pointer, &posted,
                         function->form == CC_PERSISTENT ? comm : NULL);
        return result;
    }
    if (result == MPI_SUCCESS)
        cc_buffers_after(buffers, &posted.origin, false);
    cc_buffers_free(buffers);
    return result;
}

static cc_call_place report_call(const cc_watched_call *call, cc_watched_comm *comm,
                                 cc_event_definition *definition, uint64_t *arguments)
{
    const size_t most = cc_most_payloads(call);
    cc_payload few[FEW_PAYLOADS], *payloads = most > FEW_PAYLOADS ? cc_alloc(most, sizeof *payloads) : few;
    cc_text why = {0};
    const char *field = cc_check_call(call, &why);

    definition->invalid = field != NULL;
    if (!field)
        cc_describe_call(call, definition, payloads);
    *arguments = 0;
    if (!field && cc_event_buffer_settings()->digests)
        *arguments = cc_digest_call_arguments(call, definition, payloads);

    const cc_call_place place = cc_comm_slot_call(&comm->comm_slot, definition, payloads, NULL);
    if (field) {
        cc_report_fault(cc_fault_origin(&comm->comm_slot, place.number, definition->name, definition->site),
                        CC_KIND_INVALID_ARGUMENT, field, cc_text_string(&why));
        cc_text_free(&why);
    }
    if (payloads != few)
        free(payloads);
    return place;
}

int cc_watch_collective(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const uint64_t site = cc_site_of(invocation->caller);
    cc_watched_comm *comm = cc_watched_for(invocation, function, site);
    cc_event_definition definition;
    cc_watched_call call;
    uint64_t arguments;

    if (!comm)
        return cc_proceed_unmatched(invocation, site);
    if (cc_is_neighbourhood(function->collective))
        cc_learn_topology(comm, cc_handle_of(invocation, function, 'M').comm);
    cc_read_call(&call, invocation, function, comm);
    cc_definition_start(&definition, invocation->entry->name, site);
    definition.head.form = function->form;
    definition.has_contents = call.collective != CC_BARRIER && function->form != CC_PERSISTENT;

    const cc_call_place place = report_call(&call, comm, &definition, &arguments);
    const bool needs_buffers = (function->form != CC_BLOCKING || needs_contents(place)) &&
                               !definition.invalid && call.collective != CC_BARRIER;
    return follow(invocation, function, comm, place, site,
                  needs_buffers ? cc_buffers_of(&call, arguments) : NULL);
}

/* The library may use MPI for these, and complete its requests where we cannot see. */
int cc_watch_opaque(const cc_invocation *invocation, const cc_mpi_function *function)
{
    (void)function;
    return cc_proceed_unmatched(invocation, cc_site_of(invocation->caller));
}
