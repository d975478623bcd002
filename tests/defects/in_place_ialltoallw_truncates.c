/* in_place_ialltoallw_truncates.c - an in-place ialltoallw fails when its blocks have different types.
 *
 * Shows: MPICH 4.0.2. Also Intel MPI 2021.18.1, where the result is wrong.
 * When:  nonblocking or persistent, and two ranks describe the block that they swap with different types.
 * Run:   mpicc.mpich in_place_ialltoallw_truncates.c && mpirun.mpich -n 2 ./a.out
 * Exits: by a failed assertion if the defect shows, 1 on a wrong result, 0 otherwise. */
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 2 };

int main(int argc, char **argv)
{
    void *const in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    const int counts[RANKS] = {1, 1};
    const int places[RANKS] = {0, 2 * sizeof(int)};
    int rank, size;
    MPI_Datatype types[RANKS];
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);

    const int peer = 1 - rank;
    int data[RANKS][2] = {{rank, rank}, {rank, rank}};

    types[rank] = MPI_INT;
    types[peer] = MPI_2INT;
    MPI_Ialltoallw(in_place, counts, places, types, data, counts, places, types, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("block from rank %d: seen %d %d, right %d %d\n", peer, data[peer][0], data[peer][1], peer, peer);
    MPI_Finalize();
    return data[peer][0] != peer || data[peer][1] != peer;
}
