/* MPI_Igather gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs gather, not in place, algorithm tsp_tree, 1 rank (tried up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-forced-lone-igather-moves-nothing.c -o mpich-forced-lone-igather-moves-nothing
 * Run:      /usr/bin/mpiexec.mpich -n 1 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IGATHER_INTRA_ALGORITHM=tsp_tree ./mpich-forced-lone-igather-moves-nothing
 * Expected: on rank 0, recv[0] is 10000, and the exit status is 0
 * Observed: on rank 0, recv[0] is -nan */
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

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = input(rank, i);
    MPI_Request request;
    MPI_Igather(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (long i = 0; i < COUNT; i++) {
        float expected = input(0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
