#include "harness/watch/client/sleepers.h"

#include "oracles/model/hash.h"
#include "support/memory.h"
#include "support/text.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum {
    ENDS_WITH_THREAD, /* a join */
    ENDS_FROM_INSIDE, /* by another thread, or by a signal handler */
    MAY_END
} sleep_kind;

static _Atomic bool is_concurrent = true, has_callbacks;
static cc_thread_list library_threads;
static void *earlier_handlers[NSIG]; /* a library that takes a signal over may pass it on to these */

static bool list_threads(cc_thread_list *list)
{
    DIR *folder = opendir("/proc/self/task");

    list->count = 0;
    if (!folder)
        return false;
    for (const struct dirent *entry; list->count < CC_MOST_THREADS && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            list->ids[list->count++] = (int)strtol(entry->d_name, NULL, 10);
    closedir(folder);
    return list->count < CC_MOST_THREADS;
}

static bool lists(const cc_thread_list *list, int id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

/* NULL if there is none. */
static void *handler_of(int number)
{
    struct sigaction action;
    void *handler = NULL;

    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
        memcpy(&handler, &action.sa_handler, sizeof handler);
    return handler;
}

void cc_sleepers_before_start(void)
{
    for (int number = 1; number < NSIG; number++)
        earlier_handlers[number] = handler_of(number);
    list_threads(&library_threads);
}

void cc_sleepers_after_start(bool alone, bool concurrent)
{
    const cc_thread_list before = library_threads;
    cc_thread_list after;

    list_threads(&after);
    library_threads.count = 0;
    for (size_t i = 0; alone && i < after.count; i++)
        if (!lists(&before, after.ids[i]))
            library_threads.ids[library_threads.count++] = after.ids[i];
    is_concurrent = concurrent;
}

void cc_sleepers_allow_concurrency(void)
{
    is_concurrent = true;
}

void cc_sleepers_set_library_threads(const cc_thread_list *threads)
{
    library_threads = *threads;
}

void cc_sleepers_set_callbacks_pending(bool pending)
{
    has_callbacks = pending;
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

/* Each library that is watched has its own. */
static bool is_relay(int id)
{
    char name[32];

    read_about(id, "comm", name, sizeof name);
    return id != getpid() && strcmp(name, CC_RELAY_THREAD "\n") == 0;
}

static bool is_private_memory(uint64_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool is_private = false;
    size_t capacity = 0;
    char *line = NULL, *rest;

    while (maps && getline(&line, &capacity, maps) > 0) {
        const uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

        if (address >= start && address < end) {
            is_private = rest[strlen(" rw-")] == 'p';
            break;
        }
    }
    if (maps)
        fclose(maps);
    free(line);
    return is_private;
}

/* A join waits, without the private flag, for the kernel to clear the other thread's id. */
static sleep_kind sleep_of(int id, const cc_thread_list *all)
{
    enum { ADDRESS, OPERATION, VALUE, TIME_LIMIT, ARGUMENTS };
    uint64_t arguments[ARGUMENTS];
    char text[256], *rest = text;

    read_about(id, "syscall", text, sizeof text);
    if (strtol(text, &rest, 10) != SYS_futex)
        return MAY_END;
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = strtoull(rest, &rest, 16);

    const int command = (int)arguments[OPERATION] & FUTEX_CMD_MASK;
    if (arguments[TIME_LIMIT] ||
        (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI))
        return MAY_END;
    if (arguments[OPERATION] & FUTEX_PRIVATE_FLAG)
        return ENDS_FROM_INSIDE;
    if (!is_private_memory(arguments[ADDRESS]))
        return MAY_END;
    return lists(all, (int)arguments[VALUE]) ? ENDS_WITH_THREAD : ENDS_FROM_INSIDE;
}

bool cc_sleeps_without_limit(int id)
{
    static const cc_thread_list none;

    return sleep_of(id, &none) != MAY_END;
}

/* Grows whenever the thread has run. */
static uint64_t switches_of(int id)
{
    static const char label[] = "ctxt_switches:";
    char text[16384];
    uint64_t switches = 0;

    read_about(id, "status", text, sizeof text);
    for (char *at = text; (at = strstr(at, label));)
        switches += strtoull(at + strlen(label), &at, 10);
    return switches;
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

/* Their handlers only print, set a flag of their own, or end the process. */
static bool is_runtime_library(const char *path)
{
    static const char *const names[] = {"libmpi.",      "libmpich.", "libucs.",        "libgfortran.",
                                        "libopen-pal.", "libpsm2.",  "libinfinipath.", "libfabric."};

    for (size_t i = 0; i < CC_COUNT_OF(names); i++)
        if (cc_starts_with(basename(path), names[i]))
            return true;
    return false;
}

/* Python's handler only sets a flag, on which the main thread acts once it is back in the interpreter. */
static bool is_harmless(void *handler, bool main_is_in_call)
{
    void *python = dlsym(RTLD_DEFAULT, "Py_Initialize");
    Dl_info owner, interpreter;

    if (!handler || !dladdr(handler, &owner))
        return !handler;
    return is_runtime_library(owner.dli_fname) ||
           (main_is_in_call && python && dladdr(python, &interpreter) &&
            interpreter.dli_fbase == owner.dli_fbase);
}

/* Any process or timer can send the signal. */
static bool handler_may_wake(bool main_is_in_call)
{
    for (int number = 1; number < NSIG; number++) {
        void *handler = is_fault(number) ? NULL : handler_of(number);

        if (handler && !(is_harmless(handler, main_is_in_call) &&
                         is_harmless(earlier_handlers[number], main_is_in_call)))
            return true;
    }
    return false;
}

/* A digest of the sleepers and of how often each has run; 0 if one may wake. */
static uint64_t look_at_sleepers(const cc_thread_list *waiting)
{
    bool signal_could_wake = false;
    uint64_t digest = 1;
    cc_thread_list all;

    if (!list_threads(&all))
        return 0;
    for (size_t i = 0; i < all.count; i++) {
        const int id = all.ids[i];

        if (lists(waiting, id) || lists(&library_threads, id) || is_relay(id))
            continue;

        const sleep_kind kind = sleep_of(id, &all);
        if (kind == MAY_END)
            return 0;
        signal_could_wake |= kind == ENDS_FROM_INSIDE;
        digest = cc_mix(cc_mix(digest, (uint64_t)id), switches_of(id));
    }
    return signal_could_wake && handler_may_wake(lists(waiting, getpid())) ? 0 : digest;
}

/* Threads that wake each other in turn can all be asleep when each is looked at. If none has run between two
 * looks, they were all asleep at once. */
bool cc_others_cannot_call(const cc_thread_list *waiting)
{
    static uint64_t earlier;

    if (!is_concurrent || has_callbacks)
        return !is_concurrent;

    const uint64_t now = look_at_sleepers(waiting);
    const bool is_unchanged = now && now == earlier;
    earlier = now;
    return is_unchanged;
}
