/* MPI_Reduce_scatter gives a wrong result in Open MPI 5.0.11.
 * Trigger:  needs reduce_scatter, type real16 (34 of 57 tried), and perhaps more
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-ucc-takes-real16-for-long-double.c -o open-mpi-ucc-takes-real16-for-long-double
 * Run:      $PREFIX/bin/mpiexec -n 2 --oversubscribe env OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100 UCC_TLS=ucp,self UCX_TLS=sm,self LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-ucc-takes-real16-for-long-double
 * Expected: on rank 1, recv[0] is 20, and the exit status is 0
 * Observed: on rank 1, recv[0] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 2236 };
static const int recv_counts[] = {COUNT, COUNT};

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
    MPI_Reduce_scatter(send, recv, recv_counts, MPI_REAL16, MPI_SUM, MPI_COMM_WORLD);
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
