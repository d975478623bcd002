/* reduce_ignores_lower_bound.c - a reduction misses its scratch memory by the type's lower bound.
 *
 * The bound here is so large that the stray access faults. A small one silently damages the heap.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11 in ireduce. MPICH 4.1.2 to
 *        5.0.2 in reduce and allreduce. In those two, also MVAPICH 4.1 and Intel MPI 2021.18.1.
 * When:  it depends on the algorithm, and so on the ranks and the count; see reproducers.tsv. MPICH needs a
 *        few earlier calls, after which it reduces in shared memory.
 * Run:   mpicc reduce_ignores_lower_bound.c && mpirun -n 3 ./a.out reduce|ireduce|allreduce COUNT
 * Exits: by a signal if the defect shows, 1 on a wrong sum, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOT = 1, CALLS = 8, SHIFT = 1 << 26 }; /* the shift is in ints */

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[SHIFT + i] += ((const int *)left)[SHIFT + i];
}

static void reduce(const char *call, int *data, int count, MPI_Datatype type, MPI_Op op, int rank)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    void *send = rank == ROOT ? in_place : data, *receive = rank == ROOT ? data : NULL;
    MPI_Request request = MPI_REQUEST_NULL;

    if (strcmp(call, "reduce") == 0)
        MPI_Reduce(send, receive, count, type, op, ROOT, MPI_COMM_WORLD);
    else if (strcmp(call, "ireduce") == 0)
        MPI_Ireduce(send, receive, count, type, op, ROOT, MPI_COMM_WORLD, &request);
    else
        MPI_Allreduce(in_place, data, count, type, op, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const int shift = SHIFT, count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 8;
    int *data = calloc((size_t)SHIFT + (size_t)count, sizeof(int)), rank, size, wrong = 0;
    MPI_Datatype type;
    MPI_Op op;

    if (!data)
        abort();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_create_indexed_block(1, 1, &shift, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add, 1, &op);

    for (int call = 0; call < CALLS; call++) {
        for (int i = 0; i < count; i++)
            data[SHIFT + i] = 1;
        reduce(argc > 1 ? argv[1] : "ireduce", data, count, type, op, rank);
        for (int i = 0; i < count && rank == ROOT; i++)
            wrong += data[SHIFT + i] != size;
    }
    if (rank == ROOT)
        printf("wrong sums: seen %d, right 0\n", wrong);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Finalize();
    free(data);
    return wrong != 0;
}
