/* declined_init_breaks_finalize.c - MPI_Finalize aborts after a forced algorithm declined a persistent call.
 *
 * The call returns an error and no request, but the library keeps the half-made one. MPI_Finalize frees it,
 * and trips over what an earlier request left in that memory.
 *
 * Shows: MVAPICH 4.1.
 * When:  the algorithm cannot take the call, and may not fall back. This one works only in place.
 * Run:   mpicc declined_init_breaks_finalize.c && MPIR_CVAR_DEVICE_COLLECTIVES=none \
 *            MPIR_CVAR_COLLECTIVE_FALLBACK=error MPIR_CVAR_IALLTOALL_INTRA_ALGORITHM=sched_inplace \
 *            mpirun -n 2 ./a.out
 * Exits: by a failed assertion if the defect shows, 0 if not or if the library predates MPI 4. */
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 2, ROUNDS = 20 };

int main(int argc, char **argv)
{
    int size;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
#if MPI_VERSION >= 4
    for (int round = 0; round < ROUNDS; round++) {
        int mine[RANKS] = {0}, seen[RANKS];
        MPI_Request request;

        MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
        MPI_Request_free(&request);
        if (MPI_Alltoall_init(mine, 1, MPI_INT, seen, 1, MPI_INT, MPI_COMM_WORLD, MPI_INFO_NULL, &request) ==
            MPI_SUCCESS)
            MPI_Request_free(&request);
    }
#endif
    fputs("entering MPI_Finalize\n", stderr);
    MPI_Finalize();
    return 0;
}
