/* neighbor_alltoallw_confuses_degrees.c - MPI_Neighbor_alltoallw takes its counts from the wrong arrays.
 *
 * It reads a send count for each source, and a receive count for each destination. Rank 0 here has one
 * destination and no source, so it sends as many ints as its unused array of receive counts says.
 *
 * Shows: MPICH 4.0.2, in every form but those with large counts.
 * When:  a rank's sources and destinations differ in number. Rank 1 here takes a count from beyond
 *        the library's copy.
 * Run:   mpicc neighbor_alltoallw_confuses_degrees.c && mpirun -n 2 ./a.out
 * Exits: 1 or by an MPI error if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const int one = 1, unused = 0, mine = 7;
    const MPI_Aint displacement = 0;
    MPI_Datatype type = MPI_INT;
    int rank, seen = 0;
    MPI_Comm comm;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const int other = 1 - rank, sources = rank == 1, destinations = rank == 0;

    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, sources, &other, &one, destinations, &other, &one,
                                   MPI_INFO_NULL, 0, &comm);
    MPI_Neighbor_alltoallw(&mine, destinations ? &one : &unused, &displacement, &type, &seen,
                           sources ? &one : &unused, &displacement, &type, comm);
    if (sources)
        printf("rank 0 sends one int: seen %d, right 7\n", seen);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return sources && seen != 7;
}
