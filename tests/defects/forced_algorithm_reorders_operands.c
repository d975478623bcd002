/* forced_algorithm_reorders_operands.c - forced algorithms ignore that an operator does not commute.
 *
 * Other algorithms of the same library check for this, and hand the call to one that keeps the order.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11.
 * When:  reduce: algorithms 2 to 5. reduce_scatter: 2 and 3. ireduce and iallreduce: 1 and 3.
 * Run:   mpicc forced_algorithm_reorders_operands.c && mpirun -n 3 --mca coll_libnbc_ireduce_algorithm 1 \
 *            ./a.out ireduce
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 3, BLOCK = 8, COUNT = RANKS * BLOCK, ROOT = 1, IN_ORDER = 123 };

/* Joins decimal digits, which is associative but not commutative. */
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void join(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        int *digits = (int *)right + i;

        *digits += ((const int *)left)[i] * (*digits < 10 ? 10 : 100);
    }
}

int main(int argc, char **argv)
{
    const int blocks[RANKS] = {BLOCK, BLOCK, BLOCK};
    int mine[COUNT], seen[COUNT] = {0}, rank, size, at = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Op_create(join, 0, &op);

    const char *call = argc > 1 ? argv[1] : "reduce";

    for (int i = 0; i < COUNT; i++)
        mine[i] = rank + 1;
    if (strcmp(call, "reduce") == 0)
        MPI_Reduce(mine, seen, COUNT, MPI_INT, op, ROOT, MPI_COMM_WORLD);
    else if (strcmp(call, "ireduce") == 0)
        MPI_Ireduce(mine, seen, COUNT, MPI_INT, op, ROOT, MPI_COMM_WORLD, &request);
    else if (strcmp(call, "iallreduce") == 0)
        MPI_Iallreduce(mine, seen, COUNT, MPI_INT, op, MPI_COMM_WORLD, &request);
    else
        MPI_Reduce_scatter(mine, seen, blocks, MPI_INT, op, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    const int has_result = rank == ROOT || (strcmp(call, "reduce") != 0 && strcmp(call, "ireduce") != 0);

    while (at < BLOCK - 1 && seen[at] == IN_ORDER)
        at++;
    if (has_result)
        printf("order of the operands on rank %d at index %d: seen %d, right %d\n", rank, at, seen[at],
               IN_ORDER);
    MPI_Op_free(&op);
    MPI_Finalize();
    return has_result && seen[at] != IN_ORDER;
}
