#include "tests/unit/unit.h"

#include "harness/runtime/event_loop.h"
#include "harness/supervisor/job/serve_case.h"
#include "support/clock.h"

#include <math.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { OURS, THEIRS };

static void connect_pair(int ends[2], bool has_input)
{
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    if (has_input)
        assert_int_equal(write(ends[THEIRS], "x", 1), 1);
}

static void close_pair(const int ends[2])
{
    close(ends[OURS]);
    close(ends[THEIRS]);
}

static cc_event_loop open_loop(void)
{
    cc_event_loop loop;
    cc_error err;

    assert_int_equal(cc_event_loop_open(&loop, &err), CC_OK);
    return loop;
}

TEST(one_wait_gives_each_ready_input_once)
{
    enum { INPUTS = 300 };
    cc_event_loop loop = open_loop();
    int ends[INPUTS][2], seen[INPUTS] = {0};

    for (int i = 0; i < INPUTS; i++) {
        connect_pair(ends[i], i % 10 != 0);
        cc_event_loop_add(&loop, ends[i][OURS], i);
    }
    cc_event_loop_add(&loop, ends[1][OURS], 1);
    cc_event_loop_remove(&loop, ends[2][OURS]);
    assert_int_equal(cc_event_loop_wait(&loop, CC_ON_ANYTHING, INFINITY), CC_ON_INPUT);
    for (int input; (input = cc_event_loop_next_input(&loop)) >= 0;)
        seen[input]++;
    for (int i = 0; i < INPUTS; i++) {
        assert_int_equal(seen[i], i % 10 != 0 && i != 2);
        close_pair(ends[i]);
    }
    assert_int_equal(cc_event_loop_check(&loop, CC_ON_ANYTHING), 0);
    cc_event_loop_close(&loop);
}

TEST(only_wanted_events_end_a_wait)
{
    cc_event_loop loop = open_loop();
    int ready[2], idle[2];

    connect_pair(ready, true);
    connect_pair(idle, false);
    loop.interrupt_fd = loop.listener_fd = ready[OURS];
    loop.command_fd = idle[OURS];
    cc_event_loop_add(&loop, ready[OURS], 0);
    assert_int_equal(cc_event_loop_check(&loop, CC_ON_ANYTHING),
                     CC_ON_INTERRUPT | CC_ON_ARRIVAL | CC_ON_INPUT);
    assert_int_equal(cc_event_loop_check(&loop, CC_ON_ARRIVAL), CC_ON_ARRIVAL);
    assert_int_equal(cc_event_loop_next_input(&loop), -1);

    const double start = cc_now();
    assert_int_equal(cc_event_loop_wait(&loop, CC_ON_COMMAND_END, cc_deadline_in(0.05)), 0);
    assert_true(cc_now() - start >= 0.05);
    close_pair(ready);
    close_pair(idle);
    cc_event_loop_close(&loop);
}

TEST(input_does_not_put_a_deadline_off)
{
    cc_event_loop loop = open_loop();
    int ends[2];

    connect_pair(ends, true);
    cc_event_loop_add(&loop, ends[OURS], 0);
    assert_int_equal(cc_event_loop_wait(&loop, CC_ON_INPUT, cc_deadline_in(0)), 0);
    close_pair(ends);
    cc_event_loop_close(&loop);
}

TEST(input_is_no_hangup)
{
    int ends[2];

    connect_pair(ends, true);
    assert_true(cc_wait_for_input(ends[OURS], INFINITY));
    assert_false(cc_wait_for_hangup(ends[OURS], cc_deadline_in(0.01)));
    shutdown(ends[THEIRS], SHUT_WR);
    assert_true(cc_wait_for_hangup(ends[OURS], INFINITY));
    close_pair(ends);
}

TEST(time_while_stopped_does_not_count)
{
    const double allowed = 3 * CC_LONGEST_CLOCK_STEP;
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        const double deadline = cc_deadline_in(allowed);

        raise(SIGSTOP);
        _exit(cc_running_time() < deadline ? 0 : 1);
    }
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    cc_sleep(1.5 * allowed);
    kill(child, SIGCONT);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* The rank never ends the case, and keeps renewing its deadline. */
TEST(a_renewed_deadline_ends_by_the_given_time)
{
    const double allowed = 0.5, rank_seconds = 10;
    cc_job job = {.processes = 1, .slots = 1, .loop = open_loop()};
    cc_outcome outcome;
    cc_error err;
    int ends[2];

    connect_pair(ends, false);
    job.connections = &(cc_connection){.fd = ends[OURS]};
    cc_event_loop_add(&job.loop, ends[OURS], 0);
    assert_int_equal(cc_status_page_open_private(&job.status_page, &err), CC_OK);

    const pid_t rank = fork();
    assert_true(rank >= 0);
    if (!rank) {
        for (const double end = cc_now() + rank_seconds; cc_now() < end; cc_sleep(0.01))
            cc_connection_send(&(cc_connection){.fd = ends[THEIRS]}, CC_MESSAGE_EXCHANGE, NULL, 0, NULL, 0);
        _exit(0);
    }
    cc_serve_case(&job,
                  &(cc_case_order){"id", .deadline = allowed / 2, .renewable_until = cc_now() + allowed},
                  &outcome);
    kill(rank, SIGKILL);
    waitpid(rank, NULL, 0);
    assert_int_equal(outcome.ending, CC_OVERDUE);
    assert_true(outcome.seconds < rank_seconds);

    cc_outcome_free(&outcome);
    cc_spool_free(&job.history);
    cc_status_page_close(job.status_page);
    cc_event_loop_close(&job.loop);
    cc_connection_close(job.connections);
    close(ends[THEIRS]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wait_gives_each_ready_input_once),
        cmocka_unit_test(only_wanted_events_end_a_wait),
        cmocka_unit_test(input_does_not_put_a_deadline_off),
        cmocka_unit_test(input_is_no_hangup),
        cmocka_unit_test(time_while_stopped_does_not_count),
        cmocka_unit_test(a_renewed_deadline_ends_by_the_given_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
