/* MPI_Allgatherv returns an error in MPICH 5.0.2.
 * Trigger:  needs allgatherv, form blocking, not in place, the call with int counts, type f32, shape plain,
 *           aligned buffers, layout even, idiom one_item (9 of 13 tried), and perhaps more
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mpich-5-allgatherv-splits-by-own-type.c -o mpich-5-allgatherv-splits-by-own-type
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mpich-5-allgatherv-splits-by-own-type
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Message truncated, error stack: */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {1, 1};
static const int recv_displs[] = {0, 1};
static const int recv_counts_2[][2] = {{65627, 65627}, {1, 1}};
static const int recv_displs_2[][2] = {{0, 65627}, {0, 1}};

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

    float *send = calloc(65627, sizeof *send);
    float *recv = calloc(131254, sizeof *recv);
    MPI_Datatype send_type = MPI_FLOAT;
    MPI_Datatype recv_type = row(65627, MPI_FLOAT);
    check(rank, MPI_Allgatherv(send, 65627, send_type, recv, recv_counts, recv_displs, recv_type,
            MPI_COMM_WORLD));
    MPI_Datatype send_type_2 = rank == 0 ? MPI_FLOAT : row(65627, MPI_FLOAT);
    MPI_Datatype recv_type_2 = rank == 0 ? MPI_FLOAT : row(65627, MPI_FLOAT);
    check(rank, MPI_Allgatherv(send, rank == 0 ? 65627 : 1, send_type_2, recv, recv_counts_2[rank],
            recv_displs_2[rank], recv_type_2, MPI_COMM_WORLD));
    MPI_Finalize();
    return wrong != 0;
}
