/* small_integer_sum_saturates.c - an 8- or 16-bit sum saturates at some indices and wraps at others.
 *
 * MPI sets no rule for overflow, so either answer would do, but equal inputs should give equal results.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11 on a processor with AVX; not with --mca op ^avx.
 * When:  a signed or unsigned sum overflows, and a step adds 16 bytes or more.
 * Run:   mpicc small_integer_sum_saturates.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 67 }; /* whole vectors of any width, and three elements for the scalar loop */

int main(int argc, char **argv)
{
    uint8_t mine[COUNT], seen[COUNT];
    int rank, size, differs = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    memset(mine, 200, sizeof mine);
    MPI_Allreduce(mine, seen, COUNT, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 1; i < COUNT; i++)
        differs |= seen[i] != seen[0];
    if (rank == 0)
        printf("SUM of %d times 200 as MPI_UINT8_T: seen %d at index 0 and %d at index %d, "
               "right one value at every index (%d if it wraps)\n",
               size, seen[0], seen[COUNT - 1], COUNT - 1, 200 * size % 256);
    MPI_Finalize();
    return differs;
}
