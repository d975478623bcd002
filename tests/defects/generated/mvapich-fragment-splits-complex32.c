/* MPI_Scatterv crashes in MVAPICH 4.1.
 * Trigger:  needs gather or gatherv or scatter or scatterv or alltoall, 65,664 bytes or more, type complex32,
 *           shape vector_to_plain, 2 ranks or more (tried up to 8)
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-fragment-splits-complex32.c -o mvapich-fragment-splits-complex32 -lm
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-fragment-splits-complex32
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 1 exited or was killed inside the call. Call 1, by world rank: 1 inside it; 0 had
 *           returned */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef float complex __attribute__((mode(TC))) complex32;
static const int send_counts[] = {513, 513};
static const int send_displs[] = {0, 513};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype vector_type;
    MPI_Type_vector(2, 2, 3, MPI_COMPLEX32, &vector_type);
    MPI_Type_commit(&vector_type);
    complex32 *send = calloc(5130, sizeof *send);
    complex32 *recv = calloc(2052, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Scatterv\n", rank);
    MPI_Scatterv(send, send_counts, send_displs, vector_type, recv, 2052, MPI_COMPLEX32, 0, MPI_COMM_WORLD);
    free(recv);
    free(send);
    MPI_Type_free(&vector_type);
    MPI_Finalize();
    return wrong != 0;
}
