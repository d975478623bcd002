/* MPI_Ialltoallw hangs in Open MPI 5.0.11.
 * Trigger:  needs alltoallw, 4 ranks (tried up to 5), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-empty-ialltoallw-hangs.c -o open-mpi-empty-ialltoallw-hangs
 * Run:      $PREFIX/bin/mpiexec -n 4 --oversubscribe env LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-empty-ialltoallw-hangs
 * Expected: every rank returns, and the exit status is 0
 * Observed: the call had not returned everywhere after 1.02 s. Call 1, by world rank: 0, 3 inside it; 1, 2
 *           had returned */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct { int value; int index; } pair;
static const int recv_counts[][4] = {{0, 0, 0, 19}, {0, 0, 0, 0}, {0, 0, 0, 0}, {19, 0, 0, 0}};
static const int recv_displs[][4] = {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 152, 152, 152}};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(3);

    pair *recv = calloc(19, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Ialltoallw\n", rank);
    MPI_Datatype recv_types[] = {MPI_2INT, MPI_2INT, MPI_2INT, MPI_2INT};
    MPI_Request request;
    MPI_Ialltoallw(MPI_IN_PLACE, NULL, NULL, NULL, recv, recv_counts[rank], recv_displs[rank], recv_types,
            MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
