#include "harness/worker/connection.h"

#include "harness/runtime/address.h"
#include "harness/worker/current_function.h"
#include "harness/worker/fatal_signals.h"
#include "harness/worker/roster.h"
#include "reports/record/findings.h"
#include "reports/summary/overview.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ORPHANED = CC_EXIT_NO_VERDICT,
    PROGRESS_MILLISECONDS = 1,
    BEAT_MILLISECONDS = 20,
    BEATS_A_SLOW_HEARTBEAT = 10,
    UNHEARD_MILLISECONDS = 40000
};

void cc_worker_send(cc_worker_connection *supervisor, cc_message_type type, const void *head,
                    size_t head_bytes, const void *tail, size_t tail_bytes)
{
    pthread_mutex_lock(&supervisor->sending);
    cc_connection_send(&supervisor->channel, type, head, head_bytes, tail, tail_bytes);
    pthread_mutex_unlock(&supervisor->sending);
}

void cc_worker_send_json(cc_worker_connection *supervisor, cc_message_type type, const void *head,
                         size_t head_bytes, const json_t *json)
{
    pthread_mutex_lock(&supervisor->sending);
    cc_connection_send_json(&supervisor->channel, type, head, head_bytes, json);
    pthread_mutex_unlock(&supervisor->sending);
}

void cc_worker_begin_case(cc_worker_connection *supervisor, cc_case_flags flags)
{
    supervisor->in_fault_case = flags.is_fault_case;
    cc_leave_function(0);
    if (supervisor->is_remote)
        cc_status_page_write(supervisor->status_page, supervisor->process, (cc_phase){0});
}

cc_message cc_worker_receive(cc_worker_connection *supervisor)
{
    struct pollfd readable = {supervisor->channel.fd, POLLIN, 0};
    cc_message message;

    while (!cc_connection_next(&supervisor->channel, &message)) {
        if (supervisor->backend && poll(&readable, 1, PROGRESS_MILLISECONDS) <= 0)
            cc_backend_progress(supervisor->backend);
        else if (!cc_connection_read(&supervisor->channel))
            _exit(ORPHANED);
    }
    return message;
}

/* One item stands for all. */
static void receive_reply(cc_worker_connection *supervisor, char *items, size_t count, size_t bytes)
{
    cc_message message;

    while ((message = cc_worker_receive(supervisor)).type == CC_MESSAGE_NOTICE)
        json_array_append_new(supervisor->notices, cc_message_json(&message));
    if (message.type != CC_MESSAGE_REPLY || (message.length != bytes && message.length != count * bytes))
        _exit(ORPHANED);
    for (size_t at = 0; at < count * bytes; at += message.length)
        memcpy(items + at, message.body, message.length);
}

static void exchange(cc_control *control, const int *members, int size, const void *mine, size_t bytes,
                     void *all)
{
    cc_worker_connection *supervisor = (cc_worker_connection *)control;
    cc_text roster = {0};

    cc_roster_write(members, size, &roster);
    cc_worker_send(supervisor, CC_MESSAGE_EXCHANGE, roster.bytes, roster.length, mine, bytes);
    cc_text_free(&roster);
    receive_reply(supervisor, all, (size_t)size, bytes);
}

static cc_phase own_phase(const cc_control *control)
{
    const cc_worker_connection *supervisor = (const cc_worker_connection *)control;

    return cc_status_page_read(supervisor->status_page, supervisor->process);
}

static void show_phase(cc_control *control, cc_phase phase)
{
    cc_worker_connection *supervisor = (cc_worker_connection *)control;

    cc_status_page_write(supervisor->status_page, supervisor->process, phase);
    if (supervisor->is_remote)
        cc_worker_send(supervisor, CC_MESSAGE_PHASE, &phase, sizeof phase, NULL, 0);
}

static void enter(cc_control *control)
{
    cc_phase phase = own_phase(control);

    phase.entered++;
    show_phase(control, phase);
}

static void leave(cc_control *control, bool completed)
{
    cc_phase phase = own_phase(control);

    cc_leave_function(0);
    phase.left++;
    phase.gave_up |= !completed;
    show_phase(control, phase);
}

static void creating(cc_control *control, bool inside)
{
    cc_phase phase = own_phase(control);
    const bool changes = phase.creating != inside;

    phase.creating = inside;
    if (changes)
        show_phase(control, phase);
}

static void phases(cc_control *control, cc_phase *all)
{
    cc_worker_connection *supervisor = (cc_worker_connection *)control;
    const int32_t count = supervisor->backend->processes;

    for (int process = 0; !supervisor->is_remote && process < count; process++)
        all[process] = cc_status_page_read(supervisor->status_page, process);
    if (supervisor->is_remote) {
        cc_worker_send(supervisor, CC_MESSAGE_WHERE, &count, sizeof count, NULL, 0);
        receive_reply(supervisor, (char *)all, (size_t)count, sizeof *all);
    }
}

static bool is_abandoned(cc_control *control)
{
    return cc_status_page_is_abandoned(((cc_worker_connection *)control)->status_page);
}

static void report(cc_control *control, cc_finding finding)
{
    json_t *json = cc_finding_to_json(finding);

    cc_worker_send_json((cc_worker_connection *)control, CC_MESSAGE_FINDING, NULL, 0, json);
    json_decref(json);
}

static void tell(cc_control *control, json_t *event)
{
    cc_worker_send_json((cc_worker_connection *)control, CC_MESSAGE_EVENT, NULL, 0, event);
    json_decref(event);
}

static json_t *listen_for_notice(cc_control *control, bool wait)
{
    cc_worker_connection *supervisor = (cc_worker_connection *)control;
    struct pollfd readable = {supervisor->channel.fd, POLLIN, 0};

    if (json_array_size(supervisor->notices)) {
        json_t *notice = json_incref(json_array_get(supervisor->notices, 0));

        json_array_remove(supervisor->notices, 0);
        return notice;
    }
    if (!wait && supervisor->channel.start == supervisor->channel.end && poll(&readable, 1, 0) <= 0)
        return NULL;

    const cc_message message = cc_worker_receive(supervisor);
    if (message.type != CC_MESSAGE_NOTICE)
        _exit(ORPHANED);
    return cc_message_json(&message);
}

static void *watch_for_hangup(void *context)
{
    cc_worker_connection *supervisor = context;
    struct pollfd events[] = {{supervisor->dismissal, POLLIN, 0}, {supervisor->channel.fd, POLLRDHUP, 0}};

    for (unsigned beats = 0; poll(events, CC_COUNT_OF(events), BEAT_MILLISECONDS) <= 0; beats++) {
        if (supervisor->process >= 0)
            cc_status_page_beat(supervisor->status_page, supervisor->process);
        if (supervisor->is_remote && supervisor->is_greeted &&
            (supervisor->in_fault_case || beats % BEATS_A_SLOW_HEARTBEAT == 0) &&
            pthread_mutex_trylock(&supervisor->sending) == 0) {
            char function[CC_FUNCTION_NAME_SIZE];

            cc_status_page_function(supervisor->status_page, supervisor->process, function);
            cc_connection_send(&supervisor->channel, CC_MESSAGE_HEARTBEAT, NULL, 0, function,
                               strlen(function));
            pthread_mutex_unlock(&supervisor->sending);
        }
    }
    if (events[0].revents)
        return NULL;
    /* Across hosts, hanging up is how the supervisor gives a job up. */
    if (supervisor->is_remote && supervisor->has_devices) {
        cc_status_page_abandon(supervisor->status_page);
        cc_sleep(1);
    }
    _exit(ORPHANED);
}

static cc_status start_watchdog(cc_worker_connection *supervisor, cc_error *err)
{
    sigset_t all, before;

    supervisor->dismissal = eventfd(0, EFD_CLOEXEC);
    if (supervisor->dismissal < 0)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot make an eventfd: %s", strerror(errno));
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    const int problem = pthread_create(&supervisor->watchdog, NULL, watch_for_hangup, supervisor);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    supervisor->has_watchdog = !problem;
    return problem ? cc_fail(err, CC_ERR_SYSTEM, "cannot start a thread: %s", strerror(problem)) : CC_OK;
}

static void stop_watchdog(cc_worker_connection *supervisor)
{
    if (supervisor->has_watchdog && eventfd_write(supervisor->dismissal, 1) == 0)
        pthread_join(supervisor->watchdog, NULL);
    supervisor->has_watchdog = false;
}

static cc_status exchange_versions(cc_connection *channel, cc_error *err)
{
    cc_status status = CC_OK;

    cc_send_version(channel);
    for (bool has_come = false; status == CC_OK && !has_come;)
        status = cc_connection_read(channel) ? cc_take_version(channel, "the supervisor", &has_come, err)
                                             : cc_fail(err, CC_ERR_SYSTEM, "the supervisor hung up");
    return status;
}

cc_status cc_worker_connect(cc_worker_connection *supervisor, const char *address, cc_error *err)
{
    const unsigned patience = UNHEARD_MILLISECONDS;

    *supervisor = (cc_worker_connection){
        .control = {exchange, enter, leave, creating, phases, is_abandoned, report, tell, listen_for_notice},
        .channel = {.fd = -1},
        .dismissal = -1,
        .notices = json_array(),
        .process = -1,
        .is_remote = cc_address_is_remote(address),
        .sending = PTHREAD_MUTEX_INITIALIZER};

    cc_status status = cc_address_connect(address, &supervisor->channel.fd, err);
    /* So that a worker that is cut off ends by itself. */
    if (status == CC_OK && supervisor->is_remote)
        setsockopt(supervisor->channel.fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &patience, sizeof patience);
    if (status == CC_OK)
        status = exchange_versions(&supervisor->channel, err);
    if (status == CC_OK)
        status = supervisor->is_remote ? cc_status_page_open_private(&supervisor->status_page, err)
                                       : cc_status_page_open(&supervisor->status_page, address, false, err);
    return status == CC_OK ? start_watchdog(supervisor, err) : status;
}

void cc_worker_say_goodbye(cc_worker_connection *supervisor)
{
    stop_watchdog(supervisor);
    cc_worker_send(supervisor, CC_MESSAGE_GOODBYE, NULL, 0, NULL, 0);
}

void cc_worker_refuse(cc_worker_connection *supervisor, cc_status status, const cc_error *why)
{
    stop_watchdog(supervisor);
    cc_worker_send(supervisor, CC_MESSAGE_REFUSAL, &status, sizeof status, why->message,
                   strlen(why->message));
    while (cc_connection_read(&supervisor->channel))
        continue;
}

void cc_worker_disconnect(cc_worker_connection *supervisor)
{
    CC_ASSERT(!supervisor->has_watchdog);
    cc_stop_reporting_signals();
    if (supervisor->dismissal >= 0)
        close(supervisor->dismissal);
    cc_status_page_close(supervisor->status_page);
    cc_connection_close(&supervisor->channel);
    json_decref(supervisor->notices);
}
