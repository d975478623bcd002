#include "harness/watch/layer/threads.h"

#include "support/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, FUTEX_TIMEOUT_ARGUMENT = 3 };

/* Only its thread writes it. `steps` is odd inside a call, and then the rest holds still. */
typedef struct {
    _Alignas(64) _Atomic uint64_t steps;
    _Atomic int id;
    _Atomic(const char *) name;
    _Atomic uint64_t site;
    cc_wait_need need;
} thread_state;

typedef struct {
    int ids[MOST_THREADS];
    size_t count;
} thread_list;

static thread_state threads[MOST_THREADS];
static _Thread_local thread_state *own;
static _Atomic size_t threads_used;
static _Atomic(thread_state *) latest;
static _Atomic bool is_concurrent = true;
static thread_list library_threads;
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

static thread_state *own_state(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local thread_state spare;

    for (size_t i = 0; !own && i < MOST_THREADS; i++) {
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
    state->need = *need;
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

static bool list_threads(thread_list *list)
{
    DIR *folder = opendir("/proc/self/task");

    list->count = 0;
    if (!folder)
        return false;
    for (const struct dirent *entry; list->count < MOST_THREADS && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            list->ids[list->count++] = (int)strtol(entry->d_name, NULL, 10);
    closedir(folder);
    return list->count < MOST_THREADS;
}

static bool lists(const thread_list *list, int id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

void cc_threads_before_start(void)
{
    list_threads(&library_threads);
}

void cc_threads_after_start(bool concurrent)
{
    const thread_list before = library_threads;
    thread_list after;

    list_threads(&after);
    library_threads.count = 0;
    for (size_t i = 0; i < after.count; i++)
        if (!lists(&before, after.ids[i]))
            library_threads.ids[library_threads.count++] = after.ids[i];
    is_concurrent = concurrent;
}

static void read_about(int id, const char *what, char *text, size_t capacity)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/self/task/%d/%s", id, what);

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

/* In a futex wait with no time limit, which only another thread ends: a join, or an idle pool. */
static bool is_parked(int id)
{
    char text[256], *rest = text;
    unsigned long long limit = 1;

    read_about(id, "comm", text, sizeof text);
    if (strcmp(text, CC_RELAY_THREAD "\n") == 0)
        return true;
    read_about(id, "syscall", text, sizeof text);
    if (strtol(text, &rest, 10) != SYS_futex)
        return false;
    for (int argument = 0; argument <= FUTEX_TIMEOUT_ARGUMENT; argument++)
        limit = strtoull(rest, &rest, 16);
    return !limit;
}

/* Its signal could wake a parked thread. */
static bool has_timer(void)
{
    struct itimerval alarm = {0};
    const int fd = open("/proc/self/timers", O_RDONLY | O_CLOEXEC);
    const bool is_listed = fd >= 0 && read(fd, &(char){0}, 1) == 1;

    if (fd >= 0)
        close(fd);
    getitimer(ITIMER_REAL, &alarm);
    return is_listed || timerisset(&alarm.it_value);
}

static bool others_are_parked(const thread_list *waiting)
{
    thread_list all;
    bool parked = list_threads(&all) && !has_timer();

    for (size_t i = 0; parked && i < all.count; i++)
        parked = lists(waiting, all.ids[i]) || lists(&library_threads, all.ids[i]) || is_parked(all.ids[i]);
    return parked;
}

static void copy_call(const thread_state *state, cc_wait *wait)
{
    const char *name = state->name;

    wait->site = state->site;
    snprintf(wait->name, sizeof wait->name, "%s", name ? name : "");
}

void cc_threads_status(cc_news_status *status)
{
    static uint64_t earlier_progress;
    const thread_state *last = latest;
    thread_list waiting;

    memset(status, 0, sizeof *status);
    waiting.count = 0;
    for (size_t i = 0; i < threads_used; i++) {
        const uint64_t steps = threads[i].steps;

        status->progress += steps;
        if (steps % 2 == 0 || status->wait_count == CC_MOST_WAITS)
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
    status->all_waiting = status->wait_count && status->progress == earlier_progress &&
                          (!is_concurrent || others_are_parked(&waiting));
    earlier_progress = status->progress;
}
