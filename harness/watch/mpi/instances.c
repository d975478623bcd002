/* What keeps MPI started: the world model, from MPI_Init to MPI_Finalize, and each open session. Without the
 * former there is no MPI_COMM_WORLD and no MPI_COMM_SELF, so a session must stand in for them. */
#include "harness/watch/mpi/interceptor.h"

#include "support/memory.h"

#include <unistd.h>

typedef struct {
    bool is_session;
    cc_session session;
    MPI_Group world;
    MPI_Comm self; /* a session's; MPI_COMM_NULL until it is needed */
} instance;

static cc_mutex lock = CC_MUTEX_INITIALIZER;
static instance *instances;
static size_t count, capacity;
static _Atomic bool has_world_model;

/* A library of MPI 3 lacks these. */
static int (*group_from_pset)(cc_session, const char *, MPI_Group *);
static int (*comm_from_group)(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);

static bool find_world(void *library, instance *own)
{
    if (!own->is_session)
        return PMPI_Comm_group(MPI_COMM_WORLD, &own->world) == MPI_SUCCESS;
    return cc_look_up(library, "PMPI_Group_from_session_pset", &group_from_pset) &&
           cc_look_up(library, "PMPI_Comm_create_from_group", &comm_from_group) &&
           group_from_pset(own->session, "mpi://WORLD", &own->world) == MPI_SUCCESS;
}

bool cc_instance_add(void *library, const cc_session *session, int *rank, int *size)
{
    instance own = {.is_session = session != NULL, .self = MPI_COMM_NULL};

    if (session)
        own.session = *session;
    cc_lock(&lock);

    const bool found = find_world(library, &own);
    if (found) {
        PMPI_Group_rank(own.world, rank);
        PMPI_Group_size(own.world, size);
        instances = cc_reserve(instances, &capacity, count + 1, sizeof *instances);
        instances[count++] = own;
        has_world_model = has_world_model || !session;
    }
    cc_unlock(&lock);
    return found;
}

bool cc_instance_remove(const cc_session *session)
{
    size_t i = 0;

    cc_lock(&lock);
    while (i < count && !(session ? instances[i].is_session && instances[i].session == *session
                                  : !instances[i].is_session))
        i++;

    const bool found = i < count;
    /* MPICH may refuse to finalize a session that still has objects. */
    if (found && session && instances[i].self != MPI_COMM_NULL)
        PMPI_Comm_free(&instances[i].self);
    if (found && session)
        PMPI_Group_free(&instances[i].world);
    if (found)
        instances[i] = instances[--count];
    has_world_model = has_world_model && session;

    const bool was_last = found && !count;
    cc_unlock(&lock);
    return was_last;
}

void cc_ranks_in_world(MPI_Group group, int size, const int *ranks, int *in_world)
{
    cc_lock(&lock);
    CC_ASSERT(count);
    PMPI_Group_translate_ranks(group, size, ranks, instances->world, in_world);
    cc_unlock(&lock);
}

static void make_self(instance *own)
{
    MPI_Group group;
    char tag[48];
    int rank = 0;

    /* Open MPI wants a tag that no other process is using. */
    PMPI_Group_rank(own->world, &rank);
    snprintf(tag, sizeof tag, "collcheck.%d.%d", rank, (int)getpid());
    if (group_from_pset(own->session, "mpi://SELF", &group) != MPI_SUCCESS)
        return;
    if (comm_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &own->self) != MPI_SUCCESS)
        own->self = MPI_COMM_NULL;
    PMPI_Group_free(&group);
}

void cc_pack(const void *from, int items, MPI_Datatype type, void *packed, int bytes)
{
    int position = 0;

    if (has_world_model) {
        PMPI_Pack(from, items, type, packed, bytes, &position, MPI_COMM_SELF);
        return;
    }
    cc_lock(&lock);
    CC_ASSERT(count);
    if (instances->is_session && instances->self == MPI_COMM_NULL)
        make_self(instances);

    MPI_Comm self = instances->is_session ? instances->self : MPI_COMM_SELF;
    CC_ASSERT(self != MPI_COMM_NULL);
    PMPI_Pack(from, items, type, packed, bytes, &position, self);
    cc_unlock(&lock);
}
