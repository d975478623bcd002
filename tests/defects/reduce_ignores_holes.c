/* reduce_ignores_holes.c - a reduce of middle size gives wrong sums on a type with holes.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  a blocking reduce on three ranks or more, with a commutative op. It depends on the algorithm, and so
 *        on the size: 16 KiB of data show it, and 8 or 32 KiB do not.
 * Run:   mpicc reduce_ignores_holes.c && mpirun -n 3 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 4096 };

typedef struct {
    int value, hole;
} item;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((item *)right)[i].value += ((const item *)left)[i].value;
}

int main(int argc, char **argv)
{
    static item mine[COUNT], seen[COUNT];
    int rank, size, wrong = 0;
    MPI_Datatype type;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_create_resized(MPI_INT, 0, sizeof(item), &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add, 1, &op);
    for (int i = 0; i < COUNT; i++)
        mine[i].value = i;
    MPI_Reduce(mine, seen, COUNT, type, op, 0, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT && rank == 0; i++)
        wrong += seen[i].value != size * i;
    if (rank == 0)
        printf("wrong sums: seen %d, right 0\n", wrong);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Finalize();
    return wrong != 0;
}
