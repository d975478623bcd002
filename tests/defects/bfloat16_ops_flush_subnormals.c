/* bfloat16_ops_flush_subnormals.c - the predefined ops turn a subnormal MPIX_C_BF16 into zero.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  two ranks or more. Even MIN and MAX then return a value that no rank gave.
 * Run:   mpicc bfloat16_ops_flush_subnormals.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { SUBNORMAL = 0x0017 };

int main(int argc, char **argv)
{
    uint16_t seen = SUBNORMAL;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef MPIX_C_BF16
    const uint16_t mine = SUBNORMAL;

    MPI_Allreduce(&mine, &seen, 1, MPIX_C_BF16, MPI_MAX, MPI_COMM_WORLD);
#endif
    if (rank == 0)
        printf("MAX of equal subnormals as MPIX_C_BF16: seen %04x, right %04x\n", seen, SUBNORMAL);
    MPI_Finalize();
    return seen != SUBNORMAL;
}
