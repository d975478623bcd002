/* MPI_Bcast returns an error in Open MPI 4.1.4.
 * Build:    /usr/bin/mpicc.openmpi open-mpi-split-bcast-mismatches-types.c -o open-mpi-split-bcast-mismatches-types
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe env OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_bcast_algorithm=scatter_allgather ./open-mpi-split-bcast-mismatches-types
 * Expected: the call succeeds, and the exit status is 0
 * Observed: world rank 0: the call returned MPI_ERR_TRUNCATE: message truncated */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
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

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_INT32_T, &vector_type);
    MPI_Type_commit(&vector_type);
    int32_t *buffer = calloc(50005, sizeof *buffer);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Bcast(buffer, rank * 30003 + 10001, rank == 0 ? vector_type : MPI_INT32_T, 0,
                MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
