/* Bugs that show only on intercommunicators, among neighbours, in large-count calls, in sessions or with
 * Fortran's types. MISROUTING names one. Each makes the real call, and then does its damage locally. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool is_planted(const char *bug)
{
    const char *named = getenv("MISROUTING");

    return named && strcmp(named, bug) == 0;
}

static bool is_inter(MPI_Comm comm)
{
    int inter = 0;

    PMPI_Comm_test_inter(comm, &inter);
    return inter;
}

/* Of `count` items; 0 unless they lie in a row from the buffer's address. */
static size_t dense_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Aint lower_bound = 0, extent = 0, first = 0, span = 0;
    int size = 0;

    PMPI_Type_size(type, &size);
    PMPI_Type_get_extent(type, &lower_bound, &extent);
    PMPI_Type_get_true_extent(type, &first, &span);
    return !lower_bound && !first && extent == size && span == size ? (size_t)count * (size_t)size : 0;
}

static void swap(char *a, char *b, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        const char kept = a[i];

        a[i] = b[i];
        b[i] = kept;
    }
}

/* Intercommunicators */

int MPI_Barrier(MPI_Comm comm)
{
    return is_planted("inter_barrier_does_not_wait") && is_inter(comm) ? MPI_SUCCESS : PMPI_Barrier(comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    if (is_planted("inter_bcast_writes_beside_root") && root == MPI_PROC_NULL)
        memset(buffer, 0, dense_bytes(count, type));
    return PMPI_Bcast(buffer, count, type, root, comm);
}

int MPI_Gather(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
               MPI_Datatype type, int root, MPI_Comm comm)
{
    const int code = PMPI_Gather(send, send_count, send_type, receive, count, type, root, comm);
    int local = 0, remote = 0;

    if (is_planted("inter_gather_counts_own_group") && root == MPI_ROOT) {
        PMPI_Comm_size(comm, &local);
        PMPI_Comm_remote_size(comm, &remote);
        for (int rank = local; rank < remote; rank++)
            memset((char *)receive + (size_t)rank * dense_bytes(count, type), 0, dense_bytes(count, type));
    }
    return code;
}

/* Sessions */

static MPI_Comm of_session = MPI_COMM_NULL;

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
int MPI_Comm_create_from_group(MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler,
                               MPI_Comm *comm)
{
    const int code = PMPI_Comm_create_from_group(group, tag, info, handler, comm);

    of_session = *comm;
    return code;
}
#endif

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    const int code = PMPI_Allreduce(send, receive, count, type, op, comm);

    if (is_planted("inter_allreduce_adds_own_input") && is_inter(comm) && type == MPI_INT32_T &&
        op == MPI_SUM)
        PMPI_Reduce_local(send, receive, count, type, op);
    if (is_planted("session_allreduce_is_zero") && comm == of_session)
        memset(receive, 0, dense_bytes(count, type));
    for (int i = 0; is_planted("double_precision_is_summed_as_real") && type == MPI_DOUBLE_PRECISION &&
                    op == MPI_SUM && i < count;
         i++)
        ((double *)receive)[i] = (float)((double *)receive)[i];
    return code;
}

/* Large counts */

#if MPI_VERSION >= 4
int MPI_Bcast_c(void *buffer, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm)
{
    const bool wraps = is_planted("large_count_bcast_keeps_16_bits") && dense_bytes(1, type) == 1;

    return PMPI_Bcast_c(buffer, wraps ? count % 65536 : count, type, root, comm);
}
#endif

/* Neighbourhoods */

static int topology_of(MPI_Comm comm)
{
    int topology = MPI_UNDEFINED;

    PMPI_Topo_test(comm, &topology);
    return topology;
}

enum { MOST_NEIGHBOURS = 16 };

/* Returns how many there are. */
static int sources_of(MPI_Comm comm, int sources[MOST_NEIGHBOURS])
{
    int count = 0, others = 0, rank = 0, weighted = 0, unused[3][MOST_NEIGHBOURS];

    PMPI_Comm_rank(comm, &rank);
    if (topology_of(comm) == MPI_CART) {
        PMPI_Cartdim_get(comm, &count);
        for (int i = 0; i < 2 * count; i += 2)
            PMPI_Cart_shift(comm, i / 2, 1, &sources[i], &sources[i + 1]);
        return 2 * count;
    }
    if (topology_of(comm) == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, rank, &count);
        PMPI_Graph_neighbors(comm, rank, count, sources);
        return count;
    }
    PMPI_Dist_graph_neighbors_count(comm, &count, &others, &weighted);
    PMPI_Dist_graph_neighbors(comm, count, sources, unused[0], others, unused[1], unused[2]);
    return count;
}

int MPI_Neighbor_allgather(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
                           MPI_Datatype type, MPI_Comm comm)
{
    const size_t bytes = dense_bytes(count, type);
    int sources[MOST_NEIGHBOURS];

    for (int i = is_planted("neighbor_allgather_clears_borders") ? sources_of(comm, sources) : 0; i--;)
        if (sources[i] == MPI_PROC_NULL)
            memset((char *)receive + (size_t)i * bytes, 0, bytes);
    return PMPI_Neighbor_allgather(send, send_count, send_type, receive, count, type, comm);
}

int MPI_Neighbor_allgatherv(const void *send, int send_count, MPI_Datatype send_type, void *receive,
                            const int counts[], const int places[], MPI_Datatype type, MPI_Comm comm)
{
    const int code =
        PMPI_Neighbor_allgatherv(send, send_count, send_type, receive, counts, places, type, comm);
    int sources[MOST_NEIGHBOURS], rank = 0;

    PMPI_Comm_rank(comm, &rank);
    for (int i = is_planted("neighbor_allgatherv_clears_self_edges") ? sources_of(comm, sources) : 0; i--;)
        if (sources[i] == rank && topology_of(comm) == MPI_GRAPH)
            memset((char *)receive + dense_bytes(places[i], type), 0, dense_bytes(counts[i], type));
    return code;
}

int MPI_Neighbor_alltoall(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
                          MPI_Datatype type, MPI_Comm comm)
{
    const int code = PMPI_Neighbor_alltoall(send, send_count, send_type, receive, count, type, comm);
    const size_t bytes = dense_bytes(count, type);
    int sources[MOST_NEIGHBOURS];

    if (is_planted("neighbor_alltoall_matches_ring_in_order") && topology_of(comm) == MPI_CART &&
        sources_of(comm, sources) == 2 && sources[0] == sources[1])
        swap(receive, (char *)receive + bytes, bytes);
    return code;
}

int MPI_Neighbor_alltoallv(const void *send, const int send_counts[], const int send_places[],
                           MPI_Datatype send_type, void *receive, const int counts[], const int places[],
                           MPI_Datatype type, MPI_Comm comm)
{
    const int code = PMPI_Neighbor_alltoallv(send, send_counts, send_places, send_type, receive, counts,
                                             places, type, comm);
    int sources[MOST_NEIGHBOURS];

    if (is_planted("neighbor_alltoallv_swaps_duplicate_edges") && topology_of(comm) == MPI_DIST_GRAPH &&
        sources_of(comm, sources) == 2 && sources[0] == sources[1])
        swap((char *)receive + dense_bytes(places[0], type), (char *)receive + dense_bytes(places[1], type),
             dense_bytes(counts[0], type));
    return code;
}

int MPI_Neighbor_alltoallw(const void *send, const int send_counts[], const MPI_Aint send_places[],
                           const MPI_Datatype send_types[], void *receive, const int counts[],
                           const MPI_Aint places[], const MPI_Datatype types[], MPI_Comm comm)
{
    const int code = PMPI_Neighbor_alltoallw(send, send_counts, send_places, send_types, receive, counts,
                                             places, types, comm);
    int sources[MOST_NEIGHBOURS];

    return is_planted("neighbor_alltoallw_refuses_isolated_rank") && topology_of(comm) == MPI_GRAPH &&
                   !sources_of(comm, sources)
               ? MPI_ERR_TOPOLOGY
               : code;
}
