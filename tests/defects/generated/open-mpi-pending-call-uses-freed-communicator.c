/* MPI_Ireduce_scatter_block hangs in Open MPI 4.1.4.
 * Trigger:  needs reduce_scatter_block, in place, idiom freed_comm (5 of 12 tried), and perhaps more
 * Build:    /usr/bin/mpicc.openmpi open-mpi-pending-call-uses-freed-communicator.c -o open-mpi-pending-call-uses-freed-communicator
 * Run:      /usr/bin/mpiexec.openmpi -n 1 --oversubscribe ./open-mpi-pending-call-uses-freed-communicator
 * Expected: every rank returns, and the exit status is 0
 * Observed: the alarm ends the program after 2 s */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);

    float *recv = calloc(1, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Ireduce_scatter_block\n", rank);
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Request request;
    MPI_Ireduce_scatter_block(MPI_IN_PLACE, recv, 1, MPI_FLOAT, MPI_SUM, copy, &request);
    MPI_Comm_free(&copy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
