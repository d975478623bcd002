/* MPI_Ibcast returns an error in Open MPI 4.1.4.
 * Trigger:  needs bcast, form nonblocking (2 of 3 tried), 16,400 bytes or more, no multiple of 2 items, shape
 *           vector_to_plain (3 of 9 tried), algorithm chain (4 of 5 tried), 2 ranks or more (tried up to 4),
 *           and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-chain-ibcast-mismatches-types.c -o open-mpi-chain-ibcast-mismatches-types
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe env OMPI_MCA_coll_libnbc_ibcast_algorithm=chain ./open-mpi-chain-ibcast-mismatches-types
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 1, the call returned MPI_ERR_TRUNCATE: message truncated */
#include <mpi.h>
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
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *buffer = calloc(5125, sizeof *buffer);
    MPI_Request request;
    check(rank, MPI_Ibcast(buffer, rank * 3075 + 1025, rank == 0 ? vector_type : MPI_FLOAT, 0, MPI_COMM_WORLD,
            &request));
    check(rank, MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Finalize();
    return wrong != 0;
}
