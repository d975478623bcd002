/* MPI_Allgatherv returns an error in MPICH 4.0.2.
 * Trigger:  needs allgatherv, 2 ranks or more (tried up to 4), idiom one_item (3 of 19 tried), and perhaps
 *           more
 * Build:    /usr/bin/mpicc.mpich mpich-allgatherv-splits-large-items.c -o mpich-allgatherv-splits-large-items
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-allgatherv-splits-large-items
 * Expected: the call succeeds, and the exit status is 0
 * Observed: world rank 0: the call returned Other MPI error: Failure du. In this case a block is one large
 *           item on some sides, and many small ones on the others */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[][2] = {{1, 1}, {68542, 68542}};
static const int recv_displs[][2] = {{0, 1}, {0, 68542}};
static const int recv_counts_2[] = {1, 1};
static const int recv_displs_2[] = {0, 1};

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

    float *send = calloc(68542, sizeof *send);
    float *recv = calloc(137084, sizeof *recv);
    MPI_Datatype send_type = rank == 0 ? row(68542, MPI_FLOAT) : MPI_FLOAT;
    MPI_Datatype recv_type = rank == 0 ? row(68542, MPI_FLOAT) : MPI_FLOAT;
    check(rank, MPI_Allgatherv(send, rank * 68541 + 1, send_type, recv, recv_counts[rank], recv_displs[rank],
            recv_type, MPI_COMM_WORLD));
    MPI_Datatype send_type_2 = MPI_FLOAT;
    MPI_Datatype recv_type_2 = row(68542, MPI_FLOAT);
    check(rank, MPI_Allgatherv(send, 68542, send_type_2, recv, recv_counts_2, recv_displs_2, recv_type_2,
            MPI_COMM_WORLD));
    MPI_Finalize();
    return wrong != 0;
}
