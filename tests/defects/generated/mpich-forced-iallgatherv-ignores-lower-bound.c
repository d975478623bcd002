/* MPI_Iallgatherv crashes in MPICH 4.0.2.
 * Trigger:  needs allgatherv, 87,364 bytes or less, shape negative, algorithm tsp_ring or tsp_brucks, 2 ranks
 *           or more (tried up to 4)
 * Build:    /usr/bin/mpicc.mpich mpich-forced-iallgatherv-ignores-lower-bound.c -o mpich-forced-iallgatherv-ignores-lower-bound
 * Run:      /usr/bin/mpiexec.mpich -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IALLGATHERV_INTRA_ALGORITHM=tsp_ring ./mpich-forced-iallgatherv-ignores-lower-bound
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0, 1 inside it */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAR = 1 << 28 }; /* added to the lower bound, so that a library which ignores that faults */
static const int recv_counts[] = {1, 1};
static const int recv_displs[] = {0, 1};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);

    MPI_Datatype negative_type;
    MPI_Type_create_indexed_block(2, 1, (int[]){-1, 1}, MPI_FLOAT, &negative_type);
    MPI_Type_create_resized(negative_type, -4, 12, &negative_type);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){FAR}, negative_type, &negative_type);
    MPI_Type_commit(&negative_type);
    unsigned char *send_memory = memset(aligned_alloc(64, 128), 0, 128);
    float *send = (float *)(send_memory + 64);
    unsigned char *recv_memory = memset(aligned_alloc(64, 128), 0, 128);
    float *recv = (float *)(recv_memory + 64);
    fprintf(stderr, "rank %d is about to call MPI_Iallgatherv\n", rank);
    MPI_Request request;
    MPI_Iallgatherv((void *)((size_t)send - FAR), 1, negative_type, (void *)((size_t)recv - FAR), recv_counts,
            recv_displs, negative_type, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(recv_memory);
    free(send_memory);
    MPI_Type_free(&negative_type);
    MPI_Finalize();
    return wrong != 0;
}
