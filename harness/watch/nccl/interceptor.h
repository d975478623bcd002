/* harness/watch/nccl/interceptor.h - the parts of the interceptor that watches NCCL. Local, and safe for
 * threads.
 *
 * It links to neither NCCL nor CUDA: the program's own are used. */
#ifndef CC_HARNESS_WATCH_NCCL_INTERCEPTOR_H
#define CC_HARNESS_WATCH_NCCL_INTERCEPTOR_H

#include "harness/watch/client/summaries.h"
#include "harness/watch/invocation.h"
#include "harness/watch/nccl/device.h"
#include "support/map.h"

#include <nccl.h>

typedef struct cc_nccl_comm {
    struct cc_nccl_comm *next;
    ncclComm_t handle;       /* NULL until the library has written it, */
    const ncclComm_t *place; /* here */
    bool joined;             /* its rank and size are known, and the monitor has them */
    int device;
    uint64_t shrinks;
    cc_map shrinks_without; /* the same, by who was excluded */
    cc_comm_slot comm_slot;
    cc_comm_slot **messages; /* for each peer: to it, and from it */
} cc_nccl_comm;

/* interceptor.c */

typedef int cc_nccl_handler(const cc_invocation *invocation);

typedef struct {
    const char *name;
    cc_nccl_handler *handle;
    /* s, r: buffers; b: both; c: count; t: type; o: op; R: root; p: peer; M: communicator; S: stream */
    const char *letters;
    cc_collective collective;
} cc_nccl_function;

/* NULL if the interceptor does not know it. */
const cc_nccl_function *cc_nccl_function_named(const char *name);

/* The arguments of a call that moves data. Those that it lacks are zero. */
typedef struct {
    const char *name;
    uint64_t site;
    cc_collective collective;
    bool is_message, sends;
    const void *send, *receive;
    int64_t count;
    int type, op, root, peer;
    ncclComm_t comm;
    void *stream;
} cc_data_call;

cc_call_place cc_nccl_report(cc_comm_slot *comm_slot, const cc_data_call *call, const cc_event_after *after);

/* The call that this thread is making through the shim; or NULL. */
extern _Thread_local struct cc_nccl_current_call {
    const void *caller;
    bool is_reported, was_profiled; /* by interceptor.c; by profiled.c */
} * cc_nccl_current_call;

/* streams.c */

enum { CC_KNOWN_STREAMS = 16 };

typedef struct {
    const void *stream;
    int device;
    cc_event_after launched, latest; /* they differ inside a group, whose calls wait for none of each other */
} cc_stream_state;

/* One thread's. Starts as {0}. */
typedef struct {
    cc_stream_state streams[CC_KNOWN_STREAMS], unordered;
} cc_stream_table;

/* A call that is not ordered comes after nothing. That holds for a captured one: graphs run in the order of
 * their launches, which is not seen. */
cc_stream_state *cc_stream_in(cc_stream_table *table, const void *stream, int device, bool is_ordered);
void cc_streams_end_group(cc_stream_table *table);

/* entries.c */

typedef struct cc_nccl_library {
    struct cc_nccl_library *next;
    const void *start; /* of the file that holds it */
    struct cc_nccl_entry *entries;
    size_t count, capacity;
} cc_nccl_library;

const void *cc_file_start_of(const void *address);
const cc_nccl_library *cc_nccl_library_at(const void *address);

/* The library's function that this thread is in. NULL, with `caller` untouched, if that is not known. */
const char *cc_nccl_entry_on_stack(const cc_nccl_library *library, const void **caller);

/* comms.c */

/* Each is false if there is no monitor. The second is for the library that the shim leads to. */
bool cc_nccl_greet(const char *version);
bool cc_nccl_start(void *library);

/* Of an address in a library that makes a communicator. The second asks whether the shim has called for that
 * one.
 */
bool cc_nccl_shim_leads_to(const void *library);
bool cc_nccl_claim_new_comm(const void *library);

/* For one whose comm slot is filled in. */
void cc_nccl_join(cc_nccl_comm *comm);
void cc_nccl_leave(cc_nccl_comm *comm, const char *by, uint64_t site, bool abandoned);
void cc_nccl_free(cc_nccl_comm *comm);

/* NULL if it is not watched. */
cc_nccl_comm *cc_nccl_watched(ncclComm_t handle);

/* After an error its ranks may be out of step. Another thread may have aborted it meanwhile. */
void cc_nccl_give_up(ncclComm_t handle, const char *by, uint64_t site);
void cc_nccl_give_up_all(void);

/* Do calls on the stream now go into a CUDA graph? */
bool cc_nccl_is_capturing(void *stream);

/* The channel of messages with one peer. The sender is its rank 0. */
cc_comm_slot *cc_nccl_message_slot(cc_nccl_comm *comm, int peer, bool sends);

cc_nccl_handler cc_nccl_init_rank, cc_nccl_init_scalable, cc_nccl_init_all, cc_nccl_split, cc_nccl_shrink,
    cc_nccl_grow, cc_nccl_destroy, cc_nccl_abort, cc_nccl_revoke;

/* contents.c */

/* Gets a device ready, if anything in its buffers is wanted. It allocates, so it is only for where NCCL does
 * too: in a call that makes a communicator. */
void cc_nccl_prepare_device(int device);

typedef struct {
    cc_event_fault origin;
    uint64_t arguments; /* as in cc_event_contents */
    ncclComm_t comm;
    cc_device_buffer buffers[2]; /* the input, and the output */
    bool is_message;             /* which has no digest, and is not captured */
    cc_summaries *summaries;     /* that have begun; or NULL */
} cc_nccl_call;

/* For a call that is about to be made, or put in a group. Takes its summaries. */
void cc_contents_note(const cc_nccl_call *call);

/* Just before the noted calls are launched, and after. */
void cc_contents_launching(void);
void cc_contents_launched(ncclResult_t result);

/* A nonblocking communicator has put its calls on their streams, or failed. */
void cc_contents_settled(ncclComm_t comm, ncclResult_t result);

#endif
