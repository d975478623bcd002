/* gather_ignores_lower_bound.c - a gather misses its scratch memory by the lower bound of a type.
 *
 * The bound here is so large that the stray access faults. A small one silently damages the heap.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  a short blocking gather on two ranks or more, of a type whose data does not start at offset 0.
 * Run:   mpicc gather_ignores_lower_bound.c && mpirun -n 2 ./a.out [COUNT]
 * Exits: by a signal if the defect shows, 1 on a wrong result, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    int rank, size, wrong = 0;
    MPI_Aint addresses[2];
    MPI_Datatype types[2];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int *mine = calloc((size_t)(size + 1) * (size_t)count, sizeof *mine);
    if (!mine)
        abort();

    int *seen = mine + count;
    for (int i = 0; i < count; i++)
        mine[i] = rank + 1;
    MPI_Get_address(mine, &addresses[0]);
    MPI_Get_address(seen, &addresses[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Type_create_hindexed_block(1, 1, &addresses[i], MPI_INT, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    MPI_Gather(MPI_BOTTOM, count, types[0], MPI_BOTTOM, count, types[1], 0, MPI_COMM_WORLD);
    for (int i = 0; i < size * count && rank == 0; i++)
        wrong += seen[i] != i / count + 1;
    if (rank == 0)
        printf("wrong ints: seen %d, right 0\n", wrong);
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
    MPI_Finalize();
    free(mine);
    return wrong != 0;
}
