/* Communicators. Each member works out the same channel for a new one, from what it knows by itself. */
#include "harness/watch/mpi/interceptor.h"

#include "harness/watch/client/program.h"
#include "harness/watch/client/threads.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/map.h"
#include "support/memory.h"

#include <stdlib.h>

enum { WORLD_CHANNEL = 1, SELF_CHANNELS };
enum { LONGEST_SHOWN_TAG = 48 };

static int key = MPI_KEYVAL_INVALID;
static _Atomic(cc_watched_comm *) world;

typedef struct {
    uint64_t hash;
    int size, leader; /* the world rank of its rank 0 */
} membership;

static void leave(void *comm)
{
    cc_comm_slot_leave(&((cc_watched_comm *)comm)->comm_slot, "MPI_Comm_free", 0, false);
}

static void leave_self(void *comm)
{
    cc_end_if_finalizing();
    leave(comm);
}

static int forget(MPI_Comm handle, int keyval, void *comm, void *state)
{
    (void)keyval, (void)state;
    cc_while_watching(handle == MPI_COMM_SELF ? leave_self : leave, comm, NULL);
    free(((cc_watched_comm *)comm)->topology);
    free(comm);
    return MPI_SUCCESS;
}

void cc_comm_attach(MPI_Comm handle, cc_watched_comm *comm)
{
    PMPI_Comm_set_attr(handle, key, comm);
}

static cc_watched_comm *new_comm(uint64_t channel, int rank, int size)
{
    cc_watched_comm *comm = cc_alloc(1, sizeof *comm);

    comm->comm_slot.is = (cc_event_join){.channel = channel, .rank = rank, .size = size};
    comm->rank = rank;
    comm->size = comm->peers = size;
    return comm;
}

void cc_comms_start(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
}

void cc_comms_join_world(int rank, int size)
{
    cc_watched_comm *all = new_comm(WORLD_CHANNEL, rank, size);

    cc_comm_slot_name(&all->comm_slot, "world");
    cc_comm_slot_join(&all->comm_slot);
    world = all;

    cc_watched_comm *self = new_comm(cc_mix(SELF_CHANNELS, (uint64_t)rank), 0, 1);
    cc_comm_slot_name(&self->comm_slot, "self@%d", rank);
    cc_comm_slot_join(&self->comm_slot);
    cc_comm_attach(MPI_COMM_SELF, self);
}

void cc_comms_leave_world(const char *by, uint64_t site)
{
    cc_watched_comm *all = world;

    if (all)
        cc_comm_slot_leave(&all->comm_slot, by, site, false);
}

cc_watched_comm *cc_watched(MPI_Comm handle)
{
    cc_watched_comm *comm = world;
    int found = handle == MPI_COMM_WORLD;

    if (!found && handle && handle != MPI_COMM_NULL)
        PMPI_Comm_get_attr(handle, key, &comm, &found);
    return found && comm && !comm->comm_slot.left ? comm : NULL;
}

int cc_proceed_unwatched(const cc_invocation *invocation, const cc_mpi_function *function, uint64_t site)
{
    MPI_Comm handle = cc_handle_of(invocation, function, 'M').comm;
    cc_text why = {0};

    if (!handle || handle == MPI_COMM_NULL) {
        cc_text_add(&why, "the communicator is MPI_COMM_NULL");
        return cc_proceed_invalid(invocation, cc_fault_origin(NULL, 0, invocation->entry->name, site),
                                  "communicator", &why);
    }
    if (handle != MPI_COMM_WORLD)
        cc_event_buffer_unchecked(
            "calls on communicators that reach beyond MPI_COMM_WORLD, or come from functions "
            "that are not watched");
    if (function->collective != CC_BARRIER)
        cc_event_buffer_put(CC_EVENT_UNMATCHED, NULL, 0, NULL, 0);

    const int result = cc_proceed_unmatched(invocation, site);
    cc_request_pass(invocation, function, result);
    return result;
}

void cc_enter_collective(cc_watched_comm *comm, const char *name, uint64_t site)
{
    if (!cc_is_threaded()) {
        atomic_store_explicit(&comm->collective_site, site, memory_order_relaxed);
        return;
    }

    const uint64_t other_site = atomic_exchange(&comm->collective_site, site);
    if (!other_site)
        return;

    cc_event_fault origin = cc_fault_origin(&comm->comm_slot, 0, name, site);
    char *sentence =
        cc_format("two threads are in collectives on %s at once. The other's is", comm->comm_slot.is.name);
    origin.other_site = other_site;
    cc_report_fault(origin, CC_KIND_INVALID_ARGUMENT, "thread", sentence);
    free(sentence);
}

/* Frees the group. The size is 0 if a member is not of this world. */
static membership members_of(MPI_Group group)
{
    int size = 0;

    PMPI_Group_size(group, &size);

    int *ranks = cc_alloc(2 * (size_t)size + 1, sizeof *ranks), *in_world = ranks + size;
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    cc_ranks_in_world(group, size, ranks, in_world);

    membership m = {0, size, in_world[0]};
    for (int i = 0; i < size; i++) {
        m.hash = cc_mix(m.hash, (uint64_t)in_world[i]);
        m.size = in_world[i] == MPI_UNDEFINED ? 0 : m.size;
    }
    free(ranks);
    PMPI_Group_free(&group);
    return m;
}

/* For what is made by no call of one common parent. From 1. */
static uint64_t times_made(uint64_t channel)
{
    static cc_mutex lock = CC_MUTEX_INITIALIZER;
    static cc_map made;

    cc_lock(&lock);

    const uint64_t times = ++*cc_map_at(&made, channel);
    cc_unlock(&lock);
    return times;
}

/* Its channel so far depends only on its members. NULL if it cannot be watched. */
static cc_watched_comm *examine(MPI_Comm handle, int *leader)
{
    MPI_Group group;
    int rank = 0, inter = 0;

    PMPI_Comm_rank(handle, &rank);
    PMPI_Comm_test_inter(handle, &inter);
    PMPI_Comm_group(handle, &group);

    const membership own = members_of(group);
    if (inter)
        PMPI_Comm_remote_group(handle, &group);

    const membership other = inter ? members_of(group) : own;
    if (!own.size || !other.size)
        return NULL;

    const bool first = own.leader <= other.leader;
    cc_watched_comm *comm =
        new_comm(first ? cc_mix(own.hash, other.hash) : cc_mix(other.hash, own.hash), rank, own.size);
    *leader = first ? own.leader : other.leader;
    if (inter) {
        comm->peers = other.size;
        comm->comm_slot.is.size += other.size;
        comm->comm_slot.is.split = first ? own.size : other.size;
        comm->comm_slot.is.rank += first ? 0 : other.size;
    }
    return comm;
}

/* `like` has the new communicator's members. `number` is its creation's place on the parent. */
static cc_watched_comm *join_child(const cc_invocation *invocation, const cc_mpi_function *function,
                                   const cc_watched_comm *parent, uint64_t number, MPI_Comm like)
{
    const char *how = function->stem + (cc_starts_with(function->stem, "comm_") ? strlen("comm_") : 0);
    const bool joins_groups = cc_has_argument(function, 'p'), by_group = cc_has_argument(function, 'g');
    int leader = 0;
    cc_watched_comm *comm = like == MPI_COMM_NULL ? NULL : examine(like, &leader);

    if (!comm)
        return NULL;

    uint64_t channel = cc_mix(comm->comm_slot.is.channel, joins_groups ? 0 : parent->comm_slot.is.channel);
    channel = cc_mix(channel, by_group ? 1 + (uint64_t)cc_argument_of(invocation, function, 'g').narrow : 0);
    if (joins_groups || by_group)
        number = times_made(channel);
    comm->comm_slot.is.channel = cc_mix(channel, number);
    if (joins_groups)
        cc_comm_slot_name(&comm->comm_slot, "intercomm#%llu@%d", (unsigned long long)number, leader);
    else if (comm->comm_slot.is.size == parent->comm_slot.is.size && !by_group)
        cc_comm_slot_name(&comm->comm_slot, "%s/%s#%llu", parent->comm_slot.is.name, how,
                          (unsigned long long)number);
    else
        cc_comm_slot_name(&comm->comm_slot, "%s/%s#%llu@%d", parent->comm_slot.is.name, how,
                          (unsigned long long)number, leader);
    cc_comm_slot_join(&comm->comm_slot);
    return comm;
}

/* Sets `place` if the call is one on the parent. */
static int create(const cc_invocation *invocation, const cc_mpi_function *function, cc_watched_comm *parent,
                  uint64_t site, cc_call_place *place)
{
    const bool by_whole_parent = !cc_has_argument(function, 'g'), posted = cc_has_argument(function, 'q');
    cc_text why = {0}, shared = {0};
    const char *field = cc_check_constructor(invocation, function, parent, &why, &shared);
    cc_event_definition definition;
    union {
        cc_payload none;
        cc_call_details details;
    } tail = {.details = {"", "", ""}};
    int result = MPI_SUCCESS;

    cc_definition_start(&definition, invocation->entry->name, site);
    snprintf(definition.other, sizeof definition.other, "%s", function->stem);
    definition.head.form = posted ? CC_NONBLOCKING : CC_BLOCKING;
    definition.invalid = field != NULL;
    definition.has_details = shared.length > 0;
    cc_abridge(tail.details.arguments, sizeof tail.details.arguments, cc_text_string(&shared));
    cc_text_free(&shared);
    if (field)
        result = cc_proceed_invalid(invocation,
                                    cc_fault_origin(&parent->comm_slot,
                                                    by_whole_parent ? parent->comm_slot.calls + 1 : 0,
                                                    definition.name, site),
                                    field, &why);
    if (result == MPI_SUCCESS && by_whole_parent)
        *place = cc_comm_slot_call(&parent->comm_slot, &definition, &tail.none, NULL);
    return field ? result
                 : cc_proceed_with(invocation, by_whole_parent ? parent : NULL, *place, site, !posted);
}

int cc_watch_creation(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const uint64_t site = cc_site_of(invocation->caller);
    const bool by_whole_parent = !cc_has_argument(function, 'g'), posted = cc_has_argument(function, 'q');
    const MPI_Comm *made = cc_argument_of(invocation, function, 'N').pointer;
    MPI_Comm handle = cc_handle_of(invocation, function, 'M').comm;
    cc_watched_comm *parent = cc_watched(handle);
    cc_call_place place = {0};

    if (!parent)
        return cc_proceed_unwatched(invocation, function, site);
    if (by_whole_parent)
        cc_enter_collective(parent, invocation->entry->name, site);

    const int result = create(invocation, function, parent, site, &place);
    if (by_whole_parent)
        cc_leave_collective(parent);
    if (result != MPI_SUCCESS)
        return result;
    cc_comm_made(*made, site);

    cc_watched_comm *comm = join_child(invocation, function, parent, place.number, posted ? handle : *made);
    if (posted)
        cc_request_track(cc_argument_of(invocation, function, 'q').pointer,
                         &(cc_posted){.origin = cc_fault_origin(&parent->comm_slot, place.number,
                                                                invocation->entry->name, site),
                                      .made = comm,
                                      .handle = *made,
                                      .is_collective = true},
                         NULL);
    else if (comm)
        cc_comm_attach(*made, comm);
    return result;
}

/* The program chooses a tag freely, and a name must be safe to print and to parse. */
static void name_by_tag(cc_watched_comm *comm, const char *tag, uint64_t number, int leader)
{
    char shown[LONGEST_SHOWN_TAG + 1];

    snprintf(shown, sizeof shown, "%s", tag);
    for (char *letter = shown; *letter; letter++)
        if (!strchr(CC_ALPHANUMERIC "._-/:", *letter))
            *letter = '_';
    cc_comm_slot_name(&comm->comm_slot, "%s/%s#%llu@%d", comm->comm_slot.is.split ? "intercomm" : "group",
                      shown, (unsigned long long)number, leader);
}

/* These have no parent, so the call itself is on no channel. */
int cc_watch_creation_from_groups(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Comm *made = cc_argument_of(invocation, function, 'N').pointer;
    const char *tag = cc_argument_of(invocation, function, 'L').pointer;
    const int result = cc_proceed_unmatched(invocation, cc_site_of(invocation->caller));
    int leader = 0;

    if (result != MPI_SUCCESS || *made == MPI_COMM_NULL)
        return result;
    cc_comm_made(*made, cc_site_of(invocation->caller));
    if (cc_handle_of(invocation, function, 'E').errhandler != MPI_ERRORS_ARE_FATAL)
        cc_note_recovery();

    cc_watched_comm *comm = examine(*made, &leader);
    if (!comm)
        return result;

    const uint64_t channel = cc_mix(comm->comm_slot.is.channel, cc_key_of(tag)), number = times_made(channel);
    comm->comm_slot.is.channel = cc_mix(channel, number);
    name_by_tag(comm, tag, number, leader);
    cc_comm_slot_join(&comm->comm_slot);
    cc_comm_attach(*made, comm);
    return result;
}

/* Ranks free communicators at different times, or never, and no library minds. So this is no call to match.
 */
int cc_watch_free(const cc_invocation *invocation, const cc_mpi_function *function)
{
    const MPI_Comm *handle = cc_argument_of(invocation, function, 'N').pointer;
    const uint64_t site = cc_site_of(invocation->caller);
    cc_watched_comm *comm = handle ? cc_watched(*handle) : NULL;

    if (handle)
        cc_comm_freed(*handle);
    /* Those can still be started, and would go unseen. */
    if (comm && cc_has_persistent_messages(comm))
        cc_report_unpaired(cc_comm_slot_place(&comm->comm_slot, 0));
    if (comm && comm != world)
        cc_comm_slot_leave(&comm->comm_slot, invocation->entry->name, site, false);
    return cc_proceed_unmatched(invocation, site);
}
