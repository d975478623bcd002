/* MPI_Iallgatherv hangs in MPICH 4.0.2.
 * Trigger:  needs allgatherv, form nonblocking (2 of 3 tried), 262,144 bytes or more (on 2 ranks), 2 ranks or
 *           more (tried up to 4), idiom backwards (7 of 17 tried), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-long-iallgatherv-mismeasures-negative-extent.c -o mpich-long-iallgatherv-mismeasures-negative-extent
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-long-iallgatherv-mismeasures-negative-extent
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {65536, 65536};
static const int recv_displs[] = {-65535, -131071};

/* Each item lies before the last. */
static MPI_Datatype descending(MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, lower, -extent, &item);
    MPI_Type_commit(&item);
    return item;
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);

    float *send = calloc(65536, sizeof *send);
    float *recv = calloc(131072, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Iallgatherv\n", rank);
    MPI_Datatype send_type = descending(MPI_FLOAT);
    MPI_Datatype recv_type = descending(MPI_FLOAT);
    MPI_Request request;
    MPI_Iallgatherv((char *)send + 262140, 65536, send_type, (char *)recv, recv_counts, recv_displs,
            recv_type, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
