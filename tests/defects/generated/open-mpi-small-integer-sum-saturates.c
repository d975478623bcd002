/* MPI_Scan gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan or exscan, 16 bytes
 *           or more, inputs overflow, type i8 or u8 or i16 or u16 or signed_char or unsigned_char or short or
 *           unsigned_short or 2 more (53 of 55 tried), op sum, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.openmpi open-mpi-small-integer-sum-saturates.c -o open-mpi-small-integer-sum-saturates
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-small-integer-sum-saturates
 * Expected: on rank 1, recv[0] is 91, and the exit status is 0
 * Observed: on rank 1, recv[0] is -128 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 16 };
static const int8_t inputs[RANKS] = {-37, -128};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    int8_t *send = calloc(COUNT, sizeof *send);
    int8_t *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = inputs[rank];
    MPI_Scan(send, recv, COUNT, MPI_INT8_T, MPI_SUM, MPI_COMM_WORLD);
    for (long i = 0; rank != 0 && i < COUNT; i++) {
        if (recv[i] != 91 && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %d, but should be 91\n", rank, i, recv[i]);
    }
    MPI_Finalize();
    return wrong != 0;
}
