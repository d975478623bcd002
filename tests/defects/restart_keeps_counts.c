/* restart_keeps_counts.c - a persistent scatter or allgather works only the first time that it starts.
 *
 * The second start continues from the running counts of the first. A scatter then sends too little. An
 * allgather sends too much, from beyond its buffer, and drops a reference to its receive type at each start.
 *
 * Shows: MPICH 4.0.2. The scatter also up to 4.2.1. Intel MPI 2021.18.1 has all of these, and MVAPICH 4.1
 *        the scatter.
 * When:  "scatter": two ranks or more. "allgather": a power of two of ranks and under 512 KiB in all, padding
 *        not counted, or any size with a forced sched_recursive_doubling.
 *        "empty": that scatter, of items of size 0, on three ranks or more.
 *        "type": that allgather, on one rank or with a count of 0 too, with a derived or pair type.
 * Run:   mpicc.mpich restart_keeps_counts.c && mpirun.mpich -n 2 ./a.out scatter [COUNT [pairs]]
 * Exits: 1 or by an MPI error if the defect shows, 0 if not or if the library predates MPI 4. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if MPI_VERSION >= 4
enum { MOST_RANKS = 8, MOST_ITEMS = 1 << 17, STARTS = 2 };
enum { ROOM = 8 * MOST_RANKS * MOST_ITEMS }; /* for the stray reads */

/* With `pairs`, an item is an MPI_DOUBLE_INT, of which only the index is looked at. */
static int misbehaves(const char *what, int count, int pairs)
{
    static int mine[ROOM], seen[ROOM];
    const int empty = strcmp(what, "empty") == 0, scatter = empty || strcmp(what, "scatter") == 0;
    const int derived = empty || strcmp(what, "type") == 0;
    const int stride = pairs ? 4 : 1, first = pairs ? 2 : 0;
    int rank, size, wrong = 0;
    MPI_Datatype type = pairs ? MPI_DOUBLE_INT : MPI_INT;
    MPI_Request request;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS || count < 0 || count > MOST_ITEMS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    if (derived) {
        MPI_Type_contiguous(empty ? 0 : 1, type, &type);
        MPI_Type_commit(&type);
    }
    if (scatter)
        MPI_Scatter_init(mine, count, type, seen, count, type, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Allgather_init(mine, count, type, seen, count, type, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int start = 1; start <= STARTS; start++) {
        for (int i = 0; i < size * count; i++)
            mine[first + i * stride] = start;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; !empty && !wrong && i < (scatter ? 1 : size) * count; i++) {
            const int value = seen[first + i * stride];

            wrong = value != start;
            if (wrong)
                printf("rank %d, start %d, index %d: seen %d, right %d\n", rank, start, i, value, start);
        }
    }
    MPI_Request_free(&request);
    if (derived) {
        MPI_Datatype other;

        MPI_Type_contiguous(2, MPI_INT, &other);
        if (other == type) {
            puts("a new type has the handle of one that was never freed");
            return 1;
        }
        MPI_Type_free(&other);
        MPI_Type_free(&type);
    }
    return wrong;
}
#endif

int main(int argc, char **argv)
{
    int wrong = 0;

    MPI_Init(&argc, &argv);
#if MPI_VERSION >= 4
    wrong =
        misbehaves(argc > 1 ? argv[1] : "scatter", argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1, argc > 3);
#endif
    MPI_Finalize();
    return wrong;
}
