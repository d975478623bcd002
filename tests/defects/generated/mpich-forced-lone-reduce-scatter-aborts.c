/* MPI_Reduce_scatter_init crashes in MPICH 4.0.2.
 * Trigger:  needs reduce_scatter or reduce_scatter_block, form persistent, communicator world or split or
 *           session, algorithm tsp_recexch, 1 rank (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-forced-lone-reduce-scatter-aborts.c -o mpich-forced-lone-reduce-scatter-aborts
 * Run:      /usr/bin/mpiexec.mpich -n 1 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IREDUCE_SCATTER_INTRA_ALGORITHM=tsp_recexch ./mpich-forced-lone-reduce-scatter-aborts
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 exited or was killed while it created the persistent call. Call 1, by world rank: 0
 *           had not entered */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 1 };
static const int recv_counts[] = {COUNT};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Reduce_scatter_init\n", rank);
    MPI_Request request;
    MPI_Reduce_scatter_init(send, recv, recv_counts, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
            &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    free(recv);
    free(send);
    MPI_Finalize();
    return wrong != 0;
}
