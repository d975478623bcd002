#include "harness/watch/monitor/watch.h"

#include "harness/runtime/event_loop.h"
#include "harness/runtime/listener.h"
#include "harness/runtime/reaper.h"
#include "harness/runtime/signals.h"
#include "harness/watch/monitor/outcome.h"
#include "harness/watch/observer/observer.h"
#include "reports/render/terminal.h"
#include "reports/summary/rank_groups.h"
#include "support/clock.h"
#include "support/memory.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* The loop's inputs. */
enum { OBSERVER, FIRST_PROCESS };

/* In seconds. */
static const double TICK = 0.1, BETWEEN_REVIEWS = 0.2;
static const double OVERDUE = 1; /* a call is then judged without those that have not come to it */
static const double GRACE =
    0.3; /* lets the other ranks get to a wrong call, so that the report has them all */
static const double TO_ABORT = 3; /* Open MPI's launcher can crash on a signal while it ends a job itself */
static const double TO_DRAIN = 4;
static const double TO_FOLLOW =
    2; /* for what the command leaves running, which may be a job that is starting */

typedef struct {
    const cc_watch_config *config;
    cc_monitor *monitor;
    cc_reaper reaper;
    cc_observer observer;
    bool observer_is_done;
    cc_listener listener;
    cc_event_loop loop;
    double started;    /* by cc_running_time */
    double warned_for; /* the progress after which the last warning came */
    cc_watch_ending ending;
} watcher;

static void admit(watcher *w)
{
    const int fd = cc_listener_accept(&w->listener);
    cc_watch_settings settings = w->config->settings;
    const double now = cc_clock_seconds(CLOCK_BOOTTIME);
    struct ucred peer = {0};

    if (fd < 0)
        return;
    snprintf(settings.journal, sizeof settings.journal, "%s/journal%zu", w->reaper.folder,
             w->monitor->process_count);

    const int file = open(settings.journal, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0 && posix_fallocate(file, 0, sizeof(cc_journal)) != 0)
        unlink(settings.journal);
    if (file >= 0)
        close(file);
    send(fd, &CC_WATCH_PREAMBLE, sizeof(cc_watch_preamble), MSG_NOSIGNAL);
    send(fd, &settings, sizeof settings, MSG_NOSIGNAL);
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});

    cc_event_loop_add(&w->loop, fd, FIRST_PROCESS + (int)w->monitor->process_count);

    cc_process *p = cc_monitor_add(w->monitor, fd, cc_copy_string(settings.journal));
    p->came_at = now;
    p->local_pid = peer.pid;
}

/* What a process that was killed had not yet sent. */
static void read_journal(watcher *w, cc_process *p)
{
    cc_journal *journal = cc_alloc(1, sizeof *journal);
    FILE *file = fopen(p->journal, "re");

    if (p->speaks_protocol && file && fread(journal, sizeof *journal, 1, file) == 1 &&
        journal->used <= sizeof journal->bytes && p->received - journal->sent < journal->used) {
        const size_t done = p->received - journal->sent;

        cc_connection_add(&p->connection, journal->bytes + done, journal->used - done);
        cc_monitor_hear(w->monitor, p);
    }
    if (file)
        fclose(file);
    unlink(p->journal);
    free(journal);
}

static void hear(watcher *w, cc_process *p)
{
    const size_t unread = p->connection.end - p->connection.start;

    if (cc_connection_read(&p->connection)) {
        p->received += p->connection.end - p->connection.start - unread;
        if (cc_monitor_check_preamble(w->monitor, p))
            cc_monitor_hear(w->monitor, p);
        return;
    }
    read_journal(w, p);
    cc_monitor_hang_up(w->monitor, p);
}

/* Waits for at most `seconds`. Returns whether any process had events. */
static bool listen_to_all(watcher *w, double seconds)
{
    const unsigned events = seconds ? cc_event_loop_wait(&w->loop, CC_ON_ANYTHING, cc_deadline_in(seconds))
                                    : cc_event_loop_check(&w->loop, CC_ON_ANYTHING);
    bool any = false;

    w->monitor->now = cc_running_time() - w->started;
    for (int input; (input = cc_event_loop_next_input(&w->loop)) >= 0;) {
        if (input == OBSERVER) {
            w->observer_is_done = true;
            cc_event_loop_remove(&w->loop, w->observer.fd);
        } else {
            hear(w, w->monitor->processes[input - FIRST_PROCESS]);
            any = true;
        }
    }
    if (any)
        cc_replay_advance(w->monitor);
    if (events & CC_ON_ARRIVAL)
        admit(w);
    if (events & CC_ON_INTERRUPT) {
        w->ending.interrupted = true;
        w->loop.interrupt_fd = -1;
    }
    if (events & CC_ON_COMMAND_END) {
        w->ending.command_ended = true;
        w->ending.wait_status = cc_reaper_status(&w->reaper);
        w->loop.command_fd = -1;
    }
    return any;
}

static bool any_is_running(const cc_monitor *m)
{
    for (size_t i = 0; i < m->process_count; i++)
        if (cc_is_running(m->processes[i]))
            return true;
    return false;
}

static void warn_of_stall(double seconds, const cc_rank_groups *groups)
{
    json_t *blocks = json_array(), *calls = cc_rank_groups_to_json(groups);

    cc_block_heading(blocks,
                     "collcheck: WARNING: no rank has made progress for %.3g s. This is no finding: a rank "
                     "may only be slow.",
                     seconds);
    cc_rank_group_blocks(calls, false, blocks);
    cc_print_blocks(stderr, blocks);
    json_decref(blocks);
    json_decref(calls);
}

static void check_progress(watcher *w)
{
    cc_monitor *m = w->monitor;
    const double still = m->now - m->progress_at;

    w->ending.gave_up = w->config->give_up > 0 && still >= w->config->give_up;
    if ((still < w->config->timeout && !w->ending.gave_up) || !any_is_running(m))
        return;
    cc_call_log_report_leavers(m);
    cc_call_log_review(m, 0);
    /* After a finding, a job that hangs has no more to show. */
    m->must_end |= (m->has_finding_that_ends && cc_all_are_waiting(m)) ||
                   (!m->config->keeps_going && cc_some_rank_has_left_early(m));
    if (m->must_end)
        return;

    cc_rank_groups groups = cc_analyse_stall(m);
    if (!m->must_end && (w->warned_for != m->progress_at || w->ending.gave_up)) {
        w->warned_for = m->progress_at;
        w->ending.warnings++;
        warn_of_stall(still, &groups);
    }
    cc_rank_groups_free(&groups);
}

static void serve(watcher *w)
{
    cc_monitor *m = w->monitor;
    double reviewed = 0;

    while (!w->ending.command_ended && !w->ending.interrupted && !w->ending.gave_up && !m->must_end) {
        listen_to_all(w, TICK);
        if (m->now - reviewed >= BETWEEN_REVIEWS) {
            reviewed = m->now;
            cc_call_log_review(m, OVERDUE);
            check_progress(w);
        }
    }
}

static void wait_for_leftovers(watcher *w)
{
    cc_monitor *m = w->monitor;
    const double end = m->now + TO_FOLLOW;
    json_t *living = cc_living_processes(&w->reaper);

    while (json_array_size(living) && m->now < end && !w->ending.interrupted && !m->must_end) {
        listen_to_all(w, TICK / 4);
        json_decref(living);
        living = cc_living_processes(&w->reaper);
    }
    if (m->now >= end)
        cc_add_leftovers(m, living);
    json_decref(living);
}

static bool any_has_aborted(const cc_monitor *m)
{
    for (size_t i = 0; i < m->process_count; i++) {
        const cc_process *p = m->processes[i];

        if (p->greeted && p->hello.rules == CC_MPI_RULES && p->connection.fd < 0 && !p->ended)
            return true;
    }
    return false;
}

static void end_job(watcher *w)
{
    const cc_monitor *m = w->monitor;

    for (const double from = m->now;
         !w->ending.command_ended && m->now < from + (any_has_aborted(m) ? TO_ABORT : GRACE);)
        listen_to_all(w, TICK);
    w->ending.ended_by_us = !w->ending.command_ended;
    if (!w->ending.ended_by_us && !w->ending.interrupted)
        return;
    cc_observer_end_job(&w->observer);
    while (!w->observer_is_done)
        listen_to_all(w, TICK);
}

static void read_last_events(watcher *w)
{
    cc_monitor *m = w->monitor;
    const double drained_by = m->now + TO_DRAIN;

    while (listen_to_all(w, 0) && m->now < drained_by)
        continue;

    const double ended_by = m->now + GRACE;
    while (any_is_running(m) && m->now < ended_by)
        listen_to_all(w, TICK);
    for (size_t i = 0; i < m->process_count; i++) {
        cc_process *p = m->processes[i];

        if (p->connection.fd >= 0)
            read_journal(w, p);
        if (p->exits)
            cc_monitor_hang_up(m, p);
    }
    cc_review_provisional_faults(m, true);
    cc_messages_judge_open(m);
    cc_call_log_review(m, 0);
    cc_replay_review(m, true);
}

static cc_status run_command(watcher *w, int interrupt_fd, cc_error *err)
{
    const double started = cc_clock_seconds(CLOCK_REALTIME_COARSE);
    json_t *words = NULL, *environment = NULL;
    cc_status status = cc_event_loop_open(&w->loop, err);

    if (status == CC_OK)
        status = cc_reaper_prepare(&w->reaper, err);
    if (status == CC_OK)
        status = cc_listener_open(&w->listener, w->reaper.folder, w->config->control_address, err);
    if (status == CC_OK)
        status = cc_watch_launch(w->config, w->reaper.folder, w->listener.address, w->listener.secret, &words,
                                 &environment, err);
    if (status == CC_OK)
        status = cc_reaper_start(&w->reaper, words, environment, -1, err);
    if (status == CC_OK) {
        cc_allow_descriptors();
        status = cc_observer_start(&w->observer, &w->reaper, started, err);
    }
    if (status == CC_OK) {
        w->loop.interrupt_fd = interrupt_fd;
        w->loop.command_fd = w->reaper.fd;
        w->loop.listener_fd = w->listener.fd;
        cc_event_loop_add(&w->loop, w->observer.fd, OBSERVER);
        serve(w);
        if (w->ending.command_ended && !w->ending.wait_status)
            wait_for_leftovers(w);
        end_job(w);
        read_last_events(w);
    }
    cc_settle_unwatched(w->monitor, cc_observer_finish(&w->observer));
    cc_reaper_end(&w->reaper);
    cc_listener_close(&w->listener);
    cc_event_loop_close(&w->loop);
    json_decref(words);
    json_decref(environment);
    return status;
}

cc_status cc_watch(const cc_watch_config *config, cc_exit_status *verdict, cc_error *err)
{
    const int interrupt_fd = cc_signals_hold();
    watcher w = {.config = config,
                 .monitor = cc_alloc(1, sizeof *w.monitor),
                 .reaper = {.fd = -1},
                 .observer = {.fd = -1},
                 .listener = {.fd = -1},
                 .started = cc_running_time(),
                 .warned_for = -1};
    char *folder = config->out ? cc_copy_string(config->out) : cc_default_result_folder();
    json_t *run = cc_new_run_record(cc_text_string(&config->whole), 1);
    cc_results results;

    cc_monitor_start(w.monitor, config);

    cc_status status = cc_results_create(&results, folder, err);
    if (status == CC_OK)
        status = cc_recordings_open(&w.monitor->recordings, folder, &config->settings, err);
    if (status == CC_OK)
        status = run_command(&w, interrupt_fd, err);
    if (status == CC_OK)
        status = cc_watch_conclude(w.monitor, &w.ending, run, &results, verdict, err);
    cc_recordings_close(w.monitor->recordings, NULL, NULL, NULL);
    cc_results_close(&results);
    cc_monitor_free(w.monitor);
    close(interrupt_fd);
    json_decref(run);
    free(w.monitor);
    free(folder);
    return status == CC_OK && w.ending.interrupted ? cc_fail(err, CC_ERR_INTERRUPTED, "interrupted") : status;
}
