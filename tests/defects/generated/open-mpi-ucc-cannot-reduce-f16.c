/* MPI_Allreduce hangs in Open MPI 5.0.11.
 * Trigger:  needs allreduce, type f16 (15 of 57 tried), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-ucc-cannot-reduce-f16.c -o open-mpi-ucc-cannot-reduce-f16
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100 UCC_TLS=ucp,self UCX_TLS=sm,self LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-ucc-cannot-reduce-f16
 * Expected: every rank returns, and the exit status is 0
 * Observed: the call had not returned everywhere after 2.01 s. Call 1, by world rank: 0, 1 inside it */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { COUNT = 8249 };

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);

    uint16_t *send = calloc(COUNT, sizeof *send);
    uint16_t *recv = calloc(COUNT, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Allreduce\n", rank);
    MPI_Allreduce(send, recv, COUNT, MPIX_C_FLOAT16, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return wrong != 0;
}
