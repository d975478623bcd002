/* reduce_ignores_holes.c - a reduce of middle size gives wrong results on a type with holes or padding.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  a blocking reduce on three ranks or more, with a commutative op. It depends on the algorithm, and so
 *        on the size, which must be between 8 and 32 KiB. "pairs" is MAXLOC on MPI_DOUBLE_INT.
 * Run:   mpicc reduce_ignores_holes.c && mpirun -n 3 ./a.out [pairs]
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1500 };

typedef struct {
    double value;
    int index;
} pair;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void keep_larger_values(void *left, void *right, int *count, MPI_Datatype *type)
{
    const pair *from = left;
    pair *to = right;

    (void)type;
    for (int i = 0; i < *count; i++)
        to[i].value = from[i].value > to[i].value ? from[i].value : to[i].value;
}

int main(int argc, char **argv)
{
    static pair mine[COUNT], seen[COUNT];
    int rank, size, wrong = 0;
    MPI_Datatype values;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_create_resized(MPI_DOUBLE, 0, sizeof(pair), &values);
    MPI_Type_commit(&values);
    MPI_Op_create(keep_larger_values, 1, &op);
    for (int i = 0; i < COUNT; i++)
        mine[i] = (pair){i + rank, rank};
    if (argc > 1 && strcmp(argv[1], "pairs") == 0)
        MPI_Reduce(mine, seen, COUNT, MPI_DOUBLE_INT, MPI_MAXLOC, 0, MPI_COMM_WORLD);
    else
        MPI_Reduce(mine, seen, COUNT, values, op, 0, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT && rank == 0; i++)
        wrong += seen[i].value != i + size - 1;
    if (rank == 0)
        printf("wrong maxima: seen %d, right 0\n", wrong);
    MPI_Op_free(&op);
    MPI_Type_free(&values);
    MPI_Finalize();
    return wrong != 0;
}
