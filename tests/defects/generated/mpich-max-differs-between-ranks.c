/* MPI_Allreduce gives the ranks different results in MPICH 4.0.2.
 * Trigger:  needs allreduce, 8 bytes or more, 2,048 bytes or less, inputs special, type f32 or f64 or
 *           long_double or real or double_precision or real4 or real8 (28 of 38 tried), op min or max,
 *           algorithm nb or recursive_doubling, 2 ranks or more (tried up to 8)
 * Build:    /usr/bin/mpicc.mpich mpich-max-differs-between-ranks.c -o mpich-max-differs-between-ranks -lm
 * Run:      /usr/bin/mpiexec.mpich -n 2 env MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM=nb ./mpich-max-differs-between-ranks
 * Expected: on rank 1, recv[1] is nan, as on rank 0, and the exit status is 0
 * Observed: on rank 1, recv[1] is -1.86131954 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 2 };
static const float inputs[RANKS] = {-1.86131954f, NAN};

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
    float first = recv[1];
    if (rank == 0)
        MPI_Send(&first, sizeof first, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(&first, sizeof first, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1 && memcmp(&recv[1], &first, 4) && !wrong++)
        printf("WRONG on rank %d: recv[1] is %.9g, but should be %.9g, as on rank 0\n", rank, recv[1], first);
    MPI_Finalize();
    return wrong != 0;
}
