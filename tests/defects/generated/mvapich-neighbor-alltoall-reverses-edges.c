/* MPI_Neighbor_alltoall gives a wrong result in MVAPICH 4.1.
 * Trigger:  needs neighbor_alltoall or neighbor_alltoallv or neighbor_alltoallw, topology multigraph or
 *           directed_multigraph, 2 ranks or more (tried up to 8)
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-neighbor-alltoall-reverses-edges.c -o mvapich-neighbor-alltoall-reverses-edges
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-neighbor-alltoall-reverses-edges
 * Expected: on rank 0, recv[0] is 20000, and the exit status is 0
 * Observed: on rank 0, recv[0] is 20001 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };
static const int edges[] = {1, 0, 1, 0, 0};
static const int ends[] = {3, 5};
static const int recv_indices[][3] = {{0, COUNT, COUNT}, {0, 2 * COUNT, 0}};
static const int recv_sources[][3] = {{1, 0, 1}, {0, 0, 0}};

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm topology;
    MPI_Graph_create(MPI_COMM_WORLD, 2, ends, edges, 0, &topology);

    float *send = calloc(3 * COUNT, sizeof *send);
    float *recv = calloc(3 * COUNT, sizeof *recv);
    memset(recv, 0xff, 3 * COUNT * sizeof *recv);
    for (long i = 0; i < (rank == 0 ? 3 * COUNT : 2 * COUNT); i++)
        send[i] = input(rank, i);
    MPI_Neighbor_alltoall(send, COUNT, MPI_FLOAT, recv, COUNT, MPI_FLOAT, topology);
    for (int b = 0; b < (rank == 0 ? 3 : 2); b++)
        for (long i = 0; i < COUNT; i++) {
            const long at = b * COUNT + i;
            float expected = input(recv_sources[rank][b], recv_indices[rank][b] + i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, at, recv[at],
                        expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
