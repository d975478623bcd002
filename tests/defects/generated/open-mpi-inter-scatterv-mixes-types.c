/* MPI_Scatterv returns an error in Open MPI 4.1.4.
 * Trigger:  needs scatterv, form blocking, shape vector_to_plain or plain_to_vector, communicator inter or
 *           inter_split
 * Build:    /usr/bin/mpicc.openmpi open-mpi-inter-scatterv-mixes-types.c -o open-mpi-inter-scatterv-mixes-types
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-inter-scatterv-mixes-types
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 1, the call returned MPI_ERR_TRUNCATE: message truncated */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int send_counts[] = {1};
static const int send_displs[] = {0};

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
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 1, &comm);

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(5, sizeof *send);
    float *recv = calloc(4, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Scatterv(send, send_counts, send_displs, vector_type, recv, 4, MPI_FLOAT, rank == 0
                ? MPI_ROOT : 0, comm));
    }
    MPI_Finalize();
    return wrong != 0;
}
