/* MPI_Iallgatherv writes between the elements of a buffer in MPICH 4.0.2.
 * Trigger:  needs allgatherv, layout descending, algorithm tsp_brucks (6 of 8 tried), 2 ranks or more (tried
 *           up to 5), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-forced-bruck-iallgatherv-ignores-displacements.c -o mpich-forced-bruck-iallgatherv-ignores-displacements
 * Run:      /usr/bin/mpiexec.mpich -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IALLGATHERV_INTRA_ALGORITHM=tsp_brucks ./mpich-forced-bruck-iallgatherv-ignores-displacements
 * Expected: on rank 0, byte 0 of recv is 0x50, and the exit status is 0
 * Observed: on rank 0, byte 0 of recv is 0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int recv_counts[] = {2, 3};
static const int recv_displs[] = {6, 2};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    float *send = calloc(3, sizeof *send);
    float *recv = calloc(8, sizeof *recv);
    unsigned char *before = malloc(8 * sizeof *recv);
    memset(recv, 0x50 + rank % 32, 8 * sizeof *recv);
    memcpy(before, recv, 8 * sizeof *recv);
    MPI_Request request;
    MPI_Iallgatherv(send, rank + 2, MPI_FLOAT, recv, recv_counts, recv_displs, MPI_FLOAT, MPI_COMM_WORLD,
            &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < b + 2; i++) {
            const long at = 6 - b * 4 + i;
            memcpy(before + 4 * at, &recv[at], sizeof *recv); /* this may change */
        }
    for (size_t i = 0; i < 8 * sizeof *recv; i++)
        if (((unsigned char *)recv)[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of recv is %#x, but should be %#x\n", rank, (long)i,
                    ((unsigned char *)recv)[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
