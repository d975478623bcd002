/* MPI_Ialltoallw crashes in Open MPI 4.1.4.
 * Trigger:  needs alltoallw, 12 bytes or more, certain counts or values, 1 rank (tried up to 3), and perhaps
 *           more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-ialltoallw-counts-neighbours.c -o open-mpi-ialltoallw-counts-neighbours
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-ialltoallw-counts-neighbours
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 11 (Segmentation fault) inside the call. Call 1, by world rank: 0
 *           inside it. In this case each call has a new communicator, made when the last has been freed */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int send_counts[] = {3};
static const int send_displs[] = {0};
static const int recv_counts[] = {3};
static const int recv_displs[] = {0};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    float *send = calloc(3, sizeof *send);
    float *recv = calloc(3, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Ialltoallw\n", rank);
    MPI_Comm fresh;
    int fresh_size;
    MPI_Comm_size(MPI_COMM_WORLD, &fresh_size);
    int fresh_dims[] = {0, 0};
    MPI_Dims_create(fresh_size, 2, fresh_dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, fresh_dims, (int[]){1, 0}, 0, &fresh);
    MPI_Datatype send_types[] = {MPI_FLOAT};
    MPI_Datatype recv_types[] = {MPI_FLOAT};
    MPI_Request request;
    MPI_Ialltoallw(send, send_counts, send_displs, send_types, recv, recv_counts, recv_displs, recv_types,
            fresh, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&fresh);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
