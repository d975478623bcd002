/* MPI_Igather hangs in Open MPI 5.0.11.
 * Trigger:  needs gather, form nonblocking (2 of 3 tried), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-ucc-empty-call-never-completes.c -o open-mpi-ucc-empty-call-never-completes
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100 UCC_TLS=ucp,self UCX_TLS=sm,self LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-ucc-empty-call-never-completes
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

    float *send = calloc(1, sizeof *send);
    float *recv = calloc(1, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Igather\n", rank);
    MPI_Request request;
    MPI_Igather(send, 0, MPI_FLOAT, recv, 0, MPI_FLOAT, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return wrong != 0;
}
