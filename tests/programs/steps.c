/* A few steps of float sums: `steps [STEP]`. From that step on, rank 1's input is a little off. */
#include <mpi.h>
#include <stdlib.h>

enum { COUNT = 100, STEPS = 8 };

int main(int argc, char **argv)
{
    const long off_from = argc > 1 ? strtol(argv[1], NULL, 10) : STEPS + 1;
    float own[COUNT], sum[COUNT] = {0};
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 1; step <= STEPS; step++) {
        for (int i = 0; i < COUNT; i++)
            own[i] =
                sum[i] / 7 + 1.0F / (float)(3 + i + 11 * rank) + (rank == 1 && step >= off_from ? 1e-3F : 0);
        MPI_Allreduce(own, sum, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
