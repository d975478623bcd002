/* MPI_Allreduce gives the ranks different results in MVAPICH 4.1.
 * Trigger:  needs allreduce, form blocking (2 of 3 tried), 2,052 bytes or more, 32,764 bytes or less, inputs
 *           special (4 of 8 tried), type f32 (5 of 52 tried), op min (3 of 7 tried), shape plain, 2 ranks or
 *           more (tried up to 4), no idiom, and perhaps more
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mvapich-max-differs-between-ranks-at-first.c -o mvapich-max-differs-between-ranks-at-first -lm
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./mvapich-max-differs-between-ranks-at-first
 * Expected: on rank 1, recv[13] is nan, as on rank 0, and the exit status is 0
 * Observed: on rank 1, recv[13] is 1.8644129 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 513 };
static const float inputs[RANKS] = {1.8644129f, NAN};

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    float *send = calloc(COUNT, sizeof *send);
    float *recv = calloc(COUNT, sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = inputs[rank];
    MPI_Allreduce(send, recv, COUNT, MPI_FLOAT, MPI_MIN, MPI_COMM_WORLD);
    float first = recv[13];
    if (rank == 0)
        MPI_Send(&first, sizeof first, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(&first, sizeof first, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1 && memcmp(&recv[13], &first, 4) && !wrong++)
        printf("WRONG on rank %d: recv[13] is %.9g, but should be %.9g, as on rank 0\n", rank, recv[13],
                first);
    MPI_Finalize();
    return wrong != 0;
}
