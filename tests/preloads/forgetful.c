/* MPI_Iallreduce takes the maximum instead, but only on a communicator smaller than the job began with. */
#include <mpi.h>

int MPI_Iallreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request)
{
    static int first_size;
    int size;

    PMPI_Comm_size(comm, &size);
    first_size = first_size ? first_size : size;
    return PMPI_Iallreduce(send, receive, count, type, size < first_size ? MPI_MAX : op, comm, request);
}
