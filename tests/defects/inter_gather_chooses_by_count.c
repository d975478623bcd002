/* inter_gather_chooses_by_count.c - two groups pick different algorithms for one gather.
 *
 * The choice goes by the number of items, and not of bytes. The root expects one message for all the blocks,
 * and gets the first block alone. The others stay behind for a later call. A scatter chooses likewise.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. Also MVAPICH 4.1.
 * When:  on an intercommunicator, the blocks add up to under 2,048 items in the type of one side only.
 * Run:   mpicc inter_gather_chooses_by_count.c && mpirun -n 3 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { SENDERS = 2, COUNT = 1024 };

int main(int argc, char **argv)
{
    static int mine[COUNT], seen[SENDERS * COUNT];
    int rank, size, wrong = 0;
    MPI_Comm group, inter;
    MPI_Datatype block;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != SENDERS + 1)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0, 0, &inter);
    MPI_Type_contiguous(COUNT, MPI_INT, &block);
    MPI_Type_commit(&block);
    for (int i = 0; i < COUNT; i++)
        mine[i] = 7;
    MPI_Gather(mine, COUNT, MPI_INT, seen, 1, block, rank == 0 ? MPI_ROOT : 0, inter);
    if (rank == 0) {
        for (int i = 0; i < SENDERS * COUNT; i++)
            wrong += seen[i] != 7;
        printf("wrong ints at the root: seen %d, right 0\n", wrong);
        fflush(stdout);
    }
    MPI_Type_free(&block);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
    MPI_Finalize();
    return wrong != 0;
}
