/* MPI_Ibcast returns an error in Open MPI 4.1.4.
 * Trigger:  needs bcast, form nonblocking, 3 ranks or more (tried up to 4), idiom mixed_empties, and perhaps
 *           more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-empty-items-do-not-match-in-ibcast.c -o open-mpi-empty-items-do-not-match-in-ibcast
 * Run:      /usr/bin/mpiexec.openmpi -n 3 --oversubscribe ./open-mpi-empty-items-do-not-match-in-ibcast
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 2, the call returned MPI_ERR_TRUNCATE: message truncated */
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

    float *buffer = calloc(1, sizeof *buffer);
    MPI_Datatype send_type = rank == 1 ? MPI_FLOAT : row(0, MPI_FLOAT);
    MPI_Request request;
    check(rank, MPI_Ibcast(buffer, rank == 1 ? 0 : 3, send_type, 0, MPI_COMM_WORLD, &request));
    check(rank, MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Datatype send_type_2 = rank == 0 ? MPI_FLOAT : row(0, MPI_FLOAT);
    MPI_Request request_2;
    check(rank, MPI_Ibcast(buffer, rank == 0 ? 0 : 3, send_type_2, 0, MPI_COMM_WORLD, &request_2));
    for (int done = 0; !done;)
        check(rank, MPI_Test(&request_2, &done, MPI_STATUS_IGNORE));
    MPI_Request request_3;
    check(rank, MPI_Ibcast(buffer, 1, MPI_FLOAT, 0, MPI_COMM_WORLD, &request_3));
    check(rank, MPI_Wait(&request_3, MPI_STATUS_IGNORE));
    MPI_Finalize();
    return wrong != 0;
}
