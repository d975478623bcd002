/* MPI_Neighbor_alltoall gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs neighbor_alltoall, topology torus or directed_multigraph, 1 rank (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-neighbor-alltoall-reverses-edges.c -o mpich-neighbor-alltoall-reverses-edges
 * Run:      /usr/bin/mpiexec.mpich -n 1 ./mpich-neighbor-alltoall-reverses-edges
 * Expected: on rank 0, recv[0] is 10001, and the exit status is 0
 * Observed: on rank 0, recv[0] is 10003 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };
static const int dims[] = {1, 1};
static const int recv_indices[] = {COUNT, 0, 3 * COUNT, 2 * COUNT};

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm topology;
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){1, 1}, 0, &topology);

    float *send = calloc(4 * COUNT, sizeof *send);
    float *recv = calloc(4 * COUNT, sizeof *recv);
    memset(recv, 0xff, 4 * COUNT * sizeof *recv);
    for (long i = 0; i < 4 * COUNT; i++)
        send[i] = input(rank, i);
    MPI_Neighbor_alltoall(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, topology);
    for (int b = 0; b < 4; b++)
        for (long i = 0; i < COUNT; i++) {
            const long at = b * COUNT + i;
            float expected = input(0, recv_indices[b] + i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
