/* reduce_adds_lower_bound_twice.c - a reduction reads and writes one lower bound too far into its buffers.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  a blocking reduce or allreduce on two ranks or more, with a commutative user op on a type whose data
 *        does not start at offset 0. It depends on the algorithm, and so on the ranks and the count.
 * Run:   mpicc reduce_adds_lower_bound_twice.c && mpirun -n 2 ./a.out reduce|allreduce
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { SHIFT = 1 }; /* in ints */

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[SHIFT + i] += ((const int *)left)[SHIFT + i];
}

int main(int argc, char **argv)
{
    const int shift = SHIFT, mine[3] = {0, 1, 100};
    int seen[3] = {0}, rank, size;
    MPI_Datatype type;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_create_indexed_block(1, 1, &shift, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add, 1, &op);
    if (argc > 1 && strcmp(argv[1], "allreduce") == 0)
        MPI_Allreduce(mine, seen, 1, type, op, MPI_COMM_WORLD);
    else
        MPI_Reduce(mine, seen, 1, type, op, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("the sum and the int after it: seen %d %d, right %d 0\n", seen[1], seen[2], size);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Finalize();
    return rank == 0 && (seen[1] != size || seen[2] != 0);
}
