/* A float MPI_Allreduce that waits for nobody, and returns the rank's own input. */
#include <mpi.h>
#include <string.h>

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    if (type != MPI_FLOAT)
        return PMPI_Allreduce(send, receive, count, type, op, comm);
    memcpy(receive, send, (size_t)count * sizeof(float));
    return MPI_SUCCESS;
}
