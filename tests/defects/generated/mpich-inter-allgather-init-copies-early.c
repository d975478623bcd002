/* MPI_Allgather_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs allgather, form persistent, communicator inter or inter_split (6 of 7 tried), idiom not
 *           new_comms (8 of 14 tried), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-inter-allgather-init-copies-early.c -o mpich-inter-allgather-init-copies-early
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-inter-allgather-init-copies-early
 * Expected: on rank 0, recv[0] is 20000, and the exit status is 0
 * Observed: on rank 0, recv[0] is 0 */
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
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 1, &comm);

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    MPI_Request request;
    MPI_Allgather_init(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, comm, MPI_INFO_NULL, &request);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = input(rank, i);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (long i = 0; i < COUNT; i++) {
        float expected = input(rank == 0 ? 1 : 0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i], expected);
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
