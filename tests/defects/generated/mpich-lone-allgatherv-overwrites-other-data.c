/* MPI_Allgatherv writes between the elements of a buffer in MPICH 4.0.2.
 * Trigger:  needs allgatherv, form blocking or nonblocking, not in place, 2 bytes or more, type not i32 or
 *           f32 or f64 (14 of 61 tried), layout gapped or descending, 1 rank (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-lone-allgatherv-overwrites-other-data.c -o mpich-lone-allgatherv-overwrites-other-data
 * Run:      /usr/bin/mpiexec.mpich -n 1 ./mpich-lone-allgatherv-overwrites-other-data
 * Expected: on rank 0, byte 0 of recv is 0x50, and the exit status is 0
 * Observed: on rank 0, byte 0 of recv is 0 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int recv_counts[] = {2};
static const int recv_displs[] = {1};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    int8_t *send = calloc(2, sizeof *send);
    int8_t *recv = calloc(3, sizeof *recv);
    unsigned char *before = malloc(3 * sizeof *recv);
    memset(recv, 0x50 + rank % 32, 3 * sizeof *recv);
    memcpy(before, recv, 3 * sizeof *recv);
    MPI_Allgatherv(send, 2, MPI_INT8_T, recv, recv_counts, recv_displs, MPI_INT8_T, MPI_COMM_WORLD);
    for (long i = 0; i < 2; i++) {
        const long at = 1 + i;
        memcpy(before + 1 * at, &recv[at], sizeof *recv); /* this may change */
    }
    for (size_t i = 0; i < 3 * sizeof *recv; i++)
        if (((unsigned char *)recv)[i] != before[i] && !wrong++)
            printf("WRONG on rank %d: byte %ld of recv is %#x, but should be %#x\n", rank, (long)i,
                    ((unsigned char *)recv)[i], before[i]);
    MPI_Finalize();
    return wrong != 0;
}
