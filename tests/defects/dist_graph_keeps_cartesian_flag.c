/* dist_graph_keeps_cartesian_flag.c - a distributed graph that is made from a Cartesian communicator is still
 * taken for a grid.
 *
 * Shows: Open MPI 5.0.11.
 * When:  MPI_Dist_graph_create_adjacent on a communicator with another topology. Neighbourhood collectives
 * then read the graph's degrees as a grid's dimensions, and fail, hang or overrun their arrays. Run:   mpicc
 * dist_graph_keeps_cartesian_flag.c && mpirun -n 1 ./a.out Exits: 1 if the defect shows, 0 if not. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const int self = 0, one = 1;
    int topology = MPI_UNDEFINED;
    MPI_Comm grid, graph;

    MPI_Init(&argc, &argv);
    MPI_Cart_create(MPI_COMM_SELF, 1, &one, &one, 0, &grid);
    MPI_Dist_graph_create_adjacent(grid, 1, &self, &one, 1, &self, &one, MPI_INFO_NULL, 0, &graph);
    MPI_Topo_test(graph, &topology);
    printf("the new topology: seen %s, right MPI_DIST_GRAPH\n", topology == MPI_CART ? "MPI_CART"
                                                                : topology == MPI_DIST_GRAPH
                                                                    ? "MPI_DIST_GRAPH"
                                                                    : "another");
    MPI_Finalize();
    return topology != MPI_DIST_GRAPH;
}
