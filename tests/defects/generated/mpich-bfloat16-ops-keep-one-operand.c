/* MPI_Exscan gives a wrong result in MPICH 5.0.2.
 * Trigger:  needs exscan, type bf16 (14 of 58 tried), op prod (2 of 14 tried), 3 ranks or more (tried up to
 *           8), and perhaps more
 * Build:    env MPICH_CC=cc $PREFIX/bin/mpicc mpich-bfloat16-ops-keep-one-operand.c -o mpich-bfloat16-ops-keep-one-operand -lm
 * Run:      $PREFIX/bin/mpiexec -n 3 env LD_LIBRARY_PATH=$PREFIX/lib ./mpich-bfloat16-ops-keep-one-operand
 * Expected: on rank 2, recv[0] is 8, and the exit status is 0
 * Observed: on rank 2, recv[0] is 2 */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 3, COUNT = 1 };

static float input(int rank, long i) { return (rank + i) % RANKS < 2 ? 2 + (2 * rank + i) % 7 : 1; }

static uint16_t to_bf16(float value)
{
    const int exponent = isnormal(value) && ilogbf(value) > -126 ? ilogbf(value) : -126;
    const long units = lrintf(ldexpf(fabsf(value), 7 - exponent));

    return (signbit(value) != 0) << 15 | (((exponent + 126) << 7) + units);
}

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

    uint16_t *send = calloc(COUNT, sizeof *send);
    uint16_t *recv = calloc(COUNT, sizeof *recv);
    memset(recv, 0xff, COUNT * sizeof *recv);
    for (long i = 0; i < COUNT; i++)
        send[i] = to_bf16(input(rank, i));
    MPI_Exscan(send, recv, COUNT, MPIX_BFLOAT16, MPI_PROD, MPI_COMM_WORLD);
    for (long i = 0; rank != 0 && i < COUNT; i++) {
        float expected = input(0, i);
        for (int r = 1; r <= rank - 1; r++)
            expected = expected * input(r, i);
        if (from_bf16(recv[i]) != expected && !wrong++)
            printf("WRONG on rank %d: recv[%ld] is %.9g, but should be %.9g\n", rank, i, from_bf16(recv[i]),
                    expected);
    }
    MPI_Finalize();
    return wrong != 0;
}
