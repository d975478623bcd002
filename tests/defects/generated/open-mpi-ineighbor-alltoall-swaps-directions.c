/* MPI_Ineighbor_alltoall gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs neighbor_alltoall or neighbor_alltoallv or neighbor_alltoallw, form nonblocking or
 *           persistent, topology ring or torus, 1 or 2 ranks (tried up to 8)
 * Build:    /usr/bin/mpicc.openmpi open-mpi-ineighbor-alltoall-swaps-directions.c -o open-mpi-ineighbor-alltoall-swaps-directions
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-ineighbor-alltoall-swaps-directions
 * Expected: on rank 0, recv[0] is 10001, and the exit status is 0
 * Observed: on rank 0, recv[0] is 10000 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };
static const int dims[] = {1, 1};

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm topology;
    MPI_Cart_create(MPI_COMM_WORLD, 1, dims, (int[]){1, 1}, 0, &topology);

    float *send = calloc(2 * COUNT, sizeof *send);
    float *recv = calloc(2 * COUNT, sizeof *recv);
    memset(recv, 0xff, 2 * COUNT * sizeof *recv);
    for (long i = 0; i < 2 * COUNT; i++)
        send[i] = input(rank, i);
    MPI_Request request;
    MPI_Ineighbor_alltoall(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, topology, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < COUNT; i++) {
            const long at = b * COUNT + i;
            float expected = input(0, COUNT - b * COUNT + i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
