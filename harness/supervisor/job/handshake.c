#include "harness/supervisor/job/handshake.h"

#include "harness/supervisor/job/devices.h"
#include "harness/supervisor/job/rank_variables.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* A worker that has connected, but whose process number is not yet known. */
typedef struct {
    cc_connection connection;
    bool has_our_version;
} pending_worker;

typedef struct {
    cc_job *job;
    const cc_run_config *config;
    pending_worker *pending_workers; /* in the order of their coming */
    int connected, ready;
    json_t *first_hello; /* or NULL */
} handshake;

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

static cc_status wrong_size(const handshake *h, json_int_t processes, cc_error *err)
{
    return cc_fail(err, CC_ERR_SYSTEM,
                   "%d rank%s asked for, but the launcher made a job of %lld; it needs {np}, and must belong "
                   "to the library under test",
                   h->job->processes, h->job->processes == 1 ? " was" : "s were", processes);
}

static cc_status admit(handshake *h, cc_error *err)
{
    const int fd = cc_job_admit(h->job);

    if (fd < 0)
        return CC_OK;
    if (h->connected == h->job->processes) {
        close(fd);
        return cc_fail(err, CC_ERR_SYSTEM,
                       "the launcher started more than the %d rank%s asked for; it needs {np}",
                       h->job->processes, cc_plural((unsigned)h->job->processes));
    }
    cc_event_loop_add(&h->job->loop, fd, h->connected);
    h->pending_workers[h->connected].connection = (cc_connection){.fd = fd};
    cc_send_setup(&h->pending_workers[h->connected++].connection, &h->config->settings, h->job->setup);
    return CC_OK;
}

/* The user may know a host by another name than its own, such as its address. */
static cc_status note_place(const handshake *h, int process, json_t *hello, cc_error *err)
{
    const cc_hosts *hosts = &h->config->hosts, *spread = &h->job->spread;
    const int index = cc_host_of(spread, process, h->job->processes),
              found = cc_host_named(hosts, cc_json_get_text(hello, CC_KEY_HOST));
    const char *wanted = index >= 0 ? spread->at[index].name : NULL;
    cc_place_of_worker *place = &h->job->places[process];

    if (found >= 0 && wanted && strcmp(hosts->at[found].name, wanted) != 0)
        return cc_fail(err, CC_ERR_SYSTEM, "rank %d was meant for %s, but the launcher put it on %s", process,
                       wanted, hosts->at[found].name);
    place->own_name = cc_copy_string(cc_json_get_text(hello, CC_KEY_HOST));
    if (wanted)
        cc_json_set_text(hello, CC_KEY_HOST, wanted);
    place->host = cc_copy_string(cc_json_get_text(hello, CC_KEY_HOST));
    place->device = json_incref(json_object_get(hello, CC_KEY_DEVICE));
    place->memory = cc_json_get_number(hello, CC_KEY_MEMORY);
    return CC_OK;
}

/* Where names do not tell, the ranks must at least share hosts as they were meant to. */
static cc_status check_spread(const cc_job *job, cc_error *err)
{
    json_t *meant = json_object(); /* by a host's own name */
    cc_status status = CC_OK;

    for (const cc_place_of_worker *place = job->places;
         status == CC_OK && place < job->places + job->processes; place++) {
        const char *other = cc_json_get_text(meant, place->own_name);

        if (*other && strcmp(other, place->host) != 0)
            status = cc_fail(err, CC_ERR_SYSTEM, "the launcher put the ranks for both %s and %s on %s", other,
                             place->host, place->own_name);
        else if (place > job->places && strcmp(place[-1].host, place->host) == 0 &&
                 strcmp(place[-1].own_name, place->own_name) != 0)
            status = cc_fail(err, CC_ERR_SYSTEM, "the launcher put the ranks for %s on both %s and %s",
                             place->host, place[-1].own_name, place->own_name);
        cc_json_set_text(meant, place->own_name, place->host);
    }
    json_decref(meant);
    return status;
}

static void list_hosts(cc_job *job)
{
    json_t *ranks = json_object();

    for (int i = 0; i < job->processes; i++) {
        const char *host = job->places[i].host;

        if (!json_object_get(ranks, host))
            json_array_append_new(job->hosts, json_string(host));
        cc_json_count(ranks, host);
    }
    job->memory_a_rank = INFINITY;
    for (int i = 0; i < job->processes; i++)
        job->memory_a_rank =
            fmin(job->memory_a_rank,
                 job->places[i].memory / (double)cc_json_get_integer(ranks, job->places[i].host));
    json_decref(ranks);
}

/* The cases are listed once for the whole job, so they must suit every rank. */
static cc_status merge_capabilities(handshake *h, json_t *hello, cc_error *err)
{
    json_t *theirs = json_object_get(hello, CC_KEY_CAPABILITIES);
    const json_int_t process = cc_json_get_integer(hello, CC_KEY_PROCESS);
    cc_capabilities *ours = &h->job->capabilities;
    const int least_so_far = h->first_hello ? ours->device_count : INT_MAX;

    if (!h->first_hello)
        h->first_hello = json_incref(hello);

    const char *differing =
        cc_differing_capability(theirs, json_object_get(h->first_hello, CC_KEY_CAPABILITIES));
    if (cc_read_capabilities(theirs, ours, err) != CC_OK)
        return cc_fail_at(err, CC_ERR_SYSTEM, "the capabilities of rank %lld", process);
    if (differing)
        return cc_fail(
            err, CC_ERR_SYSTEM,
            "rank %lld on %s and rank %lld on %s differ in the capability '%s'; give every rank the same "
            "library and settings",
            cc_json_get_integer(h->first_hello, CC_KEY_PROCESS),
            cc_json_get_text(h->first_hello, CC_KEY_HOST), process, cc_json_get_text(hello, CC_KEY_HOST),
            differing);
    if (least_so_far < ours->device_count)
        ours->device_count = least_so_far;
    return CC_OK;
}

static cc_status take_hello(handshake *h, pending_worker *worker, json_t *hello, cc_error *err)
{
    cc_job *job = h->job;
    const json_int_t process = cc_json_get_integer(hello, CC_KEY_PROCESS),
                     processes = cc_json_get_integer(hello, CC_KEY_PROCESSES);

    if (processes != job->processes || process < 0 || process >= processes ||
        job->connections[process].fd >= 0)
        return wrong_size(h, processes, err);
    cc_event_loop_remove(&job->loop, worker->connection.fd);
    job->connections[process] = worker->connection;
    worker->connection = (cc_connection){.fd = -1};
    h->ready++;
    if (process == 0)
        job->hello = json_incref(hello);

    cc_status status = note_place(h, (int)process, hello, err);
    if (status == CC_OK)
        status = cc_compare_variables(h->config, h->first_hello ? h->first_hello : hello, hello,
                                      job->differing_variables, err);
    if (status == CC_OK)
        status = merge_capabilities(h, hello, err);
    return status == CC_OK ? cc_note_device(job->devices, hello, h->config->share_device, err) : status;
}

/* A worker sends its version, and then a hello or a refusal. */
static cc_status read_from(handshake *h, pending_worker *worker, cc_error *err)
{
    cc_status status = CC_OK;
    cc_message message;

    if (!cc_connection_read(&worker->connection)) {
        cc_wait_for_input(h->job->reaper.fd, cc_deadline_in(2)); /* for the launcher's last output */
        cc_fail(err, CC_ERR_SYSTEM, "a rank died while the library was starting");
        add_log_start(h->job, err);
        return CC_ERR_SYSTEM;
    }
    if (!worker->has_our_version)
        status = cc_take_version(&worker->connection, "a rank's worker", &worker->has_our_version, err);
    if (status != CC_OK || !worker->has_our_version || !cc_connection_next(&worker->connection, &message))
        return status;
    if (message.type != CC_MESSAGE_HELLO) {
        cc_message_take(&message, &status, sizeof status);
        return cc_fail(err, status == CC_OK ? CC_ERR_SYSTEM : status, "%.*s", (int)message.length,
                       message.body);
    }

    json_t *hello = cc_message_json(&message);
    status = take_hello(h, worker, hello, err);
    json_decref(hello);
    return status;
}

static void add_reach(const handshake *h, cc_error *err)
{
    const cc_error reason = *err;

    if (h->config->hosts.count && h->connected < h->job->processes)
        cc_fail(err, CC_ERR_SYSTEM, "%s; %d of them reached collcheck, at %s", reason.message, h->connected,
                h->job->listener.address);
}

static cc_status launcher_failed(const handshake *h, bool ended, double waited, cc_error *err)
{
    char *launcher = cc_launcher_of(h->config);
    const int status = ended ? cc_reaper_status(&h->job->reaper) : 0;

    if (ended)
        cc_fail(err, CC_ERR_SYSTEM, "the launcher (%s) ended with %s %d before the ranks were ready",
                launcher, WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    else
        cc_fail(err, CC_ERR_SYSTEM, "only %d of %d ranks were ready %.0f s after the launcher (%s) started",
                h->ready, h->job->processes, waited, launcher);
    add_reach(h, err);
    add_log_start(h->job, err);
    free(launcher);
    return CC_ERR_SYSTEM;
}

static cc_status wait_for_workers(handshake *h, cc_error *err)
{
    const double usual = 30 + h->job->processes,
                 patience = h->config->timeout > usual ? h->config->timeout : usual;
    const double deadline = cc_deadline_in(patience);
    cc_status status = CC_OK;

    while (status == CC_OK && h->ready < h->job->processes) {
        const unsigned events = cc_event_loop_wait(&h->job->loop, CC_ON_ANYTHING, deadline);

        if (!events)
            return launcher_failed(h, false, patience, err);
        if (events & CC_ON_INTERRUPT)
            return cc_fail(err, CC_ERR_INTERRUPTED, "interrupted");
        for (int i; status == CC_OK && (i = cc_event_loop_next_input(&h->job->loop)) >= 0;)
            status = read_from(h, &h->pending_workers[i], err);
        if (status == CC_OK && events & CC_ON_ARRIVAL)
            status = admit(h, err);
        if (status == CC_OK && events & CC_ON_COMMAND_END)
            status = launcher_failed(h, true, 0, err);
    }
    return status;
}

cc_status cc_gather_workers(cc_job *job, const cc_run_config *config, cc_error *err)
{
    handshake h = {.job = job,
                   .config = config,
                   .pending_workers = cc_alloc((size_t)job->processes, sizeof(pending_worker))};

    cc_status status = wait_for_workers(&h, err);
    if (status == CC_OK)
        status = check_spread(job, err);
    if (status == CC_OK)
        list_hosts(job);
    for (int i = 0; i < h.connected; i++)
        cc_connection_close(&h.pending_workers[i].connection);
    free(h.pending_workers);
    json_decref(h.first_hello);
    return status;
}
