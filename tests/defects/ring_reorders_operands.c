/* ring_reorders_operands.c - a forced ring allreduce ignores that an operator does not commute.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11.
 * When:  blocking, with algorithm 4 or 5 and at least as many elements as ranks.
 * Run:   mpicc ring_reorders_operands.c && mpirun -n 2 --mca coll_tuned_use_dynamic_rules 1 \
 *            --mca coll_tuned_allreduce_algorithm 4 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 64 }; /* the ring is used only if every rank gets an element */

/* Associative but not commutative: a reduction in rank order gives rank 0's input. */
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void keep_left(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[i] = ((const int *)left)[i];
}

int main(int argc, char **argv)
{
    int mine[COUNT], seen[COUNT], rank, at = 0;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(keep_left, 0, &op);

    for (int i = 0; i < COUNT; i++)
        mine[i] = rank;
    MPI_Allreduce(mine, seen, COUNT, MPI_INT, op, MPI_COMM_WORLD);
    while (at < COUNT - 1 && seen[at] == 0)
        at++;
    if (rank == 0)
        printf("rank of the leftmost operand at index %d: seen %d, right 0\n", at, seen[at]);
    MPI_Op_free(&op);
    MPI_Finalize();
    return seen[at] != 0;
}
