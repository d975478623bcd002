/* MPI_Scatter_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs scatter, form persistent, communicator not inter or inter_split (6 of 7 tried), algorithm
 *           not tsp_tree, 2 ranks or more (tried up to 2), idiom not remapped or changing_counts or new_comms
 * Build:    /usr/bin/mpicc.mpich mpich-restarted-scatter-sends-too-little.c -o mpich-restarted-scatter-sends-too-little
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-restarted-scatter-sends-too-little
 * Expected: on rank 1, recv[0] is 10002, and the exit status is 0
 * Observed: on rank 1, recv[0] is -nan */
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

    float *send = calloc(2 * COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    MPI_Request request;
    MPI_Scatter_init(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request);
    for (int call = 0; call < 2; call++) {
        memset(recv, 0xff, COUNT * sizeof *recv);
        for (long i = 0; rank == 0 && i < 2 * COUNT; i++)
            send[i] = input(rank, i + call);
        MPI_Start(&request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (long i = 0; i < COUNT; i++) {
            float expected = input(0, rank * COUNT + i + call);
            if (recv[i] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i],
                        expected);
        }
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
