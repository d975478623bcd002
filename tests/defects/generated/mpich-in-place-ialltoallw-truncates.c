/* MPI_Ialltoallw returns an error in MPICH 4.0.2.
 * Trigger:  needs alltoallw, form nonblocking or persistent, in place, shape contiguous (2 of 9 tried), 3
 *           ranks or more (tried up to 5), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-in-place-ialltoallw-truncates.c -o mpich-in-place-ialltoallw-truncates
 * Run:      /usr/bin/mpiexec.mpich -n 3 ./mpich-in-place-ialltoallw-truncates
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Message truncated, error stack: */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[][3] = {{1, 1, 3}, {1, 3, 1}, {3, 1, 1}};
static const int recv_displs[] = {0, 12, 24};

static void check(int rank, int code)
{
    char text[MPI_MAX_ERROR_STRING];

    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, text, &(int){0});
    printf("WRONG on rank %d: the call returned %s\n", rank, text);
    exit(1);
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPI_FLOAT, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    float *recv = calloc(9, sizeof *recv);
    MPI_Datatype recv_types[][3] = {{contiguous_type, contiguous_type, MPI_FLOAT},
            {contiguous_type, MPI_FLOAT, contiguous_type}, {MPI_FLOAT, contiguous_type, contiguous_type}};
    MPI_Request request;
    check(rank, MPI_Ialltoallw(MPI_IN_PLACE, NULL, NULL, NULL, recv, recv_counts[rank], recv_displs,
            recv_types[rank], MPI_COMM_WORLD, &request));
    check(rank, MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Finalize();
    return wrong != 0;
}
