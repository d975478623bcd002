/* MPI_Ireduce_scatter crashes in MVAPICH 4.1.
 * Trigger:  needs reduce_scatter, in place, 3 items or less, layout uneven or empty (3 of 4 tried), algorithm
 *           sched_pairwise, 2 ranks or more (tried up to 6)
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mpich-forced-in-place-reduce-scatter-aborts.c -o mpich-forced-in-place-reduce-scatter-aborts
 * Run:      $PREFIX/bin/mpiexec -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IREDUCE_SCATTER_INTRA_ALGORITHM=sched_pairwise LD_LIBRARY_PATH=$PREFIX/lib ./mpich-forced-in-place-reduce-scatter-aborts
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 exited or was killed inside the call. Call 1, by world rank: 1 inside it; 0 had
 *           returned */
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

    float *recv = calloc(3, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Ireduce_scatter\n", rank);
    MPI_Request request;
    MPI_Ireduce_scatter(MPI_IN_PLACE, recv, recv_counts, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(recv);
    MPI_Finalize();
    return wrong != 0;
}
