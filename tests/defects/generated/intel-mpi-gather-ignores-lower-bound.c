/* MPI_Gather crashes in Intel MPI 2021.18.1.
 * Trigger:  needs gather, and perhaps more
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-gather-ignores-lower-bound.c -o intel-mpi-gather-ignores-lower-bound
 * Run:      $PREFIX/bin/mpiexec -n 2 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-gather-ignores-lower-bound
 * Expected: every rank returns, and the exit status is 0
 * Observed: world rank 0 died of signal 6 (Aborted) inside the call. Call 1, by world rank: 0 inside it; 1
 *           had returned */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAR = 1 << 28 }; /* added to the lower bound, so that a library which ignores that faults */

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
    unsigned char *send_memory = memset(aligned_alloc(64, 1472), 0, 1472);
    float *send = (float *)(send_memory + 64);
    unsigned char *recv_memory = memset(aligned_alloc(64, 2816), 0, 2816);
    float *recv = (float *)(recv_memory + 64);
    fprintf(stderr, "rank %d is about to call MPI_Gather\n", rank);
    MPI_Gather((void *)((size_t)send - FAR), 114, negative_type, (void *)((size_t)recv - FAR), 114,
            negative_type, 0, MPI_COMM_WORLD);
    free(recv_memory);
    free(send_memory);
    MPI_Type_free(&negative_type);
    MPI_Finalize();
    return wrong != 0;
}
