#include "harness/watch/observer/observer.h"

#include "harness/runtime/event_loop.h"
#include "harness/watch/observer/parts.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MONITOR_SOCKET = 3, REAPER_SOCKET };

/* In seconds. A library takes longer than the first to start; a process stuck in the kernel may outlast the
 * last. */
static const double BETWEEN_LOOKS = 0.01, TO_END = 3, TO_DIE = 10;

/* Returns whether the job should get time to end. The monitor's death asks for that too. */
static bool observe(cc_sightings *seen)
{
    do {
        cc_inspect_job(seen);
    } while (!cc_wait_for_input(MONITOR_SOCKET, cc_deadline_in(BETWEEN_LOOKS)));
    return read(MONITOR_SOCKET, &(char){0}, 1) != 1;
}

/* A launcher that is asked to end removes its files, and its ranks on other hosts. One that a script has
 * started becomes the reaper's child when the script ends. */
static void terminate(cc_sightings *seen)
{
    const cc_descendants *all = &seen->processes;

    cc_inspect_job(seen);
    for (const double end = cc_now() + TO_END; all->count && cc_now() < end; cc_inspect_job(seen)) {
        for (cc_descendant *p = all->at; p < all->at + all->count; p++) {
            if (!p->terminated && cc_parent_of(p->pid) == all->root) {
                cc_signal_descendant(p, SIGTERM);
                p->terminated = true;
            }
        }
        cc_sleep(BETWEEN_LOOKS);
    }
}

static void signal_all(const cc_descendants *all, int number)
{
    for (size_t i = 0; i < all->count; i++)
        cc_signal_descendant(&all->at[i], number);
}

/* They are stopped first, so that the last look sees every segment. */
static void kill_all(cc_sightings *seen)
{
    cc_descendants_update(&seen->processes);
    signal_all(&seen->processes, SIGSTOP);
    cc_inspect_job(seen);
    for (const double end = cc_now() + TO_DIE; seen->processes.count && cc_now() < end;) {
        signal_all(&seen->processes, SIGKILL);
        cc_sleep(BETWEEN_LOOKS / 10);
        cc_descendants_update(&seen->processes);
    }
}

/* The reaper would kill the job as soon as its socket closed, so that stays open here. */
static void detach(int monitor_socket, int reaper_socket)
{
    const int nowhere = open("/dev/null", O_RDWR);
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "cc-observer");
    monitor_socket = fcntl(monitor_socket, F_DUPFD, REAPER_SOCKET + 1);
    reaper_socket = fcntl(reaper_socket, F_DUPFD, REAPER_SOCKET + 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    dup2(monitor_socket, MONITOR_SOCKET);
    dup2(reaper_socket, REAPER_SOCKET);
    closefrom(REAPER_SOCKET + 1);
}

static _Noreturn void become_observer(const cc_reaper *reaper, int monitor_socket, double started)
{
    cc_sightings seen = {
        .processes.root = reaper->pid, .candidates = json_array(), .segments = json_object()};

    detach(monitor_socket, reaper->fd);
    if (observe(&seen))
        terminate(&seen);
    kill_all(&seen);
    cc_remove_segments(seen.segments, started);
    json_dumpfd(seen.candidates, MONITOR_SOCKET, JSON_COMPACT);
    _exit(0);
}

cc_status cc_observer_start(cc_observer *observer, const cc_reaper *reaper, double started, cc_error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot make a socket: %s", strerror(errno));
    *observer = (cc_observer){fork(), ends[0]};
    if (observer->pid == 0)
        become_observer(reaper, ends[1], started);

    const int problem = errno;
    close(ends[1]);
    return observer->pid < 0 ? cc_fail(err, CC_ERR_SYSTEM, "cannot start a process: %s", strerror(problem))
                             : CC_OK;
}

json_t *cc_living_processes(const cc_reaper *reaper)
{
    cc_descendants all = {.root = reaper->pid};
    json_t *living = json_array();

    cc_descendants_update(&all);
    for (size_t i = 0; i < all.count; i++)
        if (cc_layout_of(&all.at[i]))
            json_array_append_new(living, cc_identify_descendant(&all.at[i]));
    cc_descendants_free(&all);
    return living;
}

void cc_observer_end_job(const cc_observer *observer)
{
    shutdown(observer->fd, SHUT_WR);
}

json_t *cc_observer_finish(cc_observer *observer)
{
    if (observer->fd < 0)
        return NULL;
    send(observer->fd, "!", 1, MSG_NOSIGNAL);

    json_t *candidates = json_loadfd(observer->fd, 0, NULL);
    close(observer->fd);
    while (observer->pid > 0 && waitpid(observer->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    *observer = (cc_observer){.fd = -1};
    return candidates;
}
