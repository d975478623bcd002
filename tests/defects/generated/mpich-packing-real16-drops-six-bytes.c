/* MPI_Neighbor_allgatherv gives a wrong result in MPICH 5.0.2.
 * Trigger:  needs bcast or gather or gatherv or scatter or scatterv or allgather or allgatherv or alltoall or
 *           7 more, type real16 or complex32, shape not plain or contiguous or shifted
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mpich-packing-real16-drops-six-bytes.c -o mpich-packing-real16-drops-six-bytes
 * Run:      $PREFIX/bin/mpiexec -n 1 env LD_LIBRARY_PATH=$PREFIX/lib ./mpich-packing-real16-drops-six-bytes
 * Expected: on rank 0, recv[0] is 10000, and the exit status is 0
 * Observed: on rank 0, recv[0] is -nan */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int dims[] = {1, 1};
static const int recv_counts[] = {1, 1};
static const int recv_displs[] = {0, 1};

static __float128 input(int rank, long i) { return 10000 * (rank + 1) + i % 9973; }

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);
    MPI_Comm topology;
    MPI_Cart_create(MPI_COMM_WORLD, 1, dims, (int[]){1, 1}, 0, &topology);

    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_REAL16, 0, 32, &strided_type);
    MPI_Type_commit(&strided_type);
    __float128 *send = calloc(2, sizeof *send);
    __float128 *recv = calloc(4, sizeof *recv);
    memset(recv, 0xff, 4 * sizeof *recv);
    for (long i = 0; i < 1; i++)
        send[2 * i] = input(rank, i);
    MPI_Neighbor_allgatherv(send, 1, strided_type, recv, recv_counts, recv_displs, strided_type, topology);
    for (int b = 0; b < 2; b++)
        for (long i = 0; i < 1; i++) {
            const long at = b * 2 + 2 * i;
            __float128 expected = input(0, i);
            if (recv[at] != expected && !wrong++)
                printf("WRONG on rank %d: recv[%ld] is %.21Lg, but should be %.21Lg\n", rank, at,
                        (long double)recv[at], (long double)expected);
        }
    MPI_Finalize();
    return wrong != 0;
}
