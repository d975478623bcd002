/* Legal MPI that looks wrong. With no argument it runs all that is quick; "slow" and "long_waits" run what
 * only takes its time. */
#include "tests/programs/common.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { LONG_WAIT_MICROSECONDS = 1300000 };

static void *sum_often(void *handle)
{
    for (int i = 0, sum; i < 5; i++)
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)handle);
    return NULL;
}

static void vector_against_elements(void)
{
    MPI_Datatype type;
    MPI_Type_vector(4, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(in, odd ? 1 : 8, odd ? type : MPI_INT, 0, WORLD);
    MPI_Type_free(&type);
}

static void nested_types(void)
{
    MPI_Datatype pair = pair_of(MPI_INT, MPI_FLOAT), three, resized;

    MPI_Type_indexed(2, (int[]){1, 2}, (int[]){0, 2}, pair, &three);
    MPI_Type_create_resized(three, 0, 64, &resized);
    MPI_Type_commit(&resized);
    MPI_Bcast(in, odd ? 2 : 6, odd ? resized : pair, 0, WORLD);
}

static void subarray(void)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(2, (int[]){4, 4}, (int[]){2, 3}, (int[]){1, 0}, MPI_ORDER_C, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(in, odd ? 1 : 6, odd ? type : MPI_INT, 1, WORLD);
}

static void pair_type_against_struct(void)
{
    MPI_Bcast(in, 2, odd ? pair_of(MPI_FLOAT, MPI_INT) : MPI_FLOAT_INT, 0, WORLD);
}

static void handle_used_again(void)
{
    for (int length = 1; length < 4; length++) {
        MPI_Datatype type;

        MPI_Type_contiguous(length, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Bcast(in, odd ? 1 : length, odd ? type : MPI_INT, 0, WORLD);
        MPI_Type_free(&type);
    }
}

static void empty_of_other_types(void)
{
    MPI_Bcast(NULL, 0, odd ? MPI_DOUBLE : MPI_INT, 0, WORLD);
}

static void packed(void)
{
    MPI_Bcast(in, odd ? 32 : 8, odd ? MPI_PACKED : MPI_INT, 0, WORLD);
}

static void bottom(void)
{
    MPI_Datatype type;
    MPI_Aint address;

    MPI_Get_address(in, &address);
    MPI_Type_create_hindexed(1, (int[]){4}, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Ibcast(MPI_BOTTOM, 1, type, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void nonsense_beside_gather_root(void)
{
    MPI_Gatherv(in, 2, MPI_INT, rank ? NULL : out, rank ? NULL : twos, rank ? NULL : places,
                rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
}

static void nonsense_beside_scatter_root(void)
{
    MPI_Scatter(rank ? NULL : in, rank ? -5 : 2, rank ? MPI_DATATYPE_NULL : MPI_INT, out, 2, MPI_INT, 0,
                WORLD);
}

static void no_output_beside_root(void)
{
    MPI_Reduce(in, rank ? NULL : out, 8, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Reduce(in, rank ? in : out, 8, MPI_INT, MPI_SUM, 0, WORLD);
}

static void in_place_at_root(void)
{
    MPI_Reduce(odd ? MPI_IN_PLACE : in, out, 8, MPI_INT, MPI_SUM, 2, WORLD);
    MPI_Scatter(in, 2, MPI_INT, odd ? MPI_IN_PLACE : out, odd ? 77 : 2, MPI_INT, 2, WORLD);
}

static void in_place_ignores_send_side(void)
{
    MPI_Allgather(MPI_IN_PLACE, rank, MPI_DATATYPE_NULL, out, 2, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, out, twos, places, MPI_INT, WORLD);
}

static void in_place_on_one_rank_of_a_scan(void)
{
    MPI_Scan(odd ? MPI_IN_PLACE : in, out, 8, MPI_INT, MPI_SUM, WORLD);
}

static void own_user_ops(void)
{
    MPI_Op ops[2];

    MPI_Op_create(keep, 1, &ops[0]);
    MPI_Op_create(keep, 1, &ops[1]);
    MPI_Allreduce(in, out, 8, MPI_INT, ops[odd], WORLD);
}

static void uneven_counts(void)
{
    MPI_Gatherv(in, rank, MPI_INT, out, (int[]){0, 1, 2, 3}, places, MPI_INT, 3, WORLD);
    MPI_Alltoallv(in, (int[]){rank, rank, rank, rank}, places, MPI_INT, out, (int[]){0, 1, 2, 3}, places,
                  MPI_INT, WORLD);
}

static void own_displacements(void)
{
    MPI_Allgatherv(in, 2, MPI_INT, out, twos, odd ? (int[]){9, 6, 3, 0} : places, MPI_INT, WORLD);
}

static void one_buffer_with_displacements(void)
{
#ifdef OPEN_MPI
    MPI_Alltoallv(in, twos, places, MPI_INT, in, twos, (int[]){2, 6, 10, 14}, MPI_INT, WORLD);
#else /* MPICH refuses equal pointers, whatever the displacements */
    MPI_Alltoallv(in, twos, places, MPI_INT, in + 2, twos, places, MPI_INT, WORLD);
#endif
}

static void other_call_sites(void)
{
    if (odd)
        MPI_Bcast(out, 2, MPI_INT, 0, WORLD);
    else
        MPI_Bcast(in, 2, MPI_INT, 0, WORLD);
}

static void halves_go_their_own_ways(void)
{
    MPI_Comm_split(WORLD, rank % 2, -rank, &comm);
    for (int i = 0; i <= rank % 2; i++)
        MPI_Allreduce(in, out, 1 + rank % 2, MPI_INT, MPI_SUM, comm);
    MPI_Comm_free(&comm);
}

static void left_out_of_a_split(void)
{
    MPI_Comm_split(WORLD, odd ? MPI_UNDEFINED : 0, 0, &comm);
    if (!odd)
        MPI_Barrier(comm);
}

static void made_by_a_group_twice(void)
{
    MPI_Group all, some;

    MPI_Comm_group(WORLD, &all);
    MPI_Group_excl(all, 1, (int[]){2}, &some);
    for (int i = 0; !odd && i < 2; i++) {
        MPI_Comm_create_group(WORLD, some, 1, &comm);
        MPI_Bcast(in, 1 + i, MPI_INT, i, comm);
    }
}

static void many_duplicates(void)
{
    for (int i = 0; i < 20; i++) {
        MPI_Comm_dup(WORLD, &comm);
        MPI_Bcast(in, i, MPI_INT, i % 4, comm);
        MPI_Comm_free(&comm);
    }
}

static void alone(void)
{
    for (int i = 0; i < rank; i++)
        MPI_Allreduce(in, out, rank, MPI_INT, MPI_SUM, MPI_COMM_SELF);
}

static void posted_in_other_orders(void)
{
    MPI_Request requests[2];

    MPI_Comm_dup(WORLD, &comm);
    MPI_Ibarrier(odd ? comm : WORLD, &requests[0]);
    MPI_Ibarrier(odd ? WORLD : comm, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

static void each_way_to_complete(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int index, count, indices[3], done = 0;

    for (int i = 0; i < 3; i++)
        MPI_Iallreduce(in + i, out + i, 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
    MPI_Waitany(3, requests, &index, statuses);
    in[index]++;
    MPI_Waitsome(3, requests, &count, indices, statuses);
    in[indices[0]]++;
    while (!done)
        MPI_Testall(3, requests, &done, statuses);
}

static void changed_after_status(void)
{
    MPI_Ibcast(in, 8, MPI_INT, 0, WORLD, &request);
    for (int done = 0; !done;)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    in[0]++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void hole_changed(void)
{
    MPI_Ibcast(in, 2, pair_of(MPI_INT, MPI_INT), 0, WORLD, &request);
    in[1]++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void in_place_while_pending(void)
{
    in[0] = out[0] = 1;
    MPI_Iallreduce(MPI_IN_PLACE, out, 8, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void requests_that_share_a_handle(void)
{
    MPI_Request requests[2];

    MPI_Ibcast(in, 1, MPI_INT, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Ibcast(out, 1, MPI_INT, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    in[0]++;
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void freed_while_pending(void)
{
    MPI_Comm_dup(WORLD, &comm);
    MPI_Ibarrier(comm, &request);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void unequal_groups(void)
{
    const int first = rank < 1, root = rank == 1 ? MPI_ROOT : first ? 0 : MPI_PROC_NULL;

    comm = two_groups(1);
    MPI_Bcast(in, root == MPI_PROC_NULL ? 9 : 2, MPI_INT, root, comm);
    MPI_Reduce(in, out, 2, MPI_INT, MPI_SUM, root, comm);
    MPI_Allgather(in, first ? 1 : 3, MPI_INT, out, first ? 3 : 1, MPI_INT, comm);
    MPI_Reduce_scatter_block(in, out, first ? 6 : 2, MPI_INT, MPI_SUM, comm);
    MPI_Gatherv(in, rank, MPI_INT, out, (int[]){1, 2, 3}, places, MPI_INT, first ? MPI_ROOT : 0, comm);
    MPI_Intercomm_merge(comm, first, &comm);
    MPI_Barrier(comm);
}

static void grid(void)
{
    MPI_Comm row;

    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 1, &comm);
    MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, comm);
    MPI_Cart_sub(comm, (int[]){0, 1}, &row);
    MPI_Barrier(row);
}

static void threads_in_any_order(void)
{
    MPI_Comm comms[2];
    pthread_t threads[2];

    for (int i = 0; i < 2; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, sum_often, &comms[i ^ odd]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void child_process(void)
{
    const pid_t child = fork();

    if (!child)
        exit(0);
    waitpid(child, NULL, 0);
}

static void started_in_other_orders(void)
{
#ifdef CC_HAVE_MPI_INIT_CALLS
    MPI_Request requests[2];

    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(in + i, out + i, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
    for (int i = 0; i < 2; i++)
        MPI_Start(&requests[i ^ odd]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
#endif
}

static void changed_between_starts(void)
{
#ifdef PERSISTENT
    PERSISTENT(Allreduce_init)(in, out, 8, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (in[0] = 0; in[0] < 3; in[0]++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
}

static void *late_barrier(void *handle)
{
    sleep(2);
    MPI_Barrier(*(MPI_Comm *)handle);
    return NULL;
}

/* In the second, every rank waits in a cycle, but a thread will break it. */
static void be_slow(void)
{
    pthread_t thread;

    MPI_Comm_dup(WORLD, &comm);
    sleep(odd ? 2 : 0);
    MPI_Barrier(WORLD);
    if (odd) {
        pthread_create(&thread, NULL, late_barrier, &comm);
        MPI_Barrier(WORLD);
        pthread_join(thread, NULL);
    } else {
        MPI_Barrier(comm);
        MPI_Barrier(WORLD);
    }
}

/* The new communicator takes the freed one's seat with the monitor. */
static void wait_beyond_a_communicator(void)
{
    MPI_Request holder; /* without it, Open MPI 4 frees the communicator too early */

    MPI_Comm_dup(WORLD, &comm);
    MPI_Recv_init(in, 1, MPI_INT, 0, 0, comm, &holder);
    usleep(odd ? LONG_WAIT_MICROSECONDS : 0);
    MPI_Ibarrier(comm, &request);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&holder);
}

/* A pipe stands for a slow disk. */
static void wait_for_a_file(void)
{
    MPI_File file;

    if (odd && mkfifo("pipe", 0600) == 0) {
        if (!fork()) {
            usleep(LONG_WAIT_MICROSECONDS);
            _exit(write(open("pipe", O_WRONLY), in, sizeof *in) < 0);
        }
        MPI_File_open(MPI_COMM_SELF, "pipe", MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        MPI_File_iread_at(file, 0, out, 1, MPI_INT, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    MPI_Barrier(WORLD);
}

static int finish_request(MPI_Comm handle, int keyval, void *pending, void *state)
{
    (void)handle, (void)keyval, (void)state;
    return MPI_Wait(pending, MPI_STATUS_IGNORE);
}

static void finished_by_callbacks(void)
{
    static MPI_Request at_free, at_finalize;
    int keyval;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_request, &keyval, NULL);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Ibarrier(WORLD, &at_free);
    MPI_Comm_set_attr(comm, keyval, &at_free);
    MPI_Comm_free(&comm);
    MPI_Ibarrier(WORLD, &at_finalize);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, &at_finalize);
}

static void grid_that_is_too_large(void)
{
    MPI_Comm parent;

    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    MPI_Cart_create(parent, 1, (int[]){99}, (int[]){0}, 0, &comm);
    MPI_Barrier(parent);
    MPI_Comm_free(&parent);
}

static void (*const programs[])(void) = {vector_against_elements,
                                         nested_types,
                                         subarray,
                                         pair_type_against_struct,
                                         handle_used_again,
                                         empty_of_other_types,
                                         packed,
                                         bottom,
                                         nonsense_beside_gather_root,
                                         nonsense_beside_scatter_root,
                                         no_output_beside_root,
                                         in_place_at_root,
                                         in_place_ignores_send_side,
                                         in_place_on_one_rank_of_a_scan,
                                         own_user_ops,
                                         uneven_counts,
                                         own_displacements,
                                         one_buffer_with_displacements,
                                         other_call_sites,
                                         halves_go_their_own_ways,
                                         left_out_of_a_split,
                                         made_by_a_group_twice,
                                         many_duplicates,
                                         alone,
                                         posted_in_other_orders,
                                         each_way_to_complete,
                                         changed_after_status,
                                         hole_changed,
                                         in_place_while_pending,
                                         requests_that_share_a_handle,
                                         freed_while_pending,
                                         unequal_groups,
                                         grid,
                                         threads_in_any_order,
                                         child_process,
                                         started_in_other_orders,
                                         changed_between_starts,
                                         grid_that_is_too_large,
                                         finished_by_callbacks};

static void run_all(void)
{
    const size_t count = sizeof programs / sizeof *programs;
    char line[64];

    for (size_t i = 0; i < count; i++)
        programs[i]();
    if (rank == 0)
        printf("ran %zu programs, and read '%s'\n", count,
               fgets(line, sizeof line, stdin) ? line : "nothing");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        start(MPI_THREAD_MULTIPLE);
        run_all();
    } else if (strcmp(argv[1], "slow") == 0) {
        start(MPI_THREAD_MULTIPLE);
        be_slow();
    } else {
        start(MPI_THREAD_SINGLE);
        wait_beyond_a_communicator();
        wait_for_a_file();
    }
    return MPI_Finalize();
}
