/* harness/watch/mpi/interceptor.h - the parts of the interceptor that watches MPI. Local, and safe for
 * threads. */
#ifndef CC_HARNESS_WATCH_MPI_INTERCEPTOR_H
#define CC_HARNESS_WATCH_MPI_INTERCEPTOR_H

#include "harness/watch/client/comm_slot.h"
#include "harness/watch/invocation.h"

#include <mpi.h>

typedef struct cc_mpi_function cc_mpi_function;
typedef struct cc_watched_topology cc_watched_topology;
typedef struct cc_watched_call cc_watched_call;
typedef struct cc_watched_buffers cc_watched_buffers; /* a call's, in a form that outlasts its arguments */
typedef int cc_handler(const cc_invocation *invocation, const cc_mpi_function *function);

/* What an entry point does. */
struct cc_mpi_function {
    const char *stem; /* its name, without what says the form or the width of counts */
    cc_handler *handle;
    cc_collective collective; /* CC_BARRIER for what cc_collectives lacks */
    cc_form form;
    bool large;              /* counts are MPI_Count */
    signed char places[128]; /* by a letter of functions.c: 1 more than the argument's index, or 0 */
};

const cc_mpi_function *cc_mpi_function_of(cc_entry_point *entry);

cc_handler cc_watch_keyval, cc_watch_init, cc_watch_finalize, cc_watch_collective, cc_watch_session_finalize,
    cc_watch_creation, cc_watch_creation_from_groups, cc_watch_free, cc_watch_message, cc_watch_start,
    cc_watch_completion, cc_watch_request_free, cc_watch_opaque, cc_watch_spawn, cc_watch_errhandler;

static inline bool cc_has_argument(const cc_mpi_function *function, char letter)
{
    return function->places[(int)letter];
}

/* All zero if the function has no such argument. */
static inline cc_argument cc_argument_of(const cc_invocation *invocation, const cc_mpi_function *function,
                                         char letter)
{
    const int place = (unsigned char)function->places[(int)letter];

    return place ? invocation->arguments[place - 1] : (cc_argument){0};
}

/* Handles are ints in some libraries, and pointers in others. */
typedef union {
    cc_argument argument;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    MPI_Errhandler errhandler;
} cc_handle;

static inline cc_handle cc_handle_of(const cc_invocation *invocation, const cc_mpi_function *function,
                                     char letter)
{
    return (cc_handle){cc_argument_of(invocation, function, letter)};
}

/* comms.c */

typedef struct {
    cc_comm_slot comm_slot;
    int rank, size, peers;         /* in its own group; and how many it exchanges blocks with */
    cc_watched_topology *topology; /* one allocation; NULL before its first neighbourhood collective */
} cc_watched_comm;

/* Whenever MPI starts anew. */
void cc_comms_start(void);

/* For MPI_COMM_WORLD and MPI_COMM_SELF. The latter leaves by itself. */
void cc_comms_join_world(int rank, int size);
void cc_comms_leave_world(const char *by, uint64_t site);

/* NULL if it is not watched. */
cc_watched_comm *cc_watched(MPI_Comm handle);

/* The same for a collective call, but reports a null handle, or that the call goes unwatched. */
cc_watched_comm *cc_watched_for(const cc_invocation *invocation, const cc_mpi_function *function,
                                uint64_t site);

/* Takes `comm`. */
void cc_comm_attach(MPI_Comm handle, cc_watched_comm *comm);

/* neighbours.c */

struct cc_watched_topology {
    bool on_grid;
    int degrees[2];    /* out, and in */
    bool has_peers[2]; /* not all are MPI_PROC_NULL */
    int ranks[];       /* the destinations, and then the sources */
};

/* Sets `comm->topology` if the communicator has one, and tells the monitor the first time. */
void cc_learn_topology(cc_watched_comm *comm, MPI_Comm handle);
void cc_report_topology(const cc_watched_topology *topology, const cc_comm_slot *comm_slot);

/* What cc_digest_arguments is to the other collectives. */
uint64_t cc_digest_neighbour_arguments(const cc_watched_call *call);

/* instances.c */

/* MPI_Session, which the header of an older release lacks. All kinds of handle are passed alike. */
typedef MPI_Group cc_session;

/* `session` is NULL for the world model. Gives the process's place in its job, or returns false. */
bool cc_instance_add(void *library, const cc_session *session, int *rank, int *size);

/* Before the library finalizes it. Returns whether it was the last. */
bool cc_instance_remove(const cc_session *session);

/* MPI_Group_translate_ranks, into the job. */
void cc_ranks_in_world(MPI_Group group, int size, const int *ranks, int *in_world);

/* MPI_Pack, which needs no communicator of the program's. */
void cc_pack(const void *from, int items, MPI_Datatype type, void *packed, int bytes);

/* interceptor.c */

/* For a function that only some releases have. Sets the function pointer at `function`, or returns false. */
bool cc_look_up(void *library, const char *name, void *function);

/* Makes the real call, as one that waits for the others if it is blocking. */
int cc_proceed_with(const cc_invocation *invocation, cc_watched_comm *comm, cc_call_place place,
                    uint64_t site, bool blocking);

/* The same for a call that is on no channel. */
int cc_proceed_unmatched(const cc_invocation *invocation, uint64_t site);

/* lifetime.c */

/* Tells the monitor, if MPI_Finalize is under way and it has not been told. */
void cc_end_if_finalizing(void);

/* Tells the monitor that the program handles errors itself. */
void cc_note_recovery(void);

/* types.c */

typedef struct {
    cc_signature signature;
    bool comparable; /* not so for packed data, and for named types that we do not know */
    bool predefined, dense;
    bool padded;          /* even when packed, it has bytes that hold no value */
    const cc_type *named; /* if it is predefined, and one of these */
    MPI_Count size, extent, true_lower_bound;
} cc_type_facts;

/* Whenever MPI starts anew. */
void cc_types_start(void *library);
const cc_type_facts *cc_facts_of(MPI_Datatype type);

/* Zeroes those bytes in the mask of one packed item, which starts as all ones. */
void cc_clear_padding(MPI_Datatype type, unsigned char *item);

/* A row of cc_ops, or -1 for the user's. */
int cc_op_row(MPI_Op op);

/* foreign_types.c */

/* A predefined type counts as `*times` of the result. NULL if it is not known. */
const cc_type *cc_foreign_type(MPI_Datatype type, int *times);

/* arguments.c */

/* What a rank sends or receives. It has no blocks where the call ignores it. */
typedef struct {
    char *buffer;
    int blocks;
    int64_t count;
    const void *counts, *places; /* or NULL */
    const MPI_Datatype *types;   /* or NULL */
    const int *peers;            /* of the blocks, where some may be MPI_PROC_NULL; or NULL */
    MPI_Datatype type;
    bool large, wide_places;
} cc_watched_side;

struct cc_watched_call {
    cc_collective collective;
    const cc_watched_comm *comm;
    cc_watched_side sides[2]; /* send, and receive */
    int root;
    bool in_place;
    MPI_Op op;
};

void cc_read_call(cc_watched_call *call, const cc_invocation *invocation, const cc_mpi_function *function,
                  const cc_watched_comm *comm);
int64_t cc_count_at(const cc_watched_side *side, int block);
MPI_Datatype cc_type_at_block(const cc_watched_side *side, int block);

/* The field that is invalid, or NULL. */
const char *cc_check_call(const cc_watched_call *call, cc_text *why);

/* At most how many payloads describe it. */
size_t cc_most_payloads(const cc_watched_call *call);

/* Of a call that has been described. */
uint64_t cc_digest_call_arguments(const cc_watched_call *call, const cc_event_definition *definition,
                                  const cc_payload *payloads);

/* Adds to the definition. */
void cc_describe_call(const cc_watched_call *call, cc_event_definition *definition, cc_payload *payloads);

/* contents.c */

/* `arguments` is from cc_digest_arguments. */
cc_watched_buffers *cc_buffers_of(const cc_watched_call *call, uint64_t arguments);
void cc_buffers_free(cc_watched_buffers *buffers);

/* Around a call, or each start of it. These see to digests, captures, and inputs that must not change. */
void cc_buffers_before(cc_watched_buffers *buffers, const cc_event_fault *origin, bool pending);
void cc_buffers_after(cc_watched_buffers *buffers, const cc_event_fault *origin, bool pending);

/* requests.c */

typedef struct {
    cc_event_fault origin;
    cc_watched_buffers *buffers; /* or NULL */
    cc_watched_comm *made;       /* a duplicate, for `handle` once the request is complete; or NULL */
    MPI_Comm handle;
    bool among_neighbours;
} cc_posted;

/* Takes what `posted` points to. `comm` is given for a persistent request. */
void cc_request_track(MPI_Request *request, const cc_posted *posted, const cc_watched_comm *comm);

/* At the end of MPI. Reports those that are pending, and forgets all. */
void cc_requests_end(void);

#endif
