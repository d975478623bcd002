/* MPI_Gather returns an error in MVAPICH 4.1.
 * Trigger:  needs gather, 8,184 bytes or more, type double_int (37 of 61 tried), 4 ranks or more (tried up to
 *           6), and perhaps more
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-gather-splits-elements.c -o mvapich-gather-splits-elements
 * Run:      $PREFIX/bin/mpiexec -n 4 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-gather-splits-elements
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Invalid datatype, error stack: */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 682 };
typedef struct { double value; int index; } pair;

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

    pair *send = calloc(COUNT, sizeof *send);
    pair *recv = calloc(4 * COUNT, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Gather(send, COUNT, MPI_DOUBLE_INT, recv, COUNT, MPI_DOUBLE_INT, 0, MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
