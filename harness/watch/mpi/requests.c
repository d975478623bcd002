/* Requests, from their making to their end. completions.c has the waits and tests. */
#include "harness/watch/mpi/requests.h"

#include "harness/watch/client/program.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

enum { BUCKETS = 4096, MOST_SEARCHED_FOR_VARIABLE = 16 };

static cc_mutex lock = CC_MUTEX_INITIALIZER;
static cc_tracked *buckets[BUCKETS]; /* the newest first */

static cc_tracked **bucket_of(MPI_Request handle)
{
    return &buckets[cc_mix((uintptr_t)handle, 0) % BUCKETS];
}

/* From `link` on. */
static cc_tracked **link_to(cc_tracked **link, MPI_Request handle)
{
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static void put_in(cc_tracked *t)
{
    t->next = *bucket_of(t->handle);
    *bucket_of(t->handle) = t;
}

bool cc_request_is_listed(MPI_Request handle)
{
    cc_lock(&lock);

    const bool is_listed = *link_to(bucket_of(handle), handle);
    cc_unlock(&lock);
    return is_listed;
}

bool cc_has_persistent_messages(const cc_watched_comm *comm)
{
    bool found = false;

    cc_lock(&lock);
    for (size_t i = 0; comm->had_persistent_messages && i < BUCKETS; i++)
        for (const cc_tracked *t = buckets[i]; t; t = t->next)
            found |= t->posted.is_persistent && t->posted.message_count &&
                     t->posted.messages->is.channel == (uint32_t)comm->comm_slot.is.channel;
    cc_unlock(&lock);
    return found;
}

/* A shared handle says that the call is complete. */
static void mark_shared(cc_tracked *t)
{
    if (!t->is_shared && t->active)
        cc_buffers_after(t->posted.buffers);
    t->is_shared = true;
}

static cc_comm_slot *join_starts(const cc_watched_comm *comm, const cc_posted *posted)
{
    cc_comm_slot *starts = cc_alloc(1, sizeof *starts);

    starts->is = comm->comm_slot.is;
    starts->is.channel = cc_mix(comm->comm_slot.is.channel, posted->origin.place.number);
    cc_comm_slot_name(starts, "%s/request#%llu", comm->comm_slot.is.name,
                      (unsigned long long)posted->origin.place.number);
    cc_comm_slot_join(starts);
    if (posted->among_neighbours && comm->topology)
        cc_report_topology(comm->topology, starts);
    return starts;
}

void cc_request_track(MPI_Request *request, const cc_posted *posted, const cc_watched_comm *comm)
{
    cc_tracked *t = cc_alloc(1, sizeof *t);

    *t = (cc_tracked){.handle = *request,
                      .variable = request,
                      .posted = *posted,
                      .starts = comm ? join_starts(comm, posted) : NULL,
                      .active = !posted->is_persistent};
    cc_lock(&lock);

    cc_tracked *other = *link_to(bucket_of(t->handle), t->handle);
    if (other) {
        mark_shared(other);
        mark_shared(t);
    }
    put_in(t);
    cc_unlock(&lock);
}

void cc_request_pass(const cc_invocation *invocation, const cc_mpi_function *function, int result)
{
    if (result == MPI_SUCCESS && cc_has_argument(function, 'q'))
        cc_request_track(cc_argument_of(invocation, function, 'q').pointer,
                         &(cc_posted){.is_persistent = function->form == CC_PERSISTENT}, NULL);
}

/* Of those that share a handle, the one that was made in this variable is the likeliest. All that no call has
 * named since they were made are surely still pending, and after this call any of them may not be. */
static cc_tracked **choose_shared(cc_tracked **first, const MPI_Request *variable)
{
    cc_tracked **link = first;

    for (cc_tracked *t = *first; t && !t->was_named; t = *link_to(&t->next, t->handle)) {
        cc_buffers_check_inputs(t->posted.buffers);
        t->was_named = true;
    }
    for (int i = 0; *link && (*link)->variable != variable && i < MOST_SEARCHED_FOR_VARIABLE; i++)
        link = link_to(&(*link)->next, (*link)->handle);
    return *link && (*link)->variable == variable ? link : first;
}

void cc_requests_claim(const MPI_Request *requests, int count, cc_tracked **claimed)
{
    cc_lock(&lock);
    for (int i = 0; i < count; i++) {
        cc_tracked **link =
            requests[i] == MPI_REQUEST_NULL ? NULL : link_to(bucket_of(requests[i]), requests[i]);

        if (link && *link && (*link)->is_shared)
            link = choose_shared(link, &requests[i]);
        claimed[i] = link ? *link : NULL;
        if (claimed[i])
            *link = claimed[i]->next;
    }
    cc_unlock(&lock);
}

static void free_tracked(cc_tracked *t)
{
    cc_buffers_free(t->posted.buffers);
    free(t->starts);
    free(t);
}

void cc_requests_release(const MPI_Request *requests, int count, cc_tracked **claimed)
{
    cc_lock(&lock);
    for (int i = 0; i < count; i++)
        if (claimed[i] && requests[i] != MPI_REQUEST_NULL)
            put_in(claimed[i]);
    cc_unlock(&lock);
    for (int i = 0; i < count; i++)
        if (claimed[i] && requests[i] == MPI_REQUEST_NULL)
            free_tracked(claimed[i]);
}

bool cc_request_needs_status(const cc_tracked *t)
{
    bool needs = false;

    for (const cc_watched_message *m = t->posted.messages;
         t->active && m < t->posted.messages + t->posted.message_count; m++)
        needs |= m->may_be_cancelled || cc_message_has_wildcard(m);
    return needs;
}

static void start_collective(cc_tracked *t, const char *name, uint64_t site)
{
    cc_event_definition definition;

    cc_definition_start(&definition, name, site);
    snprintf(definition.other, sizeof definition.other, CC_START_OF_REQUEST);
    definition.head.form = CC_NONBLOCKING;
    definition.has_contents = t->posted.buffers != NULL;
    t->posted.origin =
        cc_fault_origin(t->starts, cc_comm_slot_call(t->starts, &definition, NULL, NULL).number, name, site);
}

static void start(cc_tracked *t, const char *name, uint64_t site)
{
    cc_posted *posted = &t->posted;

    if (t->active && (t->starts || posted->message_count))
        cc_report_fault(posted->origin, CC_KIND_LOST_REQUEST, "request",
                        "the request was started again before it was complete");
    cc_buffers_abandon(posted->buffers);
    if (t->starts)
        start_collective(t, name, site);
    t->active = true;
    cc_buffers_before(posted->buffers, &posted->origin, t->starts ? &t->starts->is : NULL);
    for (cc_watched_message *m = posted->messages; m < posted->messages + posted->message_count; m++) {
        m->may_be_cancelled = false;
        cc_message_post(m, &posted->origin, CC_PERSISTENT);
    }
}

int cc_watch_start(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Request *requests = cc_argument_of(invocation, function, 'q').pointer;
    const int count = requests ? cc_request_count(invocation, function) : 0;
    const uint64_t site = cc_site_of(invocation->caller);
    cc_tracked **claimed = cc_alloc(count > 0 ? (size_t)count : 1, sizeof(cc_tracked *));

    cc_requests_claim(requests, count, claimed);
    for (int i = 0; i < count; i++)
        if (claimed[i] && claimed[i]->posted.is_persistent)
            start(claimed[i], invocation->entry->name, site);

    const int result = cc_proceed_unmatched(invocation, site);
    for (int i = 0; i < count; i++) {
        if (!claimed[i])
            continue;
        /* Open MPI can give a restarted request another handle. */
        claimed[i]->handle = requests[i];
        cc_buffers_posted(claimed[i]->posted.buffers, invocation->shim);
    }
    cc_requests_release(requests, count, claimed);
    free(claimed);
    return result;
}

int cc_watch_cancel(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Request *request = cc_argument_of(invocation, function, 'q').pointer;
    cc_tracked *t = NULL;

    cc_requests_claim(request, request != NULL, &t);
    for (int i = 0; t && !t->is_shared && i < t->posted.message_count; i++)
        t->posted.messages[i].may_be_cancelled = true;
    if (t && !t->posted.is_collective)
        cc_buffers_abandon(t->posted.buffers);
    cc_requests_release(request, request != NULL, &t);
    return cc_proceed(invocation);
}

/* A message goes on without its request. */
static void let_messages_go(const cc_tracked *t)
{
    MPI_Status status;
    int is_complete = 0;

    if (cc_request_needs_status(t))
        PMPI_Request_get_status(t->handle, &is_complete, &status);
    for (const cc_watched_message *m = t->posted.messages; m < t->posted.messages + t->posted.message_count;
         m++) {
        if (is_complete || !cc_request_needs_status(t))
            cc_message_complete(m, is_complete ? &status : NULL, false);
        else
            cc_message_fail(m, NULL, MPI_ERR_UNKNOWN);
    }
}

int cc_watch_request_free(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Request *request = cc_argument_of(invocation, function, 'q').pointer;
    cc_tracked *t = NULL;

    cc_requests_claim(request, request != NULL, &t);
    if (!t)
        return cc_proceed(invocation);
    if (t->active && t->posted.is_collective && (!t->is_shared || t->variable == request))
        cc_report_fault(t->posted.origin, CC_KIND_LOST_REQUEST, "request",
                        "the request was freed before it was complete");
    if (t->active)
        let_messages_go(t);
    if (t->starts)
        cc_comm_slot_leave(t->starts, invocation->entry->name, cc_site_of(invocation->caller), false);
    free_tracked(t);
    return cc_proceed(invocation);
}

/* A later session may get the same handles. */
void cc_requests_end(void)
{
    cc_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const cc_tracked *t = buckets[i]; t; t = t->next) {
            const bool was_cancelled = t->posted.message_count && t->posted.messages->may_be_cancelled;

            if (t->active && was_cancelled)
                let_messages_go(t);
            else if (t->active && (t->posted.is_collective || t->posted.message_count))
                cc_report_fault(t->posted.origin, CC_KIND_LOST_REQUEST, "request",
                                "the request was never completed");
            cc_buffers_abandon(t->posted.buffers);
        }
        buckets[i] = NULL;
    }
    cc_unlock(&lock);
}
