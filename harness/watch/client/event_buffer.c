#include "harness/watch/client/event_buffer.h"

#include "harness/watch/client/sleepers.h"
#include "harness/watch/client/threads.h"
#include "oracles/model/hash.h"
#include "support/clock.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TICKS_BETWEEN_STATUSES = 8, MOST_PHRASES = 32 };

typedef struct {
    cc_event_definition definition;
    cc_payload *payloads;
    size_t capacity;
    uint64_t definitions; /* that it has held */
} slot;

/* An entry point has no other way to reach these. */
static cc_mutex lock = CC_MUTEX_INITIALIZER;
static _Atomic bool is_open, was_opened, has_failed;
static _Atomic bool is_exiting; /* the relay may then get no further turn */
static _Atomic unsigned ends;   /* a relay serves until the next, however soon the process resumes */
static int monitor_fd = -1;
static cc_journal *journal;
static cc_watch_settings settings;
static slot slots[CC_SLOTS];

static void flush(void)
{
    const int program_errno = errno;
    const size_t used = journal->used;

    for (size_t done = 0; done < used && monitor_fd >= 0;) {
        const ssize_t sent = send(monitor_fd, journal->bytes + done, used - done, MSG_NOSIGNAL);

        if (sent < 0 && errno != EINTR) {
            monitor_fd = -1;
            is_open = false;
        }
        done += sent > 0 ? (size_t)sent : 0;
    }
    journal->used = 0;
    journal->sent += used;
    errno = program_errno;
}

static void add_in_parts(const void *bytes, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        const size_t used = journal->used;

        part = cc_min_size(length - done, sizeof journal->bytes - used);
        memcpy(journal->bytes + used, (const char *)bytes + done, part);
        atomic_store_explicit(&journal->used, used + part, memory_order_release);
        if (used + part == sizeof journal->bytes)
            flush();
    }
}

static inline void add(const void *bytes, size_t length)
{
    const size_t used = journal->used;

    if (!length || used + length >= sizeof journal->bytes) {
        add_in_parts(bytes, length);
        return;
    }
    memcpy(journal->bytes + used, bytes, length);
    atomic_store_explicit(&journal->used, used + length, memory_order_release);
}

static void add_header(cc_event_type event, size_t length)
{
    const uint32_t header[] = {event, (uint32_t)length};

    add(header, sizeof header);
}

void cc_event_buffer_put(cc_event_type event, const void *head, size_t head_bytes, const void *tail,
                         size_t tail_bytes)
{
    if (!is_open)
        return;
    cc_lock(&lock);
    add_header(event, head_bytes + tail_bytes);
    add(head, head_bytes);
    add(tail, tail_bytes);
    if (is_exiting)
        flush();
    cc_unlock(&lock);
}

static uint32_t slot_for(const cc_event_definition *definition, const cc_payload *payloads)
{
    const size_t bytes = cc_definition_tail_bytes(definition),
                 count = (bytes + sizeof *payloads - 1) / sizeof *payloads;
    const uint32_t index =
        cc_mix(definition->site + (uint64_t)definition->head.root, count ? payloads->count : 0) % CC_SLOTS;
    slot *s = &slots[index];

    /* Whoever makes a definition zeroes it first, and stray padding would only cost a message. */
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
    if (memcmp(&s->definition, definition, sizeof *definition) == 0 &&
        (!count || memcmp(s->payloads, payloads, bytes) == 0))
        return index;
    s->payloads = cc_reserve(s->payloads, &s->capacity, count + 1, sizeof *payloads);
    memcpy(&s->definition, definition, sizeof *definition);
    s->definitions++;
    if (count)
        memcpy(s->payloads, payloads, bytes);
    add_header(CC_EVENT_DEFINE, sizeof index + sizeof *definition + bytes);
    add(&index, sizeof index);
    add(definition, sizeof *definition);
    add(payloads, bytes);
    return index;
}

static inline void add_call(uint32_t comm_slot, uint32_t index, const cc_event_after *after)
{
    const uint32_t event[] = {CC_EVENT_CALL, sizeof(cc_event_call) + (after ? sizeof *after : 0), comm_slot,
                              index};

    add(event, sizeof event);
    if (after)
        add(after, sizeof *after);
    if (is_exiting)
        flush();
}

cc_definition_id cc_event_buffer_call(uint32_t comm_slot, const cc_event_definition *definition,
                                      const cc_payload *payloads, const cc_event_after *after)
{
    cc_lock(&lock);

    const uint32_t index = slot_for(definition, payloads);
    const cc_definition_id id = slots[index].definitions * CC_SLOTS + index;
    add_call(comm_slot, index, after);
    cc_unlock(&lock);
    return id;
}

bool cc_event_buffer_repeat(uint32_t comm_slot, cc_definition_id definition)
{
    cc_lock(&lock);

    const bool is_held = slots[definition % CC_SLOTS].definitions == definition / CC_SLOTS;
    if (is_held)
        add_call(comm_slot, definition % CC_SLOTS, NULL);
    cc_unlock(&lock);
    return is_held;
}

cc_call_place cc_event_buffer_post(cc_event_post post, const cc_event_definition *definition,
                                   const cc_payload *payloads)
{
    static uint64_t posts;

    cc_lock(&lock);
    post.slot = slot_for(definition, payloads);
    add_header(CC_EVENT_POST, sizeof post);
    add(&post, sizeof post);
    if (is_exiting)
        flush();

    const cc_call_place place = {.comm_slot = CC_POSTS, .number = ++posts};
    cc_unlock(&lock);
    return place;
}

void cc_event_buffer_summary(cc_event_summary summary, const cc_event_definition *definition,
                             const cc_payload *payloads, const void *blocks, size_t bytes)
{
    if (!is_open)
        return;
    cc_lock(&lock);
    summary.slot = slot_for(definition, payloads);
    add_header(CC_EVENT_SUMMARY, sizeof summary + bytes);
    add(&summary, sizeof summary);
    add(blocks, bytes);
    if (is_exiting)
        flush();
    cc_unlock(&lock);
}

void cc_event_buffer_unchecked(const char *phrase)
{
    static _Atomic(const char *) said[MOST_PHRASES];

    for (size_t i = 0; i < MOST_PHRASES && said[i] != phrase; i++) {
        const char *none = NULL;

        if (atomic_compare_exchange_strong(&said[i], &none, phrase)) {
            cc_event_buffer_put(CC_EVENT_UNCHECKED, phrase, strlen(phrase), NULL, 0);
            return;
        }
    }
}

void cc_event_buffer_flush(void)
{
    cc_lock(&lock);
    flush();
    cc_unlock(&lock);
}

static void put_status(bool is_last)
{
    cc_event_status status;

    cc_threads_status(&status, !is_last);
    cc_event_buffer_put(CC_EVENT_STATUS, &status, offsetof(cc_event_status, waits), status.waits,
                        (size_t)status.wait_count * sizeof *status.waits);
}

static void *relay(void *unused)
{
    const double tick_seconds = 0.025;
    const unsigned earlier_ends = ends;

    pthread_setname_np(pthread_self(), CC_RELAY_THREAD);
    for (unsigned tick = 0; is_open && ends == earlier_ends; tick++) {
        cc_sleep(tick_seconds);
        if (tick % TICKS_BETWEEN_STATUSES == 0)
            put_status(false);
        cc_event_buffer_flush();
    }
    return unused;
}

void cc_event_buffer_end(const char *by, uint64_t site, bool abandoned)
{
    cc_event_leave end = {.abandoned = abandoned, .site = site};

    snprintf(end.by, sizeof end.by, "%s", by);
    if (is_open)
        put_status(true);
    cc_event_buffer_put(CC_EVENT_END, &end, sizeof end, NULL, 0);
    if (is_open)
        cc_event_buffer_flush();
    is_open = false;
    ends++;
}

void cc_event_buffer_exit(int status)
{
    is_exiting = true;
    cc_event_buffer_put(CC_EVENT_EXIT, &(uint8_t){status != 0}, sizeof(uint8_t), NULL, 0);
}

static void on_leaving(int status, void *unused)
{
    (void)unused;
    cc_event_buffer_exit(status);
}

static void in_forked_child(void)
{
    is_open = false;
    if (monitor_fd >= 0)
        close(monitor_fd);
    monitor_fd = -1;
}

static cc_journal *map_journal(void)
{
    const int fd = open(settings.journal, O_RDWR | O_CLOEXEC);
    void *memory =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (fd >= 0)
        close(fd);
    return memory == MAP_FAILED ? cc_alloc(1, sizeof *journal) : memory;
}

static bool start_relay(void)
{
    sigset_t all, before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    const bool started = pthread_create(&thread, NULL, relay, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool connect_to_monitor(void)
{
    const char *address = getenv(CC_WATCH_VARIABLE);

    if (!address || cc_watch_connect(address, &monitor_fd, &settings) != CC_OK)
        return false;
    journal = map_journal();
    journal->sent = sizeof(cc_watch_preamble);
    pthread_atfork(NULL, NULL, in_forked_child);
    on_exit(on_leaving, NULL);
    was_opened = true;
    return true;
}

bool cc_event_buffer_start(cc_event_hello *hello, const char *interpreter)
{
    if (!was_opened ? !connect_to_monitor() : monitor_fd < 0)
        return false;
    hello->pid = (int)getpid();
    hello->parent = (int)getppid();
    gethostname(hello->host, sizeof hello->host - 1);
    cc_lock(&lock);
    add_header(CC_EVENT_HELLO, sizeof *hello + strlen(interpreter));
    add(hello, sizeof *hello);
    add(interpreter, strlen(interpreter));
    flush();
    is_open = monitor_fd >= 0;
    cc_unlock(&lock);
    return is_open && start_relay();
}

bool cc_event_buffer_is_open(void)
{
    return is_open;
}

bool cc_event_buffer_was_opened(void)
{
    return was_opened;
}

const cc_watch_settings *cc_event_buffer_settings(void)
{
    return &settings;
}

void cc_stop_watching(const char *why, const cc_shim_services *shim)
{
    if (atomic_exchange(&has_failed, true))
        return;
    if (!is_open && shim) {
        shim->report_unwatched(why);
        return;
    }

    const cc_event_unwatched event = cc_unwatched_event(why);
    cc_event_buffer_put(CC_EVENT_UNWATCHED, &event, sizeof event, NULL, 0);
    if (atomic_exchange(&is_open, false))
        cc_event_buffer_flush();
}

void cc_while_watching(cc_work *work, void *context, const cc_shim_services *shim)
{
    const char *failure = has_failed ? NULL : cc_failsafe_run(work, context);

    if (failure)
        cc_stop_watching(failure, shim);
}
