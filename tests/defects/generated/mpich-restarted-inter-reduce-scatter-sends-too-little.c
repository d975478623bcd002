/* MPI_Reduce_scatter_block_init gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs reduce_scatter_block, form persistent, communicator inter (4 of 7 tried), 3 ranks or more
 *           (tried up to 3), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-restarted-inter-reduce-scatter-sends-too-little.c -o mpich-restarted-inter-reduce-scatter-sends-too-little
 * Run:      /usr/bin/mpiexec.mpich -n 3 ./mpich-restarted-inter-reduce-scatter-sends-too-little
 * Expected: on rank 1, recv[0] is 10, and the exit status is 0
 * Observed: on rank 1, recv[0] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };

static float input(int rank, long i) { return 1 + (i + 1) * (rank + 1) % 97; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 2 ? 1 : 0, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 2 ? 0 : 2, 1, &comm);

    float *send = calloc(2 * COUNT, sizeof *send);
    float *recv = calloc(2 * COUNT, sizeof *recv);
    MPI_Request request;
    MPI_Reduce_scatter_block_init(send, recv, rank == 2 ? 2 * COUNT : COUNT, MPI_FLOAT, MPI_SUM, comm,
            MPI_INFO_NULL, &request);
    for (int call = 0; call < 2; call++) {
        memset(recv, 0xff, 2 * COUNT * sizeof *recv);
        for (long i = 0; i < 2 * COUNT; i++)
            send[i] = input(rank, i + call);
        MPI_Start(&request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (long i = 0; i < (rank == 2 ? 2 * COUNT : COUNT); i++) {
            float expected = input(rank == 2 ? 0 : 2, (rank == 1 ? COUNT : 0) + i + call);
            for (int r = (rank == 2 ? 0 : 2) + 1; r <= (rank == 2 ? 1 : 2); r++)
                expected = expected + input(r, (rank == 1 ? COUNT : 0) + i + call);
            if (recv[i] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i],
                        expected);
        }
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
