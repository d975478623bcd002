/* Prints the seconds of MPI_Allreduce and of collcheck_allreduce, each the best of several batches, on 1 MiB
 * of f32. The argument is the number of addends on each rank, which MPI's side first adds up by itself. */
#include <collcheck/reproducible.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 18, BATCHES = 7, CALLS = 100 };

static void plain(const float *rows, float *sums, int addends)
{
    for (size_t k = 1; k < (size_t)addends; k++)
        for (size_t i = 0; i < COUNT; i++)
            sums[i] = (k == 1 ? rows[i] : sums[i]) + rows[k * COUNT + i];
    MPI_Allreduce(addends > 1 ? MPI_IN_PLACE : rows, sums, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static void reproducible(const float *rows, float *sums, int addends)
{
    collcheck_allreduce(rows, sums, COUNT, addends, COLLCHECK_F32, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const int addends = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    float *sums = malloc((size_t)(addends + 1) * COUNT * sizeof *sums), *rows = sums + COUNT;
    double best[] = {1e9, 1e9};
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    srand48(rank);
    for (size_t i = 0; i < (size_t)addends * COUNT; i++)
        rows[i] = (float)(drand48() - 0.5);
    for (int batch = 0; batch < 2 * BATCHES; batch++) {
        MPI_Barrier(MPI_COMM_WORLD);

        const double start = MPI_Wtime();
        for (int call = 0; call < CALLS; call++)
            (batch % 2 ? reproducible : plain)(rows, sums, addends);

        const double seconds = (MPI_Wtime() - start) / CALLS;
        best[batch % 2] = seconds < best[batch % 2] ? seconds : best[batch % 2];
    }
    if (rank == 0)
        printf("%g %g\n", best[0], best[1]);
    free(sums);
    return MPI_Finalize();
}
