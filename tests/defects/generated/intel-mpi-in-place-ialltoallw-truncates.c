/* MPI_Alltoallw_init returns an error in Intel MPI 2021.18.1.
 * Trigger:  needs alltoallw, form persistent (2 of 3 tried), and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-in-place-ialltoallw-truncates.c -o intel-mpi-in-place-ialltoallw-truncates
 * Run:      $PREFIX/bin/mpiexec -n 3 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-in-place-ialltoallw-truncates
 * Expected: the call succeeds, and the exit status is 0
 * Observed: world rank 0: MPI_Wait returned Message truncated: Message truncated; 4124 bytes received but
 *           buffer size is 2062 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[][3] = {{1031, 1031, 2062}, {1031, 2062, 1031}, {2062, 1031, 1031}};
static const int recv_displs[][3] = {{0, 2062, 4125}, {0, 2063, 4124}, {1, 2062, 4124}};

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

    MPI_Datatype shifted_type;
    MPI_Type_create_indexed_block(2, 1, (int[]){1, 2}, MPI_UINT8_T, &shifted_type);
    MPI_Type_create_resized(shifted_type, 1, 2, &shifted_type);
    MPI_Type_commit(&shifted_type);
    uint8_t *recv = calloc(6188, sizeof *recv);
    MPI_Datatype recv_types[][3] = {{shifted_type, shifted_type, MPI_UINT8_T},
            {shifted_type, MPI_UINT8_T, shifted_type}, {MPI_UINT8_T, shifted_type, shifted_type}};
    MPI_Request request;
    check(rank, MPI_Alltoallw_init(MPI_IN_PLACE, NULL, NULL, NULL, recv, recv_counts[rank], recv_displs[rank],
            recv_types[rank], MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Start(&request));
        for (int done = 0; !done;)
            check(rank, MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
