/* Neighbourhood collectives, wrong and legal. See cases.h. */
#include "tests/programs/cases.h"

static const MPI_Aint bytes[] = {0, 16, 32, 48};

static MPI_Comm line(int periodic)
{
    MPI_Cart_create(WORLD, 1, (int[]){4}, &periodic, 0, &comm);
    return comm;
}

static MPI_Comm adjacent(int in_degree, const int *sources, int out_degree, const int *destinations)
{
    static const int weights[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

    MPI_Dist_graph_create_adjacent(WORLD, in_degree, sources, weights, out_degree, destinations, weights,
                                   MPI_INFO_NULL, 0, &comm);
    return comm;
}

/* Rank 1 sends to rank 2 twice. Rank 0 has an edge to itself, and rank 3 has none. */
static MPI_Comm odd_graph(void)
{
    return adjacent(odd ? 2 : rank == 0, (int[]){odd, odd}, rank == 1 ? 2 : rank == 0,
                    (int[]){2 * rank, 2 * rank});
}

/* Rank 0 is the hub. */
static MPI_Comm star(void)
{
    MPI_Graph_create(WORLD, 4, (int[]){3, 4, 5, 6}, (int[]){1, 2, 3, 0, 0, 0}, 0, &comm);
    return comm;
}

static void allgather_type(void)
{
    MPI_Neighbor_allgather(in, 2, odd ? MPI_FLOAT : MPI_INT, out, 2, MPI_INT, line(1));
}

static void allgatherv_count(void)
{
    MPI_Neighbor_allgatherv(in, 2, MPI_INT, out, rank ? twos : (int[]){2, 3, 2}, places, MPI_INT, star());
}

static void posted_alltoall_count(void)
{
    MPI_Ineighbor_alltoall(in, 2, MPI_INT, out, odd ? 3 : 2, MPI_INT, line(0), &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void alltoallw_type(void)
{
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT}, mixed[] = {MPI_INT, MPI_FLOAT};

    MPI_Neighbor_alltoallw(in, twos, bytes, odd ? mixed : ints, out, twos, bytes, ints, line(0));
}

/* Both neighbours are one rank, and each block is expected in the place from which it was sent. */
static void directions_not_swapped(void)
{
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &comm);
    MPI_Neighbor_alltoallv(in, (int[]){1, 2, 0, 0}, places, MPI_INT, out, (int[]){1, 2, 0, 0}, places,
                           MPI_INT, comm);
}

static void duplicate_edges_swapped(void)
{
    MPI_Neighbor_alltoallv(in, (int[]){1, 2}, places, MPI_INT, out, (int[]){1 + odd, 1}, places, MPI_INT,
                           odd_graph());
}

static void edge_that_one_rank_lacks(void)
{
    MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, adjacent(odd, (int[]){1}, 0, (int[]){0}));
}

/* The very calls that match where rank 2 has no neighbour. */
static void same_calls_on_another_topology(void)
{
    const MPI_Comm comms[] = {adjacent(0, twos, 0, twos), line(1)};

    for (int i = 0; i < 2; i++)
        MPI_Neighbor_alltoall(in, 1, odd ? MPI_FLOAT : MPI_INT, out, 1, odd ? MPI_FLOAT : MPI_INT, comms[i]);
}

static void no_topology(void)
{
    line(1);
    MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, odd ? WORLD : comm);
}

static void in_place(void)
{
    MPI_Neighbor_allgather(odd ? MPI_IN_PLACE : in, 1, MPI_INT, out, 1, MPI_INT, line(1));
}

static void changed_buffer(void)
{
    MPI_Ineighbor_alltoall(in, 2, MPI_INT, out, 2, MPI_INT, line(1), &request);
    in[3] += odd;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Ranks 1 and 2 wait for each other. The other two are no neighbours of theirs, and could go on. */
static void crossed_with_a_receive(void)
{
    adjacent(rank == 1, (int[]){2}, odd, (int[]){1});
    if (odd)
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    else if (rank != 1)
        pause();
    MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, comm);
}

static void nonsense_beyond_the_borders(void)
{
    const int counts[] = {rank == 0 ? 3 : 2, rank == 3 ? 1 : 2};
    const MPI_Datatype types[] = {rank == 0 ? MPI_FLOAT : MPI_INT, MPI_INT};

    MPI_Neighbor_alltoallw(in, counts, bytes, types, out, counts, bytes, types, line(0));
    MPI_Ineighbor_alltoall(in, 2, MPI_INT, out, 2, MPI_INT, comm, &request);
    in[0] += rank == 0;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void periodic_extents_of_two_and_one(void)
{
    for (int extent = 1; extent <= 2; extent++) {
        MPI_Cart_create(WORLD, 1, &extent, (int[]){1}, 0, &comm);
        if (comm != MPI_COMM_NULL)
            MPI_Neighbor_alltoallv(in, (int[]){1, 2}, places, MPI_INT, out, (int[]){2, 1}, places, MPI_INT,
                                   comm);
    }
}

static void grid_without_neighbours(void)
{
    MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, (int[]){0}, 0, &comm);
    MPI_Neighbor_alltoall(in, 1, MPI_INT, out, 1, MPI_FLOAT, comm);
}

static void each_part_has_its_own_count(void)
{
    const int count = odd ? 2 : 1 + rank;

    MPI_Neighbor_alltoall(in, count, MPI_INT, out, count, MPI_INT, odd_graph());
}

/* Equal bytes, since some libraries swap the two blocks. */
static void duplicate_edges_in_order(void)
{
    const MPI_Datatype types[] = {MPI_INT, MPI_FLOAT};

    odd_graph();
#ifdef OPEN_MPI /* MPICH 4.0 mistakes the length of these arrays */
    MPI_Neighbor_alltoallw(in, twos, bytes, types, out, twos, bytes, types, comm);
#endif
    MPI_Neighbor_allgather(in, 2, types[rank > 0], out, 2, types[rank > 0], comm);
}

static void more_edges_than_ranks(void)
{
    int before[10], after[10], ones[10], steps[10];

    for (int i = 0; i < 10; i++)
        before[i] = (rank + 3) % 4, after[i] = (rank + 1) % 4, ones[i] = 1, steps[i] = i;
    MPI_Neighbor_alltoallv(in, ones, steps, MPI_INT, out, ones, steps, MPI_INT,
                           adjacent(10, before, 10, after));
}

static void star_and_its_duplicate(void)
{
    const int counts[] = {rank ? 1 : 2, 3, 4};

    MPI_Neighbor_allgatherv(in, 1 + rank, MPI_INT, out, counts, places, MPI_INT, star());
    MPI_Comm_dup(comm, &comm);
    MPI_Ineighbor_allgatherv(in, 1 + rank, MPI_INT, out, counts, places, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void edges_given_by_one_rank(void)
{
    MPI_Dist_graph_create(WORLD, odd ? 2 : 0, (int[]){0, 3}, (int[]){2, 1}, (int[]){1, 2, 0}, twos,
                          MPI_INFO_NULL, 1, &comm);
    MPI_Neighbor_allgather(in, 2, MPI_INT, out, 1, pair_of(MPI_INT, MPI_INT), comm);
}

#ifdef PERSISTENT
static void persistent_count(void)
{
    PERSISTENT(Neighbor_alltoall_init)
    (in, odd ? 1 : 2, MPI_INT, out, 2, MPI_INT, line(1), MPI_INFO_NULL, &request);
}

static void started_twice(void)
{
    PERSISTENT(Neighbor_allgather_init)(in, 2, MPI_INT, out, 2, MPI_INT, line(0), MPI_INFO_NULL, &request);
    for (in[0] = 0; in[0] < 2; in[0]++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

static void start_crossed_with_a_receive(void)
{
    adjacent(rank == 1, (int[]){2}, odd, (int[]){1});
    PERSISTENT(Neighbor_allgather_init)(in, 1, MPI_INT, out, 1, MPI_INT, comm, MPI_INFO_NULL, &request);
    if (odd)
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    else if (rank != 1)
        pause();
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

#ifdef CC_HAVE_MPI_LARGE_COUNTS
static void exchange_in_both_widths(MPI_Count odd_count)
{
    line(1);
    if (odd)
        MPI_Neighbor_alltoallv_c(in, (MPI_Count[]){2, odd_count}, (MPI_Aint[]){0, 4}, MPI_INT, out,
                                 (MPI_Count[]){2, 2}, (MPI_Aint[]){0, 4}, MPI_INT, comm);
    else
        MPI_Neighbor_alltoallv(in, twos, places, MPI_INT, out, twos, places, MPI_INT, comm);
}

static void large_count(void)
{
    exchange_in_both_widths(1);
}

static void both_widths(void)
{
    exchange_in_both_widths(2);
}
#endif

static const program_case cases[] = {
    {"allgather_type", allgather_type, "mismatch type 2"},
    {"allgatherv_count", allgatherv_count, "mismatch count"},
    {"same_calls_on_another_topology", same_calls_on_another_topology, "mismatch type 2"},
    {"posted_alltoall_count", posted_alltoall_count, "mismatch count 2"},
    {"directions_not_swapped", directions_not_swapped, "mismatch count"},
    {"alltoallw_type", alltoallw_type, "mismatch type"},
    {"edge_that_one_rank_lacks", edge_that_one_rank_lacks, "mismatch communicator"},
    {"duplicate_edges_swapped", duplicate_edges_swapped, "mismatch count"},
    {"no_topology", no_topology, "invalid-argument communicator 2"},
    {"in_place", in_place, "invalid-argument in_place 2"},
    {"crossed_with_a_receive", crossed_with_a_receive, "deadlock order 1 2"},
    {"changed_buffer", changed_buffer, "buffer-changed buffer 2"},
    {"nonsense_beyond_the_borders", nonsense_beyond_the_borders, NULL},
    {"periodic_extents_of_two_and_one", periodic_extents_of_two_and_one, NULL},
    {"grid_without_neighbours", grid_without_neighbours, NULL},
    {"each_part_has_its_own_count", each_part_has_its_own_count, NULL},
    {"duplicate_edges_in_order", duplicate_edges_in_order, NULL},
    {"more_edges_than_ranks", more_edges_than_ranks, NULL},
    {"star_and_its_duplicate", star_and_its_duplicate, NULL},
    {"edges_given_by_one_rank", edges_given_by_one_rank, NULL},
#ifdef PERSISTENT
    {"persistent_count", persistent_count, "mismatch count 2"},
    {"start_crossed_with_a_receive", start_crossed_with_a_receive, "deadlock order 1 2"},
    {"started_twice", started_twice, NULL},
#endif
#ifdef CC_HAVE_MPI_LARGE_COUNTS
    {"large_count", large_count, "mismatch count"},
    {"both_widths", both_widths, NULL},
#endif
};

int main(int argc, char **argv)
{
    return run_cases(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL, begin_world, end_world);
}
