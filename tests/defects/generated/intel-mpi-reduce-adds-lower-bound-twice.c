/* MPI_Allreduce writes outside a buffer in Intel MPI 2021.18.1.
 * Trigger:  needs reduce or allreduce, form blocking, 46 bytes or less, op user_sum, shape shifted or
 *           negative, communicator not inter (6 of 7 tried), 2 ranks or more (tried up to 8)
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-reduce-adds-lower-bound-twice.c -o intel-mpi-reduce-adds-lower-bound-twice
 * Run:      $PREFIX/bin/mpiexec -n 2 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-reduce-adds-lower-bound-twice
 * Expected: on rank 0, byte 12 of recv is 0x50, and the exit status is 0
 * Observed: on rank 0, byte 12 of recv is 0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void combine(void *in, void *inout, int *count, MPI_Datatype *type)
{
    float *left = in, *right = inout;
    (void)type;
    for (long i = 0; i < *count * 2L; i++) {
        const long at = i + 1;
        right[at] = left[at] + right[at];
    }
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype shifted_type;
    MPI_Type_create_indexed_block(2, 1, (int[]){1, 2}, MPI_FLOAT, &shifted_type);
    MPI_Type_create_resized(shifted_type, 4, 8, &shifted_type);
    MPI_Type_commit(&shifted_type);
    float *send = calloc(3, sizeof *send);
    unsigned char *recv_memory = memset(aligned_alloc(64, 8256), 0, 8256);
    float *recv = (float *)(recv_memory + 4096);
    MPI_Op op;
    MPI_Op_create(combine, 1, &op);
    unsigned char *before = malloc(8256);
    memset(recv_memory, 0x50 + rank % 32, 8256);
    memcpy(before, recv_memory, 8256);
    MPI_Allreduce(send, recv, 1, shifted_type, op, MPI_COMM_WORLD);
    for (long i = 0; i < 2; i++) {
        const long at = i + 1;
        memcpy(before + 4096 + 4 * at, &recv[at], sizeof *recv); /* this may change */
    }
    for (size_t i = 0; i < 8256; i++)
        if (recv_memory[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of recv is %#x, but should be %#x\n", rank, (long)i - 4096,
                    recv_memory[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
