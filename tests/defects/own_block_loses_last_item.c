/* own_block_loses_last_item.c - the block that a rank sends to itself loses the end of its last item.
 *
 * Between two different types, that block is copied in pieces of 64 KiB. If the last piece has only the rest
 * of an item, it is never unpacked.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11.
 * When:  the send type's items are each one run of bytes, but do not follow each other without a gap, as
 *        MPI_DOUBLE_INT's; the receive type is another;
 *        and a multiple of 64 KiB falls inside the last item.
 * Run:   mpicc own_block_loses_last_item.c && mpirun -n 1 ./a.out
 * Exits: 1 if the defect shows, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>

enum { ITEMS = 65536 / 12 + 1 };

static int gather_pairs(void)
{
    static struct {
        double value;
        int index;
    } sent[ITEMS], received[ITEMS];
    MPI_Datatype all;

    MPI_Type_contiguous(ITEMS, MPI_DOUBLE_INT, &all);
    MPI_Type_commit(&all);
    sent[ITEMS - 1].index = ITEMS - 1;
    MPI_Gather(sent, ITEMS, MPI_DOUBLE_INT, received, 1, all, 0, MPI_COMM_SELF);
    MPI_Type_free(&all);
    return received[ITEMS - 1].index;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);

    const int seen = gather_pairs();
    printf("last int: seen %d, right %d\n", seen, ITEMS - 1);
    MPI_Finalize();
    return seen != ITEMS - 1;
}
