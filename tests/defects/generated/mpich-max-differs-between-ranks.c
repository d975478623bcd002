/* MPI_Iallreduce gives the ranks different results in MPICH 4.0.2.
 * Trigger:  needs allreduce, form nonblocking or persistent, 2,048 bytes or less, certain counts or values,
 *           inputs special, type f32 or f64 or long_double or real or double_precision or real4 or real8 (28
 *           of 38 tried), op min or max, communicator not inter or inter_split, 2 ranks or more (tried up to
 *           8)
 * Build:    /usr/bin/mpicc.mpich mpich-max-differs-between-ranks.c -o mpich-max-differs-between-ranks
 * Run:      /usr/bin/mpiexec.mpich -n 2 ./mpich-max-differs-between-ranks
 * Expected: on rank 1, recv[0] is 0, as on rank 0, and the exit status is 0
 * Observed: on rank 1, recv[0] is -0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 1 };
static const float inputs[RANKS] = {-0.0f, 0.0f};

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
    MPI_Request request;
    MPI_Iallreduce(send, recv, COUNT, MPI_FLOAT, MPI_MIN, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    float first = recv[0];
    if (rank == 0)
        MPI_Send(&first, sizeof first, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(&first, sizeof first, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1 && memcmp(&recv[0], &first, 4) && !wrong++)
        printf("WRONG on rank %d: recv[0] is %.9g, but should be %.9g, as on rank 0\n", rank, recv[0], first);
    MPI_Finalize();
    return wrong != 0;
}
