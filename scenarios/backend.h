/* scenarios/backend.h - the library under test, as scenarios see it.
 *
 * A backend says what it supports as data, and is never trusted with a verdict.
 * A "process" is one of a job's workers; a "rank" is its place in one communicator. */
#ifndef CC_SCENARIOS_BACKEND_H
#define CC_SCENARIOS_BACKEND_H

#include "oracles/fast/elementwise.h"
#include "oracles/matching/calls.h"
#include "oracles/model/placement.h"
#include "oracles/reference/tree.h"
#include "reports/ids/case.h"

enum { CC_MOST_ALGORITHMS = 256 };

typedef struct {
    char name[CC_NAME_SIZE];
    cc_collective collective;
    cc_set forms;
    bool segmented; /* takes a segment size */
} cc_algorithm;

/* How a communicator is replaced after a member has failed. */
typedef enum { CC_BEST_RECOVERY, CC_RECOVER_ULFM, CC_RECOVER_SURVIVORS, CC_RECOVER_RELAUNCH } cc_recovery;

extern const cc_table cc_recoveries;

/* What a library can do, and its quirks. A field that is left 0 claims nothing. Each needs a row in
 * harness/worker/protocol.c, to reach the supervisor. */
typedef struct {
    cc_set collectives, forms, types, ops, datatypes, layouts;
    cc_set idioms;                             /* besides CC_NO_IDIOM */
    cc_set comms;                              /* besides CC_PLAIN_COMMS */
    cc_set refused_types[CC_ARITHMETIC_COUNT]; /* that it has, but not with that op */
    bool has_only_world;                       /* of the communicators */
    bool has_tensors;                          /* so an audit asks about batches and NaNs too */
    bool needs_items;                          /* it takes no count of 0 */
    bool has_large_counts;                     /* see cc_call; largest_span does not bound those */
    cc_set emulated_types; /* reduced by a user op of ours, because the library lacks them */
    double largest_span;   /* the largest count or displacement */
    bool ranks_agree;      /* an allreduce promises every rank the same bits */
    bool rounds_once;      /* a sum is the exact one, correctly rounded */
    bool takes_addends;    /* see cc_call */
    bool saturates_fp8;    /* in reductions, instead of overflowing */
    bool has_streams;
    bool has_blocking_comms;    /* besides those that it is usually given */
    bool takes_device_scalars;  /* see cc_call */
    bool shrinks_by_abort;      /* see cc_descent */
    bool revokes;               /* see cc_device_ops */
    cc_set registrations;       /* besides CC_UNREGISTERED */
    bool scatters_to_own_block; /* where an in-place reduce_scatter puts its result; otherwise at the start */
    cc_set never_in_place;      /* collectives */
    int device_count;           /* that this process sees; 0 for a library that needs none */
    bool connects_lazily; /* a communicator's first call of a kind waits for its peers, even if nonblocking */
    bool can_force;       /* a job that is started for it lists algorithms */
    cc_matching_rules matching_rules;
    cc_set recoveries; /* besides a relaunch, which is always possible */
    bool tagless;      /* messages match by order alone, and a send blocks those after it */
    int only_size;     /* if not 0, a communicator must have this many ranks, */
    int only_root;     /* and a call must have this root */
    int algorithm_count;
    cc_algorithm algorithms[CC_MOST_ALGORITHMS];
} cc_capabilities;

/* The idioms that are only series of plain calls. CC_MIXED_FORMS needs no more than both forms, and
 * CC_REMAPPED no more than cc_host_memory. CC_THREADS posts and waits in two threads at once. */
#define CC_PLAIN_IDIOMS                                                                    \
    (CC_MEMBER(CC_CHANGING_COUNTS) | CC_MEMBER(CC_NEW_COMMS) | CC_MEMBER(CC_SAME_INPUTS) | \
     CC_MEMBER(CC_LONG_RUN))

/* Local. Before any library has been asked there are no capabilities, and everything is possible. Only the
 * matched sweep has neighbourhood collectives, so they are not among these. */
static inline cc_set cc_collectives_of(const cc_capabilities *capabilities)
{
    return (capabilities ? capabilities->collectives : CC_EVERYTHING) & ~CC_NEIGHBOURHOOD_COLLECTIVES;
}

/* Local. False, with the reason added to `why`, if the backend cannot make these calls. */
bool cc_backend_supports(const cc_capabilities *capabilities, const cc_pattern *pattern, cc_text *why);

static inline bool cc_refuses_op(const cc_capabilities *capabilities, const cc_pattern *pattern)
{
    return pattern->op &&
           capabilities->refused_types[pattern->op->arithmetic] & CC_MEMBER(cc_type_index(pattern->type));
}

/* The communicators that it has. */
static inline cc_set cc_comms_of(const cc_capabilities *capabilities)
{
    return capabilities->has_only_world ? CC_MEMBER(CC_WORLD) : CC_PLAIN_COMMS | capabilities->comms;
}

static inline bool cc_saturates(const cc_capabilities *capabilities, const cc_pattern *pattern)
{
    return capabilities->saturates_fp8 && pattern->op && pattern->type->format && pattern->type->size == 1;
}

/* An algorithm to force on one collective. An empty name leaves the choice to the library. */
typedef struct {
    char name[CC_NAME_SIZE];
    cc_collective collective;
    cc_form form;
    size_t segment; /* bytes, or 0 for the library's default */
} cc_forced_algorithm;

/* How a communicator's members follow from its parent's. A backend may take that as a hint. */
typedef enum {
    CC_UNRELATED,
    CC_SHRUNK,          /* some of them, in their order; the others make no call */
    CC_SHRUNK_BY_ABORT, /* the same, and it ends the parent's pending calls; this one is no mere hint */
    CC_DIVIDED,         /* some of them, in any order; the others make communicators likewise */
    CC_GROWN,           /* all of them, and then newcomers, who have no parent */
} cc_descent;

/* The ways to end a communicator on a device. Finalizing is followed by destroying. */
typedef enum { CC_RELEASE_FINALIZE, CC_RELEASE_DESTROY, CC_RELEASE_ABORT } cc_release;

/* What a communicator has besides its members. Only a library that declares it gets any of these. */
typedef struct {
    int first_group; /* see cc_call */
    bool has_topology, from_session;
    cc_process_topology topology;
} cc_comm_structure;

typedef struct cc_comm {
    int *members; /* processes, in rank order */
    int size, rank;
    uint64_t id;         /* the same on all members; 0 for the one that the job starts with */
    uint32_t generation; /* how often it has been replaced */
    cc_comm_structure structure;
    cc_forced_algorithm forced;
    bool blocking; /* its calls return only once they are on the stream, and it is not polled for that */
    void *handle;  /* the backend's */
    cc_descent descent;
    const struct cc_comm *parent; /* only while it is opened; or NULL */
    uint32_t variant;             /* if not 0, a hint: which of its ways to copy or reorder the parent */
    const char *made_by;          /* the library's function, if the backend says */
} cc_comm;

/* Scenarios read and write `host`; the library is given addresses in `device`. They may be the same. */
typedef struct {
    unsigned char *host, *device;
    size_t bytes;
    struct cc_registered *registered; /* the backend's; or NULL */
} cc_buffer;

/* One message, to or from another rank. */
typedef struct {
    bool sends;
    int peer, tag;
    void *data;
    size_t bytes;
} cc_transfer;

typedef struct cc_traffic cc_traffic;
typedef struct cc_request cc_request;
typedef struct cc_backend cc_backend;

/* What a backend saw of a request's calls, for the record. It sets only what it knows. */
typedef struct {
    char algorithm[CC_NAME_SIZE], protocol[CC_NAME_SIZE];
    const char *executor; /* an adapter's, which also counts the messages that it sent */
    uint64_t messages, message_bytes;
} cc_request_facts;

/* The hooks of the tables below are Local unless marked Collective. CC_ERR_LIBRARY means that the library
 * reported an error, and CC_ERR_UNSUPPORTED that it declined the call. */

typedef struct {
    /* Required. Collective over comm->members. Sets comm->handle, to anything but NULL. */
    cc_status (*open)(cc_backend *backend, cc_comm *comm, cc_error *err);

    /* Required. Collective over comm->members. */
    void (*close)(cc_backend *backend, cc_comm *comm);

    /* Required. Gives up a communicator and its requests, without waiting for anyone, and clears the handle.
     * The library may go on writing to their buffers. */
    void (*abort)(cc_backend *backend, cc_comm *comm);

    /* May be NULL. Collective over the job, once, as its first case starts: for a library whose processes
     * find each other through backend->control. */
    cc_status (*join)(cc_backend *backend, cc_error *err);
} cc_comm_ops;

typedef struct {
    /* Both required. A buffer is page-aligned. */
    cc_status (*open)(cc_backend *backend, cc_buffer *buffer, size_t bytes, cc_error *err);
    void (*close)(cc_backend *backend, cc_buffer *buffer);

    /* Both NULL where host and device are the same memory. They copy the first `bytes`; only a download
     * waits. */
    cc_status (*upload)(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err);
    cc_status (*download)(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err);
} cc_memory_ops;

typedef struct {
    /* Required. Collective for a persistent call. The request borrows `comm`, `call` and the buffers, and can
     * be posted again each time that it has completed. On success the caller ends with `release`.
     * With an idiom it may be collective in any form, and only a persistent call is sure to post again. */
    cc_status (*prepare)(cc_backend *backend, const cc_comm *comm, const cc_call *call, void *send,
                         void *receive, cc_request **request, cc_error *err);

    /* All required. Posting is Collective. A blocking call is complete once it is posted, and still takes
     * `test` and `wait`. */
    cc_status (*post)(cc_backend *backend, cc_request *request, cc_error *err);
    cc_status (*test)(cc_backend *backend, cc_request *request, bool *complete, cc_error *err);
    cc_status (*wait)(cc_backend *backend, cc_request *request, cc_error *err);

    /* Required. `seen` comes zeroed. */
    void (*release)(cc_backend *backend, cc_request *request, cc_request_facts *seen);

    /* May be NULL. Lets the library finish work that peers wait for, while this process is outside it. */
    void (*progress)(cc_backend *backend);

    /* May be NULL. The order in which the request reduces this rank's output, from `element` up to `*end`;
     * NULL if it declares none. The tree is the request's, and valid until the next call. */
    const cc_tree *(*tree_of)(cc_backend *backend, cc_request *request, size_t element, size_t *end);
} cc_collective_ops;

/* Messages, from which adapters build collectives. */
typedef struct {
    /* Required. A send is complete only once it has met its receive. On a device the traffic comes after the
     * work on the stream. */
    cc_status (*start)(cc_backend *backend, const cc_comm *comm, const cc_transfer *transfers, int count,
                       cc_traffic **traffic, cc_error *err);

    /* Required. Ends the traffic when it is complete, or fails. */
    cc_status (*test)(cc_backend *backend, cc_traffic *traffic, bool *complete, cc_error *err);
} cc_p2p_ops;

/* Repairing a communicator in place, as ULFM does. */
typedef struct {
    /* Required. Collective over the members that are alive. Interrupts their calls, and leaves only them in
     * the handle. Sets `alive` for each earlier rank, and lowers `step` to the least that any gave. */
    cc_status (*shrink)(cc_backend *backend, cc_comm *comm, bool *alive, uint16_t *step, cc_error *err);

    /* Required. Collective over the members and the new workers that it starts, who have no handle yet. Each
     * gets the place comm->rank. */
    cc_status (*grow)(cc_backend *backend, cc_comm *comm, int newcomers, cc_error *err);
} cc_recovery_ops;

/* Work on device memory, which is queued and done later. A communicator has a stream, which its calls are on
 * too, and a side stream. Both come after all earlier uploads. An error shows at the next test or wait.
 * Each hook is required. */
typedef struct {
    /* Collective, with the same size on every rank. The caller ends with memory->close, before `comm` ends.
     */
    cc_status (*buffer_open_registered)(cc_backend *backend, const cc_comm *comm, cc_registration how,
                                        cc_buffer *buffer, size_t bytes, cc_error *err);

    /* Has it had an error or a refusal? It then takes no more calls. */
    bool (*comm_is_broken)(const cc_comm *comm);

    /* That, or it holds much memory of earlier cases: the next case needs a new one. */
    bool (*comm_is_spent)(const cc_comm *comm);

    /* Ends the pending calls. The communicator can then only be shrunk, destroyed or aborted. */
    cc_status (*comm_revoke)(cc_backend *backend, const cc_comm *comm, cc_error *err);

    /* Collective, in one way on every rank. As comm->close, but it tells of errors. */
    cc_status (*comm_release)(cc_backend *backend, cc_comm *comm, cc_release how, cc_error *err);

    void (*copy)(cc_backend *backend, const cc_comm *comm, bool on_side, void *to, const void *from,
                 size_t bytes);
    void (*combine)(cc_backend *backend, const cc_comm *comm, cc_arithmetic arithmetic, const cc_type *type,
                    const void *left, const void *right, void *out, size_t count);
    void (*delay)(cc_backend *backend, const cc_comm *comm, double seconds);

    /* Makes the side stream wait for what the other has so far; and waits for the side stream. */
    void (*order_side)(cc_backend *backend, const cc_comm *comm);
    cc_status (*finish_side)(cc_backend *backend, const cc_comm *comm, cc_error *err);

    /* Calls that are posted in a group start together, when it is closed. */
    cc_status (*group)(cc_backend *backend, bool open, cc_error *err);

    /* These take the place of uploads and downloads, within one epoch. The filter waits; its digest counts
     * from `place`. */
    void (*set)(cc_backend *backend, void *to, unsigned char byte, size_t bytes);
    void (*draw)(cc_backend *backend, const cc_element_recipe *recipe, uint32_t first, uint32_t count,
                 void *to);
    cc_status (*filter)(cc_backend *backend, const cc_element_recipe *terms, int term_count, uint32_t first,
                        uint32_t count, const void *results, uint64_t place, cc_filter_result *filtered,
                        cc_error *err);
} cc_device_ops;

/* The first member of each backend's own structure. */
struct cc_backend {
    /* Required. */
    const cc_comm_ops *comm;
    const cc_memory_ops *memory;
    const cc_collective_ops *collective;

    /* Each may be NULL. */
    const cc_p2p_ops *p2p;           /* without it, no schedule, plugin or reproducible sum can run on top */
    const cc_recovery_ops *recovery; /* required with CC_RECOVER_ULFM */
    const cc_device_ops *device;     /* required with has_streams */

    struct cc_control *control; /* see control.h; the worker sets it, once the backend is open */
    int process, processes;
    cc_capabilities capabilities;
};

static inline void cc_backend_progress(cc_backend *backend)
{
    if (backend->collective->progress)
        backend->collective->progress(backend);
}

/* For a library that works on the host's memory. */
extern const cc_memory_ops cc_host_memory;

#endif
