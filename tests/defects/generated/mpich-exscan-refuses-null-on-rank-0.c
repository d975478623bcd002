/* MPI_Exscan returns an error in MPICH 4.0.2.
 * Trigger:  needs exscan, not in place, idiom null_buffers
 * Build:    /usr/bin/mpicc.mpich mpich-exscan-refuses-null-on-rank-0.c -o mpich-exscan-refuses-null-on-rank-0
 * Run:      /usr/bin/mpiexec.mpich -n 1 ./mpich-exscan-refuses-null-on-rank-0
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 0, the call returned Invalid buffer pointer, error stack: */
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

    float *send = calloc(1, sizeof *send);
    check(rank, MPI_Exscan(send, NULL, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD));
    MPI_Finalize();
    return wrong != 0;
}
