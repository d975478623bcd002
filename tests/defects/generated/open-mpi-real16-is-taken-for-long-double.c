/* MPI_Allreduce gives a wrong result in Open MPI 4.1.4.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan, type real16 or
 *           complex32, op not user_sum, communicator not inter, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.openmpi open-mpi-real16-is-taken-for-long-double.c -o open-mpi-real16-is-taken-for-long-double
 * Run:      /usr/bin/mpiexec.openmpi -n 2 --oversubscribe ./open-mpi-real16-is-taken-for-long-double
 * Expected: on rank 1, recv[0] is 5, and the exit status is 0
 * Observed: on rank 1, recv[0] is 3 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 1 };

static __float128 input(int rank, long i) { return 1 + (i + 1) * (rank + 1) % 97; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    __float128 *send = calloc(COUNT, sizeof *send);
    __float128 *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = input(rank, i);
    MPI_Allreduce(send, recv, COUNT, MPI_REAL16, MPI_SUM, MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++) {
        __float128 expected = input(0, i);
        for (int r = 1; r < RANKS; r++)
            expected = expected + input(r, i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.21Lg, but should be %.21Lg\n", rank, i,
                    (long double)recv[i], (long double)expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
