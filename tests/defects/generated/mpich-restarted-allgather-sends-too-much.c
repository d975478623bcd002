/* MPI_Allgather_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs allgather, form persistent, 524,280 bytes over all ranks or less, 2 or 4 or 8 ranks (tried
 *           up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-restarted-allgather-sends-too-much.c -o mpich-restarted-allgather-sends-too-much
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-restarted-allgather-sends-too-much
 * Expected: on rank 0, recv[1] is 20001, and the exit status is 0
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

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(2 * COUNT, sizeof *recv);
    MPI_Request request;
    MPI_Allgather_init(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request);
    for (int call = 0; call < 2; call++) {
        memset(recv, 0xff, 2 * COUNT * sizeof *recv);
        for (long i = 0; i < COUNT; i++)
            send[i] = input(rank, i + call);
        MPI_Start(&request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (int b = 0; b < 2; b++)
            for (long i = 0; i < COUNT; i++) {
                const long at = b * COUNT + i;
                float expected = input(b, i + call);
                if (recv[at] != expected && !wrong++)
                    printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                            expected);
            }
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
