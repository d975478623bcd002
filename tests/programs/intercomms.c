/* Collectives on intercommunicators, wrong and legal. See cases.h. Unless a case says otherwise, rank 0 is
 * one group and the other three are the second. */
#include "tests/programs/cases.h"

static const int bytes[] = {0, 16, 32};

/* Rank 1 is the root, and ranks 2 and 3 stand beside it. */
static int root_in_second(void)
{
    return rank == 1 ? MPI_ROOT : rank ? MPI_PROC_NULL : 0;
}

static int root_in_first(void)
{
    return rank ? 0 : MPI_ROOT;
}

static void two_roots(void)
{
    MPI_Bcast(in, 2, MPI_INT, odd ? MPI_ROOT : root_in_second(), two_groups(1));
}

static void no_root(void)
{
    MPI_Bcast(in, 2, MPI_INT, rank ? MPI_PROC_NULL : 0, two_groups(1));
}

static void root_of_its_own_group(void)
{
    MPI_Bcast(in, 2, MPI_INT, odd ? 1 : root_in_first(), two_groups(1));
}

static void reduce_count(void)
{
    MPI_Reduce(in, out, rank ? 2 : 3, MPI_INT, MPI_SUM, root_in_first(), two_groups(1));
}

static void gatherv_count(void)
{
    MPI_Gatherv(in, odd ? 1 : 2, MPI_INT, out, twos, places, MPI_INT, root_in_first(), two_groups(1));
}

static void posted_scatter_type(void)
{
    MPI_Iscatter(in, 2, MPI_INT, out, 2, rank ? MPI_INT : MPI_FLOAT, root_in_second(), two_groups(1),
                 &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void alltoallw_type(void)
{
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT}, mixed[] = {MPI_INT, MPI_INT, MPI_FLOAT};

    MPI_Alltoallw(in, twos, bytes, rank ? ints : mixed, out, twos, bytes, ints, two_groups(1));
}

/* The same count on both sides makes vectors of different lengths. */
static void reduce_scatter_total(void)
{
    MPI_Reduce_scatter_block(in, out, 2, MPI_INT, MPI_SUM, two_groups(1));
}

static void reduce_scatter_parts(void)
{
    MPI_Reduce_scatter(in, out,
                       odd    ? (int[]){1, 3, 2}
                       : rank ? twos
                              : (int[]){6},
                       MPI_INT, MPI_SUM, two_groups(1));
}

static void in_place(void)
{
    MPI_Allreduce(odd ? MPI_IN_PLACE : in, out, 2, MPI_INT, MPI_SUM, two_groups(1));
}

static void scan(void)
{
    comm = two_groups(1);
    if (odd)
        MPI_Exscan(in, out, 2, MPI_INT, MPI_SUM, comm);
    MPI_Barrier(WORLD);
}

/* Each call passes nonsense for whatever its rank's role ignores. */
static void rooted(int root)
{
    const int at_root = root == MPI_ROOT, across = root >= 0, steps[] = {1, 2, 3};
    const int own = rank ? rank : 1;

    MPI_Bcast(in, at_root || across ? 2 : 9, MPI_INT, root, comm);
    MPI_Reduce(in, out, at_root || across ? 2 : 9, MPI_INT, at_root || across ? MPI_SUM : MPI_MAX, root,
               comm);
    MPI_Gather(in, across ? 2 : 9, MPI_INT, out, at_root ? 2 : 7, MPI_INT, root, comm);
    MPI_Scatter(in, at_root ? 2 : 7, MPI_INT, out, across ? 2 : 9, MPI_INT, root, comm);
    MPI_Gatherv(in, own, MPI_INT, out, at_root ? steps : NULL, at_root ? places : NULL, MPI_INT, root, comm);
    MPI_Iscatterv(in, at_root ? steps : NULL, at_root ? places : NULL, MPI_INT, out, own, MPI_INT, root, comm,
                  &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void every_rooted_call(void)
{
    comm = two_groups(1);
    rooted(root_in_first());
    rooted(root_in_second());
}

/* The two directions have different counts and types. */
static void every_other_call(void)
{
    const int steps[] = {1, 2, 3}, *counts = rank ? &steps[rank - 1] : steps;
    MPI_Datatype sent = rank ? MPI_INT : MPI_FLOAT, got = rank ? MPI_FLOAT : MPI_INT;

    MPI_Barrier(comm = two_groups(1));
    MPI_Allreduce(in, out, 2, MPI_INT, MPI_SUM, comm);
    MPI_Allgather(in, rank ? 1 : 2, sent, out, rank ? 2 : 1, got, comm);
    MPI_Allgatherv(in, rank ? rank : 2, sent, out, rank ? twos : steps, places, got, comm);
    MPI_Alltoall(in, rank ? 1 : 2, sent, out, rank ? 2 : 1, got, comm);
    MPI_Alltoallv(in, counts, places, sent, out, counts, places, got, comm);
    MPI_Alltoallw(in, counts, bytes, (MPI_Datatype[]){sent, sent, sent}, out, counts, bytes,
                  (MPI_Datatype[]){got, got, got}, comm);
    MPI_Reduce_scatter(in, out, rank ? steps : (int[]){6}, MPI_INT, MPI_SUM, comm);
    MPI_Ireduce_scatter_block(in, out, rank ? 2 : 6, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void split_and_duplicated(void)
{
    MPI_Comm_split(two_groups(2), rank % 2, 0, &comm);
    MPI_Comm_dup(comm, &comm);
    MPI_Allreduce(in, out, 1 + rank % 2, MPI_INT, MPI_SUM, comm);
}

#ifdef PERSISTENT
static void persistent_count(void)
{
    PERSISTENT(Allgather_init)
    (in, odd ? 1 : 2, MPI_INT, out, 2, MPI_INT, two_groups(2), MPI_INFO_NULL, &request);
}
#endif

#ifdef CC_HAVE_MPI_LARGE_COUNTS
static void both_widths(void)
{
    comm = two_groups(1);
    if (odd)
        MPI_Reduce_scatter_c(in, out, (MPI_Count[]){2, 2, 2}, MPI_INT, MPI_SUM, comm);
    else
        MPI_Reduce_scatter(in, out, rank ? twos : (int[]){6}, MPI_INT, MPI_SUM, comm);
}
#endif

static const program_case cases[] = {
    {"two_roots", two_roots, "mismatch root 2"},
    {"no_root", no_root, "mismatch root"},
    {"root_of_its_own_group", root_of_its_own_group, "invalid-argument root 2"},
    {"reduce_count", reduce_count, "mismatch count 0"},
    {"gatherv_count", gatherv_count, "mismatch count"},
    {"posted_scatter_type", posted_scatter_type, "mismatch type"},
    {"alltoallw_type", alltoallw_type, "mismatch type"},
    {"reduce_scatter_total", reduce_scatter_total, "mismatch count 0"},
    {"reduce_scatter_parts", reduce_scatter_parts, "mismatch count 2"},
    {"in_place", in_place, "invalid-argument in_place 2"},
    {"scan", scan, "invalid-argument communicator 2"},
    {"every_rooted_call", every_rooted_call, NULL},
    {"every_other_call", every_other_call, NULL},
    {"split_and_duplicated", split_and_duplicated, NULL},
#ifdef PERSISTENT
    {"persistent_count", persistent_count, "mismatch count 2"},
#endif
#ifdef CC_HAVE_MPI_LARGE_COUNTS
    {"both_widths", both_widths, NULL},
#endif
};

int main(int argc, char **argv)
{
    return run_cases(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL, begin_world, end_world);
}
