/* MPI_Reduce_scatter_block gives a wrong result in Intel MPI 2021.18.1.
 * Trigger:  needs reduce or allreduce or reduce_scatter or reduce_scatter_block or scan or exscan, 8 bytes or
 *           more, certain counts or values, inputs wide or special, type bf16 (45 of 46 tried), op sum or min
 *           or max, 2 or 3 or 5 or 6 or 7 or 8 ranks (tried up to 8)
 * Build:    env I_MPI_ROOT=$PREFIX $PREFIX/bin/mpigcc intel-mpi-bfloat16-ops-flush-subnormals.c -o intel-mpi-bfloat16-ops-flush-subnormals -lm
 * Run:      $PREFIX/bin/mpiexec -n 2 env I_MPI_FABRICS=shm I_MPI_SPIN_COUNT=1 I_MPI_THREAD_YIELD=3 LD_LIBRARY_PATH=$PREFIX/lib ./intel-mpi-bfloat16-ops-flush-subnormals
 * Expected: on rank 0, recv[0] is -3.67341985e-39, and the exit status is 0
 * Observed: on rank 0, recv[0] is -0 */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2, COUNT = 4 };
static const uint16_t inputs[RANKS] = {0x0023, 0x804b};

static float from_bf16(uint16_t bits)
{
    const int exponent = bits >> 7 & 255, fraction = bits & 127;
    const float size = exponent ? ldexpf(fraction + 128, exponent - 134) : ldexpf(fraction, -133);

    return (bits >> 15 ? -1 : 1) * (exponent < 255 ? size : fraction ? NAN : INFINITY);
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(20);

    uint16_t *send = calloc(2 * COUNT, sizeof *send);
    uint16_t *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < 2 * COUNT; i++)
        send[i] = inputs[rank];
    MPI_Reduce_scatter_block(send, recv, COUNT, MPIX_BFLOAT16, MPI_SUM, MPI_COMM_WORLD);
    for (long i = 0; i < COUNT; i++) {
        if (from_bf16(recv[i]) != -3.67341985e-39f && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be -3.67341985e-39\n", rank, i,
                    from_bf16(recv[i]));
    }
    MPI_Finalize();
    return wrong != 0;
}
