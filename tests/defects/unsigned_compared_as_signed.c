/* unsigned_compared_as_signed.c - MAX and MIN compare unsigned types as signed.
 *
 * Shows: MPICH 4.0.2.
 * When:  a value with its top bit set, in any unsigned type and at any count.
 * Run:   mpicc.mpich unsigned_compared_as_signed.c && mpirun.mpich -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const unsigned right = UINT_MAX;
    unsigned mine = rank == 0 ? right : 1, seen = 0;

    MPI_Allreduce(&mine, &seen, 1, MPI_UNSIGNED, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("MAX of %u and 1 as MPI_UNSIGNED: seen %u, right %u\n", right, seen, right);
    MPI_Finalize();
    return seen != right;
}
