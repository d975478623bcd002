#include "harness/watch/client/threads.h"

#include "harness/watch/client/sleepers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Only its thread writes it. `steps` is odd inside a call, and then the rest holds still. */
typedef struct {
    _Alignas(64) _Atomic uint64_t steps;
    _Atomic int id;
    _Atomic(const char *) name;
    _Atomic uint64_t site;
    _Atomic uint64_t will_wait_at; /* steps */
    cc_wait_need need;
} thread_state;

static thread_state threads[CC_MOST_THREADS];
static _Thread_local thread_state *own;
static _Atomic size_t threads_used;
static _Atomic(thread_state *) latest;
static pthread_key_t ending;

static void free_state(void *state)
{
    ((thread_state *)state)->id = 0;
    own = NULL;
}

static void make_key(void)
{
    pthread_key_create(&ending, free_state);
}

static void raise_threads_used(size_t least)
{
    size_t used = threads_used;

    while (used < least && !atomic_compare_exchange_weak(&threads_used, &used, least))
        continue;
}

static thread_state *claim_state(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local thread_state spare;

    for (size_t i = 0; !own && i < CC_MOST_THREADS; i++) {
        int none = 0;

        if (!atomic_compare_exchange_strong(&threads[i].id, &none, (int)gettid()))
            continue;
        raise_threads_used(i + 1);
        own = &threads[i];
        pthread_once(&once, make_key);
        pthread_setspecific(ending, own);
    }
    return own ? own : &spare;
}

static inline thread_state *own_state(void)
{
    return own ? own : claim_state();
}

static void step(thread_state *state)
{
    atomic_store_explicit(&state->steps, atomic_load_explicit(&state->steps, memory_order_relaxed) + 1,
                          memory_order_release);
}

void cc_thread_enters(const char *name, uint64_t site, const cc_wait_need *need)
{
    thread_state *state = own_state();

    atomic_store_explicit(&state->name, name, memory_order_relaxed);
    atomic_store_explicit(&state->site, site, memory_order_relaxed);
    /* Most calls wait for one thing, and copying all would cost them more than the rest of this. */
    if (need->count > 1) {
        state->need = *need;
    } else {
        state->need.awaits = need->awaits;
        state->need.count = need->count;
        state->need.awaited[0] = need->awaited[0];
    }
    step(state);
}

void cc_thread_leaves(void)
{
    step(own_state());
    if (latest != own)
        latest = own;
}

const char *cc_thread_steps_out(void)
{
    thread_state *state = own_state();

    if (state->steps % 2 == 0)
        return NULL;
    cc_thread_leaves();
    return state->name;
}

void cc_thread_passes(const char *name, uint64_t site)
{
    cc_thread_enters(name, site, &(cc_wait_need){.awaits = CC_AWAITS_UNKNOWN});
    cc_thread_leaves();
}

void cc_thread_will_wait(const cc_wait_need *need)
{
    thread_state *state = own_state();

    state->need = *need;
    state->will_wait_at = state->steps;
}

static bool is_waiting(const thread_state *state, uint64_t steps)
{
    return steps % 2 || (steps && state->will_wait_at == steps && cc_sleeps_without_limit(state->id));
}

static void copy_call(const thread_state *state, cc_wait *wait)
{
    const char *name = state->name;

    wait->site = state->site;
    snprintf(wait->name, sizeof wait->name, "%s", name ? name : "");
}

/* Only the relay asks. */
static bool all_are_waiting(const cc_event_status *status, const cc_thread_list *waiting)
{
    static uint64_t earlier_progress;
    const bool is_still = status->wait_count && status->progress == earlier_progress;

    earlier_progress = status->progress;
    return is_still && cc_others_cannot_call(waiting);
}

void cc_threads_status(cc_event_status *status, bool examines)
{
    const thread_state *last = latest;
    cc_thread_list waiting;
    bool has_all = true;

    memset(status, 0, sizeof *status);
    waiting.count = 0;
    for (size_t i = 0; i < threads_used; i++) {
        const uint64_t steps = threads[i].steps;
        const bool waits = is_waiting(&threads[i], steps);

        status->progress += steps;
        has_all &= !waits || status->wait_count < CC_MOST_WAITS;
        if (!waits || !has_all)
            continue;
        copy_call(&threads[i], &status->waits[status->wait_count]);
        status->waits[status->wait_count].need = threads[i].need;
        if (threads[i].steps == steps) {
            waiting.ids[waiting.count++] = threads[i].id;
            status->wait_count++;
        }
    }
    if (last)
        copy_call(last, &status->last);
    status->all_waiting = examines && has_all && all_are_waiting(status, &waiting);
}
