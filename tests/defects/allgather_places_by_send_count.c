/* allgather_places_by_send_count.c - an allgather measures a block by the send count and the receive type.
 *
 * With large items sent and small ones received, the blocks land on each other. The other way round, they
 * land beyond the receive buffer.
 *
 * Shows: Intel MPI 2021.18.1.
 * When:  a blocking allgather into contiguous memory, whose send and receive counts differ. It depends on the
 *        algorithm, and so on the ranks and the size: blocks of 1 KiB show it on 2 to 4 ranks.
 * Run:   mpicc allgather_places_by_send_count.c && mpirun -n 3 ./a.out [overrun]
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RANKS = 8, ITEM = 4, COUNT = 256, ROOM = ITEM * MOST_RANKS * COUNT }; /* in ints */

int main(int argc, char **argv)
{
    static int mine[COUNT], seen[ROOM];
    int rank, size, wrong = 0, beyond = 0;
    MPI_Datatype item;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Type_contiguous(ITEM, MPI_INT, &item);
    MPI_Type_commit(&item);
    for (int i = 0; i < COUNT; i++)
        mine[i] = rank * COUNT + i + 1;
    if (argc > 1 && strcmp(argv[1], "overrun") == 0)
        MPI_Allgather(mine, COUNT, MPI_INT, seen, COUNT / ITEM, item, MPI_COMM_WORLD);
    else
        MPI_Allgather(mine, COUNT / ITEM, item, seen, COUNT, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size * COUNT; i++)
        wrong += seen[i] != i + 1;
    for (int i = size * COUNT; i < ROOM; i++)
        beyond += seen[i] != 0;
    if (rank == 0)
        printf("wrong ints: seen %d in the buffer and %d beyond it, right 0\n", wrong, beyond);
    MPI_Type_free(&item);
    MPI_Finalize();
    return rank == 0 && (wrong || beyond);
}
