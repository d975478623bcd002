#include "harness/supervisor/job/job.h"

#include "support/assert.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int cc_job_admit(cc_job *job)
{
    const struct timeval patience = {10, 0};
    const int fd = cc_listener_accept(&job->listener);

    /* A host that is cut off must not hold up a send for ever. */
    if (fd >= 0)
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return fd;
}

bool cc_job_read(cc_job *job, int slot)
{
    CC_ASSERT(slot >= 0 && slot < job->slots);

    const bool is_there = cc_connection_read(&job->connections[slot]);
    if (!is_there)
        cc_event_loop_remove(&job->loop, job->connections[slot].fd);
    return is_there;
}

bool cc_job_kill_worker(const cc_job *job, int slot)
{
    struct pollfd hangup = {job->connections[slot].fd, POLLRDHUP, 0};
    struct ucred peer = {0};
    socklen_t length = sizeof peer;

    /* While its socket is open the worker is alive, so the id is still its own. */
    if (hangup.fd < 0 || poll(&hangup, 1, 0) > 0)
        return true;
    return getsockopt(hangup.fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.pid > 0 &&
           kill(peer.pid, SIGKILL) == 0;
}

void cc_job_take_heartbeat(const cc_job *job, int slot, cc_message message)
{
    char *function = cc_message_text(&message);

    cc_status_page_beat(job->status_page, slot);
    cc_status_page_set_function(job->status_page, slot, function);
    free(function);
}

static void wait_for_hangups(const cc_job *job, double seconds)
{
    const double deadline = cc_deadline_in(seconds);

    for (int i = 0; i < job->slots; i++)
        if (job->connections[i].fd >= 0)
            cc_wait_for_hangup(job->connections[i].fd, deadline);
}

void cc_job_halt(cc_job *job)
{
    CC_ASSERT(job->processes > 0);
    if (job->status_page)
        cc_status_page_abandon(job->status_page);
    for (int i = 0; *job->listener.secret && i < job->slots; i++)
        if (job->connections[i].fd >= 0)
            shutdown(job->connections[i].fd, SHUT_WR);
    /* A kernel that waits for a peer is best ended by its own process. */
    if (job->capabilities.device_count && job->reaper.pid > 0)
        wait_for_hangups(job, 1.2);
    if (job->is_adopted && job->reaper.pid > 0 && !cc_event_loop_check(&job->loop, CC_ON_COMMAND_END)) {
        cc_reaper_signal(&job->reaper, SIGTERM);
        cc_event_loop_wait(&job->loop, CC_ON_COMMAND_END, cc_deadline_in(3));
    }
    cc_reaper_end(&job->reaper);
    job->loop.command_fd = -1;
}

void cc_job_kill(cc_job *job)
{
    if (!job->processes)
        return;
    cc_job_halt(job);
    for (int i = 0; i < job->slots; i++)
        cc_connection_close(&job->connections[i]);
    for (int i = 0; i < job->processes; i++) {
        free(job->places[i].host);
        free(job->places[i].own_name);
        json_decref(job->places[i].device);
    }
    free(job->places);
    cc_listener_close(&job->listener);
    cc_event_loop_close(&job->loop);
    json_decref(job->setup);
    if (job->log && lseek(job->log_fd, 0, SEEK_END) == 0)
        unlink(job->log);
    if (job->log_fd >= 0)
        close(job->log_fd);
    cc_status_page_close(job->status_page);
    free(job->connections);
    free(job->log);
    cc_spool_free(&job->history);
    cc_spool_reader_free(&job->unsaved);
    free(job->history_path);
    json_decref(job->hello);
    cc_hosts_free(&job->spread);
    json_decref(job->hosts);
    json_decref(job->devices);
    json_decref(job->differing_variables);
    *job = (cc_job){0};
}
