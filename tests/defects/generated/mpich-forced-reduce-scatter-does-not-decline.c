/* MPI_Reduce_scatter crashes in MPICH 4.0.2.
 * Trigger:  needs reduce_scatter, certain counts or values, layout uneven or empty (3 of 4 tried), algorithm
 *           noncommutative, 2 ranks or more (tried up to 4)
 * Build:    /usr/bin/mpicc.mpich mpich-forced-reduce-scatter-does-not-decline.c -o mpich-forced-reduce-scatter-does-not-decline
 * Run:      /usr/bin/mpiexec.mpich -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_REDUCE_SCATTER_INTRA_ALGORITHM=noncommutative ./mpich-forced-reduce-scatter-does-not-decline
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 exited or was killed inside the call. Call 1, by world rank: 0, 1 inside it */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {1, 2};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    float *send = calloc(3, sizeof *send);
    float *recv = calloc(2, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Reduce_scatter\n", rank);
    MPI_Reduce_scatter(send, recv, recv_counts, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
