/* MPI_Bcast_init returns an error in MPICH 4.0.2.
 * Trigger:  needs bcast, form persistent, 4,100 bytes or less, misaligned buffers, 2 ranks or more (tried up
 *           to 4), idiom other_completion (7 of 13 tried), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-testall-fails-on-persistent-collective.c -o mpich-testall-fails-on-persistent-collective
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-testall-fails-on-persistent-collective
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned See the MPI_ERROR field in MPI_Status for the error code */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

    unsigned char *buffer_memory = memset(aligned_alloc(64, 64), 0, 64);
    float *buffer = (float *)(buffer_memory + 12);
    MPI_Request request;
    check(rank, MPI_Bcast_init(buffer, 1, MPI_FLOAT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Startall(1, &request));
        MPI_Request request_list[] = {MPI_REQUEST_NULL, request};
        MPI_Status request_statuses[2];
        for (int done = 0; !done;)
            check(rank, MPI_Testall(2, request_list, &done, request_statuses));
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong != 0;
}
