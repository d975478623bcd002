/* A ring allgather that sends on the program's own communicator, where its messages can meet the program's.
 */
#include <mpi.h>

int MPI_Allgather(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
                  MPI_Datatype type, MPI_Comm comm)
{
    MPI_Aint lower_bound, extent;
    int rank, size, code = MPI_SUCCESS;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Type_get_extent(type, &lower_bound, &extent);
    for (int step = 1; code == MPI_SUCCESS && step <= size; step++) {
        const int from = (rank + size - step) % size;

        code = MPI_Sendrecv(send, send_count, send_type, (rank + step) % size, 7,
                            (char *)receive + extent * count * from, count, type, from, 7, comm,
                            MPI_STATUS_IGNORE);
    }
    return code;
}
