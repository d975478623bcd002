/* collcheck/plugin.h - put your own collectives under collcheck's scenarios.
 *
 * Build a shared library that defines collcheck_plugin_entry, and run
 *     collcheck run --backend plugin:LIB.so
 * It needs nothing else from collcheck. Each rank is a process, and calls the plugin from one thread.
 *
 * A later version only adds members at the ends of these structures, and collcheck keeps loading older
 * plugins. */
#ifndef COLLCHECK_PLUGIN_H
#define COLLCHECK_PLUGIN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COLLCHECK_PLUGIN_VERSION 1

/* What the plugin's functions, and collcheck's, return. */
enum {
    COLLCHECK_DONE = 0,
    COLLCHECK_PENDING = 1,     /* ask again */
    COLLCHECK_UNSUPPORTED = 2, /* from `start`, on every rank alike: the case is skipped */
    COLLCHECK_FAILED = 3 /* a peer may have died. Pass it on; the case fails unless a fault explains it */
};

typedef struct collcheck_comm {
    int rank, size;
    unsigned generation;   /* rises when the members change */
    const char *transport; /* "mpi" */
    const void *native;    /* for "mpi", the address of an MPI_Comm that you may use or duplicate */
    void *data;            /* yours */
} collcheck_comm;

typedef struct collcheck_message collcheck_message;
typedef struct collcheck_call collcheck_call;

struct collcheck_call {
    collcheck_comm *comm;
    const char *collective, *type; /* as `collcheck list` names them */
    const char *op;                /* NULL unless the collective reduces */
    int commutative;               /* if 0, operands must be combined in rank order */
    int root;

    /* `count` is the elements of one block. A gather, allgather or alltoall receives one block from each
     * rank; a scatter, alltoall or reduce_scatter sends one for each. A buffer that this rank does not use is
     * NULL. */
    size_t count, element_bytes;
    const void *send;
    void *receive;

    /* In place, the two overlap. Where one has a single block and the other many, the single one is this
     * rank's among them; but a reduce_scatter leaves its result at the start. A bcast has `send` equal to
     * `receive` on every rank. */
    int in_place;

    char error[256]; /* say here why you failed or declined */
    void *data;      /* yours */

    /* collcheck's services, if you want them. `out` = `left` op `right`; it may be either of them.
     * For avg and premul_sum it only adds. The scalar of premul_sum is 0.75 for floats, and 3 for integers.
     */
    void (*reduce)(const collcheck_call *call, const void *left, const void *right, void *out, size_t count);

    /* Messages of this call alone, in order for each peer and tag (0 to 1023). A send is done only once its
     * receive is posted. Test each until it is no longer pending; that sets `*message` to NULL, which counts
     * as done. */
    int (*post_send)(collcheck_call *call, int peer, int tag, const void *data, size_t bytes,
                     collcheck_message **message);
    int (*post_receive)(collcheck_call *call, int peer, int tag, void *data, size_t bytes,
                        collcheck_message **message);
    int (*test_message)(collcheck_call *call, collcheck_message **message);
};

typedef struct {
    int version; /* COLLCHECK_PLUGIN_VERSION */
    const char *name;

    /* Names with commas between them. NULL means every type, or every op but avg and premul_sum. */
    const char *collectives, *types, *ops;
    int ranks_agree; /* an allreduce gives every rank the same bits */

    /* Begins a call; all ranks begin theirs in the same order. Without `test` it must also finish it, and
     * only blocking calls are checked. With `test`, several calls can be under way, and neither function
     * should block. */
    int (*start)(collcheck_call *call);
    int (*test)(collcheck_call *call);

    /* Optional. `comm_open` is collective, and comes before the first call. With `aborted`, peers may be
     * dead, and the calls that were under way are never tested again; their buffers stay valid. */
    int (*comm_open)(collcheck_comm *comm);
    void (*comm_close)(collcheck_comm *comm, int aborted);
} collcheck_plugin;

__attribute__((visibility("default"))) const collcheck_plugin *collcheck_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
