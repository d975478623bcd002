/* bruck_alltoall_mixes_types.c - Bruck's alltoall lays out the receive buffer by the send type.
 *
 * Shows: Open MPI 4.1.4.
 * When:  blocking, with algorithm 3, and send and receive types that have different holes.
 * Run:   mpicc bruck_alltoall_mixes_types.c && mpirun -n 2 --mca coll_tuned_use_dynamic_rules 1 \
 *            --mca coll_tuned_alltoall_algorithm 3 ./a.out
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { MOST_RANKS = 16, ROOM = 2 * MOST_RANKS }; /* the stray writes stay inside the array */

int main(int argc, char **argv)
{
    int mine[ROOM], seen[ROOM] = {0}, rank, size, wrong = 0;
    MPI_Datatype strided;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided);
    MPI_Type_commit(&strided);

    for (int i = 0; i < ROOM; i++)
        mine[i] = rank + 1;
    MPI_Alltoall(mine, 1, strided, seen, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < ROOM; i++)
        wrong += seen[i] != (i < size ? i + 1 : 0);
    printf("wrong ints in and after the buffer of rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Type_free(&strided);
    MPI_Finalize();
    return wrong != 0;
}
