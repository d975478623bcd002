/* harness/watch/invocation.h - how the preloaded shim hands a call to the interceptor that understands it.
 *
 * The shim lands in every process of a job, shells and launchers included, and in front of any MPI. So it
 * knows no library's types: on the supported ABIs each argument fills one word, and it passes words on. */
#ifndef CC_HARNESS_WATCH_INVOCATION_H
#define CC_HARNESS_WATCH_INVOCATION_H

#include "harness/profiler/plugin.h"
#include "support/assert.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CC_MOST_ARGUMENTS = 12 };

typedef union {
    int64_t wide;
    int narrow;
    void *pointer;
} cc_argument;

typedef void cc_function(void);

typedef struct {
    const char *name;
    _Atomic(cc_function *) next[2]; /* of this name, and of the profiling name */
    _Atomic(const void *) function; /* for the interceptor to keep what it has made of the name */
} cc_entry_point;

/* What the shim does for an interceptor. */
typedef struct {
    /* Says whether this thread's MPI calls are the library's own. Returns the old answer. */
    bool (*set_inside)(bool inside);

    /* Tells the monitor that this process goes unwatched. Only the first reason counts. */
    void (*report_unwatched)(const char *why);

    /* How many threads have been made outside MPI's calls. */
    uint64_t (*program_threads)(void);

    /* Grows with each of the program's calls in which MPI may make progress. */
    uint64_t (*mpi_calls)(void);

    /* The bytes that the program has asked malloc for, if a block starts there; else 0, which may also mean
     * that it is not known. */
    size_t (*allocated_at)(const void *address);
} cc_shim_services;

typedef struct {
    bool is_made;
    int result;
} cc_real_call;

typedef struct cc_invocation {
    cc_entry_point *entry;
    const void *caller;
    cc_argument arguments[CC_MOST_ARGUMENTS];     /* those past the call's own hold anything */
    int (*proceed)(const struct cc_invocation *); /* for cc_proceed */
    cc_function *real;
    const cc_shim_services *shim;
    void *library; /* for dlsym */
    cc_real_call *real_call;
} cc_invocation;

/* Makes the real call, which has not been made yet. */
static inline int cc_proceed(const cc_invocation *invocation)
{
    CC_DEBUG_ASSERT(!invocation->real_call->is_made);
    *invocation->real_call = (cc_real_call){true, invocation->proceed(invocation)};
    return invocation->real_call->result;
}

/* What an interceptor exports, as `cc_watch_interceptor`. The program always gets the result of the real
 * call: if the interceptor returns without having made it, the shim does. */
typedef void cc_interceptor_entry(cc_invocation *invocation);

/* What the interceptor for Python exports, as `cc_watch_python`. It is called with the GIL, while `package`
 * is being imported. */
typedef void cc_python_interceptor_entry(const char *package, const cc_shim_services *shim);

/* The shim exports this: the line of the c10d call that this thread is in, or NULL. */
__attribute__((visibility("default"), weak)) const struct cc_python_site **cc_watch_c10d_site(void);

/* What the interceptor for NCCL also exports, as `cc_watch_profiler_interceptor`. */
typedef const cc_profiler_watcher *cc_profiler_interceptor_entry(const cc_shim_services *shim);

#endif
