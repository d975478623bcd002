/* MPI_Reduce returns an error in MVAPICH 4.1.
 * Trigger:  needs reduce, 32,768 bytes or more (on 2 ranks), type f16 (57 of 58 tried), op sum or user_sum, 2
 *           ranks or more (tried up to 4), and perhaps more
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-long-float16-message-is-lost.c -o mvapich-long-float16-message-is-lost
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-long-float16-message-is-lost
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Message truncated, error stack: */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { COUNT = 16384 };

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

    uint16_t *send = calloc(COUNT, sizeof *send);
    uint16_t *recv = calloc(COUNT, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Reduce(send, recv, COUNT, MPIX_C_FLOAT16, MPI_SUM, 0, MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
