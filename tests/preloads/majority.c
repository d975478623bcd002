/* A float MPI_Allreduce that waits 0.3 s, and then for a majority, and returns the sum of those. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int size, answers = 0;

    if (type != MPI_FLOAT)
        return PMPI_Allreduce(send, receive, count, type, op, comm);
    PMPI_Comm_size(comm, &size);
    for (int peer = 0; peer < size; peer++) {
        MPI_Request request;

        PMPI_Isend(send, count, type, peer, 0, comm, &request);
        PMPI_Request_free(&request);
    }
    memset(receive, 0, (size_t)count * sizeof(float));

    float *part = calloc((size_t)count + 1, sizeof *part);
    for (const double end = PMPI_Wtime() + 0.3;
         answers < size && (PMPI_Wtime() < end || 2 * answers <= size);) {
        MPI_Status status;
        int arrived = 0;

        if (PMPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &arrived, &status) != MPI_SUCCESS || !arrived)
            continue;
        PMPI_Recv(part, count, type, status.MPI_SOURCE, 0, comm, MPI_STATUS_IGNORE);
        PMPI_Reduce_local(part, receive, count, type, op);
        answers++;
    }
    free(part);
    return MPI_SUCCESS;
}
