/* MPI_Gather_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs gather, form persistent, not in place
 * Build:    /usr/bin/mpicc.mpich mpich-gather-init-copies-early.c -o mpich-gather-init-copies-early
 * Run:      /usr/bin/mpiexec.mpich -n 1 ./mpich-gather-init-copies-early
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
    MPI_Request request;
    MPI_Gather_init(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = input(rank, i);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (long i = 0; i < COUNT; i++) {
        float expected = input(0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i], expected);
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
