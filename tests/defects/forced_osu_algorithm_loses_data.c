/* forced_osu_algorithm_loses_data.c - two of MVAPICH's own algorithms take data from the wrong place.
 *
 * Shows: MVAPICH 4.1.
 * When:  "bcast", with osu_pipelined: the root is not rank 0, and gets rank 0's data like the others.
 *        "allgather", with osu_gather_bcast: the call is in place.
 * Run:   mpicc forced_osu_algorithm_loses_data.c && MPIR_CVAR_DEVICE_COLLECTIVES=none \
 *            MPIR_CVAR_BCAST_INTRA_ALGORITHM=osu_pipelined mpirun -n 2 ./a.out bcast
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { RANKS = 2 };

int main(int argc, char **argv)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    int data[RANKS] = {0}, rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    data[rank] = 7;
    if (argc > 1 && strcmp(argv[1], "allgather") == 0)
        MPI_Allgather(in_place, 0, MPI_DATATYPE_NULL, data, 1, MPI_INT, MPI_COMM_WORLD);
    else
        MPI_Bcast(&data[1], 1, MPI_INT, 1, MPI_COMM_WORLD);
    printf("rank 1's int on rank %d: seen %d, right 7\n", rank, data[1]);
    MPI_Finalize();
    return data[1] != 7;
}
