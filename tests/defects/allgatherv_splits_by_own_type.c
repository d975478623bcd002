/* allgatherv_splits_by_own_type.c - each rank cuts a large allgatherv into pieces by its own receive type.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. MVAPICH 4.1 is like the latter.
 * When:  the blocks are large, and one rank describes the same floats with another type.
 * Run:   mpicc.mpich allgatherv_splits_by_own_type.c && mpirun.mpich -n 4 ./a.out
 * Exits: 0 if the defect does not show. If it does, rank 3 prints wrong floats, and the others hang.
 *        MPICH 5.0.2 aborts instead. */
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 4, COUNT = 65536 };

int main(int argc, char **argv)
{
    static float mine[COUNT], all[RANKS * COUNT];
    int counts[RANKS], places[RANKS], rank, size, wrong = 0;
    MPI_Datatype block;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Type_contiguous(COUNT, MPI_FLOAT, &block);
    MPI_Type_commit(&block);
    for (int i = 0; i < COUNT; i++)
        mine[i] = (float)rank;
    for (int i = 0; i < RANKS; i++) {
        counts[i] = rank == 3 ? 1 : COUNT;
        places[i] = i * counts[i];
    }

    MPI_Datatype type = rank == 3 ? block : MPI_FLOAT;
    MPI_Allgatherv(mine, counts[rank], type, all, counts, places, type, MPI_COMM_WORLD);
    for (int i = 0; i < RANKS * COUNT; i++)
        wrong += (int)all[i] != i / COUNT;
    printf("wrong floats on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Type_free(&block);
    MPI_Finalize();
    return wrong != 0;
}
