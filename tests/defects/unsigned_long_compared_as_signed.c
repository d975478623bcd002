/* unsigned_long_compared_as_signed.c - MAX and MIN compare MPI_UNSIGNED_LONG as signed.
 *
 * Shows: Open MPI 4.1.4.
 * When:  a value with its top bit set, at any count. MPI_UINT64_T is not affected.
 * Run:   mpicc unsigned_long_compared_as_signed.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const unsigned long right = ULONG_MAX;
    unsigned long mine = rank == 0 ? right : 1, seen = 0;

    MPI_Allreduce(&mine, &seen, 1, MPI_UNSIGNED_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("MAX of %lu and 1 as MPI_UNSIGNED_LONG: seen %lu, right %lu\n", right, seen, right);
    MPI_Finalize();
    return seen != right;
}
