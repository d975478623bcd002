/* inter_restart_goes_wrong.c - a persistent collective on an intercommunicator misses the data of a start.
 *
 * The allgather is built on a gather that copies when it is created. The reduce-scatter is built on a scatter
 * whose second start continues from the counts of the first.
 *
 * Shows: MPICH 4.0.2. Also Intel MPI 2021.18.1, and in the reduce-scatter MVAPICH 4.1.
 * When:  the allgather always, and the reduce-scatter where a group has two ranks or more.
 * Run:   mpicc inter_restart_goes_wrong.c && mpirun -n 4 ./a.out allgather|reduce_scatter_block
 * Exits: 1 or by an MPI error if the defect shows, 0 if not or if the library predates MPI 4. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#if MPI_VERSION >= 4
enum { GROUP = 2, STARTS = 2 };

static int misbehaves(int gathers, int rank, MPI_Comm inter)
{
    int mine[GROUP] = {0}, seen[GROUP] = {0}, wrong = 0;
    MPI_Request request;

    if (gathers)
        MPI_Allgather_init(mine, 1, MPI_INT, seen, 1, MPI_INT, inter, MPI_INFO_NULL, &request);
    else
        MPI_Reduce_scatter_block_init(mine, seen, 1, MPI_INT, MPI_MAX, inter, MPI_INFO_NULL, &request);
    for (int start = 1; start <= STARTS; start++) {
        mine[0] = mine[1] = start;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (seen[0] != start) {
            printf("rank %d, start %d: seen %d, right %d\n", rank, start, seen[0], start);
            wrong = 1;
        }
    }
    MPI_Request_free(&request);
    return wrong;
}
#endif

int main(int argc, char **argv)
{
    int wrong = 0;

    MPI_Init(&argc, &argv);
#if MPI_VERSION >= 4
    int rank, size;
    MPI_Comm group, inter;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2 * GROUP)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    wrong = misbehaves(argc < 2 || strcmp(argv[1], "allgather") == 0, rank, inter);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
#endif
    MPI_Finalize();
    return wrong;
}
