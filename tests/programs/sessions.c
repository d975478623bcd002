/* Programs that start MPI with a session, wrong and legal. See cases.h. It lists nothing if the library has
 * no sessions. */
#include "tests/programs/cases.h"

#ifdef MPI_SESSION_NULL
static MPI_Session session;
static MPI_Group all;

static MPI_Comm comm_of(MPI_Group group, const char *tag)
{
    MPI_Comm made;

    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    return made;
}

static void begin_session(void)
{
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    odd = rank == 2;
    comm = comm_of(all, "solver -> all");
}

static void end_session(void)
{
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
    MPI_Group_free(&all);
    MPI_Session_finalize(&session);
}

static void sum(MPI_Comm on, int wrong)
{
    MPI_Allreduce(in, out, 2, MPI_INT, wrong ? MPI_MAX : MPI_SUM, on);
}

/* Ranks 0 and 1, or 2 and 3. */
static MPI_Group half(int second)
{
    MPI_Group group;

    MPI_Group_incl(all, 2, (int[]){2 * second, 2 * second + 1}, &group);
    return group;
}

static void sum_across_halves(int wrong)
{
    MPI_Group own = half(rank / 2), other = half(1 - rank / 2);
    MPI_Comm both;

    MPI_Intercomm_create_from_groups(own, 0, other, 0, "halves", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &both);
    sum(both, wrong);
    MPI_Comm_free(&both);
    MPI_Group_free(&own);
    MPI_Group_free(&other);
}

static void sum_after_the_world_model(int wrong)
{
    MPI_Init(NULL, NULL);
    sum(WORLD, 0);
    MPI_Finalize();
    sum(comm, wrong);
}

/* The watch of a type with holes packs it, which takes a communicator. */
static void gather_with_holes(int wrong)
{
    MPI_Datatype type = pair_of(MPI_INT, MPI_FLOAT);

    MPI_Iallgather(in, 3, type, out, 3, type, comm, &request);
    in[2] += wrong;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
}

static void op(void)
{
    sum(comm, odd);
}

static void intercomm_op(void)
{
    sum_across_halves(odd);
}

static void op_after_finalize(void)
{
    sum_after_the_world_model(odd);
}

static void changed_buffer(void)
{
    gather_with_holes(odd);
}

static void skipped(void)
{
    if (odd)
        comm = MPI_COMM_NULL;
    else
        MPI_Barrier(comm);
}

static void lost_request(void)
{
    MPI_Ibcast(in, 1, MPI_INT, 0, comm, &request);
    if (!odd)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
}

static void crossed_barriers(void)
{
    MPI_Comm other = comm_of(all, "other");

    MPI_Barrier(odd ? comm : other);
}

static void same_tag_again(void)
{
    MPI_Group group = half(rank / 2);

    for (int i = 1; i <= 2; i++) {
        MPI_Comm own = comm_of(group, rank < 2 ? "first half" : "second half");

        MPI_Bcast(in, i + rank / 2, MPI_INT, 0, own);
        MPI_Comm_free(&own);
    }
    MPI_Group_free(&group);
}

static void children(void)
{
    MPI_Comm ring;

    MPI_Cart_create(comm, 1, (int[]){4}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(in, 2, MPI_INT, out, 2, MPI_INT, ring);
    MPI_Comm_free(&ring);
    sum_across_halves(0);
    gather_with_holes(0);
}

static void first_session_ends_first(void)
{
    MPI_Session first = session;
    MPI_Group first_group = all;
    MPI_Comm first_comm = comm;

    begin_session();
    MPI_Comm_free(&first_comm);
    MPI_Group_free(&first_group);
    MPI_Session_finalize(&first);
    children();
}

static void beside_the_world_model(void)
{
    sum_after_the_world_model(0);
}

/* MPICH 4.0 crashes when it is started again. */
#if !defined MPICH_NUMVERSION || MPICH_NUMVERSION >= 50000000
#define STARTS_AGAIN

static void start_again(void)
{
    end_session();
    begin_session();
    children();
}

static void op_after_starting_again(void)
{
    start_again();
    op();
}
#endif

static const program_case cases[] = {
    {"op", op, "mismatch op 2"},
    {"intercomm_op", intercomm_op, "mismatch op 2"},
    {"op_after_finalize", op_after_finalize, "mismatch op 2"},
    {"changed_buffer", changed_buffer, "buffer-changed buffer 2"},
    {"skipped", skipped, "mismatch presence 2"},
    {"lost_request", lost_request, "lost-request request 2"},
    {"crossed_barriers", crossed_barriers, "deadlock order 0 1 2 3"},
    {"same_tag_again", same_tag_again, NULL},
    {"children", children, NULL},
    {"first_session_ends_first", first_session_ends_first, NULL},
    {"beside_the_world_model", beside_the_world_model, NULL},
#ifdef STARTS_AGAIN
    {"op_after_starting_again", op_after_starting_again, "mismatch op 2"},
    {"start_again", start_again, NULL},
#endif
};

int main(int argc, char **argv)
{
    return run_cases(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL, begin_session,
                     end_session);
}
#else
int main(void)
{
    return 0;
}
#endif
