/* harness/backends/adapters/adapter.h - a backend that makes its own collectives over another's communicators
 * and messages.
 *
 * This part passes the rest through, and keeps every posted call moving, whichever one is waited for. */
#ifndef CC_HARNESS_BACKENDS_ADAPTERS_ADAPTER_H
#define CC_HARNESS_BACKENDS_ADAPTERS_ADAPTER_H

#include "scenarios/backend.h"

#include <jansson.h>

typedef struct cc_adapter cc_adapter;

/* What an adapter keeps for one generation of one communicator. */
typedef struct cc_adapter_comm {
    struct cc_adapter_comm *next;
    cc_comm comm;
    uint32_t calls; /* prepared so far */
    void *own;
} cc_adapter_comm;

typedef struct cc_task {
    struct cc_task *next; /* among the posted */
    cc_adapter *adapter;
    cc_adapter_comm *on;
    const cc_call *call;
    cc_call significant; /* what `call` points to: without the arguments that this rank must ignore */
    char *send, *receive;
    const uint64_t *matrix; /* of an alltoallv: the elements from each rank to each, once they are known */
    uint32_t serial;        /* the same on all ranks */
    uint64_t messages, message_bytes;
    bool posted;
    cc_status status;
    cc_error error;
    void *own;
} cc_task;

/* All are Local, unless a plugin makes them otherwise. `release` follows even a `prepare` that failed. */
typedef struct {
    cc_status (*prepare)(cc_task *task, cc_error *err);
    cc_status (*start)(cc_task *task, cc_error *err);
    cc_status (*advance)(cc_task *task, bool *complete, cc_error *err);
    void (*release)(cc_task *task);

    /* These may be NULL. `adopt` is for a new communicator, and `forget` for its end. */
    const cc_tree *(*tree_of)(cc_task *task, size_t element, size_t *end);
    cc_status (*adopt)(cc_adapter *adapter, cc_adapter_comm *comm, cc_error *err); /* collective */
    void (*forget)(cc_adapter *adapter, cc_adapter_comm *comm, bool aborted);
} cc_adapter_ops;

/* The first member of each adapter's own structure, which lasts as long as the process. */
struct cc_adapter {
    cc_backend base, *below;
    const cc_adapter_ops *ops;
    const char *name;     /* among the job's subjects */
    const char *executor; /* for the records */
    bool on_device;       /* its callers' buffers are device memory */
    cc_adapter_comm *comms;
    cc_task *posted;
};

/* `below` must have messages. Sets capabilities with equal blocks, every type and op, and no collective yet.
 */
void cc_adapter_init(cc_adapter *adapter, cc_backend *below, const cc_adapter_ops *ops, const char *executor);

/* Messages of the task. A transfer's tag is a channel, below CC_ADAPTER_CHANNELS; calls never mix their
 * messages. */
enum { CC_ADAPTER_CHANNELS = 1024 };

cc_status cc_task_send(cc_task *task, cc_transfer *transfers, int count, cc_traffic **traffic, cc_error *err);

/* Sets `*traffic` to NULL once it has ended. NULL counts as complete. */
cc_status cc_task_test(const cc_task *task, cc_traffic **traffic, cc_error *err);

/* The elements of one block, which all ranks agree on. */
size_t cc_block_elements(const cc_call *call);

/* Each opener replaces `*backend` by an adapter over it, and describes that in `about`. `setup` is
 * CC_MESSAGE_SETUP's. */
cc_status cc_open_schedule_adapter(const json_t *setup, uint64_t seed, cc_backend **backend, json_t *about,
                                   cc_error *err);
cc_status cc_open_reproducible_adapter(cc_backend **backend, json_t *about);
cc_status cc_open_plugin_adapter(const json_t *setup, cc_backend **backend, json_t *about, cc_error *err);

#endif
