#include "harness/supervisor/job/serve_fault_case.h"

#include "harness/supervisor/job/shutdown.h"
#include "reports/record/fields.h"
#include "scenarios/recovery/coordinator.h"
#include "scenarios/recovery/history.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TICK 0.02

typedef struct {
    uint32_t heartbeat;
    double silence;
    bool done;
} slot_state;

typedef struct {
    cc_worker_control base;
    cc_job_cache *jobs;
    cc_job *job;
    const char *id;
    cc_coordinator *coordinator;
    cc_outcome *outcome; /* its ranks are slots, which add up over the jobs */
    slot_state *slots;
    bool broken; /* a worker gave up on the fault case */
} workers;

static void notify(cc_worker_control *base, int slot, const json_t *notice)
{
    const cc_job *job = ((workers *)base)->job;

    if (slot >= 0 && slot < job->slots && job->connections[slot].fd >= 0)
        cc_connection_send_json(&job->connections[slot], CC_MESSAGE_NOTICE, NULL, 0, notice);
}

static bool kill_worker(cc_worker_control *base, int slot)
{
    return cc_job_kill_worker(((workers *)base)->job, slot);
}

static void note(const workers *w, int slot, const char *name)
{
    cc_coordinator_hear(w->coordinator, slot, json_pack("{ss}", CC_KEY_EVENT, name));
}

static void serve(workers *w, int slot, cc_message message)
{
    int signal = 0;

    if (message.type == CC_MESSAGE_EVENT) {
        /* A process that wakes can speak before its heartbeat does. */
        w->slots[slot].silence = 0;
        cc_coordinator_hear(w->coordinator, slot, cc_message_json(&message));
    } else if (message.type == CC_MESSAGE_SIGNAL && cc_message_take(&message, &signal, sizeof signal)) {
        cc_coordinator_hear(w->coordinator, slot,
                            json_pack("{ss si}", CC_KEY_EVENT, "crashed", CC_KEY_SIGNAL, signal));
    } else {
        cc_outcome_serve(w->job, w->outcome, slot, message);
        w->slots[slot].done |= message.type == CC_MESSAGE_DONE;
        w->broken |= message.type == CC_MESSAGE_REFUSAL || w->outcome->rank_states[slot].complaint;
    }
}

/* Returns whether the worker is still there. */
static bool read_from(workers *w, int slot)
{
    cc_connection *connection = &w->job->connections[slot];
    const bool open = cc_job_read(w->job, slot);
    cc_message message;

    while (cc_connection_next(connection, &message))
        serve(w, slot, message);
    if (!open)
        cc_connection_close(connection);
    return open;
}

static void send_case(const workers *w, int slot)
{
    const cc_case_flags flags = {.is_fault_case = true};

    cc_status_page_write(w->job->status_page, slot, (cc_phase){0});
    w->slots[slot] = (slot_state){0};
    w->outcome->rank_states[slot].done = false;
    free(w->outcome->rank_states[slot].offer);
    w->outcome->rank_states[slot].offer = NULL;
    cc_connection_send(&w->job->connections[slot], CC_MESSAGE_CASE, &flags, sizeof flags, w->id,
                       strlen(w->id));
    cc_coordinator_greet(w->coordinator, slot);
}

static void check_heartbeats(const workers *w, double passed)
{
    for (int slot = 0; slot < w->job->slots; slot++) {
        slot_state *state = &w->slots[slot];
        const uint32_t heartbeat = cc_status_page_heartbeat(w->job->status_page, slot);
        /* A spawned worker has no heartbeat until its library is up. */
        const bool starting = slot >= w->job->processes && !heartbeat;

        state->silence = heartbeat != state->heartbeat || starting || w->job->connections[slot].fd < 0
                             ? 0
                             : state->silence + passed;
        state->heartbeat = heartbeat;
        cc_coordinator_silence(w->coordinator, slot, state->silence);
    }
}

static bool goes_on(const workers *w)
{
    const cc_need need = cc_coordinator_need(w->coordinator);

    for (int slot = 0; need == CC_WIND_UP && !w->broken && slot < w->job->slots; slot++)
        if (!w->slots[slot].done && w->job->connections[slot].fd >= 0 &&
            !cc_coordinator_gave_up_on(w->coordinator, slot))
            return true;
    return need == CC_CARRY_ON && !w->broken;
}

/* A worker that the library has spawned gets the next slot, if one is left. */
static void admit_spawned(workers *w)
{
    cc_job *job = w->job;
    const cc_settings *settings = &w->jobs->config->settings;
    const int fd = cc_job_admit(job), slot = job->slots;

    if (fd < 0)
        return;
    if (slot == job->processes + CC_MOST_FAULTS) {
        close(fd);
        return;
    }
    job->connections[job->slots++] = (cc_connection){.fd = fd};
    cc_event_loop_add(&job->loop, fd, slot);
    cc_json_set_integer(job->setup, CC_KEY_PROCESS, slot);
    cc_send_setup(&job->connections[slot], settings, job->setup);
    send_case(w, slot);
}

static cc_status serve_job(workers *w, cc_error *err)
{
    const unsigned wanted = CC_ON_INTERRUPT | CC_ON_ARRIVAL | CC_ON_INPUT;
    cc_job *job = w->job;
    double now = cc_running_time();
    const double deadline = now + w->outcome->deadline;

    cc_spool_add(&job->history, w->id);
    for (int slot = 0; slot < job->slots; slot++)
        send_case(w, slot);
    while (goes_on(w) && now < deadline) {
        const double before = now;
        const unsigned events = cc_event_loop_wait(&job->loop, wanted, cc_deadline_in(TICK));

        if (events & CC_ON_INTERRUPT)
            return cc_fail(err, CC_ERR_INTERRUPTED, "interrupted");
        for (int slot; (slot = cc_event_loop_next_input(&job->loop)) >= 0;)
            if (!read_from(w, slot))
                cc_coordinator_lose(w->coordinator, slot);
        if (events & CC_ON_ARRIVAL)
            admit_spawned(w);
        now = cc_running_time();
        check_heartbeats(w, fmin(now - before, CC_LONGEST_CLOCK_STEP));
    }
    if (goes_on(w))
        note(w, -1, "overdue");
    return CC_OK;
}

/* What the workers said before they were killed is their last checkpoint. */
static void end_job(workers *w)
{
    cc_job_halt(w->job);
    while (cc_event_loop_check(&w->job->loop, CC_ON_INPUT))
        for (int slot; (slot = cc_event_loop_next_input(&w->job->loop)) >= 0;)
            read_from(w, slot);
    cc_job_kill(w->job);
}

static bool is_whole(const workers *w)
{
    for (int slot = 0; slot < w->job->slots; slot++)
        if (!w->slots[slot].done || w->job->connections[slot].fd < 0)
            return false;
    return w->job->slots == w->job->processes && !w->broken;
}

static void tear_down(const workers *w)
{
    cc_job *job = w->job;

    for (int slot = 0; slot < job->slots; slot++) {
        if (cc_coordinator_gave_up_on(w->coordinator, slot)) {
            cc_job_kill_worker(job, slot);
            cc_connection_close(&job->connections[slot]);
        }
    }
    if (cc_job_shut_down(job, 0) == CC_SHUTDOWN_CLEAN)
        return;
    for (int slot = 0; slot < job->slots; slot++)
        if (job->connections[slot].fd >= 0)
            note(w, slot, "stuck");
}

static bool all_are_lost(const cc_job *job)
{
    for (int slot = 0; slot < job->slots; slot++)
        if (job->connections[slot].fd >= 0)
            return false;
    return true;
}

static void conclude(workers *w, const cc_fault_case *fault_case)
{
    cc_outcome *outcome = w->outcome;
    json_t *events = cc_coordinator_history(w->coordinator);
    const cc_history history = {fault_case, &w->jobs->config->settings, events};
    const bool declined = cc_outcome_count(outcome, CC_ERR_UNSUPPORTED) && !outcome->findings.count;
    const bool wound_up = cc_coordinator_need(w->coordinator) == CC_WIND_UP && !w->broken && !goes_on(w);

    /* A call that was abandoned stays in the library, so only an untroubled job takes another case. */
    outcome->ending =
        wound_up && is_whole(w) && !cc_find_event(&history, "ready", -1) ? CC_ALL_DONE : CC_SPENT;
    if (wound_up && outcome->ending == CC_SPENT)
        tear_down(w);
    else if (fault_case->omission && all_are_lost(w->job))
        note(w, -1, "job-ended");
    if (fault_case->omission)
        cc_check_omission(&history, &outcome->findings, outcome->facts);
    else
        outcome->shows_nothing = cc_summarise_fault_case(&history, outcome->facts);
    if (declined) /* the members stopped there, and their reason makes it a skip */
        cc_finding_list_free(&outcome->findings);
    else if (!fault_case->omission)
        cc_check_invariants(&history, &outcome->findings);
    json_object_set(outcome->facts, CC_KEY_HISTORY, events);
    if (outcome->ending == CC_ALL_DONE)
        outcome->processes = w->job->processes;
}

cc_status cc_serve_fault_case(cc_job_cache *jobs, const char *id, const cc_fault_case *fault_case,
                              cc_recovery route, double deadline, cc_outcome *outcome, cc_error *err)
{
    const cc_run_config *config = jobs->config;
    const int most_slots = cc_fault_case_processes(fault_case) + CC_MOST_FAULTS;
    const double start = cc_now();
    workers w = {{notify, kill_worker},
                 jobs,
                 &jobs->job,
                 id,
                 .outcome = outcome,
                 .slots = cc_alloc((size_t)most_slots, sizeof(slot_state))};
    cc_status status = CC_OK;

    cc_outcome_init(outcome, most_slots, deadline);
    w.coordinator = cc_coordinator_new(fault_case, route, config->settings.patience, &w.base);
    for (int slots; status == CC_OK && (slots = cc_coordinator_worker_count(w.coordinator));) {
        status = cc_job_cache_get(jobs, (cc_job_spec){slots, .survives = route != CC_RECOVER_RELAUNCH}, err);
        if (status == CC_OK)
            status = serve_job(&w, err);
        if (status != CC_OK || cc_coordinator_need(w.coordinator) != CC_NEW_JOB)
            break;
        end_job(&w);
    }
    if (status == CC_OK)
        conclude(&w, fault_case);
    outcome->seconds = cc_now() - start;
    cc_coordinator_free(w.coordinator);
    free(w.slots);
    return status;
}
