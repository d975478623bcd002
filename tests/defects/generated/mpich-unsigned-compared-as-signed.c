/* MPI_Allreduce gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan, type u8 or u16 or
 *           u32 or u64 or unsigned_char or unsigned_short or unsigned or unsigned_long or unsigned_long_long
 *           (46 of 47 tried), op min or max, communicator not inter, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-unsigned-compared-as-signed.c -o mpich-unsigned-compared-as-signed
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-unsigned-compared-as-signed
 * Expected: on rank 0, recv[0] is 23, and the exit status is 0
 * Observed: on rank 0, recv[0] is 225 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 1 };
static const uint8_t inputs[RANKS] = {225, 23};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    uint8_t *send = calloc(COUNT, sizeof *send);
    uint8_t *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = inputs[rank];
    MPI_Allreduce(send, recv, COUNT, MPI_UINT8_T, MPI_MIN, MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++) {
        if (recv[i] != 23 && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %u, but should be 23\n", rank, i, recv[i]);
    }
    MPI_Finalize();
    return wrong != 0;
}
