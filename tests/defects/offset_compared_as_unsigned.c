/* offset_compared_as_unsigned.c - MAX and MIN compare MPI_OFFSET as unsigned.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11.
 * When:  values of both signs, at any count. MPI_AINT and MPI_COUNT are not affected.
 * Run:   mpicc offset_compared_as_unsigned.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const MPI_Offset right = 5;
    MPI_Offset mine = rank == 0 ? right : -1, seen = 0;

    MPI_Allreduce(&mine, &seen, 1, MPI_OFFSET, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("MAX of %lld and -1 as MPI_OFFSET: seen %lld, right %lld\n", (long long)right, (long long)seen,
               (long long)right);
    MPI_Finalize();
    return seen != right;
}
