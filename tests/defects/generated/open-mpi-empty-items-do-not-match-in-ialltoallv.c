/* MPI_Ialltoallv hangs in Open MPI 4.1.4.
 * Trigger:  needs alltoallv, form nonblocking or persistent, not in place, 2 ranks or more (tried up to 4),
 *           idiom mixed_empties, and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-empty-items-do-not-match-in-ialltoallv.c -o open-mpi-empty-items-do-not-match-in-ialltoallv
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-empty-items-do-not-match-in-ialltoallv
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int send_counts[][2] = {{3, 3}, {0, 0}};
static const int send_displs[] = {0, 0};
static const int recv_counts[][2] = {{3, 3}, {0, 0}};
static const int recv_displs[] = {0, 0};

static MPI_Datatype row(int count, MPI_Datatype item)
{
    MPI_Type_contiguous(count, item, &item);
    MPI_Type_commit(&item);
    return item;
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);

    float *send = calloc(1, sizeof *send);
    float *recv = calloc(1, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Ialltoallv\n", rank);
    MPI_Datatype send_type = rank == 0 ? row(0, MPI_FLOAT) : MPI_FLOAT;
    MPI_Datatype recv_type = rank == 0 ? row(0, MPI_FLOAT) : MPI_FLOAT;
    MPI_Request request;
    MPI_Ialltoallv(send, send_counts[rank], send_displs, send_type, recv, recv_counts[rank], recv_displs,
            recv_type, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
