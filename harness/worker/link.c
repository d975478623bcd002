#include "harness/worker/link.h"

#include "support/memory.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { ORPHANED = 3, PROGRESS_MILLISECONDS = 1, BEAT_MILLISECONDS = 20 };

cc_message cc_link_receive(cc_link *link)
{
    struct pollfd readable = {link->line.fd, POLLIN, 0};
    cc_message message;

    while (!cc_line_next(&link->line, &message)) {
        if (link->backend && poll(&readable, 1, PROGRESS_MILLISECONDS) <= 0)
            link->backend->ops->progress(link->backend);
        else if (!cc_line_read(&link->line))
            _exit(ORPHANED);
    }
    return message;
}

static void receive_reply(cc_link *link, void *reply, size_t bytes)
{
    cc_message message;

    while ((message = cc_link_receive(link)).say == CC_SAY_NOTICE)
        json_array_append_new(link->notices, cc_message_json(&message));
    if (message.say != CC_SAY_REPLY || !cc_message_take(&message, reply, bytes))
        _exit(ORPHANED);
}

static void exchange(cc_control *control, const int *members, int size, const void *mine, size_t bytes,
                     void *all)
{
    cc_link *link = (cc_link *)control;
    int *group = cc_alloc((size_t)size + 1, sizeof *group);

    group[0] = size;
    memcpy(group + 1, members, (size_t)size * sizeof *group);
    cc_line_send(&link->line, CC_SAY_EXCHANGE, group, ((size_t)size + 1) * sizeof *group, mine, bytes);
    free(group);
    receive_reply(link, all, (size_t)size * bytes);
}

static void enter(cc_control *control)
{
    const cc_link *link = (cc_link *)control;
    cc_phase phase = cc_board_read(link->board, link->backend->process);

    phase.entered++;
    cc_board_write(link->board, link->backend->process, phase);
}

static void leave(cc_control *control, bool completed)
{
    const cc_link *link = (cc_link *)control;
    cc_phase phase = cc_board_read(link->board, link->backend->process);

    phase.left++;
    phase.gave_up |= !completed;
    cc_board_write(link->board, link->backend->process, phase);
}

static void creating(cc_control *control, bool inside)
{
    const cc_link *link = (cc_link *)control;
    cc_phase phase = cc_board_read(link->board, link->backend->process);

    phase.creating = inside;
    cc_board_write(link->board, link->backend->process, phase);
}

static void phases(cc_control *control, cc_phase *all)
{
    const cc_link *link = (cc_link *)control;

    for (int process = 0; process < link->backend->processes; process++)
        all[process] = cc_board_read(link->board, process);
}

static bool is_abandoned(cc_control *control)
{
    return cc_board_is_abandoned(((cc_link *)control)->board);
}

static void report(cc_control *control, json_t *finding)
{
    cc_line_send_json(&((cc_link *)control)->line, CC_SAY_FINDING, NULL, 0, finding);
    json_decref(finding);
}

static void tell(cc_control *control, json_t *event)
{
    cc_line_send_json(&((cc_link *)control)->line, CC_SAY_EVENT, NULL, 0, event);
    json_decref(event);
}

static json_t *listen_for_notice(cc_control *control, bool wait)
{
    cc_link *link = (cc_link *)control;
    struct pollfd readable = {link->line.fd, POLLIN, 0};

    if (json_array_size(link->notices)) {
        json_t *notice = json_incref(json_array_get(link->notices, 0));

        json_array_remove(link->notices, 0);
        return notice;
    }
    if (!wait && link->line.start == link->line.end && poll(&readable, 1, 0) <= 0)
        return NULL;

    const cc_message message = cc_link_receive(link);
    if (message.say != CC_SAY_NOTICE)
        _exit(ORPHANED);
    return cc_message_json(&message);
}

static void *watch_for_hangup(void *context)
{
    cc_link *link = context;
    struct pollfd hangup = {link->line.fd, POLLRDHUP, 0};

    while (poll(&hangup, 1, BEAT_MILLISECONDS) <= 0)
        if (link->process >= 0)
            cc_board_beat(link->board, link->process);
    _exit(ORPHANED);
}

static int start_watchdog(cc_link *link)
{
    sigset_t all, before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int problem = pthread_create(&thread, NULL, watch_for_hangup, link);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return problem;
}

cc_status cc_link_open(cc_link *link, const char *address, cc_error *err)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};

    *link = (cc_link){
        .control = {exchange, enter, leave, creating, phases, is_abandoned, report, tell, listen_for_notice},
        .notices = json_array(),
        .process = -1,
        .line = {.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)}};
    snprintf(place.sun_path, sizeof place.sun_path, "%s", address);
    if (link->line.fd < 0 || connect(link->line.fd, (struct sockaddr *)&place, sizeof place) != 0)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot reach the supervisor at %s: %s", address, strerror(errno));

    int problem = start_watchdog(link);
    if (problem)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot start a thread: %s", strerror(problem));
    return cc_board_open(&link->board, address, false, err);
}

/* A handler has no other way to reach them. */
static const cc_line *signal_line;
static struct sigaction earlier_actions[NSIG];

static void tell_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    cc_line_send(signal_line, CC_SAY_SIGNAL, &number, sizeof number, NULL, 0);
    sigaction(number, &earlier_actions[number], NULL);
    /* A real fault strikes again on return, and gives the library's handler the true address. */
    if (info->si_code <= 0)
        raise(number);
}

void cc_link_tell_signals(const cc_link *link)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPIPE};
    const struct sigaction action = {.sa_sigaction = tell_signal, .sa_flags = SA_SIGINFO};

    signal_line = &link->line;
    for (size_t i = 0; i < CC_COUNT_OF(fatal); i++)
        sigaction(fatal[i], &action, &earlier_actions[fatal[i]]);
}
