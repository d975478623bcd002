/* MPI_Gatherv crashes in Open MPI 4.1.4.
 * Trigger:  needs gatherv or allgatherv, form blocking, 4,064 bytes or more, type complex_long_double or
 *           complex32, shape strided, communicator inter or inter_split
 * Build:    /usr/bin/mpicc.openmpi open-mpi-inter-gatherv-splits-widest-element.c -o open-mpi-inter-gatherv-splits-widest-element -lm
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-inter-gatherv-splits-widest-element
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0, 1 inside it */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int recv_counts[] = {127};
static const int recv_displs[] = {0};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank, rank, &group);
    MPI_Comm comm;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 1, &comm);

    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_C_LONG_DOUBLE_COMPLEX, 0, 64, &strided_type);
    MPI_Type_commit(&strided_type);
    long double complex *send = calloc(254, sizeof *send);
    long double complex *recv = calloc(254, sizeof *recv);
    fprintf(stderr, "rank %d is about to call MPI_Gatherv\n", rank);
    MPI_Gatherv(send, 127, strided_type, recv, recv_counts, recv_displs, strided_type, rank == 0 ? MPI_ROOT
            : 0, comm);
    free(recv);
    free(send);
    MPI_Type_free(&strided_type);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&group);
    MPI_Finalize();
    return wrong != 0;
}
