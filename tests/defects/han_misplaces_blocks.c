/* han_misplaces_blocks.c - a scatter across hosts gives ranks each other's blocks.
 *
 * Shows: Open MPI 5.0.11, whose component han serves jobs on several hosts. Not with OMPI_MCA_coll=^han.
 * When:  a host's ranks are not neighbours in the communicator, and the root is 2 or 3.
 * Run:   mpicc han_misplaces_blocks.c && mpirun --host a:2,b:2 -n 4 ./a.out
 * Exits: 1 if the defect shows, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const int blocks[4] = {0, 1, 2, 3};
    int rank, got = -1;
    MPI_Comm rotated;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, (rank + 3) % 4, &rotated);
    MPI_Comm_rank(rotated, &rank);
    MPI_Scatter(blocks, 1, MPI_INT, &got, 1, MPI_INT, 2, rotated);
    if (got != rank)
        printf("WRONG on rank %d: it got the block of rank %d\n", rank, got);
    MPI_Comm_free(&rotated);
    MPI_Finalize();
    return got != rank;
}
