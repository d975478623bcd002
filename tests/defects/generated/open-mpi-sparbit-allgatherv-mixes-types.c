/* MPI_Allgatherv returns an error in Open MPI 5.0.11.
 * Trigger:  needs allgatherv, shape vector_to_plain (8 of 9 tried), algorithm sparbit, 2 ranks or more (tried
 *           up to 4), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-sparbit-allgatherv-mixes-types.c -o open-mpi-sparbit-allgatherv-mixes-types
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_allgatherv_algorithm=sparbit LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-sparbit-allgatherv-mixes-types
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 1, the call returned MPI_ERR_TRUNCATE: message truncated */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {4, 4};
static const int recv_displs[] = {0, 4};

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

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(5, sizeof *send);
    float *recv = calloc(8, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Allgatherv(send, 1, vector_type, recv, recv_counts, recv_displs, MPI_FLOAT,
                MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
