/* Goes wrong outside the plain calls, as FRAGILE says: "finalize" or "third_call". Creating a persistent
 * barrier always aborts. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int is_chosen(const char *name)
{
    const char *chosen = getenv("FRAGILE");

    return chosen && strcmp(chosen, name) == 0;
}

int MPI_Finalize(void)
{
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
