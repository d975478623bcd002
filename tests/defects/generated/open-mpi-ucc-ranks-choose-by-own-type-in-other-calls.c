/* MPI_Gather hangs in Open MPI 5.0.11.
 * Trigger:  needs gather, in place, shape vector_to_plain (8 of 9 tried), 2 ranks or more (tried up to 3),
 *           and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-ucc-ranks-choose-by-own-type-in-other-calls.c -o open-mpi-ucc-ranks-choose-by-own-type-in-other-calls
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100 UCC_TLS=ucp,self UCX_TLS=sm,self LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-ucc-ranks-choose-by-own-type-in-other-calls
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

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_FLOAT, &vector_type);
    MPI_Type_commit(&vector_type);
    float *send = calloc(5, sizeof *send);
    float *recv = calloc(8, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Gather\n", rank);
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : send, 1, vector_type, recv, 4, MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return wrong != 0;
}
