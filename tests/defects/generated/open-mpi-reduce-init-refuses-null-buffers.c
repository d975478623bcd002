/* MPI_Reduce_init returns an error in Open MPI 4.1.4.
 * Trigger:  needs reduce, form persistent, not in place, a count of 0, idiom null_buffers
 * Build:    /usr/bin/mpicc.openmpi open-mpi-reduce-init-refuses-null-buffers.c -o open-mpi-reduce-init-refuses-null-buffers
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-reduce-init-refuses-null-buffers
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned MPI_ERR_ARG: invalid argument of some other kind */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#if defined OPEN_MPI && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Reduce_init MPIX_Reduce_init
#endif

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

    MPI_Request request;
    check(rank, MPI_Reduce_init(NULL, NULL, 0, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request));
    check(rank, MPI_Start(&request));
    check(rank, MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
