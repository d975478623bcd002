/* Sums 24 shards of a gradient over any number of ranks, and prints the same bits on all of them.
 *
 *   mpicc reproducible_sum.c -IPREFIX/include -LPREFIX/lib -Wl,-rpath,PREFIX/lib -lcollcheck_reproducible
 *   mpiexec -n 5 ./a.out */
#include <collcheck/reproducible.h>

#include <stdio.h>

enum { SHARDS = 24, COUNT = 4 };

int main(int argc, char **argv)
{
    float rows[SHARDS][COUNT], sums[COUNT];
    int rank, size, addends = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int shard = rank; shard < SHARDS; shard += size, addends++)
        for (int i = 0; i < COUNT; i++)
            rows[addends][i] = (shard % 2 ? -1.0F : 1.0F) / (float)(1 + shard + i);

    const int code = collcheck_allreduce(rows, sums, COUNT, addends, COLLCHECK_F32, MPI_COMM_WORLD);
    for (int i = 0; code == MPI_SUCCESS && rank == 0 && i < COUNT; i++)
        printf("%a\n", sums[i]);
    MPI_Finalize();
    return code != MPI_SUCCESS;
}
