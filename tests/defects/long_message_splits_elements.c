/* long_message_splits_elements.c - a message is cut short where a fragment ends inside an element.
 *
 * It takes a receiver whose memory has holes, and a sender that cuts the message by other units: packed
 * bytes that a collective forwards or a program sends, or contiguous memory. Nonblocking calls lose the data
 * without an error.
 *
 * Shows: MPICH 4.0.2 and, in "gather" and "inter" only, 5.0.2, both built on UCX. MVAPICH 4.1, in "inter"
 *        and in "gather 1023".
 * When:  a message of over 8 KiB, with elements of 6, 12, 20 or 32 bytes. "gather" needs four ranks.
 *        "inter" is an allgather on an intercommunicator.
 * Run:   mpicc.mpich long_message_splits_elements.c && mpirun.mpich -n 4 ./a.out \
 *            gather|scatter|alltoall|strided|packed|inter [PAIRS]
 * Exits: by an MPI error if the defect shows, 1 on a wrong result, 0 otherwise. */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 3000, MOST_RANKS = 4, ROOT = 1 };

/* Scatters contiguous numbers into every other slot. */
static int wrong_numbers(void)
{
    static long double complex mine[MOST_RANKS * COUNT], seen[COUNT][2];
    MPI_Datatype strided;
    int wrong = 0;

    MPI_Type_vector(COUNT, 1, 2, MPI_C_LONG_DOUBLE_COMPLEX, &strided);
    MPI_Type_commit(&strided);
    for (int i = 0; i < MOST_RANKS * COUNT; i++)
        mine[i] = 7;
    MPI_Scatter(mine, COUNT, MPI_C_LONG_DOUBLE_COMPLEX, seen, 1, strided, 0, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++)
        wrong += seen[i][0] != 7;
    MPI_Type_free(&strided);
    return wrong;
}

static int wrong_pairs(const char *call, int count, int rank, int size)
{
    static struct {
        double value;
        int index;
    } mine[MOST_RANKS * COUNT], seen[MOST_RANKS * COUNT];
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    int blocks = size, wrong = 0;

    for (int i = 0; i < size * count; i++)
        mine[i].index = i % count + 1;
    if (strcmp(call, "gather") == 0) {
        MPI_Gather(mine, count, MPI_DOUBLE_INT, seen, count, MPI_DOUBLE_INT, ROOT, MPI_COMM_WORLD);
        blocks = rank == ROOT ? size : 0;
    } else if (strcmp(call, "scatter") == 0) {
        MPI_Scatter(mine, count, MPI_DOUBLE_INT, seen, count, MPI_DOUBLE_INT, ROOT, MPI_COMM_WORLD);
        blocks = 1;
    } else if (strcmp(call, "inter") == 0) {
        MPI_Comm group, inter;

        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &group);
        MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
        MPI_Comm_remote_size(inter, &blocks);
        MPI_Allgather(mine, count, MPI_DOUBLE_INT, seen, count, MPI_DOUBLE_INT, inter);
        MPI_Comm_free(&inter);
        MPI_Comm_free(&group);
    } else if (strcmp(call, "packed") == 0) {
        int bytes = 0;

        if (rank == ROOT)
            MPI_Pack(mine, count, MPI_DOUBLE_INT, seen, sizeof seen, &bytes, MPI_COMM_WORLD);
        MPI_Bcast(seen, rank == ROOT ? bytes : count, rank == ROOT ? MPI_PACKED : MPI_DOUBLE_INT, ROOT,
                  MPI_COMM_WORLD);
        blocks = rank != ROOT;
    } else {
        memcpy(seen, mine, sizeof seen);
        MPI_Alltoall(in_place, 0, MPI_DATATYPE_NULL, seen, count, MPI_DOUBLE_INT, MPI_COMM_WORLD);
    }
    for (int i = 0; i < blocks * count; i++)
        wrong += seen[i].index != mine[i].index;
    return wrong;
}

int main(int argc, char **argv)
{
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : COUNT;
    if (size > MOST_RANKS || count > COUNT)
        MPI_Abort(MPI_COMM_WORLD, 2);

    const char *call = argc > 1 ? argv[1] : "gather";
    const int wrong = strcmp(call, "strided") == 0 ? wrong_numbers() : wrong_pairs(call, count, rank, size);

    printf("wrong elements on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Finalize();
    return wrong != 0;
}
