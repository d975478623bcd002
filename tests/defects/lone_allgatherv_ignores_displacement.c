/* lone_allgatherv_ignores_displacement.c - on one rank, allgatherv puts its block at displacement 0.
 *
 * Shows: MPICH 4.0.2.
 * When:  not in place, with less than 512 KiB.
 * Run:   mpicc.mpich lone_allgatherv_ignores_displacement.c && mpirun.mpich -n 1 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const int mine = 7, count = 1, displacement = 1;
    int seen[2] = {0};

    MPI_Init(&argc, &argv);
    MPI_Allgatherv(&mine, 1, MPI_INT, seen, &count, &displacement, MPI_INT, MPI_COMM_SELF);
    printf("7 gathered at displacement 1: seen %d %d, right 0 7\n", seen[0], seen[1]);
    MPI_Finalize();
    return seen[0] != 0 || seen[1] != mine;
}
