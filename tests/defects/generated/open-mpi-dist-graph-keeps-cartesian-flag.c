/* MPI_Neighbor_allgatherv returns an error in Open MPI 5.0.11.
 * Build:    env OMPI_CC=cc $PREFIX/bin/mpicc open-mpi-dist-graph-keeps-cartesian-flag.c -o open-mpi-dist-graph-keeps-cartesian-flag
 * Run:      $PREFIX/bin/mpiexec -n 2 env LD_LIBRARY_PATH=$PREFIX/lib ./open-mpi-dist-graph-keeps-cartesian-flag
 * Expected: the call succeeds, and the exit status is 0
 * Observed: on rank 1, the call returned MPI_ERR_COUNT: invalid count argument */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int sources[] = {0, 0};
static const int destinations[] = {1, 0};
static const int recv_counts[] = {87383};
static const int recv_displs[] = {0};
static const int recv_counts_2[] = {1};

static void check(int rank, int code)
{
    char text[MPI_MAX_ERROR_STRING];

    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, text, &(int){0});
    printf("WRONG on rank %d: the call returned %s\n", rank, text);
    exit(1);
}

int main(void)
{
    int rank, wrong = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    alarm(20);
    int *volatile unweighted = MPI_UNWEIGHTED; /* compilers warn of the bare constant */
    MPI_Comm topology;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank, sources, unweighted, rank == 0 ? 1 : 0, destinations,
            unweighted, MPI_INFO_NULL, 0, &topology);

    MPI_Datatype contiguous_type;
    MPI_Type_contiguous(3, MPI_UINT8_T, &contiguous_type);
    MPI_Type_commit(&contiguous_type);
    uint8_t *send = calloc(262149, sizeof *send);
    uint8_t *recv = calloc(262149, sizeof *recv);
    MPI_Comm fresh;
    int fresh_size;
    MPI_Comm_size(topology, &fresh_size);
    int fresh_dims[] = {0, 0};
    MPI_Dims_create(fresh_size, 2, fresh_dims);
    MPI_Cart_create(topology, 2, fresh_dims, (int[]){1, 0}, 0, &fresh);
    MPI_Comm fresh_2;
    MPI_Dist_graph_create_adjacent(fresh, rank, sources, unweighted, rank == 0 ? 1 : 0, destinations,
            unweighted, MPI_INFO_NULL, 0, &fresh_2);
    check(rank, MPI_Neighbor_allgatherv(send, rank == 0 ? 87383 : 0, contiguous_type, recv, recv_counts,
            recv_displs, contiguous_type, fresh_2));
    MPI_Comm_free(&fresh);
    MPI_Comm_free(&fresh_2);
    MPI_Comm fresh_3;
    int fresh_3_rank;
    MPI_Comm_rank(topology, &fresh_3_rank);
    MPI_Comm_split(topology, 0, -fresh_3_rank, &fresh_3);
    MPI_Comm fresh_4;
    MPI_Dist_graph_create_adjacent(fresh_3, rank == 0 ? 1 : 0, sources, unweighted, rank, destinations,
            unweighted, MPI_INFO_NULL, 0, &fresh_4);
    check(rank, MPI_Neighbor_allgatherv(send, rank * 87383, contiguous_type, recv, recv_counts, recv_displs,
            contiguous_type, fresh_4));
    MPI_Comm_free(&fresh_3);
    MPI_Comm_free(&fresh_4);
    check(rank, MPI_Neighbor_allgatherv(send, 1, contiguous_type, recv, recv_counts_2, recv_displs,
            contiguous_type, topology));
    MPI_Finalize();
    return wrong != 0;
}
