/* harness/watch/mpi/interceptor.h - the parts of the interceptor that watches MPI. Local, and safe for
 * threads. */
#ifndef CC_HARNESS_WATCH_MPI_INTERCEPTOR_H
#define CC_HARNESS_WATCH_MPI_INTERCEPTOR_H

#include "harness/watch/client/summaries.h"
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
    bool large;                       /* counts are MPI_Count */
    bool is_synchronous, is_buffered; /* a send */
    signed char places[128];          /* by a letter of functions.c: 1 more than the argument's index, or 0 */
};

const cc_mpi_function *cc_mpi_function_of(cc_entry_point *entry);

cc_handler cc_watch_keyval, cc_watch_init, cc_watch_finalize, cc_watch_collective, cc_watch_session_finalize,
    cc_watch_creation, cc_watch_creation_from_groups, cc_watch_free, cc_watch_message, cc_watch_start,
    cc_watch_completion, cc_watch_request_free, cc_watch_opaque, cc_watch_spawn, cc_watch_errhandler,
    cc_watch_matched_receive, cc_watch_iprobe, cc_watch_cancel, cc_watch_topology_query, cc_watch_new_handle,
    cc_watch_freed_handle;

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

enum { CC_RECENT_CALLS = 8, CC_MOST_REPEATED_ARGUMENTS = 7 };

/* For repeats.c. */
typedef struct {
    const cc_entry_point *entry;
    uint64_t site;
    cc_argument arguments[CC_MOST_REPEATED_ARGUMENTS];
    const void *buffers[2];
    size_t allocated[2];
    cc_definition_id definition;
} cc_recent_call;

typedef struct {
    cc_comm_slot comm_slot;
    cc_recent_call recent[CC_RECENT_CALLS];
    int rank, size, peers;            /* in its own group; and how many it exchanges blocks with */
    cc_watched_topology *topology;    /* one allocation; NULL before its first neighbourhood collective */
    _Atomic uint64_t collective_site; /* of the collective that some thread is in; or 0 */
    bool had_persistent_messages;
} cc_watched_comm;

/* Whenever MPI starts anew. */
void cc_comms_start(void);

/* For MPI_COMM_WORLD and MPI_COMM_SELF. The latter leaves by itself. */
void cc_comms_join_world(int rank, int size);
void cc_comms_leave_world(const char *by, uint64_t site);

/* NULL if it is not watched. */
cc_watched_comm *cc_watched(MPI_Comm handle);

/* Makes a call whose communicator is not watched. It reports a null handle, or that a collective goes
 * unwatched. */
int cc_proceed_unwatched(const cc_invocation *invocation, const cc_mpi_function *function, uint64_t site);

/* Around a collective. The first reports another thread's. */
void cc_enter_collective(cc_watched_comm *comm, const char *name, uint64_t site);

static inline void cc_leave_collective(cc_watched_comm *comm)
{
    atomic_store_explicit(&comm->collective_site, 0, memory_order_relaxed);
}

/* Takes `comm`. */
void cc_comm_attach(MPI_Comm handle, cc_watched_comm *comm);

/* constructors.c */

/* For a call that makes a communicator from `parent`. The field that is invalid, or NULL. `shared` gets the
 * arguments that all ranks must pass alike. */
const char *cc_check_constructor(const cc_invocation *invocation, const cc_mpi_function *function,
                                 const cc_watched_comm *parent, cc_text *why, cc_text *shared);

/* handles.c */

void cc_comm_made(MPI_Comm handle, uint64_t site);
void cc_comm_freed(MPI_Comm handle);

/* At the end of MPI. Reports those that were never freed, and forgets all. */
void cc_handles_end(void);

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

/* The same for one that is invalid. It is a finding unless it returns an error. Frees `why`. */
int cc_proceed_invalid(const cc_invocation *invocation, cc_event_fault origin, const char *field,
                       cc_text *why);

/* Has more than one thread made calls? */
bool cc_is_threaded(void);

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
    bool gapless;         /* it has no holes, though its elements may come in any order */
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

/* As an alltoall with one peer. A side has no block if the call lacks it, or if its peer is MPI_PROC_NULL. */
void cc_read_message_call(cc_watched_call *call, const cc_invocation *invocation,
                          const cc_mpi_function *function, const cc_watched_comm *comm);

int64_t cc_count_at(const cc_watched_side *side, int block);
MPI_Datatype cc_type_at_block(const cc_watched_side *side, int block);

static inline bool cc_block_has_peer(const cc_watched_side *side, int block)
{
    return !side->peers || side->peers[block] != MPI_PROC_NULL;
}

/* Those of the block's type. NULL if the block moves no bytes. */
static inline const cc_type_facts *cc_facts_of_block(const cc_watched_side *side, int block)
{
    const bool is_used = cc_count_at(side, block) && cc_block_has_peer(side, block);
    const cc_type_facts *facts = is_used ? cc_facts_of(cc_type_at_block(side, block)) : NULL;

    return facts && facts->size ? facts : NULL;
}

/* The field that is invalid, or NULL. */
const char *cc_check_call(const cc_watched_call *call, cc_text *why);
const char *cc_check_sides(const cc_watched_call *call, cc_text *why);
bool cc_buffers_are_aliased(const cc_watched_call *call);

/* Of the distinct blocks. Returns how many there are; none if they cannot be compared. */
int cc_describe_side(const cc_watched_side *side, cc_payload *payloads);

/* At most how many payloads describe it. */
size_t cc_most_payloads(const cc_watched_call *call);

/* Of a call that has been described. */
uint64_t cc_digest_call_arguments(const cc_watched_call *call, const cc_event_definition *definition,
                                  const cc_payload *payloads);

/* Adds to the definition. */
void cc_describe_call(const cc_watched_call *call, cc_event_definition *definition, cc_payload *payloads);

/* repeats.c */

/* Reports the call as one that was made before. The number is 0 if it is not, or needs more than a report. */
cc_call_place cc_repeat_call(cc_watched_comm *comm, const cc_invocation *invocation,
                             const cc_mpi_function *function, uint64_t site);

/* For a call that has just been reported, and has passed all checks. */
void cc_remember_call(cc_watched_comm *comm, const cc_invocation *invocation, const cc_mpi_function *function,
                      const cc_watched_call *call, uint64_t site);

/* extents.c */

/* Bytes from the buffer's address to the block's first item. `items_before` are those of the earlier blocks.
 */
int64_t cc_offset_of_block(const cc_watched_side *side, int block, int64_t items_before);

/* For a valid call. Reports what no library notices: blocks that overlap, and a buffer that is longer than
 * its allocation. Returns whether there is neither. `number` is 0 for a message. */
bool cc_check_extents(const cc_watched_call *call, const cc_invocation *invocation, uint64_t number,
                      uint64_t site);

/* contents.c */

/* Does the collective with this number need a digest, a capture or a summary? */
bool cc_contents_are_wanted(uint64_t number);

/* `form` is that of the call. A collective's contents are wanted if it has a `definition`. The caller ends
 * with cc_buffers_free. All functions that follow take NULL. */
cc_watched_buffers *cc_buffers_of(const cc_watched_call *call, cc_form form,
                                  const cc_event_definition *definition, const cc_payload *payloads);
void cc_buffers_free(cc_watched_buffers *buffers);

/* Around a call, or each start of it. These see to digests, captures and summaries. `member` is NULL for a
 * message. */
void cc_buffers_before(cc_watched_buffers *buffers, const cc_event_fault *origin,
                       const cc_event_join *member);
void cc_buffers_after(cc_watched_buffers *buffers);

/* pending.c: for a call with a request. */

/* Has any request claimed its output? Only then can a blocking call's buffers overlap one. */
bool cc_any_buffer_is_pending(void);
/* As the call that has started it returns; and as a wait for it begins. */
void cc_buffers_posted(cc_watched_buffers *buffers, const cc_shim_services *shim);
void cc_buffers_awaited(cc_watched_buffers *buffers, const cc_shim_services *shim);

/* At the last moment at which the program must not have changed the inputs. Only the first time counts. */
void cc_buffers_check_inputs(cc_watched_buffers *buffers);

/* For a call that ends unseen, or has failed. */
void cc_buffers_abandon(cc_watched_buffers *buffers);

/* messages.c */

/* A send or a receive. */
typedef struct {
    cc_event_post is;
    cc_payload payload;
    bool is_comparable, is_buffered, may_be_cancelled;
    int first_peer;      /* the channel's number for the peer 0 */
    cc_call_place place; /* of its latest post */
} cc_watched_message;

/* Tells the monitor that the messages of this place's channel can no longer be paired. */
void cc_report_unpaired(cc_call_place place);
void cc_message_post(cc_watched_message *message, const cc_event_fault *origin, cc_form form);
bool cc_message_has_wildcard(const cc_watched_message *message);

/* For an open post. `status` is NULL only where neither a wildcard nor a cancellation leaves a doubt. */
void cc_message_complete(const cc_watched_message *message, const MPI_Status *status, bool is_awaited);

/* The same after an error, or with MPI_ERR_UNKNOWN if the outcome will never be known. */
void cc_message_fail(const cc_watched_message *message, const MPI_Status *status, int error);

/* requests.c */

typedef struct {
    cc_event_fault origin;
    cc_watched_buffers *buffers; /* or NULL */
    cc_watched_comm *made;       /* a duplicate, for `handle` once the request is complete; or NULL */
    MPI_Comm handle;
    bool among_neighbours;
    bool is_persistent, is_collective;
    int message_count;
    cc_watched_message messages[2];
} cc_posted;

/* Takes what `posted` points to. `comm` is given for a persistent collective. */
void cc_request_track(MPI_Request *request, const cc_posted *posted, const cc_watched_comm *comm);

/* For one that is not followed. It may share its handle with one that is. */
void cc_request_pass(const cc_invocation *invocation, const cc_mpi_function *function, int result);

/* Has the program a persistent send or receive on it? */
bool cc_has_persistent_messages(const cc_watched_comm *comm);

/* At the end of MPI. Reports those that are pending, and forgets all. */
void cc_requests_end(void);

#endif
