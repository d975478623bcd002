/* sparbit_mixes_send_and_receive.c - the sparbit allgather measures received blocks by the send arguments.
 *
 * In place, where MPI says that those arguments are ignored, a send count of 0 moves nothing.
 *
 * Shows: Open MPI 5.0.7 and 5.0.11.
 * When:  "in-place": allgather with algorithm 7. "types": the same, with different send and receive types.
 *        "v": allgatherv with algorithm 6, and different types.
 * Run:   mpicc sparbit_mixes_send_and_receive.c && mpirun -n 2 --mca coll_tuned_use_dynamic_rules 1 \
 *            --mca coll_tuned_allgather_algorithm 7 ./a.out in-place
 * Exits: 1 or by an MPI error if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 2, BLOCK = 2, ROOM = 16 }; /* stray accesses stay inside the array */

int main(int argc, char **argv)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    const int counts[RANKS] = {BLOCK, BLOCK}, places[RANKS] = {0, BLOCK};
    int seen[ROOM] = {0}, rank, size, wrong = 0;
    MPI_Datatype block;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Type_contiguous(BLOCK, MPI_INT, &block);
    MPI_Type_commit(&block);

    const char *how = argc > 1 ? argv[1] : "in-place";
    const int mine[BLOCK] = {rank + 1, rank + 1};

    if (strcmp(how, "types") == 0) {
        MPI_Allgather(mine, 1, block, seen, BLOCK, MPI_INT, MPI_COMM_WORLD);
    } else if (strcmp(how, "v") == 0) {
        MPI_Allgatherv(mine, 1, block, seen, counts, places, MPI_INT, MPI_COMM_WORLD);
    } else {
        memcpy(seen + places[rank], mine, sizeof mine);
        MPI_Allgather(in_place, 0, MPI_DATATYPE_NULL, seen, BLOCK, MPI_INT, MPI_COMM_WORLD);
    }
    for (int i = 0; i < ROOM; i++)
        wrong += seen[i] != (i < RANKS * BLOCK ? i / BLOCK + 1 : 0);
    printf("wrong ints in and after the buffer of rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Type_free(&block);
    MPI_Finalize();
    return wrong != 0;
}
