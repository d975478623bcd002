/* MPI_Bcast changes its input in MVAPICH 4.1.
 * Trigger:  needs bcast, root not 0, algorithm osu_pipelined
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-forced-bcast-ignores-root.c -o mvapich-forced-bcast-ignores-root
 * Run:      $PREFIX/bin/mpiexec -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_BCAST_INTRA_ALGORITHM=osu_pipelined LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-forced-bcast-ignores-root
 * Expected: on rank 1, byte 0 of buffer is 0, and the exit status is 0
 * Observed: on rank 1, byte 0 of buffer is 0x50 */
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

    float *buffer = calloc(COUNT, sizeof *buffer);
    unsigned char *before = malloc(COUNT * sizeof *buffer);
    memset(buffer, 0x50 + rank % 32, COUNT * sizeof *buffer);
    for (long i = 0; rank != 0 && i < COUNT; i++)
        buffer[i] = input(rank, i);
    memcpy(before, buffer, COUNT * sizeof *buffer);
    MPI_Bcast(buffer, COUNT, MPI_FLOAT, 1, MPI_COMM_WORLD);
    for (long i = 0; rank == 0 && i < COUNT; i++) {
        memcpy(before + 4 * i, &buffer[i], sizeof *buffer); /* this may change */
    }
    for (size_t i = 0; i < COUNT * sizeof *buffer; i++)
        if (((unsigned char *)buffer)[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of buffer is %#x, but should be %#x\n", rank, (long)i,
                    ((unsigned char *)buffer)[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
