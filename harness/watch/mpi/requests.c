/* The requests of collectives, from their making to their end. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "harness/watch/client/transfers.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

enum { BUCKETS = 1024, FEW_REQUESTS = 16 };

typedef struct tracked {
    struct tracked *next;
    MPI_Request handle;
    const MPI_Request *variable;
    cc_posted posted;
    cc_comm_slot
        *starts; /* if it is persistent: starts may come in any order, so each request has a channel */
    bool active;
    bool claimed;   /* by a call that may complete it. The library can then give its handle to another */
    bool ambiguous; /* Open MPI has one handle for all calls that are complete at once */
} tracked;

static cc_mutex lock = CC_MUTEX_INITIALIZER;
static tracked *buckets[BUCKETS];
static _Atomic size_t tracked_count;

static tracked **bucket_of(MPI_Request handle)
{
    return &buckets[cc_mix((uintptr_t)handle, 0) % BUCKETS];
}

/* Which of them a wait is for cannot be told, but a shared handle says that the call is complete. */
static void mark_ambiguous(tracked *t)
{
    if (!t->ambiguous && t->active)
        cc_buffers_after(t->posted.buffers, &t->posted.origin, false);
    t->ambiguous = true;
}

void cc_request_track(MPI_Request *request, const cc_posted *posted, const cc_watched_comm *comm)
{
    tracked *t = cc_alloc(1, sizeof *t), **bucket = bucket_of(*request);

    *t = (tracked){.handle = *request, .variable = request, .posted = *posted, .active = !comm};
    if (comm) {
        t->starts = cc_alloc(1, sizeof *t->starts);
        t->starts->is = comm->comm_slot.is;
        t->starts->is.channel = cc_mix(comm->comm_slot.is.channel, posted->origin.place.number);
        cc_comm_slot_name(t->starts, "%s/request#%llu", comm->comm_slot.is.name,
                          (unsigned long long)posted->origin.place.number);
        cc_comm_slot_join(t->starts);
        if (posted->among_neighbours && comm->topology)
            cc_report_topology(comm->topology, t->starts);
    }
    cc_lock(&lock);
    for (tracked *other = *bucket; other && !t->ambiguous; other = other->next) {
        if (other->handle == t->handle && !other->claimed) {
            mark_ambiguous(other);
            mark_ambiguous(t);
        }
    }
    t->next = *bucket;
    *bucket = t;
    tracked_count++;
    cc_unlock(&lock);
}

static tracked *claim(MPI_Request handle)
{
    tracked *t;

    if (!tracked_count || handle == MPI_REQUEST_NULL)
        return NULL;
    cc_lock(&lock);
    for (t = *bucket_of(handle); t && (t->handle != handle || t->claimed);)
        t = t->next;
    if (t)
        t->claimed = true;
    cc_unlock(&lock);
    return t;
}

static void release(tracked *t, bool gone)
{
    cc_lock(&lock);
    t->claimed = false;
    for (tracked **link = bucket_of(t->handle); gone && *link; link = &(*link)->next) {
        if (*link == t) {
            *link = t->next;
            tracked_count--;
            break;
        }
    }
    cc_unlock(&lock);
    if (gone) {
        cc_buffers_free(t->posted.buffers);
        free(t->starts);
        free(t);
    }
}

static void complete(tracked *t)
{
    if (t->active && !t->ambiguous)
        cc_buffers_after(t->posted.buffers, &t->posted.origin, true);
    if (t->posted.made)
        cc_comm_attach(t->posted.handle, t->posted.made);
    t->posted.made = NULL;
    t->active = false;
}

static void start(tracked *t, const char *name, uint64_t site)
{
    cc_event_definition definition;

    if (t->active)
        cc_report_fault(t->posted.origin, CC_KIND_LOST_REQUEST, "request",
                        "the request was started again before it was complete");
    cc_definition_start(&definition, name, site);
    snprintf(definition.other, sizeof definition.other, CC_START_OF_REQUEST);
    definition.has_contents = t->posted.buffers != NULL;
    t->posted.origin =
        cc_fault_origin(t->starts, cc_comm_slot_call(t->starts, &definition, NULL, NULL).number, name, site);
    t->active = true;
    if (t->posted.buffers)
        cc_buffers_before(t->posted.buffers, &t->posted.origin, true);
}

static int request_count(const cc_invocation *invocation, const cc_mpi_function *function)
{
    return cc_has_argument(function, 'n') ? cc_argument_of(invocation, function, 'n').narrow : 1;
}

int cc_watch_start(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Request *requests = cc_argument_of(invocation, function, 'q').pointer;
    const int count = request_count(invocation, function);
    const uint64_t site = cc_site_of(invocation->caller);

    for (int i = 0; requests && i < count; i++) {
        tracked *t = claim(requests[i]);

        if (t && t->starts)
            start(t, invocation->entry->name, site);
        else
            cc_transfer_start((uintptr_t)requests[i]);
        if (t)
            release(t, false);
    }
    return cc_proceed_unmatched(invocation, site);
}

int cc_watch_request_free(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Request *request = cc_argument_of(invocation, function, 'q').pointer;
    tracked *t = request ? claim(*request) : NULL;
    const bool is_ours = t && (t->starts || t->variable == request);

    if (is_ours && t->active)
        cc_report_fault(t->posted.origin, CC_KIND_LOST_REQUEST, "request",
                        "the request was freed before it was complete");
    if (is_ours && t->starts)
        cc_comm_slot_leave(t->starts, invocation->entry->name, cc_site_of(invocation->caller), false);
    if (t)
        release(t, is_ours);
    if (request && !is_ours)
        cc_transfer_free((uintptr_t)*request);
    return cc_proceed(invocation);
}

/* After a call that has succeeded: is this request among those that it says are complete? -1 asks for any. */
static bool has_completed(const cc_invocation *invocation, const cc_mpi_function *function, int index)
{
    const int *flag = cc_argument_of(invocation, function, 'f').pointer,
              *one = cc_argument_of(invocation, function, 'i').pointer,
              *count = cc_argument_of(invocation, function, 'k').pointer,
              *some = cc_argument_of(invocation, function, 'I').pointer;

    if (flag && !*flag)
        return false;
    if (one)
        return *one != MPI_UNDEFINED && (index < 0 || *one == index);
    for (int i = 0; count && some && *count != MPI_UNDEFINED && i < *count; i++)
        if (index < 0 || some[i] == index)
            return true;
    return !count;
}

/* One of the requests that a call may complete. */
typedef struct {
    MPI_Request handle;
    tracked *claimed; /* NULL unless it is a collective's */
} candidate;

/* A disk, a window, the program itself or another job may complete a request that we know nothing of. */
static cc_wait_need need_of(const candidate *candidates, int count, bool needs_all)
{
    cc_wait_need need = {.peer = -1};
    bool has_all = true;

    for (const candidate *c = candidates; c < candidates + count; c++) {
        if (!c->claimed)
            has_all &=
                c->handle == MPI_REQUEST_NULL || cc_transfer_find((uintptr_t)c->handle, &need.transfers);
        else if (c->claimed->active && need.count < CC_MOST_AWAITED)
            need.awaited[need.count++] = c->claimed->posted.origin.place;
        else
            has_all &= !c->claimed->active;
    }
    if (need.count && needs_all)
        need.awaits = CC_AWAITS_CALLS;
    else
        need.awaits = has_all ? CC_AWAITS_ANY : CC_AWAITS_UNKNOWN;
    return need;
}

static int await(const cc_invocation *invocation, const cc_mpi_function *function,
                 const candidate *candidates, int count)
{
    const bool waits = cc_starts_with(function->stem, "wait");

    if (waits) {
        const cc_wait_need need =
            need_of(candidates, count, !cc_has_argument(function, 'i') && !cc_has_argument(function, 'k'));

        cc_thread_enters(invocation->entry->name, cc_site_of(invocation->caller), &need);
    }

    const int result = cc_proceed(invocation);
    /* Polling in vain is no progress. */
    if (waits)
        cc_thread_leaves();
    else if (result == MPI_SUCCESS && has_completed(invocation, function, -1))
        cc_thread_passes(invocation->entry->name, cc_site_of(invocation->caller));
    return result;
}

int cc_watch_completion(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const cc_handle by_value = cc_handle_of(invocation, function, 'Q');
    const MPI_Request *requests = cc_has_argument(function, 'Q')
                                      ? &by_value.request
                                      : cc_argument_of(invocation, function, 'q').pointer;
    const int count = requests ? request_count(invocation, function) : 0;
    candidate few[FEW_REQUESTS],
        *candidates = count > FEW_REQUESTS ? cc_alloc((size_t)count, sizeof *few) : few;

    for (int i = 0; i < count; i++)
        candidates[i] = (candidate){requests[i], claim(requests[i])};

    const int result = await(invocation, function, candidates, count);
    for (int i = 0; i < count; i++) {
        if (candidates[i].handle == MPI_REQUEST_NULL)
            continue;

        tracked *t = candidates[i].claimed;
        const bool gone = requests[i] == MPI_REQUEST_NULL,
                   done = gone || (result == MPI_SUCCESS && has_completed(invocation, function, i));
        if (done && !cc_has_argument(function, 'Q'))
            cc_transfer_complete((uintptr_t)candidates[i].handle);
        if (!t)
            continue;
        if (result != MPI_SUCCESS)
            t->active = false;
        else if (done)
            complete(t);
        release(t, gone);
    }
    if (candidates != few)
        free(candidates);
    return result;
}

/* A later session may get the same handles. */
void cc_requests_end(void)
{
    cc_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const tracked *t = buckets[i]; t; t = t->next)
            if (t->active)
                cc_report_fault(t->posted.origin, CC_KIND_LOST_REQUEST, "request",
                                "the request was never completed");
        buckets[i] = NULL;
    }
    tracked_count = 0;
    cc_unlock(&lock);
}
