/* MPI_Reduce crashes in MPICH 4.0.2.
 * Trigger:  needs reduce, form blocking, in place, root not 0, 2,049 bytes or more
 * Build:    /usr/bin/mpicc.mpich mpich-in-place-reduce-crashes.c -o mpich-in-place-reduce-crashes
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-in-place-reduce-crashes
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 died of signal 11 (Segmentation fault) inside the call. Call 1, by world rank: 0, 1
 *           inside it */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 513 };

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Reduce\n", rank);
    MPI_Reduce(rank == 0 ? send : MPI_IN_PLACE, recv, COUNT, MPI_FLOAT, MPI_SUM, 1, MPI_COMM_WORLD);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
