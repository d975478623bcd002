/* MPI_Bcast returns an error in MPICH 4.0.2.
 * Trigger:  needs bcast or gather or gatherv or scatterv or alltoall or alltoallv or alltoallw, root not 0,
 *           8,320 bytes or more, type complex_long_double, shape plain_to_vector, idiom not nested_types
 * Build:    /usr/bin/mpicc.mpich mpich-contiguous-send-splits-elements.c -o mpich-contiguous-send-splits-elements -lm
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-contiguous-send-splits-elements
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Message truncated, error stack: */
#include <complex.h>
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
    MPI_Type_vector(2, 2, 3, MPI_C_LONG_DOUBLE_COMPLEX, &vector_type);
    MPI_Type_commit(&vector_type);
    long double complex *buffer = calloc(325, sizeof *buffer);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Bcast(buffer, rank * 195 + 65, rank == 0 ? vector_type : MPI_C_LONG_DOUBLE_COMPLEX, 1,
                MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
