/* MPI_Scatter returns an error in MPICH 4.0.2.
 * Trigger:  needs scatter, root not 0, 8,256 bytes or more, type complex_long_double or double_int (37 of 61
 *           tried), shape strided or vector (4 of 9 tried), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-scatter-splits-elements.c -o mpich-scatter-splits-elements -lm
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-scatter-splits-elements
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

    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_C_LONG_DOUBLE_COMPLEX, 0, 64, &strided_type);
    MPI_Type_commit(&strided_type);
    long double complex *send = calloc(1032, sizeof *send);
    long double complex *recv = calloc(516, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Scatter(send, 258, strided_type, recv, 258, strided_type, 1, MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
