/* Wrong MPI programs: `wrong NAME` runs one. With no name it lists them, each with the kind, field and ranks
 * of its finding. A dispute between only two ranks has no minority. */
#include "tests/programs/common.h"

static void *odd_root(void *unused)
{
    MPI_Bcast(in, 8, MPI_INT, odd, WORLD);
    return unused;
}

static void count(void)
{
    MPI_Allreduce(in, out, odd ? 4 : 8, MPI_INT, MPI_SUM, WORLD);
}

static void count_zero(void)
{
    MPI_Allreduce(in, out, odd ? 0 : 8, MPI_INT, MPI_SUM, WORLD);
}

static void count_late(void)
{
    for (int i = 0; i < 5000; i++)
        MPI_Allreduce(in, out, odd && i == 4321 ? 0 : 1, MPI_INT, MPI_SUM, WORLD);
}

static void type(void)
{
    MPI_Allreduce(in, out, 8, odd ? MPI_FLOAT : MPI_INT, MPI_SUM, WORLD);
}

static void equal_bytes(void)
{
    MPI_Bcast(in, odd ? 4 : 8, odd ? MPI_DOUBLE : MPI_FLOAT, 0, WORLD);
}

static void op(void)
{
    MPI_Allreduce(in, out, 8, MPI_INT, odd ? MPI_MAX : MPI_SUM, WORLD);
}

static void user_op(void)
{
    MPI_Op op;
    MPI_Op_create(keep, 1, &op);
    MPI_Reduce(in, out, 8, MPI_INT, odd ? op : MPI_SUM, 0, WORLD);
}

static void scan_op(void)
{
    MPI_Scan(in, out, 8, MPI_INT, odd ? MPI_PROD : MPI_SUM, WORLD);
}

static void root(void)
{
    MPI_Bcast(in, 8, MPI_INT, odd, WORLD);
}

static void gather_root(void)
{
    MPI_Gather(in, 1, MPI_INT, out, 1, MPI_INT, odd, WORLD);
}

static void kind(void)
{
    if (odd)
        MPI_Bcast(in, 8, MPI_INT, 0, WORLD);
    else
        MPI_Allreduce(in, out, 8, MPI_INT, MPI_SUM, WORLD);
}

static void swapped(void)
{
    for (int i = 0; i < 2; i++)
        if (i == odd)
            MPI_Barrier(WORLD);
        else
            MPI_Bcast(in, 8, MPI_INT, 0, WORLD);
}

static void form(void)
{
    if (odd)
        MPI_Barrier(WORLD);
    else
        MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void in_place(void)
{
    MPI_Allreduce(odd ? MPI_IN_PLACE : in, out, 8, MPI_INT, MPI_SUM, WORLD);
}

static void in_place_beside_root(void)
{
    MPI_Reduce(odd ? MPI_IN_PLACE : in, out, 8, MPI_INT, MPI_SUM, 0, WORLD);
}

static void skipped(void)
{
    if (!odd)
        MPI_Barrier(WORLD);
}

static void extra(void)
{
    if (odd)
        MPI_Bcast(in, 1, MPI_INT, 2, WORLD);
}

static void freed_early(void)
{
    MPI_Comm_dup(WORLD, &comm);
    if (!odd)
        MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void gatherv(void)
{
    MPI_Gatherv(in, odd ? 1 : 2, MPI_INT, out, twos, places, MPI_INT, 0, WORLD);
}

static void scatter(void)
{
    MPI_Scatter(in, 2, MPI_INT, out, odd ? 3 : 2, MPI_INT, 0, WORLD);
}

static void allgatherv(void)
{
    MPI_Allgatherv(in, 2, MPI_INT, out, odd ? (int[]){2, 3, 2, 2} : twos, places, MPI_INT, WORLD);
}

static void alltoallv(void)
{
    MPI_Alltoallv(in, odd ? (int[]){1, 1, 2, 1} : twos, places, MPI_INT, out, twos, places, MPI_INT, WORLD);
}

static void alltoallw(void)
{
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT},
                       mixed[] = {MPI_FLOAT, MPI_FLOAT, MPI_INT, MPI_INT};
    const int bytes[] = {0, 8, 16, 24};

    MPI_Alltoallw(in, twos, bytes, odd ? mixed : ints, out, twos, bytes, ints, WORLD);
}

static void reduce_scatter(void)
{
    MPI_Reduce_scatter(in, out, odd ? (int[]){1, 3, 2, 2} : twos, MPI_INT, MPI_SUM, WORLD);
}

static void struct_order(void)
{
    MPI_Datatype type = odd ? pair_of(MPI_FLOAT, MPI_INT) : pair_of(MPI_INT, MPI_FLOAT);

    MPI_Bcast(in, 3, type, 0, WORLD);
}

static void vector_length(void)
{
    MPI_Datatype type;
    MPI_Type_vector(odd ? 5 : 4, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(in, 1, type, 0, WORLD);
}

static void nonblocking_op(void)
{
    MPI_Iallreduce(in, out, 8, MPI_INT, odd ? MPI_MIN : MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void creation(void)
{
    if (odd)
        MPI_Comm_dup(WORLD, &comm);
    else
        MPI_Comm_split(WORLD, 0, 0, &comm);
}

static void reversed_comm(void)
{
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    MPI_Allreduce(in, out, 8, MPI_INT, odd ? MPI_MAX : MPI_SUM, comm);
}

static void idup(void)
{
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 8, odd ? MPI_UNSIGNED : MPI_INT, 0, comm);
}

static void group_comm(void)
{
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_group(WORLD, group, 5, &comm);
    MPI_Bcast(in, 8, odd ? MPI_FLOAT : MPI_INT, 0, comm);
}

static void neighbours(void)
{
    MPI_Cart_create(WORLD, 1, (int[]){4}, (int[]){1}, 0, &comm);
    if (odd)
        MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, comm);
    else
        MPI_Neighbor_alltoall(in, 1, MPI_INT, out, 1, MPI_INT, comm);
}

static void inter_root(void)
{
    MPI_Bcast(in, 8, MPI_INT, rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : odd, two_groups(2));
}

static void inter_type(void)
{
    MPI_Allgather(in, 2, odd ? MPI_FLOAT : MPI_INT, out, 2, MPI_INT, two_groups(2));
}

static void inter_op(void)
{
    MPI_Allreduce(in, out, 2, MPI_INT, odd ? MPI_MAX : MPI_SUM, two_groups(2));
}

static void thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, odd_root, NULL);
    pthread_join(thread, NULL);
}

static void negative_count(void)
{
    MPI_Bcast(in, odd ? -1 : 8, MPI_INT, 0, WORLD);
}

static void root_out_of_range(void)
{
    MPI_Reduce(in, out, 8, MPI_INT, MPI_SUM, odd ? 4 : 0, WORLD);
}

static void null_type(void)
{
    MPI_Bcast(in, 8, odd ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
}

static void null_buffer(void)
{
    MPI_Allreduce(in, odd ? NULL : out, 8, MPI_INT, MPI_SUM, WORLD);
}

static void null_comm(void)
{
    MPI_Comm_split(WORLD, odd ? MPI_UNDEFINED : 0, 0, &comm);
    MPI_Barrier(comm);
}

static void op_for_other_type(void)
{
    MPI_Allreduce(in, out, 8, MPI_FLOAT, odd ? MPI_BAND : MPI_SUM, WORLD);
}

static void aliased(void)
{
    MPI_Allreduce(odd ? out : in, out, 8, MPI_INT, MPI_SUM, WORLD);
}

static void changed_buffer(void)
{
    MPI_Iallreduce(in, out, 8, MPI_INT, MPI_SUM, WORLD, &request);
    in[7] += odd;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void changed_derived_buffer(void)
{
    MPI_Datatype type = pair_of(MPI_INT, MPI_FLOAT);

    MPI_Iallgather(in, 3, type, out, 3, type, WORLD, &request);
    MPI_Type_free(&type);
    in[2] += odd;
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void lost_request(void)
{
    MPI_Ibcast(in, 1, MPI_INT, 0, WORLD, &request);
    if (!odd)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void crossed(void)
{
    MPI_Comm_dup(WORLD, &comm);
    MPI_Barrier(odd ? comm : WORLD);
    MPI_Barrier(odd ? WORLD : comm);
}

static void crossed_waits(void)
{
    MPI_Comm_dup(WORLD, &comm);
    MPI_Ibarrier(odd ? comm : WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_instead(void)
{
    if (odd)
        MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void posted_receive_instead(void)
{
    if (odd)
        MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

#ifdef PERSISTENT
static void persistent_op(void)
{
    PERSISTENT(Allreduce_init)(in, out, 8, MPI_INT, odd ? MPI_MAX : MPI_SUM, WORLD, MPI_INFO_NULL, &request);
}

static void start_skipped(void)
{
    PERSISTENT(Barrier_init)(WORLD, MPI_INFO_NULL, &request);
    for (int i = odd; i < 3; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

static void persistent_changed_buffer(void)
{
    PERSISTENT(Allreduce_init)(in, out, 8, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    in[0] += odd;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

#endif

#ifdef CC_HAVE_MPI_LARGE_COUNTS
static void large_counts(void)
{
    MPI_Allgatherv_c(in, 2, MPI_INT, out, (MPI_Count[]){2, 2 + odd, 2, 2}, (MPI_Aint[]){0, 4, 8, 12}, MPI_INT,
                     WORLD);
}
#endif

static const struct {
    const char *name;
    void (*run)(void);
    const char *finding;
} programs[] = {
    {"count", count, "mismatch count 2"},
    {"count_zero", count_zero, "mismatch count 2"},
    {"count_late", count_late, "mismatch count 2"},
    {"type", type, "mismatch type 2"},
    {"equal_bytes", equal_bytes, "mismatch type 2"},
    {"op", op, "mismatch op 2"},
    {"user_op", user_op, "mismatch op 2"},
    {"scan_op", scan_op, "mismatch op 2"},
    {"root", root, "mismatch root 2"},
    {"gather_root", gather_root, "mismatch root 2"},
    {"kind", kind, "mismatch collective 2"},
    {"swapped", swapped, "mismatch collective 2"},
    {"form", form, "mismatch form 2"},
    {"in_place", in_place, "mismatch in_place 2"},
    {"in_place_beside_root", in_place_beside_root, "mismatch in_place 2"},
    {"skipped", skipped, "mismatch presence 2"},
    {"extra", extra, "mismatch presence 2"},
    {"freed_early", freed_early, "mismatch presence 2"},
    {"gatherv", gatherv, "mismatch count"},
    {"scatter", scatter, "mismatch count 2"},
    {"allgatherv", allgatherv, "mismatch count 2"},
    {"alltoallv", alltoallv, "mismatch count 2"},
    {"alltoallw", alltoallw, "mismatch type 2"},
    {"reduce_scatter", reduce_scatter, "mismatch count 2"},
    {"struct_order", struct_order, "mismatch type 2"},
    {"vector_length", vector_length, "mismatch count 2"},
    {"nonblocking_op", nonblocking_op, "mismatch op 2"},
    {"creation", creation, "mismatch collective 2"},
    {"reversed_comm", reversed_comm, "mismatch op 1"},
    {"idup", idup, "mismatch type 2"},
    {"group_comm", group_comm, "mismatch type 2"},
    {"neighbours", neighbours, "mismatch collective 2"},
    {"inter_root", inter_root, "mismatch root 2"},
    {"inter_type", inter_type, "mismatch type 2"},
    {"inter_op", inter_op, "mismatch op 2"},
    {"thread", thread, "mismatch root 2"},
    {"negative_count", negative_count, "invalid-argument count 2"},
    {"root_out_of_range", root_out_of_range, "invalid-argument root 2"},
    {"null_type", null_type, "invalid-argument type 2"},
    {"null_buffer", null_buffer, "invalid-argument buffer 2"},
    {"null_comm", null_comm, "invalid-argument communicator 2"},
    {"op_for_other_type", op_for_other_type, "invalid-argument op 2"},
    {"aliased", aliased, "invalid-argument buffer 2"},
    {"changed_buffer", changed_buffer, "buffer-changed buffer 2"},
    {"changed_derived_buffer", changed_derived_buffer, "buffer-changed buffer 2"},
    {"lost_request", lost_request, "lost-request request 2"},
    {"crossed", crossed, "deadlock order 0 1 2 3"},
    {"crossed_waits", crossed_waits, "deadlock order 0 1 2 3"},
    {"receive_instead", receive_instead, "deadlock order 0 1 2 3"},
    {"posted_receive_instead", posted_receive_instead, "deadlock order 0 1 2 3"},
#ifdef PERSISTENT
    {"persistent_op", persistent_op, "mismatch op 2"},
    {"start_skipped", start_skipped, "mismatch presence 2"},
    {"persistent_changed_buffer", persistent_changed_buffer, "buffer-changed buffer 2"},
#endif
#ifdef CC_HAVE_MPI_LARGE_COUNTS
    {"large_counts", large_counts, "mismatch count 2"},
#endif
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (argc < 2) {
            printf("%s %s\n", programs[i].name, programs[i].finding);
        } else if (strcmp(argv[1], programs[i].name) == 0) {
            start(MPI_THREAD_MULTIPLE);
            MPI_Barrier(WORLD);
            programs[i].run();
            MPI_Finalize();
        }
    }
    return 0;
}
