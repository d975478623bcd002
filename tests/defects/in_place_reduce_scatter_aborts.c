/* in_place_reduce_scatter_aborts.c - a long in-place reduce-scatter aborts after an empty block.
 *
 * A rank moves its result to the start of the buffer, and the library asserts that the two do not overlap.
 *
 * Shows: MPICH 4.0.2. Also MVAPICH 4.1.
 * When:  512 KiB or more in all, and a rank's block is longer than those before it together.
 *        With a forced pairwise or sched_pairwise, any size will do: "short" has two ints.
 * Run:   mpicc.mpich in_place_reduce_scatter_aborts.c && mpirun.mpich -n 2 ./a.out [short]
 * Exits: by a failed assertion if the defect shows, 1 on a wrong sum, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 2, COUNT = 1 << 17 };

int main(int argc, char **argv)
{
    static int data[COUNT];
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    const int counts[RANKS] = {0, argc > 1 && strcmp(argv[1], "short") == 0 ? 2 : COUNT};
    int rank, size, wrong = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);

    for (int i = 0; i < COUNT; i++)
        data[i] = 1;
    MPI_Reduce_scatter(in_place, data, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < counts[rank]; i++)
        wrong += data[i] != size;
    printf("wrong sums on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Finalize();
    return wrong != 0;
}
