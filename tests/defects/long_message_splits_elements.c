/* long_message_splits_elements.c - a message is cut short where a fragment ends inside an element.
 *
 * An allgather on an intercommunicator forwards packed bytes to a receiver whose memory has holes.
 *
 * Shows: MPICH 4.0.2 and 5.0.2, both built on UCX.
 * When:  a message of over 8 KiB, with elements of 6, 12, 20 or 32 bytes.
 * Run:   mpicc.mpich long_message_splits_elements.c && mpirun.mpich -n 2 ./a.out
 * Exits: by an MPI error if the defect shows, 1 on a wrong result, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 3000, RANKS = 2 };

int main(int argc, char **argv)
{
    static struct {
        double value;
        int index;
    } mine[COUNT], seen[COUNT];
    int rank, size, wrong = 0;
    MPI_Comm inter;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (int i = 0; i < COUNT; i++)
        mine[i].index = i + 1;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
    MPI_Allgather(mine, COUNT, MPI_DOUBLE_INT, seen, COUNT, MPI_DOUBLE_INT, inter);
    for (int i = 0; i < COUNT; i++)
        wrong += seen[i].index != mine[i].index;
    printf("wrong elements on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Comm_free(&inter);
    MPI_Finalize();
    return wrong != 0;
}
