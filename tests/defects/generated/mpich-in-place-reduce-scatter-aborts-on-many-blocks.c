/* MPI_Reduce_scatter crashes in MPICH 4.0.2.
 * Trigger:  needs reduce_scatter, in place, 299,588 bytes or more, type i16 or i32 or f32 (4 of 58 tried),
 *           layout empty (3 of 4 tried), 6 ranks or more (tried up to 8), and perhaps more
 * Build:    /usr/bin/mpicc.mpich mpich-in-place-reduce-scatter-aborts-on-many-blocks.c -o mpich-in-place-reduce-scatter-aborts-on-many-blocks
 * Run:      /usr/bin/mpiexec.mpich -n 6 ./mpich-in-place-reduce-scatter-aborts-on-many-blocks
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 exited or was killed inside the call. Call 1, by world rank: 1 inside it; 0, 2-5 had
 *           returned */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {0, 56174, 0, 18725, 0, 56175};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    float *recv = calloc(131074, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Reduce_scatter\n", rank);
    MPI_Reduce_scatter(MPI_IN_PLACE, recv, recv_counts, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    free(recv);
    MPI_Finalize();
    return wrong != 0;
}
