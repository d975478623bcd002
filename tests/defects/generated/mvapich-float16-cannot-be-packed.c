/* MPI_Gatherv gives a wrong result in MVAPICH 4.1.
 * Trigger:  needs bcast or reduce or allreduce or gather or gatherv or scatter or scatterv or allgather or 13
 *           more, not in place, type f16, shape not plain
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-float16-cannot-be-packed.c -o mvapich-float16-cannot-be-packed
 * Run:      $PREFIX/bin/mpiexec -n 1 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-float16-cannot-be-packed
 * Expected: on rank 0, recv[0] is 0x3e8, and the exit status is 0
 * Observed: on rank 0, recv[0] is 0xffff */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static const int recv_counts[] = {1};
static const int recv_displs[] = {0};

static uint16_t input(int rank, long i) { return 1000 * (rank % 30 + 1) + i % 997; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPIX_C_FLOAT16, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    uint16_t *send = calloc(3, sizeof *send);
    uint16_t *recv = calloc(3, sizeof *recv);
    memset(recv, 0xff, 3 * sizeof *recv);
    for (long i = 0; i < 3; i++)
        send[i] = input(rank, i);
    MPI_Gatherv(send, 1, contiguous_type, recv, recv_counts, recv_displs, contiguous_type, 0, MPI_COMM_WORLD);
    for (long i = 0; i < 3; i++) {
        uint16_t expected = input(0, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %#x, but should be %#x\n", rank, i, recv[i], expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
