/* MPI_Ialltoallv returns an error in Open MPI 4.1.4.
 * Trigger:  needs alltoallv, form nonblocking or persistent, in place, 3 items or more, idiom backwards
 * Build:    /usr/bin/mpicc.openmpi open-mpi-in-place-ialltoallv-mismeasures-negative-extent.c -o open-mpi-in-place-ialltoallv-mismeasures-negative-extent
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-in-place-ialltoallv-mismeasures-negative-extent
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned MPI_ERR_INTERN: internal error */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {3};
static const int recv_displs[] = {-2};

/* Each item lies before the last. */
static MPI_Datatype descending(MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, lower, -extent, &item);
    MPI_Type_commit(&item);
    return item;
}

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

    float *recv = calloc(3, sizeof *recv);
    MPI_Datatype recv_type = descending(MPI_FLOAT);
    MPI_Request request;
    check(rank, MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, (char *)recv, recv_counts,
            recv_displs, recv_type, MPI_COMM_WORLD, &request));
    check(rank, MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Finalize();
    return wrong != 0;
}
