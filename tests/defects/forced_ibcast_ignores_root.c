/* forced_ibcast_ignores_root.c - a forced scatter and allgather broadcasts only from rank 0.
 *
 * The scatter finds a piece by the rank of its receiver, but its length by the distance from the root.
 *
 * Shows: MPICH 4.0.2 and 5.0.2. Also MVAPICH 4.1.
 * When:  tsp_scatterv_recexch_allgatherv or tsp_scatterv_ring_allgatherv, with a root other than 0.
 * Run:   mpicc.mpich forced_ibcast_ignores_root.c && MPIR_CVAR_DEVICE_COLLECTIVES=none \
 *            MPIR_CVAR_IBCAST_INTRA_ALGORITHM=tsp_scatterv_recexch_allgatherv mpirun.mpich -n 4 ./a.out
 * Exits: 1 or by an MPI error if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 64, ROOM = 2 * COUNT, ROOT = 2 }; /* room for the stray writes */

int main(int argc, char **argv)
{
    int data[ROOM], rank, size, wrong = 0;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size <= ROOT)
        MPI_Abort(MPI_COMM_WORLD, 2);

    const int untouched = -1 - rank;

    for (int i = 0; i < ROOM; i++)
        data[i] = rank == ROOT && i < COUNT ? i : untouched;
    MPI_Ibcast(data, COUNT, MPI_INT, ROOT, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < ROOM; i++)
        wrong += data[i] != (i < COUNT ? i : untouched);
    printf("wrong ints in and after the buffer of rank %d: seen %d, right 0\n", rank, wrong);
    MPI_Finalize();
    return wrong != 0;
}
