/* MPI_Allreduce gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan or exscan, inputs
 *           random or special (3 of 4 tried), type offset (53 of 54 tried), op min or max, 2 ranks or more
 *           (tried up to 8)
 * Build:    /usr/bin/mpicc.openmpi open-mpi-offset-compared-as-unsigned.c -o open-mpi-offset-compared-as-unsigned
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-offset-compared-as-unsigned
 * Expected: on rank 0, recv[0] is -3373053598705638013, and the exit status is 0
 * Observed: on rank 0, recv[0] is 1907261353179935153 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 1 };
static const int64_t inputs[RANKS] = {1907261353179935153, -3373053598705638013};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    int64_t *send = calloc(COUNT, sizeof *send);
    int64_t *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = inputs[rank];
    MPI_Allreduce(send, recv, COUNT, MPI_OFFSET, MPI_MIN, MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++) {
        if (recv[i] != -3373053598705638013 && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %lld, but should be -3373053598705638013\n", rank, i,
                    (long long)recv[i]);
    }
    MPI_Finalize();
    return wrong != 0;
}
