#include "harness/supervisor/job.h"

#include "harness/supervisor/deadline.h"
#include "harness/supervisor/devices.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INTERRUPT, LAUNCHER, LISTENER, FIRST_WORKER };

/* Workers that have connected, but whose process numbers are not yet known. */
typedef struct {
    cc_job *job;
    const cc_run_request *request;
    struct pollfd *events;
    cc_line *lines;
    int connected, greeted;
} lobby;

static cc_status open_log(cc_job *job, const char *folder, cc_error *err)
{
    cc_status status = folder ? cc_make_folders(folder, err) : CC_OK;

    for (int number = 1; status == CC_OK && job->log_fd < 0; number++) {
        char *path =
            cc_format("%s/np%d-%d.log", folder ? folder : job->keeper.folder, job->processes, number);

        job->log_fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (job->log_fd < 0 && errno != EEXIST)
            status = cc_fail(err, CC_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
        if (job->log_fd >= 0 && folder)
            job->log = path;
        else
            free(path);
    }
    return status;
}

static void add_log_start(const cc_job *job, cc_error *err)
{
    char start[1200];
    const ssize_t length = pread(job->log_fd, start, sizeof start - 1, 0);
    const cc_error reason = *err;

    if (length <= 0)
        return;
    start[length - (start[length - 1] == '\n')] = '\0';
    cc_fail(err, CC_ERR_SYSTEM, "%s. Its output%s%s:\n%s", reason.message, job->log ? ", from " : "",
            job->log ? job->log : "", start);
}

static cc_status listen_at(const char *address, int *listener, cc_error *err)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};

    snprintf(place.sun_path, sizeof place.sun_path, "%s", address);
    *listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*listener < 0 || bind(*listener, (struct sockaddr *)&place, sizeof place) != 0 ||
        listen(*listener, SOMAXCONN) != 0)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot listen at %s: %s", address, strerror(errno));
    return CC_OK;
}

static cc_status wrong_size(const lobby *l, json_int_t processes, cc_error *err)
{
    return cc_fail(err, CC_ERR_SYSTEM,
                   "%d rank%s asked for, but the launcher made a job of %lld; it needs {np}, and must belong "
                   "to the library that collcheck was built with",
                   l->job->processes, l->job->processes == 1 ? " was" : "s were", processes);
}

static cc_status admit(lobby *l, cc_error *err)
{
    const int fd = accept4(l->events[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);

    if (fd < 0)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot accept a worker: %s", strerror(errno));
    if (l->connected == l->job->processes) {
        close(fd);
        return cc_fail(err, CC_ERR_SYSTEM,
                       "the launcher started more than the %d rank%s asked for; it needs {np}",
                       l->job->processes, cc_plural((unsigned)l->job->processes));
    }
    l->events[FIRST_WORKER + l->connected] = (struct pollfd){fd, POLLIN, 0};
    l->lines[l->connected] = (cc_line){.fd = fd};
    cc_line_send_json(&l->lines[l->connected++], CC_SAY_SETUP, &l->request->settings,
                      sizeof l->request->settings, l->job->setup);
    return CC_OK;
}

static cc_status greet(lobby *l, int index, cc_message message, cc_error *err)
{
    cc_job *job = l->job;
    json_t *hello =
        cc_message_take(&message, &job->contract, sizeof job->contract) ? cc_message_json(&message) : NULL;
    const json_int_t process = cc_json_get_integer(hello, "process"),
                     processes = cc_json_get_integer(hello, "processes");

    if (processes != job->processes || process < 0 || process >= processes || job->lines[process].fd >= 0) {
        json_decref(hello);
        return wrong_size(l, processes, err);
    }
    job->lines[process] = l->lines[index];
    l->lines[index] = (cc_line){.fd = -1};
    l->events[FIRST_WORKER + index].fd = -1;
    l->greeted++;
    if (!cc_json_lists(job->hosts, cc_json_get_text(hello, "host")))
        json_array_append(job->hosts, json_object_get(hello, "host"));

    const cc_status status = cc_note_device(job->devices, hello, l->request->share_device, err);
    if (process == 0)
        job->hello = hello;
    else
        json_decref(hello);
    return status;
}

static cc_status hear(lobby *l, int index, cc_error *err)
{
    cc_status status = CC_ERR_SYSTEM;
    cc_message message;

    if (!cc_line_read(&l->lines[index])) {
        cc_deadline last_words = cc_deadline_in(2);

        cc_poll_until(&last_words, &l->events[LAUNCHER], 1);
        cc_fail(err, status, "a rank died while the library was starting");
        add_log_start(l->job, err);
        return status;
    }
    if (!cc_line_next(&l->lines[index], &message))
        return CC_OK;
    if (message.say == CC_SAY_HELLO)
        return greet(l, index, message, err);
    cc_message_take(&message, &status, sizeof status);
    return cc_fail(err, status, "%.*s", (int)message.length, message.body);
}

static cc_status launcher_failed(const lobby *l, bool ended, double waited, cc_error *err)
{
    char *launcher = cc_launcher_of(l->request);
    const int status = ended ? cc_keeper_status(&l->job->keeper) : 0;

    if (ended)
        cc_fail(err, CC_ERR_SYSTEM, "the launcher (%s) ended with %s %d before the ranks were ready",
                launcher, WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    else
        cc_fail(err, CC_ERR_SYSTEM, "only %d of %d ranks were ready %.0f s after the launcher (%s) started",
                l->greeted, l->job->processes, waited, launcher);
    add_log_start(l->job, err);
    free(launcher);
    return CC_ERR_SYSTEM;
}

static cc_status wait_for_workers(lobby *l, cc_error *err)
{
    const double usual = 30 + l->job->processes,
                 patience = l->request->timeout > usual ? l->request->timeout : usual;
    cc_deadline deadline = cc_deadline_in(patience);
    cc_status status = CC_OK;

    while (status == CC_OK && l->greeted < l->job->processes) {
        const int connected = l->connected;

        if (!cc_poll_until(&deadline, l->events, FIRST_WORKER + (size_t)connected))
            return launcher_failed(l, false, patience, err);
        if (l->events[INTERRUPT].revents)
            return cc_fail(err, CC_ERR_INTERRUPTED, "interrupted");
        for (int i = 0; status == CC_OK && i < connected; i++)
            if (l->events[FIRST_WORKER + i].revents)
                status = hear(l, i, err);
        if (status == CC_OK && l->events[LISTENER].revents)
            status = admit(l, err);
        if (status == CC_OK && l->events[LAUNCHER].revents)
            status = launcher_failed(l, true, 0, err);
    }
    return status;
}

static bool forces_algorithms(const cc_run_request *request)
{
    for (size_t i = 0; i < json_array_size(request->case_ids); i++)
        if (strstr(json_string_value(json_array_get(request->case_ids, i)), "/alg="))
            return true;
    return request->selection.algorithms != NULL;
}

static cc_status gather_workers(cc_job *job, const cc_run_request *request, cc_error *err)
{
    lobby l = {.job = job,
               .request = request,
               .events = cc_alloc(FIRST_WORKER + (size_t)job->processes, sizeof(struct pollfd)),
               .lines = cc_alloc((size_t)job->processes, sizeof(cc_line))};

    l.events[INTERRUPT] = (struct pollfd){job->interrupt_fd, POLLIN, 0};
    l.events[LAUNCHER] = (struct pollfd){job->keeper.fd, POLLIN, 0};
    l.events[LISTENER] = (struct pollfd){job->listener, POLLIN, 0};

    cc_status status = wait_for_workers(&l, err);
    for (int i = 0; i < l.connected; i++)
        cc_line_close(&l.lines[i]);
    free(l.lines);
    free(l.events);
    return status;
}

static void allow_descriptors(int processes)
{
    const rlim_t needed = (rlim_t)processes + 64;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
        limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static cc_status launch_workers(cc_job *job, const cc_run_request *request, cc_error *err)
{
    char *address = cc_format("%s/control", job->keeper.folder);
    cc_launch launch;
    cc_status status =
        cc_launch_prepare(&launch, request, (cc_job_shape){job->processes, job->survives, job->forces},
                          job->keeper.folder, address, err);

    job->setup =
        json_pack("{ss ss sO sb so sO}", "version", CC_VERSION, "backend", request->backend->label.name,
                  "preload", launch.preloads, "forces_algorithms", job->forces || forces_algorithms(request),
                  "address", cc_json_text(address), "forward", launch.forwarded);
    json_object_update(job->setup, launch.layer);
    json_object_set_new(job->setup, "survives", json_boolean(job->survives));
    if (status == CC_OK)
        status = listen_at(address, &job->listener, err);
    if (status == CC_OK)
        status = cc_board_open(&job->board, address, true, err);
    if (status == CC_OK)
        status = cc_keeper_start(&job->keeper, launch.words, launch.environment, job->log_fd, err);
    if (status == CC_OK)
        status = gather_workers(job, request, err);
    cc_launch_free(&launch);
    free(address);
    return status;
}

cc_status cc_job_start(cc_job *job, const cc_run_request *request, cc_job_shape shape, const char *log_folder,
                       int interrupt_fd, cc_error *err)
{
    const int processes = shape.processes;

    *job = (cc_job){.processes = processes,
                    .survives = shape.survives,
                    .forces = shape.forces,
                    .seats = processes,
                    .lines = cc_alloc((size_t)processes + CC_MOST_FAULTS, sizeof(cc_line)),
                    .listener = -1,
                    .interrupt_fd = interrupt_fd,
                    .log_fd = -1,
                    .hosts = json_array(),
                    .devices = json_array()};
    for (int i = 0; i < processes; i++)
        job->lines[i].fd = -1;
    allow_descriptors(processes);

    cc_status status = cc_keeper_prepare(&job->keeper, err);
    if (status == CC_OK)
        status = open_log(job, log_folder, err);
    if (status == CC_OK)
        status = launch_workers(job, request, err);
    if (status != CC_OK)
        cc_job_kill(job);
    return status;
}

int cc_job_admit_spawned(cc_job *job, const cc_settings *settings)
{
    const int fd = accept4(job->listener, NULL, NULL, SOCK_CLOEXEC);

    if (fd >= 0 && job->seats == job->processes + CC_MOST_FAULTS)
        close(fd);
    if (fd < 0 || job->seats == job->processes + CC_MOST_FAULTS)
        return -1;
    job->lines[job->seats] = (cc_line){.fd = fd};
    cc_json_set_integer(job->setup, "process", job->seats);
    cc_line_send_json(&job->lines[job->seats], CC_SAY_SETUP, settings, sizeof *settings, job->setup);
    return job->seats++;
}

bool cc_job_kill_seat(const cc_job *job, int seat)
{
    struct pollfd hangup = {job->lines[seat].fd, POLLRDHUP, 0};
    struct ucred peer = {0};
    socklen_t length = sizeof peer;

    /* While its socket is open the worker is alive, so the id is still its own. */
    if (hangup.fd < 0 || poll(&hangup, 1, 0) > 0)
        return true;
    return getsockopt(hangup.fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.pid > 0 &&
           kill(peer.pid, SIGKILL) == 0;
}

/* Returns whether the worker has said goodbye. Sets event->fd to -1 once nothing more will come. */
static bool hear_goodbye(cc_line *line, struct pollfd *event)
{
    cc_message message;

    if (!cc_line_read(line))
        event->fd = -1;
    while (cc_line_next(line, &message)) {
        if (message.say == CC_SAY_GOODBYE) {
            event->fd = -1;
            return true;
        }
    }
    return false;
}

cc_shutdown cc_job_shut_down(cc_job *job)
{
    struct pollfd *events = cc_alloc((size_t)job->seats + 1, sizeof *events),
                  *interrupt = events + job->seats;
    bool *parted = cc_alloc((size_t)job->seats, sizeof *parted);
    cc_deadline deadline = cc_deadline_in(10 + 0.2 * job->processes);
    int awaited = 0, died = 0;

    *interrupt = (struct pollfd){job->interrupt_fd, POLLIN, 0};
    for (int i = 0; i < job->seats; i++) {
        events[i] = (struct pollfd){job->lines[i].fd, POLLIN, 0};
        if (events[i].fd >= 0)
            cc_line_send(&job->lines[i], CC_SAY_STOP, NULL, 0, NULL, 0);
        awaited += events[i].fd >= 0;
    }
    while (awaited && !died && cc_poll_until(&deadline, events, (size_t)job->seats + 1) &&
           !interrupt->revents) {
        for (int i = 0; i < job->seats; i++) {
            if (!events[i].revents)
                continue;
            parted[i] = hear_goodbye(&job->lines[i], &events[i]);
            awaited -= parted[i];
            died += events[i].fd < 0 && !parted[i];
        }
    }

    const cc_shutdown shutdown = interrupt->revents || !awaited ? CC_SHUTDOWN_CLEAN
                                 : died                         ? CC_SHUTDOWN_DIED
                                                                : CC_SHUTDOWN_HUNG;
    /* So that tools in the ranks can write their files, and the launcher pass on the last output. */
    deadline = cc_deadline_in(job->survives ? 0.2 : 5);
    if (job->processes && shutdown != CC_SHUTDOWN_HUNG && !interrupt->revents)
        cc_poll_until(&deadline, &(struct pollfd){job->keeper.fd, POLLIN, 0}, 1);
    for (int i = 0; i < job->seats; i++)
        if (parted[i])
            cc_line_close(&job->lines[i]);
    free(parted);
    free(events);
    return shutdown;
}

/* A kernel that waits for a peer is best ended by its own process. */
static void let_workers_abort(cc_job *job)
{
    cc_deadline deadline = cc_deadline_in(1);

    cc_board_abandon(job->board);
    for (int i = 0; i < job->seats; i++)
        if (job->lines[i].fd >= 0)
            cc_poll_until(&deadline, &(struct pollfd){job->lines[i].fd, POLLRDHUP, 0}, 1);
}

void cc_job_kill(cc_job *job)
{
    if (!job->processes)
        return;
    if (job->contract.devices && job->board)
        let_workers_abort(job);
    cc_keeper_end(&job->keeper);
    for (int i = 0; i < job->seats; i++)
        cc_line_close(&job->lines[i]);
    if (job->listener >= 0)
        close(job->listener);
    json_decref(job->setup);
    if (job->log && lseek(job->log_fd, 0, SEEK_END) == 0)
        unlink(job->log);
    if (job->log_fd >= 0)
        close(job->log_fd);
    cc_board_close(job->board);
    free(job->lines);
    free(job->log);
    cc_text_free(&job->history);
    free(job->history_path);
    json_decref(job->hello);
    json_decref(job->hosts);
    json_decref(job->devices);
    *job = (cc_job){0};
}

char *cc_job_save_history(cc_job *job)
{
    const cc_text *history = &job->history;

    if (!job->log || strcspn(cc_text_string(history), "\n") + 1 >= history->length)
        return NULL;

    char *stem = cc_format("%s.XXXXXX.cases", job->log);
    const int fd = job->history_path ? open(job->history_path, O_WRONLY | O_APPEND | O_CLOEXEC)
                                     : mkostemps(stem, strlen(".cases"), O_CLOEXEC);
    const bool saved =
        fd >= 0 && fchmod(fd, 0644) == 0 &&
        cc_write_all(fd, history->bytes + job->history_saved, history->length - job->history_saved);
    if (saved && !job->history_path)
        job->history_path = realpath(stem, NULL);
    if (fd >= 0)
        close(fd);
    job->history_saved = saved ? history->length : job->history_saved;
    free(stem);
    return saved && job->history_path ? cc_copy_string(job->history_path) : NULL;
}
