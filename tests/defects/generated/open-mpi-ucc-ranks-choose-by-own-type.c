/* MPI_Bcast hangs in Open MPI 5.0.11.
 * Trigger:  needs bcast, shape vector_to_plain (8 of 9 tried), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-ucc-ranks-choose-by-own-type.c -o open-mpi-ucc-ranks-choose-by-own-type
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100 UCC_TLS=ucp,self UCX_TLS=sm,self LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-ucc-ranks-choose-by-own-type
 * Expected: every rank returns, and the exit status is 0
 * Observed: the call had not returned everywhere after 1.01 s. Call 1, by world rank: 0, 1 inside it */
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
    float *buffer = calloc(5155, sizeof *buffer);
    fprintf(stderr, "rank %d is about to call MPI_Bcast\n", rank);
    MPI_Bcast(buffer, rank * 3093 + 1031, rank == 0 ? vector_type : MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return wrong != 0;
}
