/* MPI_Alltoall returns an error in MPICH 4.0.2.
 * Trigger:  needs alltoall or alltoallv or alltoallw, form blocking, in place, 8,196 bytes or more, type
 *           double_int or long_double_int or short_int or long_int, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-in-place-alltoall-splits-elements.c -o mpich-in-place-alltoall-splits-elements
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-in-place-alltoall-splits-elements
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Message truncated, error stack: */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 683 };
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

    pair *recv = calloc(2 * COUNT, sizeof *recv);
    for (int call = 0; call < 2; call++) {
        check(rank, MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, recv, COUNT, MPI_DOUBLE_INT,
                MPI_COMM_WORLD));
    }
    MPI_Finalize();
    return wrong != 0;
}
