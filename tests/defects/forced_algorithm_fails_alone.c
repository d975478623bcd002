/* forced_algorithm_fails_alone.c - forced algorithms that take it for granted that a rank has a peer.
 *
 * Shows: MPICH 4.0.2 and, but for "reduce", 5.0.2. Also MVAPICH 4.1.
 * When:  the communicator has one rank.
 *        "igather", with tsp_tree: the root's block is not copied.
 *        "reduce", persistent, with tsp_tree or tsp_ring: an assertion fails.
 *        "reduce_scatter" and "reduce_scatter_block", persistent, with tsp_recexch: the call crashes.
 * Run:   mpicc.mpich forced_algorithm_fails_alone.c && MPIR_CVAR_DEVICE_COLLECTIVES=none \
 *            MPIR_CVAR_IGATHER_INTRA_ALGORITHM=tsp_tree mpirun.mpich -n 1 ./a.out igather
 * Exits: 1 or by a crash if the defect shows, 0 if not or if the library predates MPI 4. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#if MPI_VERSION >= 4
static int misbehaves(const char *call)
{
    const int mine = 7, count = 1, persistent = strcmp(call, "igather") != 0;
    int seen = 0;
    MPI_Request request;

    if (!persistent)
        MPI_Igather(&mine, count, MPI_INT, &seen, count, MPI_INT, 0, MPI_COMM_SELF, &request);
    else if (strcmp(call, "reduce") == 0)
        MPI_Reduce_init(&mine, &seen, count, MPI_INT, MPI_SUM, 0, MPI_COMM_SELF, MPI_INFO_NULL, &request);
    else if (strcmp(call, "reduce_scatter") == 0)
        MPI_Reduce_scatter_init(&mine, &seen, &count, MPI_INT, MPI_SUM, MPI_COMM_SELF, MPI_INFO_NULL,
                                &request);
    else
        MPI_Reduce_scatter_block_init(&mine, &seen, count, MPI_INT, MPI_SUM, MPI_COMM_SELF, MPI_INFO_NULL,
                                      &request);
    if (persistent)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (persistent)
        MPI_Request_free(&request);
    printf("%s on one rank: seen %d, right %d\n", call, seen, mine);
    return seen != mine;
}
#endif

int main(int argc, char **argv)
{
    int wrong = 0;

    MPI_Init(&argc, &argv);
#if MPI_VERSION >= 4
    wrong = misbehaves(argc > 1 ? argv[1] : "igather");
#endif
    MPI_Finalize();
    return wrong;
}
