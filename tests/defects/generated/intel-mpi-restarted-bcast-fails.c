/* MPI_Bcast_init returns an error in Intel MPI 2021.18.1.
 * Trigger:  needs bcast, form persistent, 8 ranks or more (tried up to 8), and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-restarted-bcast-fails.c -o intel-mpi-restarted-bcast-fails
 * Run:      $PREFIX/bin/mpiexec -n 8 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-restarted-bcast-fails
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 3, the call returned Other MPI error, error stack: */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 3072 };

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

    float *buffer = calloc(COUNT, sizeof *buffer);
    MPI_Request request;
    check(rank, MPI_Bcast_init(buffer, COUNT, MPI_FLOAT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Start(&request));
        for (int done = 0; !done;)
            check(rank, MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
