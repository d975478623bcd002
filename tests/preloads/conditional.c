/* Spoils the output of the calls that meet a condition of CONDITIONS, as in
 *
 *     reduce in_place=1 least_bytes=2052;bcast nonblocking=1 root_is_0=0
 *
 * It has bcast, reduce, allreduce and allgather, blocking and nonblocking, on intracommunicators. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *collective;
    const void *input;
    void *output;
    int count;
    MPI_Datatype type;
    MPI_Op op;
    int root;
    MPI_Comm comm;
    MPI_Request *request; /* NULL if it blocks */
} call;

static int is_near_power_of_2_times(long count, long base)
{
    while (base + 1 < count)
        base *= 2;
    return count >= base - 1;
}

static int holds(const call *c, const char *name, long value)
{
    int ranks, size;

    PMPI_Comm_size(c->comm, &ranks);
    PMPI_Type_size(c->type, &size);

    const long bytes = (long)size * c->count;
    const struct {
        const char *name;
        int holds;
    } conditions[] = {
        {"nonblocking", (c->request != NULL) == value},
        {"in_place",
         (c->input == MPI_IN_PLACE) == value}, // NOLINT(performance-no-int-to-ptr): MPI's constant
        {"root_is_0", (c->root == 0) == value},
        {"op_is_max", (c->op == MPI_MAX) == value},
        {"least_ranks", ranks >= value},
        {"least_bytes", bytes >= value},
        {"most_bytes", bytes <= value},
        {"near_multiple_of", value > 0 && (c->count + 1) % value <= 2},
        {"near_power_of_2_times", value > 0 && is_near_power_of_2_times(c->count, value)},
    };

    for (size_t i = 0; i < sizeof conditions / sizeof *conditions; i++)
        if (strcmp(conditions[i].name, name) == 0)
            return conditions[i].holds;
    abort();
}

static int meets(const call *c, char *conditions)
{
    int all = strcmp(strsep(&conditions, " "), c->collective) == 0;

    for (char *value; all && (value = strsep(&conditions, " "));) {
        const char *name = strsep(&value, "=");

        all = holds(c, name, strtol(value, NULL, 10));
    }
    return all;
}

static int fires(const call *c)
{
    const char *given = getenv("CONDITIONS");
    char *copy = strdup(given ? given : ""), *rest = copy;
    int is_inter, any = 0;

    PMPI_Comm_test_inter(c->comm, &is_inter);
    for (char *conditions; !is_inter && !any && (conditions = strsep(&rest, ";"));)
        any = meets(c, conditions);
    free(copy);
    return any;
}

/* Through MPI_Pack, so that no hole is written. */
static void spoil(const call *c)
{
    int room, bytes = 0, at = 0;

    PMPI_Pack_size(c->count, c->type, c->comm, &room);

    unsigned char *packed = malloc((size_t)room + 1);
    PMPI_Pack(c->output, c->count, c->type, packed, room, &bytes, c->comm);
    for (int i = 0; i < bytes; i++)
        packed[i] ^= 0x55;
    if (bytes)
        PMPI_Unpack(packed, bytes, &at, c->output, c->count, c->type, c->comm);
    free(packed);
}

/* `code` is that of the real call. */
static int finish(const call *c, int has_output, int code)
{
    if (code != MPI_SUCCESS || !has_output || !c->count || !fires(c))
        return code;
    if (c->request)
        code = PMPI_Wait(c->request, MPI_STATUS_IGNORE);
    spoil(c);
    return code;
}

static int is_rank(MPI_Comm comm, int which)
{
    int rank;

    PMPI_Comm_rank(comm, &rank);
    return rank == which;
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    return finish(&(call){"bcast", NULL, data, count, type, MPI_OP_NULL, root, comm, NULL},
                  !is_rank(comm, root), PMPI_Bcast(data, count, type, root, comm));
}

int MPI_Ibcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request *request)
{
    return finish(&(call){"bcast", NULL, data, count, type, MPI_OP_NULL, root, comm, request},
                  !is_rank(comm, root), PMPI_Ibcast(data, count, type, root, comm, request));
}

int MPI_Reduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm)
{
    return finish(&(call){"reduce", in, out, count, type, op, root, comm, NULL}, is_rank(comm, root),
                  PMPI_Reduce(in, out, count, type, op, root, comm));
}

int MPI_Ireduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
                MPI_Request *request)
{
    return finish(&(call){"reduce", in, out, count, type, op, root, comm, request}, is_rank(comm, root),
                  PMPI_Ireduce(in, out, count, type, op, root, comm, request));
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    return finish(&(call){"allreduce", in, out, count, type, op, 0, comm, NULL}, 1,
                  PMPI_Allreduce(in, out, count, type, op, comm));
}

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request)
{
    return finish(&(call){"allreduce", in, out, count, type, op, 0, comm, request}, 1,
                  PMPI_Iallreduce(in, out, count, type, op, comm, request));
}

int MPI_Allgather(const void *in, int in_count, MPI_Datatype in_type, void *out, int count, MPI_Datatype type,
                  MPI_Comm comm)
{
    return finish(&(call){"allgather", in, out, count, type, MPI_OP_NULL, 0, comm, NULL}, 1,
                  PMPI_Allgather(in, in_count, in_type, out, count, type, comm));
}

int MPI_Iallgather(const void *in, int in_count, MPI_Datatype in_type, void *out, int count,
                   MPI_Datatype type, MPI_Comm comm, MPI_Request *request)
{
    return finish(&(call){"allgather", in, out, count, type, MPI_OP_NULL, 0, comm, request}, 1,
                  PMPI_Iallgather(in, in_count, in_type, out, count, type, comm, request));
}
