/* MPI_Reduce_scatter_block gives a wrong result in MPICH 4.0.2.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan, type real16 (57 of
 *           58 tried), op not user_sum, communicator not inter, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-real16-is-reduced-as-another-type.c -o mpich-real16-is-reduced-as-another-type
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-real16-is-reduced-as-another-type
 * Expected: on rank 0, recv[0] is 5, and the exit status is 0
 * Observed: on rank 0, recv[0] is -1.68105157155604675313e-4932 */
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

    __float128 *send = calloc(2 * COUNT, sizeof *send);
    __float128 *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < 2 * COUNT; i++)
        send[i] = input(rank, i);
    MPI_Reduce_scatter_block(send, recv, COUNT, MPI_REAL16, MPI_SUM, MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++) {
        __float128 expected = input(0, rank * COUNT + i);
        for (int r = 1; r < RANKS; r++)
            expected = expected + input(r, rank * COUNT + i);
        if (recv[i] != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.21Lg, but should be %.21Lg\n", rank, i,
                    (long double)recv[i], (long double)expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
