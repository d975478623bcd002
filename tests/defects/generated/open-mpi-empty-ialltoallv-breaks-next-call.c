/* MPI_Ialltoallv hangs in Open MPI 4.1.4.
 * Trigger:  needs alltoallv, form nonblocking (2 of 3 tried), in place, layout single (4 of 6 tried), 3 ranks
 *           or more (tried up to 5), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-empty-ialltoallv-breaks-next-call.c -o open-mpi-empty-ialltoallv-breaks-next-call
 * Run:      /usr/bin/mpiexec.openmpi -n 3 --oversubscribe ./open-mpi-empty-ialltoallv-breaks-next-call
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[][3] = {{0, 0, 1}, {0, 0, 0}, {1, 0, 0}};
static const int recv_displs[][3] = {{0, 0, 0}, {0, 0, 0}, {0, 1, 1}};
static const int recv_counts_2[] = {1, 1, 1};
static const int recv_displs_2[] = {0, 1, 2};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);

    float *recv = calloc(3, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        MPI_Request request;
        MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, recv, recv_counts[rank],
                recv_displs[rank], MPI_FLOAT, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    fprintf(stderr, "rank %d is about to call MPI_Ialltoallv\n", rank);
    MPI_Request request_2;
    MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, recv, recv_counts_2, recv_displs_2, MPI_FLOAT,
            MPI_COMM_WORLD, &request_2);
    MPI_Wait(&request_2, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
