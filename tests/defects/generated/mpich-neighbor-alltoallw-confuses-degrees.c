/* MPI_Neighbor_alltoallw gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs neighbor_alltoallw, the call with int counts, topology one_way, 2 ranks or more (tried up
 *           to 2)
 * Build:    /usr/bin/mpicc.mpich mpich-neighbor-alltoallw-confuses-degrees.c -o mpich-neighbor-alltoallw-confuses-degrees
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-neighbor-alltoallw-confuses-degrees
 * Expected: on rank 1, recv[0] is 10000, and the exit status is 0
 * Observed: on rank 1, recv[0] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 };
static const int sources[] = {0, 0};
static const int destinations[] = {1, 0};
static const int send_counts[] = {COUNT};
static const MPI_Aint send_displs[] = {0};
static const int recv_counts[] = {COUNT};
static const MPI_Aint recv_displs[] = {0};

static float input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    int *volatile unweighted = MPI_UNWEIGHTED; /* compilers warn of the bare constant */
    MPI_Comm topology;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank, sources, unweighted, rank == 0 ? 1 : 0, destinations,
            unweighted, MPI_INFO_NULL, 0, &topology);

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; rank == 0 && i < COUNT; i++)
        send[i] = input(rank, i);
    MPI_Datatype send_types[] = {MPI_FLOAT};
    MPI_Datatype recv_types[] = {MPI_FLOAT};
    MPI_Neighbor_alltoallw(send, send_counts, send_displs, send_types, recv, recv_counts, recv_displs,
            recv_types, topology);
    for (long i = 0; rank != 0 && i < COUNT; i++) {
        float expected = input(0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, recv[i], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
