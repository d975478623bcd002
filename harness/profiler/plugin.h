/* harness/profiler/plugin.h - collcheck's profiler plugin for NCCL, and the receivers of its events. Local.
 *
 * In a worker it tells the backend what NCCL launches. Under `watch` it hands everything to the NCCL
 * interceptor.
 */
#ifndef CC_HARNESS_PROFILER_PLUGIN_H
#define CC_HARNESS_PROFILER_PLUGIN_H

#include "harness/profiler/interface.h"

/* A collective, or a message, which has its buffer twice and no algorithm. The names are NCCL's. */
typedef struct {
    const char *function, *algorithm, *protocol;
    const void *send, *receive;
} cc_nccl_launch;

/* Before the first communicator is made. `listener` is called on any thread. */
void cc_profiler_listen(void (*listener)(const cc_nccl_launch *launch));

typedef struct {
    const void *library; /* an address in the copy of NCCL that makes it */
    bool too_old;        /* for API events; the rest is then unknown */
    uint64_t id;
    int size, rank;
} cc_profiled_comm;

typedef struct {
    void *(*open)(const cc_profiled_comm *comm);            /* returns the context for the other two */
    void *(*hear)(void *context, const cc_event_v5 *event); /* returns the event's handle */
    void (*close)(void *context);
} cc_profiler_watcher;

/* What the shim of `watch` exports, as `cc_watch_profiler`. NULL if the interceptor does not load. */
typedef const cc_profiler_watcher *cc_watcher_finder(void);

#endif
