/* forced_reduce_scatter_does_not_decline.c - a forced algorithm takes calls that it should pass on.
 *
 * It needs equal blocks and a power of two of ranks. Other algorithms with such needs fall back.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. A build without assertions gives wrong sums, or overruns its memory.
 *        MVAPICH 4.1 aborts too.
 * When:  noncommutative, on a number of ranks that is no power of two.
 *        "unequal", with noncommutative or sched_noncommutative: the blocks differ in length.
 * Run:   mpicc.mpich forced_reduce_scatter_does_not_decline.c && MPIR_CVAR_DEVICE_COLLECTIVES=none \
 *            MPIR_CVAR_REDUCE_SCATTER_INTRA_ALGORITHM=noncommutative mpirun.mpich -n 3 ./a.out
 * Exits: 1 or by a crash if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RANKS = 16, LONGEST = 2 };

int main(int argc, char **argv)
{
    const int unequal = argc > 1 && strcmp(argv[1], "unequal") == 0;
    int mine[MOST_RANKS * LONGEST], seen[LONGEST] = {0}, counts[MOST_RANKS], rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);

    for (int i = 0; i < size; i++)
        counts[i] = unequal && i == 0 ? 1 : LONGEST;
    for (int i = 0; i < size * LONGEST; i++)
        mine[i] = 1;
    MPI_Reduce_scatter(mine, seen, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    const int last = seen[counts[rank] - 1];

    printf("last sum on rank %d: seen %d, right %d\n", rank, last, size);
    MPI_Finalize();
    return last != size;
}
