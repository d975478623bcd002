/* MPI_Gatherv returns an error in Open MPI 4.1.4.
 * Trigger:  needs gatherv or scatterv, form blocking, root 0, layout empty or single or gapped (5 of 6
 *           tried), 3 ranks or more (tried up to 6), idiom mixed_empties, and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-empty-items-do-not-match-in-variable-blocks.c -o open-mpi-empty-items-do-not-match-in-variable-blocks
 * Run:      /usr/bin/mpiexec.openmpi -n 3 --oversubscribe ./open-mpi-empty-items-do-not-match-in-variable-blocks
 * Expected: the call succeeds, and the exit status is 0
 * Observed: world rank 0: the call returned MPI_ERR_TRUNCATE: message truncated. In this case items of size 0
 *           on some sides meet a count of 0 on the others */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {3, 3, 3};
static const int recv_displs[] = {0, 0, 0};
static const int recv_counts_2[] = {1, 1, 1};
static const int recv_displs_2[] = {0, 1, 2};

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
    float *recv = calloc(3, sizeof *recv);
    MPI_Datatype send_type = rank == 1 ? MPI_FLOAT : row(0, MPI_FLOAT);
    MPI_Datatype recv_type = row(0, MPI_FLOAT);
    check(rank, MPI_Gatherv(send, rank == 1 ? 0 : 3, send_type, recv, recv_counts, recv_displs, recv_type, 0,
            MPI_COMM_WORLD));
    MPI_Datatype send_type_2 = MPI_FLOAT;
    MPI_Datatype recv_type_2 = row(0, MPI_FLOAT);
    check(rank, MPI_Gatherv(send, 0, send_type_2, recv, recv_counts, recv_displs, recv_type_2, 0,
            MPI_COMM_WORLD));
    check(rank, MPI_Gatherv(send, 1, MPI_FLOAT, recv, recv_counts_2, recv_displs_2, MPI_FLOAT, 0,
            MPI_COMM_WORLD));
    MPI_Finalize();
    return wrong != 0;
}
