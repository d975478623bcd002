/* Goes wrong outside the plain calls, or not each time, as FRAGILE says. Creating a persistent barrier always
 * aborts. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static int is_chosen(const char *name)
{
    const char *chosen = getenv("FRAGILE");

    return chosen && strcmp(chosen, name) == 0;
}

static int has_had_long_gather;

static void hang_if(int condition)
{
    if (condition)
        for (;;)
            pause();
}

int MPI_Gather(const void *in, int in_count, MPI_Datatype in_type, void *out, int count, MPI_Datatype type,
               int root, MPI_Comm comm)
{
    has_had_long_gather |= in != MPI_IN_PLACE && in_count >= 5; // NOLINT(performance-no-int-to-ptr)
    return PMPI_Gather(in, in_count, in_type, out, count, type, root, comm);
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    const int code = PMPI_Allreduce(in, out, count, type, op, comm);
    unsigned char chance = 0;
    static int calls;

    if (is_chosen("slow"))
        usleep(300);
    if (is_chosen("now_and_then") && getrandom(&chance, 1, 0) != 1)
        abort();
    if (is_chosen("first_calls") && ++calls <= 6 && count)
        chance = 255;
    if (type == MPI_FLOAT && count && (chance > 250 || (is_chosen("after_gather") && has_had_long_gather)))
        *(float *)out = -1e30F;
    return code;
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made)
{
    hang_if(is_chosen("create_group"));
    return PMPI_Comm_create_group(comm, group, tag, made);
}

int MPI_Finalize(void)
{
    hang_if(is_chosen("finalize_after_gather") && has_had_long_gather);
    if (is_chosen("finalize"))
        abort();
    return PMPI_Finalize();
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    static int calls;

    return is_chosen("third_call") && ++calls == 3 ? MPI_SUCCESS
                                                   : PMPI_Bcast(buffer, count, type, root, comm);
}

#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#define BARRIER_INIT MPIX_Barrier_init
#else
#define BARRIER_INIT MPI_Barrier_init
#endif

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
int BARRIER_INIT(MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    (void)comm, (void)info, (void)request;
    abort();
}
