/* MPI_Ireduce_scatter_block returns an error in Open MPI 4.1.4.
 * Trigger:  needs reduce_scatter_block, form nonblocking or persistent, idiom empty_types, and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-ireduce-scatter-block-refuses-empty-type.c -o open-mpi-ireduce-scatter-block-refuses-empty-type
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-ireduce-scatter-block-refuses-empty-type
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned MPI_ERR_SIZE: invalid size */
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

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    float *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count * 0L; i++)
        right[i] = left[i] + right[i];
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
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    MPI_Datatype send_type = row(0, MPI_FLOAT);
    MPI_Request request;
    check(rank, MPI_Ireduce_scatter_block(send, recv, 3, send_type, op, MPI_COMM_WORLD, &request));
    check(rank, MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Finalize();
    return wrong != 0;
}
