/* MPI_Gather returns an error in MPICH 4.0.2.
 * Trigger:  needs gather, root 1 (on 4 ranks), 4,128 bytes or more, type complex_long_double or double_int
 *           (37 of 61 tried), 4 or 6 ranks (tried up to 6), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-gather-splits-elements.c -o mpich-gather-splits-elements -lm
 * Run:      /usr/bin/mpiexec.mpich -n 4 ./mpich-gather-splits-elements
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 1, the call returned Message truncated, error stack: */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 129 };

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

    long double complex *send = calloc(COUNT, sizeof *send);
    long double complex *recv = calloc(4 * COUNT, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Gather(send, COUNT, MPI_C_LONG_DOUBLE_COMPLEX, recv, COUNT, MPI_C_LONG_DOUBLE_COMPLEX,
                1, MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
