/* The calls that wait for requests, or test them. */
#include "harness/watch/mpi/requests.h"

#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "support/memory.h"

#include <stdlib.h>

enum { FEW_REQUESTS = 16 };

typedef struct {
    cc_invocation invocation; /* with statuses of our own, if we need some and the program does not */
    const cc_mpi_function *function;
    const MPI_Request *requests;
    cc_tracked **claimed;
    int count;
    bool waits, needs_all;
    MPI_Status *statuses, *spare; /* the first is NULL if they are ignored */
} completion;

static const int *integers_of(const completion *c, char letter)
{
    return cc_argument_of(&c->invocation, c->function, letter).pointer;
}

static void provide_statuses(completion *c)
{
    const char letter = cc_has_argument(c->function, 'u') ? 'u' : 'U';
    void **argument = &c->invocation.arguments[c->function->places[(int)letter] - 1].pointer;
    const MPI_Status *const ignored[] = {MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE};
    const bool are_ignored = *argument == ignored[letter == 'u'];

    for (int i = 0; are_ignored && !c->spare && i < c->count; i++)
        if (c->claimed[i] && cc_request_needs_status(c->claimed[i]))
            *argument = c->spare = cc_alloc(letter == 'u' ? (size_t)c->count : 1, sizeof *c->spare);
    c->statuses = are_ignored ? c->spare : *argument;
}

static bool add_awaited(cc_wait_need *need, cc_call_place place)
{
    cc_call_place *last = need->count ? &need->awaited[need->count - 1] : NULL;

    if (last && last->comm_slot == CC_POSTS && place.comm_slot == CC_POSTS &&
        place.number == last->number + last->more_posts + 1)
        last->more_posts++;
    else if (need->count < CC_MOST_AWAITED)
        need->awaited[need->count++] = place;
    else
        return false;
    return true;
}

/* A disk, a window, the program itself or another job may complete a request that we know nothing of. */
static cc_wait_need need_of(const completion *c)
{
    cc_wait_need need = {0};
    bool has_all = true;

    for (int i = 0; i < c->count; i++) {
        const cc_tracked *t = c->claimed[i];

        if (!t || !t->active) {
            has_all &= t || c->requests[i] == MPI_REQUEST_NULL;
        } else if (t->posted.is_collective && !t->is_shared) {
            has_all &= add_awaited(&need, t->posted.origin.place);
        } else {
            has_all &= t->posted.message_count > 0;
            for (const cc_watched_message *m = t->posted.messages;
                 m < t->posted.messages + t->posted.message_count; m++)
                has_all &=
                    !t->is_shared && !m->is_buffered && !m->may_be_cancelled && add_awaited(&need, m->place);
        }
    }
    if (c->needs_all)
        need.awaits = has_all ? CC_AWAITS_ALL : CC_AWAITS_MORE;
    else
        need.awaits = has_all ? CC_AWAITS_ANY : CC_AWAITS_UNKNOWN;
    return need;
}

static int await(const completion *c)
{
    const cc_wait_need need = need_of(c);

    for (int i = 0; i < c->count; i++)
        if (c->claimed[i] && c->claimed[i]->active)
            cc_buffers_awaited(c->claimed[i]->posted.buffers, c->invocation.shim);
    cc_thread_enters(c->invocation.entry->name, cc_site_of(c->invocation.caller), &need);

    const int result = cc_proceed(&c->invocation);
    cc_thread_leaves();
    return result;
}

/* Which of several that share a handle it is, is known only once none is left. */
static void complete(const completion *c, int index, int status_index)
{
    cc_tracked *t = (unsigned)index < (unsigned)c->count ? c->claimed[index] : NULL;

    if (!t || !t->active)
        return;

    const bool is_awaited = c->waits && c->needs_all && !(t->is_shared && cc_request_is_listed(t->handle));
    cc_buffers_check_inputs(t->posted.buffers);
    if (!t->is_shared)
        cc_buffers_after(t->posted.buffers);
    for (int i = 0; i < t->posted.message_count; i++)
        cc_message_complete(&t->posted.messages[i], c->statuses ? &c->statuses[status_index] : NULL,
                            is_awaited);
    if (t->posted.is_collective && is_awaited)
        cc_event_buffer_put(CC_EVENT_AWAITED, &t->posted.origin.place, sizeof t->posted.origin.place, NULL,
                            0);
    if (t->posted.made)
        cc_comm_attach(t->posted.handle, t->posted.made);
    t->posted.made = NULL;
    t->active = false;
}

/* After a call that has succeeded. Returns whether it says that anything is complete. */
static bool complete_all(const completion *c)
{
    const int *flag = integers_of(c, 'f'), *one = integers_of(c, 'i'), *count = integers_of(c, 'k'),
              *some = integers_of(c, 'I');

    if ((flag && !*flag) || (one && *one == MPI_UNDEFINED) || (count && (*count == MPI_UNDEFINED || !*count)))
        return false;
    if (!c->waits || !c->needs_all)
        cc_event_buffer_put(CC_EVENT_POLLED, NULL, 0, NULL, 0);
    if (one)
        complete(c, *one, 0);
    for (int i = 0; !one && i < (count ? *count : c->count); i++)
        complete(c, some ? some[i] : i, i);
    return true;
}

/* Of several requests, it is not known which have failed, and how. */
static void fail_all(const completion *c, int error)
{
    for (int i = 0; i < c->count; i++) {
        cc_tracked *t = c->claimed[i];

        for (int k = 0; t && t->active && k < t->posted.message_count; k++)
            cc_message_fail(&t->posted.messages[k], c->count == 1 ? c->statuses : NULL,
                            c->count == 1 ? error : MPI_ERR_UNKNOWN);
        if (t) {
            cc_buffers_abandon(t->posted.buffers);
            t->active = false;
        }
    }
}

int cc_watch_completion(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const cc_handle by_value = cc_handle_of(invocation, function, 'Q');
    cc_tracked *few[FEW_REQUESTS];
    completion c = {.invocation = *invocation,
                    .function = function,
                    .requests = cc_has_argument(function, 'Q')
                                    ? &by_value.request
                                    : cc_argument_of(invocation, function, 'q').pointer,
                    .waits = *function->stem == 'w',
                    .needs_all = !cc_has_argument(function, 'i') && !cc_has_argument(function, 'k')};

    c.count = c.requests ? cc_request_count(invocation, function) : 0;
    c.claimed = c.count > FEW_REQUESTS ? cc_alloc((size_t)c.count, sizeof(cc_tracked *)) : few;
    cc_requests_claim(c.requests, c.count, c.claimed);
    provide_statuses(&c);

    const int result = c.waits ? await(&c) : cc_proceed(&c.invocation);
    /* Polling in vain is no progress. */
    if (result != MPI_SUCCESS)
        fail_all(&c, result);
    else if (complete_all(&c) && !c.waits)
        cc_thread_passes(invocation->entry->name, cc_site_of(invocation->caller));
    cc_requests_release(c.requests, c.count, c.claimed);
    if (c.claimed != few)
        free(c.claimed);
    free(c.spare);
    return result;
}
