/* MPI_Allgather gives a wrong result in MVAPICH 4.1.
 * Trigger:  needs allgather, in place, algorithm osu_gather_bcast, 2 ranks or more (tried up to 8)
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-forced-in-place-allgather-loses-blocks.c -o mvapich-forced-in-place-allgather-loses-blocks
 * Run:      $PREFIX/bin/mpiexec -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_ALLGATHER_INTRA_ALGORITHM=osu_gather_bcast LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-forced-in-place-allgather-loses-blocks
 * Expected: on rank 0, recv[1] is 20000, and the exit status is 0
 * Observed: on rank 0, recv[1] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    float *recv = calloc(2 * COUNT, sizeof *recv);
    memset(recv, 0xff, 2 * COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        recv[rank * COUNT + i] = input(rank, i);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, recv, COUNT, MPI_FLOAT, MPI_COMM_WORLD);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < COUNT; i++) {
            const long at = b * COUNT + i;
            float expected = input(b, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
