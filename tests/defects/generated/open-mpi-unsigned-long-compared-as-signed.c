/* MPI_Allreduce gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan or exscan, type
 *           unsigned_long (46 of 47 tried), op min or max, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.openmpi open-mpi-unsigned-long-compared-as-signed.c -o open-mpi-unsigned-long-compared-as-signed
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-unsigned-long-compared-as-signed
 * Expected: on rank 0, recv[0] is 229624144611151636, and the exit status is 0
 * Observed: on rank 0, recv[0] is 17511609434493415233 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 1 };
static const unsigned long inputs[RANKS] = {17511609434493415233u, 229624144611151636u};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    unsigned long *send = calloc(COUNT, sizeof *send);
    unsigned long *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = inputs[rank];
    MPI_Allreduce(send, recv, COUNT, MPI_UNSIGNED_LONG, MPI_MIN, MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++) {
        if (recv[i] != 229624144611151636u && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %llu, but should be 229624144611151636\n", rank, i,
                    (unsigned long long)recv[i]);
    }
    MPI_Finalize();
    return wrong != 0;
}
