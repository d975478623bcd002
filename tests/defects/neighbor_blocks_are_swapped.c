/* neighbor_blocks_are_swapped.c - where a rank has one neighbour twice, their blocks change places.
 *
 * Shows: Open MPI 4.1.4 and 5.0, in nonblocking calls on a ring. MPICH 4.0.2, in alltoall on a graph, and
 *        in alltoallv and alltoallw on a ring. Intel MPI 2021.18.1, in every call on a ring. MVAPICH 4.1,
 *        in every call on a graph.
 * When:  on a periodic ring of 2, the block that is sent downwards must arrive as the one from above. Between
 *        duplicate edges of a graph, the blocks must keep their order (MPI 4.1, section 8.6).
 * Run:   mpicc neighbor_blocks_are_swapped.c && mpirun -n 2 ./a.out [i]alltoall[v|w] ring|graph
 * Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void exchange(const char *function, const int *mine, int *seen, MPI_Comm comm)
{
    const int counts[2] = {1, 1}, places[2] = {0, 1};
    const MPI_Aint bytes[2] = {0, sizeof(int)};
    const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    MPI_Request request = MPI_REQUEST_NULL;

    if (strcmp(function, "alltoall") == 0)
        MPI_Neighbor_alltoall(mine, 1, MPI_INT, seen, 1, MPI_INT, comm);
    else if (strcmp(function, "alltoallv") == 0)
        MPI_Neighbor_alltoallv(mine, counts, places, MPI_INT, seen, counts, places, MPI_INT, comm);
    else if (strcmp(function, "alltoallw") == 0)
        MPI_Neighbor_alltoallw(mine, counts, bytes, types, seen, counts, bytes, types, comm);
    else if (strcmp(function, "ialltoall") == 0)
        MPI_Ineighbor_alltoall(mine, 1, MPI_INT, seen, 1, MPI_INT, comm, &request);
    else if (strcmp(function, "ialltoallv") == 0)
        MPI_Ineighbor_alltoallv(mine, counts, places, MPI_INT, seen, counts, places, MPI_INT, comm, &request);
    else
        MPI_Ineighbor_alltoallw(mine, counts, bytes, types, seen, counts, bytes, types, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const int is_ring = argc < 3 || strcmp(argv[2], "ring") == 0;
    int rank, seen[2] = {0};
    MPI_Comm comm;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (is_ring)
        MPI_Cart_create(MPI_COMM_WORLD, 1, (const int[]){2}, (const int[]){1}, 0, &comm);
    else
        MPI_Graph_create(MPI_COMM_WORLD, 2, (const int[]){2, 4}, (const int[]){1, 1, 0, 0}, 0, &comm);
    exchange(argc > 1 ? argv[1] : "ialltoall", (const int[]){10 * rank, 10 * rank + 1}, seen, comm);
    if (rank == 0)
        printf("rank 1 sends 10 11: seen %d %d, right %d %d\n", seen[0], seen[1], 10 + is_ring, 11 - is_ring);
    MPI_Finalize();
    return rank == 0 && (seen[0] != 10 + is_ring || seen[1] != 11 - is_ring);
}
