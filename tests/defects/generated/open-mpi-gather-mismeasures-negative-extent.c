/* MPI_Gather returns an error in Open MPI 4.1.4.
 * Trigger:  needs gather, 3 ranks or more (tried up to 5), idiom backwards (7 of 17 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-gather-mismeasures-negative-extent.c -o open-mpi-gather-mismeasures-negative-extent
 * Run:      /usr/bin/mpiexec.openmpi -n 3 --oversubscribe ./open-mpi-gather-mismeasures-negative-extent
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 2, the call returned MPI_ERR_INTERN: internal error */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each item lies before the last. */
static MPI_Datatype descending(MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_resized(item, lower, -extent, &item);
    MPI_Type_commit(&item);
    return item;
}

/* A row of items, from the last to the first. */
static MPI_Datatype reversed_row(int count, MPI_Datatype item)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(item, &lower, &extent);
    MPI_Type_create_hvector(count, 1, -extent, item, &item);
    MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){(count - 1) * extent}, (MPI_Datatype[]){item}, &item);
    MPI_Type_create_resized(item, lower, count * extent, &item);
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
    float *recv = calloc(3, sizeof *recv);
    MPI_Datatype send_type = descending(MPI_FLOAT);
    MPI_Datatype recv_type = reversed_row(1, MPI_FLOAT);
    check(rank, MPI_Gather((char *)send, 1, send_type, (char *)recv, 1, recv_type, 0, MPI_COMM_WORLD));
    MPI_Finalize();
    return wrong != 0;
}
