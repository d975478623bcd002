/* MPI_Scatter_init returns an error in MPICH 4.0.2.
 * Trigger:  needs scatter, form persistent, root 0, 3 ranks or more (tried up to 6), idiom empty_types (10 of
 *           16 tried), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-restarted-scatter-fails-on-empty-items.c -o mpich-restarted-scatter-fails-on-empty-items
 * Run:      /usr/bin/mpiexec.mpich -n 3 ./mpich-restarted-scatter-fails-on-empty-items
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Other MPI error, error stack: */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static MPI_Datatype row(int count, MPI_Datatype item)
{
    MPI_Type_contiguous(count, item, &item);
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

    float *send = calloc(1, sizeof *send);
    float *recv = calloc(1, sizeof *recv);
    MPI_Datatype send_type = row(0, MPI_FLOAT);
    MPI_Datatype recv_type = row(0, MPI_FLOAT);
    MPI_Request request;
    check(rank, MPI_Scatter_init(send, 3, send_type, recv, 3, recv_type, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request));
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Start(&request));
        for (int done = 0; !done;)
            check(rank, MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
