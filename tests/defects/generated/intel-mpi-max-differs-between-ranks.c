/* MPI_Allreduce gives the ranks different results in Intel MPI 2021.18.1.
 * Trigger:  needs allreduce, 26,416 bytes or less, certain counts or values, inputs special, type f16 or f32
 *           or f64 or long_double or real or double_precision or real4 or real8 or real16 (46 of 47 tried),
 *           op min or max, communicator not inter, 2 ranks (tried up to 8)
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-max-differs-between-ranks.c -o intel-mpi-max-differs-between-ranks
 * Run:      $PREFIX/bin/mpiexec -n 2 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-max-differs-between-ranks
 * Expected: on rank 1, recv[1] is 0, as on rank 0, and the exit status is 0
 * Observed: on rank 1, recv[1] is -0 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 13 };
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
