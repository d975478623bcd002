/* MPI_Ibcast changes its input in MPICH 4.0.2.
 * Trigger:  needs bcast, root not 0, algorithm tsp_scatterv_recexch_allgatherv (5 of 7 tried), 3 or 5 or 6 or
 *           7 or 8 ranks (tried up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-forced-ibcast-ignores-root.c -o mpich-forced-ibcast-ignores-root
 * Run:      /usr/bin/mpiexec.mpich -n 3 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IBCAST_INTRA_ALGORITHM=tsp_scatterv_recexch_allgatherv ./mpich-forced-ibcast-ignores-root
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
    for (long i = 0; rank == 1 && i < COUNT; i++)
        buffer[i] = input(rank, i);
    memcpy(before, buffer, COUNT * sizeof *buffer);
    MPI_Request request;
    MPI_Ibcast(buffer, COUNT, MPI_FLOAT, 1, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (long i = 0; rank != 1 && i < COUNT; i++) {
        memcpy(before + 4 * i, &buffer[i], sizeof *buffer); /* this may change */
    }
    for (size_t i = 0; i < COUNT * sizeof *buffer; i++)
        if (((unsigned char *)buffer)[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of buffer is %#x, but should be %#x\n", rank, (long)i,
                    ((unsigned char *)buffer)[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
