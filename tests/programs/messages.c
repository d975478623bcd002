/* Point-to-point messages and their requests, as cases.h describes. Ranks 2 and 3 are at fault. */
#include "tests/programs/cases.h"

#include <stdbool.h>

enum { TAG = 3, LONG_COUNT = 1 << 18 };

static void send_to(int peer, int tag)
{
    MPI_Send(in, 2, MPI_INT, peer, tag, WORLD);
}

static void receive_from(int peer, int tag)
{
    MPI_Recv(out, 2, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

static void wait_for_request(void)
{
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void both_send_first(void)
{
    if (rank < 2)
        return;
    send_to(rank ^ 1, TAG);
    receive_from(rank ^ 1, TAG);
}

static void ring_sends_first(void)
{
    MPI_Isend(in, 2, MPI_INT, (rank + 1) % 4, TAG, WORLD, &request);
    wait_for_request();
    receive_from((rank + 3) % 4, TAG);
}

static void tags_in_another_order(void)
{
    for (int i = 0; rank >= 2 && i < 2; i++)
        (odd ? send_to : receive_from)(rank ^ 1, odd ? i : 1 - i);
}

static void send_spans_a_collective(void)
{
    MPI_Comm_split(WORLD, rank / 2, 0, &comm);
    if (odd)
        send_to(3, TAG);
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, comm);
    if (rank == 3)
        receive_from(2, TAG);
}

static void both_wait_to_receive(void)
{
    MPI_Irecv(out, 2, MPI_INT, rank ^ 1, TAG, WORLD, &request);
    wait_for_request();
    send_to(rank ^ 1, TAG);
}

static void both_send_much_first(void)
{
    static int much[LONG_COUNT];

    MPI_Send(much, LONG_COUNT, MPI_INT, rank ^ 1, TAG, WORLD);
    MPI_Recv(much, LONG_COUNT, MPI_INT, rank ^ 1, TAG, WORLD, MPI_STATUS_IGNORE);
}

static void other_tag(void)
{
    MPI_Sendrecv(in, 2, MPI_INT, rank ^ 1, TAG, out, 2, MPI_INT, rank ^ 1, TAG + 1, WORLD, MPI_STATUS_IGNORE);
}

static void other_type(void)
{
    MPI_Sendrecv(in, 2, MPI_INT, rank ^ 1, TAG, out, 2, odd ? MPI_FLOAT : MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void too_long(void)
{
    MPI_Sendrecv(in, 2, MPI_INT, rank ^ 1, TAG, out, odd ? 1 : 2, MPI_INT, rank ^ 1, TAG, WORLD,
                 MPI_STATUS_IGNORE);
}

static void never_received(void)
{
    if (odd)
        send_to(3, TAG);
}

static void never_completed(void)
{
    if (odd)
        MPI_Isend(in, 2, MPI_INT, 3, TAG, WORLD, &request);
    if (rank == 3)
        receive_from(2, TAG);
}

static void send_buffer_changed(void)
{
    never_completed();
    in[1]++;
    wait_for_request();
}

static void receive_buffer_written(void)
{
    if (odd)
        MPI_Irecv(out, 2, MPI_INT, 3, TAG, WORLD, &request);
    out[1] = 71;
    MPI_Barrier(WORLD);
    if (rank == 3) {
        usleep(200000);
        send_to(2, TAG);
    }
    wait_for_request();
}

static void receive_buffers_overlap(void)
{
    MPI_Irecv(out + (odd ? 1 : 2), 2, MPI_INT, rank ^ 1, TAG, WORLD, &request);
    MPI_Sendrecv(in, 2, MPI_INT, rank ^ 1, 0, out, 2, MPI_INT, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
    send_to(rank ^ 1, TAG);
    wait_for_request();
}

static void no_such_peer(void)
{
    send_to(odd ? 4 : MPI_PROC_NULL, TAG);
}

static void shorter_and_cut_otherwise(void)
{
    MPI_Datatype pair = pair_of(MPI_INT, MPI_INT);

    MPI_Sendrecv(in, 3, MPI_INT, rank ^ 1, TAG, out, 4, pair, rank ^ 1, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
}

static void buffered_first(void)
{
    static char room[1024];
    void *detached;
    int bytes;

    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(in, 2, MPI_INT, rank ^ 1, TAG, WORLD);
    receive_from(rank ^ 1, TAG);
    MPI_Buffer_detach(&detached, &bytes);
}

static void wildcards_and_probes(void)
{
    MPI_Message message;
    MPI_Status status;

    for (int i = 0; rank && i < 30; i++)
        send_to(0, i % 3);
    for (int i = 0; !rank && i < 30; i++) {
        receive_from(MPI_ANY_SOURCE, MPI_ANY_TAG);
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        receive_from(status.MPI_SOURCE, status.MPI_TAG);
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(out, 2, MPI_INT, &message, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
}

static void cancelled_and_freed(void)
{
    MPI_Irecv(out, 2, MPI_FLOAT, MPI_ANY_SOURCE, 99, WORLD, &request);
    MPI_Cancel(&request);
    wait_for_request();
    MPI_Barrier(WORLD);
    MPI_Isend(in, 2, MPI_INT, rank ^ 1, 99, WORLD, &request);
    MPI_Request_free(&request);
    receive_from(rank ^ 1, 99);
    MPI_Barrier(WORLD);
}

static void persistent_and_tested(void)
{
    MPI_Request both[2];

    MPI_Recv_init(out, 2, MPI_INT, (rank + 3) % 4, TAG, WORLD, &both[0]);
    MPI_Send_init(in, 2, MPI_INT, (rank + 1) % 4, TAG, WORLD, &both[1]);
    for (int i = 0, done, which; i < 6; i++) {
        in[0] = i;
        MPI_Startall(2, both);
        MPI_Waitany(2, both, &which, MPI_STATUS_IGNORE);
        for (done = false; !done;)
            MPI_Testall(2, both, &done, (MPI_Status[2]){{0}});
    }
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);
}

/* Libraries give all sends that complete at once the same handle. */
static void send_buffers_reused_one_by_one(void)
{
    MPI_Request all[16];

    for (int i = 0; i < 8; i++) {
        MPI_Irecv(out + i, 1, MPI_INT, rank ^ 1, i, WORLD, &all[8 + i]);
        MPI_Isend(in + i, 1, MPI_INT, rank ^ 1, i, WORLD, &all[i]);
    }
    for (int i = 0; i < 8; i++) {
        request = all[i];
        wait_for_request();
        in[i]++;
    }
    MPI_Waitall(8, all + 8, (MPI_Status[8]){{0}});
}

static void send_spans_an_empty_broadcast(void)
{
    if (odd)
        send_to(3, TAG);
    MPI_Bcast(in, 0, MPI_INT, 0, WORLD);
    if (rank == 3)
        receive_from(2, TAG);
}

/* Without buffering, the test would fail until the other rank had received. */
static void waits_only_after_a_test(void)
{
    MPI_Request second;
    int sent = false, received = 0, has_come;

    MPI_Isend(in, 2, MPI_INT, rank ^ 1, TAG, WORLD, &request);
    MPI_Isend(in, 2, MPI_INT, rank ^ 1, TAG, WORLD, &second);
    while (!sent || received < 2) {
        if (!sent && MPI_Test(&second, &sent, MPI_STATUS_IGNORE) == MPI_SUCCESS && sent)
            wait_for_request();
        MPI_Iprobe(rank ^ 1, TAG, WORLD, &has_come, MPI_STATUS_IGNORE);
        if (has_come && received++ < 2)
            receive_from(rank ^ 1, TAG);
    }
    MPI_Barrier(WORLD);
}

static void probes_choose_the_order(void)
{
    for (int tag = 0; odd && tag < 2; tag++)
        send_to(3, tag);
    usleep(rank == 3 ? 100000 : 0);
    for (int tag = 1, received = 0, has_come; rank == 3 && received < 2; tag = !tag) {
        for (int i = 0; i < 9; i++)
            MPI_Iprobe(2, tag, WORLD, &has_come, MPI_STATUS_IGNORE);
        if (has_come && ++received)
            receive_from(2, tag);
    }
    MPI_Barrier(WORLD);
}

static void sends_first_after_polling(void)
{
    probes_choose_the_order();
    both_send_first();
}

static void between_two_groups(void)
{
    MPI_Comm both = two_groups(1);

    for (int i = 0; i < (rank ? 1 : 3); i++)
        MPI_Sendrecv_replace(out, 2, MPI_INT, i, TAG, rank ? MPI_ANY_SOURCE : i, TAG, both,
                             MPI_STATUS_IGNORE);
    MPI_Comm_free(&both);
}

static const program_case cases[] = {
    {"both_send_first", both_send_first, "deadlock buffering 2 3"},
    {"ring_sends_first", ring_sends_first, "deadlock buffering 0 1 2 3"},
    {"send_spans_a_collective", send_spans_a_collective, "deadlock buffering 2 3"},
    {"tags_in_another_order", tags_in_another_order, "deadlock buffering 2 3"},
    {"both_wait_to_receive", both_wait_to_receive, "deadlock order 0 1 2 3"},
    {"both_send_much_first", both_send_much_first, "deadlock order 0 1 2 3"},
    {"other_type", other_type, "mismatch type"},
    {"other_tag", other_tag, "deadlock order 0 1 2 3"},
    {"never_received", never_received, "lost-message presence"},
    {"too_long", too_long, "mismatch count"},
    {"never_completed", never_completed, "lost-request request 2"},
    {"send_buffer_changed", send_buffer_changed, "buffer-changed buffer 2"},
    {"receive_buffer_written", receive_buffer_written, "buffer-changed buffer 2"},
    {"no_such_peer", no_such_peer, "invalid-argument peer 2"},
    {"receive_buffers_overlap", receive_buffers_overlap, "buffer-changed buffer 2"},
    {"sends_first_after_polling", sends_first_after_polling, "deadlock buffering 2 3"},
    {"shorter_and_cut_otherwise", shorter_and_cut_otherwise, NULL},
    {"buffered_first", buffered_first, NULL},
    {"wildcards_and_probes", wildcards_and_probes, NULL},
    {"cancelled_and_freed", cancelled_and_freed, NULL},
    {"persistent_and_tested", persistent_and_tested, NULL},
    {"send_buffers_reused_one_by_one", send_buffers_reused_one_by_one, NULL},
    {"send_spans_an_empty_broadcast", send_spans_an_empty_broadcast, NULL},
    {"waits_only_after_a_test", waits_only_after_a_test, NULL},
    {"probes_choose_the_order", probes_choose_the_order, NULL},
    {"between_two_groups", between_two_groups, NULL},
};

int main(int argc, char **argv)
{
    return run_cases(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL, begin_world, end_world);
}
