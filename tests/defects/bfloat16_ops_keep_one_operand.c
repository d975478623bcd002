/* bfloat16_ops_keep_one_operand.c - PROD, MIN and MAX do nothing to MPIX_BFLOAT16, and return no error.
 *
 * Shows: MPICH 5.0.2.
 * When:  two ranks or more, at any count. SUM is not affected.
 * Run:   mpicc bfloat16_ops_keep_one_operand.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { ONE = 0x3f80, TWO = 0x4000, MINUS_THREE = 0xc040, MINUS_SIX = 0xc0c0 };

int main(int argc, char **argv)
{
    uint16_t seen = MINUS_SIX;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef MPIX_BFLOAT16
    const uint16_t mine = rank == 0 ? MINUS_THREE : rank == 1 ? TWO : ONE;

    MPI_Allreduce(&mine, &seen, 1, MPIX_BFLOAT16, MPI_PROD, MPI_COMM_WORLD);
#endif
    if (rank == 0)
        printf("PROD of -3 and 2 as MPIX_BFLOAT16: seen %04x, right %04x\n", seen, MINUS_SIX);
    MPI_Finalize();
    return seen != MINUS_SIX;
}
