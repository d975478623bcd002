/* iallgatherv_splits_by_own_type.c - a long MPI_Iallgatherv with an empty block loses all but one item.
 *
 * Its ring sends one item at a time, and each rank counts those by its own receive type.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  one block is empty, and one rank receives the other as a single large item.
 * Run:   mpicc iallgatherv_splits_by_own_type.c && mpirun -n 2 ./a.out
 * Exits: 0 if the defect does not show. If it does, rank 0 prints wrong floats, and rank 1 hangs. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 65536 };

int main(int argc, char **argv)
{
    static float mine[COUNT], all[COUNT];
    int rank, wrong = 0;
    MPI_Datatype block;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(COUNT, MPI_FLOAT, &block);
    MPI_Type_commit(&block);
    for (int i = 0; i < COUNT; i++)
        mine[i] = 1;

    const int counts[] = {0, rank ? COUNT : 1}, places[] = {0, 0};
    MPI_Iallgatherv(mine, rank * COUNT, MPI_FLOAT, all, counts, places, rank ? MPI_FLOAT : block,
                    MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        wrong += (int)all[i] != 1;
    printf("wrong floats on rank %d: seen %d, right 0\n", rank, wrong);
    fflush(stdout);
    MPI_Type_free(&block);
    MPI_Finalize();
    return wrong != 0;
}
