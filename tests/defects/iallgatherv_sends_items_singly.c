/* iallgatherv_sends_items_singly.c - a long MPI_Iallgatherv with an empty block takes a step for every item.
 *
 * Its ring cuts all blocks into pieces as long as the shortest block, or one item. The result is right, but
 * the call takes thousands of times as long, and minutes where the ranks share cores.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  nonblocking or persistent, from 256 KiB in all on 2 ranks, and from 32 KiB on 6 or 8.
 * Run:   mpicc iallgatherv_sends_items_singly.c && mpirun -n 2 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 2, COUNT = 65536, TRIES = 10, TOLERATED_RATIO = 30 };

static double seconds_with(int second_count, int rank)
{
    static int mine[COUNT], seen[RANKS * COUNT];
    const int counts[RANKS] = {COUNT, second_count}, places[RANKS] = {0, COUNT};
    MPI_Request request;

    MPI_Barrier(MPI_COMM_WORLD);

    const double start = MPI_Wtime();
    MPI_Iallgatherv(mine, counts[rank], MPI_INT, seen, counts, places, MPI_INT, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
}

/* The best of several tries, so that a busy machine does not count. */
static double least_seconds_with(int second_count, int rank, int tries)
{
    double least = seconds_with(second_count, rank);

    while (--tries) {
        const double seconds = seconds_with(second_count, rank);

        least = seconds < least ? seconds : least;
    }
    return least;
}

int main(int argc, char **argv)
{
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);

    const double full = least_seconds_with(COUNT, rank, TRIES), half = least_seconds_with(0, rank, 2);
    if (rank == 1)
        printf("an empty block makes the call take %.0f times as long, right under 1\n", half / full);
    MPI_Finalize();
    return rank == 1 && half > TOLERATED_RATIO * full;
}
