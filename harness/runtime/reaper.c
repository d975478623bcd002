#include "harness/runtime/reaper.h"

#include "harness/runtime/event_loop.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/secrets.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REAPER_FD = 3, CANNOT_RUN = 127 };

cc_status cc_reaper_prepare(cc_reaper *reaper, cc_error *err)
{
    /* The ranks' shared-memory files go here, and containers often have a tiny /dev/shm. */
    const double roomy = 256e6;
    struct statvfs room;
    const bool in_memory =
        statvfs("/dev/shm", &room) == 0 && (double)room.f_bavail * (double)room.f_frsize >= roomy;
    const char *const parents[] = {in_memory ? "/dev/shm" : NULL, "/tmp", getenv("TMPDIR"), "/dev/shm"};

    *reaper = (cc_reaper){.fd = -1};
    for (size_t i = 0; i < CC_COUNT_OF(parents); i++) {
        char *folder = parents[i] ? cc_format("%s/collcheck.XXXXXX", parents[i]) : NULL;

        if (folder && mkdtemp(folder)) {
            reaper->folder = folder;
            return CC_OK;
        }
        free(folder);
    }
    return cc_fail(err, CC_ERR_SYSTEM, "cannot make a folder in /dev/shm, /tmp or $TMPDIR: %s",
                   strerror(errno));
}

static pid_t parent_of(const char *pid)
{
    char path[300], fields[512] = "";

    snprintf(path, sizeof path, "/proc/%s/stat", pid);

    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return 0;

    const char *after_name = read(fd, fields, sizeof fields - 1) > 0 ? strrchr(fields, ')') : NULL;
    close(fd);
    return after_name && strlen(after_name) > 4 ? (pid_t)strtol(after_name + 4, NULL, 10) : 0;
}

/* Only children: their ids cannot be reused before we reap them, and their orphans become ours in turn. */
static void kill_children(void)
{
    DIR *processes = opendir("/proc");

    for (const struct dirent *entry; processes && (entry = readdir(processes));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9' && parent_of(entry->d_name) == getpid())
            kill((pid_t)strtol(entry->d_name, NULL, 10), SIGKILL);
    if (processes)
        closedir(processes);
}

typedef struct {
    pid_t pid;       /* 0 once it has ended */
    int output;      /* a pipe, so that no secret is ever in the log, however we end; or -1 */
    cc_text pending; /* of the output */
} child;

static void pass_output_on(child *command, bool is_last)
{
    char bytes[1 << 16];
    int waiting = 0;

    ioctl(command->output, FIONREAD, &waiting);
    for (ssize_t got; waiting > 0 && (got = read(command->output, bytes, sizeof bytes)) > 0;
         waiting -= (int)got)
        cc_text_append(&command->pending, bytes, (size_t)got);
    cc_write_redacted(STDOUT_FILENO, &command->pending, is_last);
}

/* Reaps the dead. Returns whether a child is left. */
static bool reap(child *command)
{
    int status;
    pid_t ended;

    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == command->pid) {
            pass_output_on(command, true);
            send(REAPER_FD, &status, sizeof status, MSG_NOSIGNAL);
            command->pid = 0;
        }
    }
    return ended == 0;
}

static _Noreturn void become_command(const json_t *words, const json_t *environment, int output)
{
    char **arguments = cc_alloc(json_array_size(words) + 1, sizeof *arguments);
    sigset_t none;

    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
    }
    signal(SIGXFSZ, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (size_t i = 0; i < json_array_size(words); i++)
        arguments[i] = (char *)json_string_value(json_array_get(words, i));
    for (size_t i = 0; i < json_array_size(environment); i++)
        putenv((char *)json_string_value(json_array_get(environment, i)));
    if (arguments[0])
        execvp(arguments[0], arguments);
    perror(arguments[0]);
    _exit(CANNOT_RUN);
}

/* Returns when the supervisor lets go, or on a signal other than SIGCHLD. */
static void wait_for_release(child *command, const sigset_t *signals)
{
    enum { SUPERVISOR, OUTPUT };
    struct signalfd_siginfo received = {.ssi_signo = SIGCHLD};
    cc_event_loop loop;
    cc_error err;
    bool is_held = cc_event_loop_open(&loop, &err) == CC_OK;

    loop.interrupt_fd = signalfd(-1, signals, SFD_CLOEXEC);
    cc_event_loop_add(&loop, REAPER_FD, SUPERVISOR);
    if (command->output >= 0)
        cc_event_loop_add(&loop, command->output, OUTPUT);
    while (is_held && received.ssi_signo == SIGCHLD) {
        reap(command);

        const unsigned events = cc_event_loop_wait(&loop, CC_ON_ANYTHING, INFINITY);
        for (int input, number; (input = cc_event_loop_next_input(&loop)) >= 0;) {
            if (input == OUTPUT)
                pass_output_on(command, false);
            else if (read(REAPER_FD, &number, sizeof number) != sizeof number)
                is_held = false;
            else if (command->pid > 0)
                kill(command->pid, number);
        }
        if (events & CC_ON_INTERRUPT && read(loop.interrupt_fd, &received, sizeof received) < 0)
            is_held = false;
    }
    cc_event_loop_close(&loop);
}

/* Leaves the terminal, and closes all but the socket to the supervisor. */
static void detach(int supervisor, int output)
{
    setsid();
    supervisor = fcntl(supervisor, F_DUPFD, REAPER_FD + 1);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup3(supervisor, REAPER_FD, O_CLOEXEC);
    closefrom(REAPER_FD + 1);
}

static _Noreturn void become_reaper(const cc_reaper *reaper, const json_t *words, const json_t *environment,
                                    int supervisor, int log_fd)
{
    /* A process stuck in the kernel must not hold up the run for ever. */
    const double patience = 10;
    int ends[2] = {-1, -1};
    sigset_t signals;

    prctl(PR_SET_NAME, "cc-reaper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (log_fd >= 0)
        detach(supervisor, log_fd);
    if (reaper->redacts && pipe2(ends, O_CLOEXEC) != 0)
        _exit(CANNOT_RUN);
    for (size_t i = 0; i < json_array_size(environment); i++)
        cc_note_setting(json_string_value(json_array_get(environment, i)));

    child command = {.pid = fork(), .output = ends[0]};
    if (command.pid == 0)
        become_command(words, environment, ends[1]);
    if (log_fd < 0)
        detach(supervisor, open("/dev/null", O_WRONLY));
    if (command.pid > 0)
        wait_for_release(&command, &signals);
    for (const double end = cc_now() + patience; reap(&command) && cc_now() < end; cc_sleep(1e-3))
        kill_children();
    pass_output_on(&command, true);
    cc_remove_tree(reaper->folder);
    _exit(0);
}

cc_status cc_reaper_start(cc_reaper *reaper, const json_t *words, const json_t *environment, int log_fd,
                          cc_error *err)
{
    int ends[2];

    CC_ASSERT(reaper->folder && !reaper->pid);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot make a socket: %s", strerror(errno));
    reaper->fd = ends[0];
    reaper->pid = fork();
    if (reaper->pid == 0)
        become_reaper(reaper, words, environment, ends[1], log_fd);

    const int problem = errno;
    close(ends[1]);
    return reaper->pid < 0 ? cc_fail(err, CC_ERR_SYSTEM, "cannot start a process: %s", strerror(problem))
                           : CC_OK;
}

int cc_reaper_status(const cc_reaper *reaper)
{
    int status = 0;

    return recv(reaper->fd, &status, sizeof status, MSG_PEEK | MSG_DONTWAIT) == sizeof status ? status
                                                                                              : SIGKILL;
}

void cc_reaper_signal(const cc_reaper *reaper, int number)
{
    send(reaper->fd, &number, sizeof number, MSG_NOSIGNAL);
}

void cc_reaper_end(cc_reaper *reaper)
{
    if (reaper->fd >= 0)
        close(reaper->fd);
    while (reaper->pid > 0 && waitpid(reaper->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (reaper->folder)
        cc_remove_tree(reaper->folder);
    free(reaper->folder);
    *reaper = (cc_reaper){.fd = -1};
}
