/* reduce_scatter_ignores_trailing_hole.c - a non-commutative reduce-scatter sizes and indexes its scratch
 * memory by the type's true extent, so it overruns it when the extent is larger.
 *
 * The hole here is so large that the stray write faults. A small one silently damages the heap.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. Also MVAPICH 4.1 and Intel MPI 2021.18.1.
 * When:  a power of two of ranks, and equal blocks. With the argument "block", MPI_Reduce_scatter_block.
 * Run:   mpicc.mpich reduce_scatter_ignores_trailing_hole.c && mpirun.mpich -n 2 ./a.out
 * Exits: by SIGSEGV if the defect shows, 1 on a wrong result, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 2, COUNT = 2, STRIDE = 1 << 24 }; /* in ints */

/* Associative but not commutative: a reduction in rank order gives rank 0's input. */
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void keep_left(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[i * STRIDE] = ((const int *)left)[i * STRIDE];
}

int main(int argc, char **argv)
{
    const int counts[RANKS] = {COUNT, COUNT};
    int *mine = calloc(RANKS * COUNT, STRIDE * sizeof(int)), *seen = calloc(COUNT, STRIDE * sizeof(int));
    int rank, size, wrong = 0;
    MPI_Datatype type;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!mine || !seen || size != RANKS)
        abort();
    MPI_Type_create_resized(MPI_INT, 0, STRIDE * sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_Op_create(keep_left, 0, &op);

    for (int i = 0; i < RANKS * COUNT; i++)
        mine[i * STRIDE] = 100 * (rank + 1) + i;
    if (argc > 1 && strcmp(argv[1], "block") == 0)
        MPI_Reduce_scatter_block(mine, seen, COUNT, type, op, MPI_COMM_WORLD);
    else
        MPI_Reduce_scatter(mine, seen, counts, type, op, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++)
        wrong += seen[i * STRIDE] != 100 + rank * COUNT + i;
    printf("wrong items on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Finalize();
    free(mine);
    free(seen);
    return wrong != 0;
}
