/* empty_items_do_not_match_no_items.c - a count of 0 does not match items of size 0, though both are empty.
 *
 * Shows: Open MPI 4.1.4 and 5.0.11, and MPICH 4.0.2 and 5.0.2, each in some of the calls. So do MVAPICH 4.1
 *        and Intel MPI 2021.18.1.
 * When:  one rank of a call passes a count of 0, and another passes some items of a type of size 0.
 * Run:   mpicc empty_items_do_not_match_no_items.c && mpirun -n 2 ./a.out CALL
 *        CALL is bcast, gatherv or neighbor_allgather.
 * Exits: 0 if the defect does not show. If it does, a rank hangs. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 2 };

int main(int argc, char **argv)
{
    const char *call = argc > 1 ? argv[1] : "gatherv";
    int mine = 0, seen = 0, rank, size;
    MPI_Datatype empty;
    MPI_Comm ring;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (const int[]){1}, 0, &ring);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);

    const int count = rank == 0 ? 3 : 0, counts[RANKS] = {count, count}, places[RANKS] = {0, 0};
    MPI_Datatype type = rank == 0 ? empty : MPI_INT;

    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d enters with a count of %d\n", rank, count);
    fflush(stdout);
    if (strcmp(call, "bcast") == 0)
        MPI_Bcast(&seen, count, type, 1, MPI_COMM_WORLD);
    else if (strcmp(call, "neighbor_allgather") == 0)
        MPI_Neighbor_allgather(&mine, count, type, &seen, count, type, ring);
    else
        MPI_Gatherv(&mine, count, type, &seen, counts, places, type, 0, MPI_COMM_WORLD);
    MPI_Type_free(&empty);
    MPI_Finalize();
    return 0;
}
