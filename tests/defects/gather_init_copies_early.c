/* gather_init_copies_early.c - a persistent gather takes its input when it is created, not when it starts.
 *
 * Shows: MPICH 4.0.2 to 4.2.1. Also Intel MPI 2021.18.1.
 * When:  always for the root's own block, unless in place, and for every block of less than 1 KiB.
 * Run:   mpicc.mpich gather_init_copies_early.c && mpirun.mpich -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not or if the library predates MPI 4. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int wrong = 0;

    MPI_Init(&argc, &argv);
#if MPI_VERSION >= 4
    int mine = -1, rank, size;
    MPI_Request request;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int *seen = calloc((size_t)size, sizeof *seen);
    if (!seen)
        abort();
    MPI_Gather_init(&mine, 1, MPI_INT, seen, 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    mine = 7;
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < size && rank == 0; i++) {
        printf("block of rank %d: seen %d, right 7\n", i, seen[i]);
        wrong |= seen[i] != 7;
    }
    MPI_Request_free(&request);
    free(seen);
#endif
    MPI_Finalize();
    return wrong;
}
