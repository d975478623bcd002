/* A float MPI_Reduce that is always right, but adds in the opposite order from its fifth call on. */
#include <mpi.h>

int MPI_Reduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm)
{
    enum { MOST_RANKS = 8, MOST_ELEMENTS = 1024 };
    static float all[MOST_RANKS * MOST_ELEMENTS];
    static int calls;
    int rank, size;

    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    if (type != MPI_FLOAT || op != MPI_SUM || size > MOST_RANKS || count > MOST_ELEMENTS)
        return PMPI_Reduce(send, receive, count, type, op, root, comm);
    calls++;

    const int code = PMPI_Gather(send, count, type, all, count, type, root, comm);
    for (int i = 0; rank == root && i < count; i++) {
        float sum = -0.0F;

        for (int k = 0; k < size; k++)
            sum += all[(calls < 5 ? k : size - 1 - k) * count + i];
        ((float *)receive)[i] = sum;
    }
    return code;
}
