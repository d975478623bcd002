/* negative_extent_is_mismeasured.c - collectives go wrong on a type whose items go downwards in memory.
 *
 * Shows: gather, ialltoallv and ialltoallw in Open MPI 4.1.4 and 5.0.11; iallgatherv in MPICH 4.0.2 and
 *        5.0.2. MVAPICH 4.1 is like MPICH.
 * When:  the extent is negative. The ialltoallv is in place, and the iallgatherv must be long.
 * Run:   mpicc negative_extent_is_mismeasured.c && mpirun -n 4 ./a.out \
 *            gather|ialltoallv|ialltoallw|iallgatherv COUNT
 * Exits: 0 if the defect does not show. If it does, with 1; or some ranks hang in the gather or
 *        iallgatherv. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 4, LARGEST_COUNT = 50000, LAST = RANKS * LARGEST_COUNT - 1 };

/* Element i of a buffer is at LAST - i, and each holds the rank that it is from. */
static int mine[LAST + 1], seen[LAST + 1];

static int make_call(const char *call, int count, MPI_Datatype down)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    const MPI_Datatype types[RANKS] = {down, down, down, down};
    int counts[RANKS], places[RANKS], byte_places[RANKS];
    MPI_Request request = MPI_REQUEST_NULL;
    int code;

    for (int i = 0; i < RANKS; i++) {
        counts[i] = count;
        places[i] = i * count;
        byte_places[i] = -places[i] * (int)sizeof(int);
    }
    if (strcmp(call, "gather") == 0)
        code = MPI_Gather(&mine[LAST], count, down, &seen[LAST + 1 - RANKS * count], count, MPI_INT, 0,
                          MPI_COMM_WORLD);
    else if (strcmp(call, "ialltoallv") == 0)
        code = MPI_Ialltoallv(in_place, counts, places, down, &seen[LAST], counts, places, down,
                              MPI_COMM_WORLD, &request);
    else if (strcmp(call, "ialltoallw") == 0)
        code = MPI_Ialltoallw(&mine[LAST], counts, byte_places, types, &seen[LAST], counts, byte_places,
                              types, MPI_COMM_WORLD, &request);
    else
        code = MPI_Iallgatherv(&mine[LAST], count, down, &seen[LAST], counts, places, down, MPI_COMM_WORLD,
                               &request);
    return code == MPI_SUCCESS ? MPI_Wait(&request, MPI_STATUS_IGNORE) : code;
}

int main(int argc, char **argv)
{
    char message[MPI_MAX_ERROR_STRING];
    int rank, size, length, wrong = 0;
    MPI_Datatype down;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (size != RANKS || count < 1 || count > LARGEST_COUNT)
        MPI_Abort(MPI_COMM_WORLD, 2);

    const int gathers = strcmp(argv[1], "gather") == 0;
    MPI_Type_create_resized(MPI_INT, 0, -(MPI_Aint)sizeof(int), &down);
    MPI_Type_commit(&down);
    for (int i = 0; i <= LAST; i++)
        mine[i] = seen[i] = rank;
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d enters the call\n", rank);
    fflush(stdout);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_string(make_call(argv[1], count, down), message, &length);
    printf("on rank %d the call returned: %s\n", rank, message);
    fflush(stdout);
    for (int i = 0; i < RANKS * count && (!gathers || rank == 0); i++)
        wrong += seen[LAST - i] != (gathers ? RANKS - 1 - i / count : i / count);
    printf("wrong elements on rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Type_free(&down);
    MPI_Finalize();
    return wrong != 0;
}
