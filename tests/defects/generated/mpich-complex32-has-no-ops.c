/* MPI_Allreduce returns an error in MPICH 4.0.2.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan or exscan, type
 *           complex32, op sum or prod
 * Build:    /usr/bin/mpicc.mpich mpich-complex32-has-no-ops.c -o mpich-complex32-has-no-ops -lm
 * Run:      /usr/bin/mpiexec.mpich -n 1 ./mpich-complex32-has-no-ops
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Invalid MPI_Op, error stack: */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 1 };
typedef float complex __attribute__((mode(TC))) complex32;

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

    complex32 *send = calloc(COUNT, sizeof *send);
    complex32 *recv = calloc(COUNT, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Allreduce(send, recv, COUNT, MPI_COMPLEX32, MPI_SUM, MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
