#include "harness/supervisor/job/serve_case.h"

#include "reports/record/findings.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Once a rank has given up on a call, the others may never get out of it. */
#define SECONDS_AFTER_AN_ERROR 0.5

/* Several times what a remote worker leaves between its heartbeats. */
#define SECONDS_OF_SILENCE 1.0

static void tell_phases(const cc_job *job, int process, cc_message message)
{
    int32_t count = 0;

    if (!cc_message_take(&message, &count, sizeof count) || count < 1 || count > job->slots)
        return;

    cc_phase *phases = cc_alloc((size_t)count, sizeof *phases);
    for (int i = 0; i < count; i++)
        phases[i] = cc_status_page_read(job->status_page, i);
    cc_connection_send(&job->connections[process], CC_MESSAGE_REPLY, phases, (size_t)count * sizeof *phases,
                       NULL, 0);
    free(phases);
}

static void take_phase(const cc_job *job, int process, cc_message message)
{
    struct {
        uint32_t entered, left;
        uint8_t gave_up, creating;
    } said;

    if (cc_message_take(&message, &said, sizeof said))
        cc_status_page_write(job->status_page, process,
                             (cc_phase){said.entered, said.left, said.gave_up, said.creating});
}

static void lose(cc_outcome *outcome, int process)
{
    /* A launcher kills the others when one dies, and only the one says why. */
    if (outcome->first_lost < 0 ||
        (outcome->rank_states[process].signal && !outcome->rank_states[outcome->first_lost].signal))
        outcome->first_lost = process;
}

/* Takes the reference. The first rank to state a fact is believed, but amounts add up. */
static void add_facts(cc_outcome *outcome, json_t *more)
{
    static const char *const amounts[] = {"messages", "message_bytes"};
    const struct {
        const char *fact;
        json_t *counts;
    } counted[] = {{CC_FACT_ENTERED, outcome->entered},
                   {CC_FACT_LIBRARY_CALLS, outcome->library_calls},
                   {CC_FACT_ALGORITHMS, outcome->algorithms},
                   {CC_FACT_CHOICES, outcome->choices}};

    for (size_t i = 0; i < CC_COUNT_OF(amounts); i++)
        if (json_object_get(more, amounts[i]))
            cc_json_add(outcome->facts, amounts[i], cc_json_get_integer(more, amounts[i]));
    for (size_t i = 0; i < CC_COUNT_OF(counted); i++) {
        cc_json_add_counts(counted[i].counts, json_object_get(more, counted[i].fact));
        json_object_del(more, counted[i].fact);
    }
    json_object_update_missing_new(outcome->facts, more);
}

/* The library under test can overwrite a worker's memory, and only 0 and 1 are valid in a bool. */
static void mend_truth_values(cc_relevance *r)
{
    bool *const values[] = {&r->observed.has_first, &r->observed.varies, &r->expected.has_first,
                            &r->expected.varies,    &r->inexact,         &r->computed};

    for (size_t i = 0; i < CC_COUNT_OF(values); i++)
        *values[i] = *(const unsigned char *)values[i] != 0;
}

static void take_result(cc_outcome *outcome, int process, cc_message message)
{
    cc_rank_state *state = &outcome->rank_states[process];

    switch (message.type) {
    case CC_MESSAGE_FINDING: {
        json_t *json = cc_message_json(&message);
        cc_finding finding = cc_finding_from_json(json);

        finding.process = process;
        cc_finding_list_add(&outcome->findings, finding);
        json_decref(json);
        break;
    }
    case CC_MESSAGE_FACTS:
        add_facts(outcome, cc_message_json(&message));
        break;
    case CC_MESSAGE_SIGNAL:
        cc_message_take(&message, &state->signal, sizeof state->signal);
        lose(outcome, process);
        break;
    case CC_MESSAGE_DONE:
        if (state->done || !cc_message_take(&message, &state->result, sizeof state->result))
            break;
        mend_truth_values(&state->result.tally.relevance);
        state->done = true;
        outcome->done++;
        outcome->given_up += state->result.status != CC_OK;
        if (state->result.status != CC_OK && !state->complaint)
            state->complaint = cc_message_text(&message);
        break;
    default:
        break;
    }
}

void cc_outcome_serve(const cc_job *job, cc_outcome *outcome, int process, cc_message message)
{
    CC_ASSERT(process >= 0 && process < outcome->processes);

    cc_rank_state *state = &outcome->rank_states[process];
    state->was_heard = true;
    outcome->offers += message.type == CC_MESSAGE_EXCHANGE;
    if (message.type == CC_MESSAGE_EXCHANGE)
        cc_take_offer(job, outcome, state, message);
    else if (message.type == CC_MESSAGE_PHASE)
        take_phase(job, process, message);
    else if (message.type == CC_MESSAGE_HEARTBEAT)
        cc_job_take_heartbeat(job, process, message);
    else if (message.type == CC_MESSAGE_WHERE)
        tell_phases(job, process, message);
    else if (message.type == CC_MESSAGE_OBSERVATIONS)
        cc_feedback_take(job->feedback, process, message);
    else
        take_result(outcome, process, message);
}

static void serve_inputs(cc_job *job, cc_outcome *outcome)
{
    cc_message message;

    for (int process; (process = cc_event_loop_next_input(&job->loop)) >= 0;) {
        if (!cc_job_read(job, process)) {
            outcome->rank_states[process].lost = outcome->rank_states[process].was_heard = true;
            lose(outcome, process);
        }
        while (cc_connection_next(&job->connections[process], &message))
            cc_outcome_serve(job, outcome, process, message);
    }
}

static cc_ending wait_for_end(cc_job *job, const cc_case_order *order, cc_outcome *outcome)
{
    double deadline = cc_deadline_in(outcome->deadline);

    for (unsigned events; (events = cc_event_loop_wait(&job->loop, CC_ON_ANYTHING, deadline));) {
        const bool launcher_ended = events & CC_ON_COMMAND_END;
        const int unexpected = events & CC_ON_ARRIVAL ? cc_job_admit(job) : -1;
        const size_t offers = outcome->offers;

        if (unexpected >= 0)
            close(unexpected);
        if (events & CC_ON_INTERRUPT)
            return CC_INTERRUPTED;
        serve_inputs(job, outcome);
        /* A rank that has named its signal is left to print its backtrace. */
        if (outcome->first_lost >= 0 && (outcome->rank_states[outcome->first_lost].lost || launcher_ended))
            return CC_PROCESS_LOST;
        if (outcome->first_lost < 0 && (outcome->done == job->processes || launcher_ended))
            return outcome->done == job->processes ? CC_ALL_DONE : CC_LAUNCHER_LOST;
        if (outcome->first_lost >= 0 || outcome->given_up)
            deadline = fmin(deadline, cc_deadline_in(SECONDS_AFTER_AN_ERROR));
        else if (outcome->offers > offers)
            deadline =
                fmax(deadline, cc_deadline_in(fmin(outcome->deadline, order->renewable_until - cc_now())));
        if (order->hanging_call && json_object_get(outcome->library_calls, order->hanging_call) &&
            deadline > cc_deadline_in(order->hang_deadline)) {
            outcome->deadline = order->hang_deadline;
            deadline = cc_deadline_in(order->hang_deadline);
        }
    }
    return outcome->first_lost >= 0 ? CC_PROCESS_LOST : CC_OVERDUE;
}

/* A worker that neither heartbeats nor hangs up is stopped, or its host is out of reach. */
static void find_silent_workers(cc_job *job, cc_outcome *outcome)
{
    cc_outcome afterwards;
    const double deadline = cc_deadline_in(SECONDS_OF_SILENCE);

    cc_outcome_init(&afterwards, job->processes, 0);
    for (int heard = 0; heard < job->processes;) {
        if (outcome->rank_states[heard].lost || afterwards.rank_states[heard].was_heard)
            heard++;
        else if (cc_event_loop_wait(&job->loop, CC_ON_INPUT, deadline))
            serve_inputs(job, &afterwards);
        else
            break;
    }
    for (int i = 0; i < job->processes; i++)
        outcome->rank_states[i].is_silent =
            !outcome->rank_states[i].lost && !afterwards.rank_states[i].was_heard;
    cc_outcome_free(&afterwards);
}

void cc_outcome_init(cc_outcome *outcome, int processes, double deadline)
{
    *outcome = (cc_outcome){.processes = processes,
                            .first_lost = -1,
                            .rank_states = cc_alloc((size_t)processes, sizeof(cc_rank_state)),
                            .facts = json_object(),
                            .entered = json_object(),
                            .library_calls = json_object(),
                            .algorithms = json_object(),
                            .choices = json_object(),
                            .deadline = deadline};
}

void cc_serve_case(cc_job *job, const cc_case_order *order, cc_outcome *outcome)
{
    const char *id = order->id;
    cc_feedback *feedback = job->feedback;
    const cc_case_flags flags = {.exhaustive = order->exhaustive,
                                 .traces = feedback && feedback->traces,
                                 .forgets = feedback && feedback->has_dropped};
    const double start = cc_now();

    CC_ASSERT(job->processes > 0 && job->slots == job->processes);
    cc_outcome_init(outcome, job->processes, order->deadline);
    cc_spool_add(&job->history, id);
    if (feedback)
        feedback->has_dropped = false;
    for (int i = 0; i < job->processes; i++)
        cc_status_page_write(job->status_page, i, (cc_phase){0});
    for (int i = 0; i < job->processes; i++)
        cc_connection_send(&job->connections[i], CC_MESSAGE_CASE, &flags, sizeof flags, id, strlen(id));
    if (order->meanwhile.run)
        order->meanwhile.run(order->meanwhile.context);
    outcome->ending = wait_for_end(job, order, outcome);
    outcome->seconds = cc_now() - start;
    for (int i = 0; i < job->processes; i++) {
        outcome->rank_states[i].phase = cc_status_page_read(job->status_page, i);
        cc_status_page_function(job->status_page, i, outcome->rank_states[i].function);
    }
    if (*job->listener.secret && outcome->ending != CC_ALL_DONE && outcome->ending != CC_INTERRUPTED)
        find_silent_workers(job, outcome);
}

void cc_outcome_free(cc_outcome *outcome)
{
    for (int i = 0; i < outcome->processes; i++) {
        free(outcome->rank_states[i].complaint);
        free(outcome->rank_states[i].offer);
    }
    free(outcome->rank_states);
    cc_map_free(&outcome->arrivals);
    cc_finding_list_free(&outcome->findings);
    json_decref(outcome->facts);
    json_decref(outcome->entered);
    json_decref(outcome->library_calls);
    json_decref(outcome->algorithms);
    json_decref(outcome->choices);
}

const json_t *cc_calls_handed_on(const cc_outcome *outcome)
{
    return json_object_size(outcome->entered) ? outcome->library_calls : NULL;
}

int cc_outcome_count(const cc_outcome *outcome, cc_status status)
{
    int count = 0;

    for (int i = 0; i < outcome->processes; i++)
        count += outcome->rank_states[i].done && outcome->rank_states[i].result.status == status;
    return count;
}

bool cc_outcome_is_tidy(const cc_outcome *outcome)
{
    /* After an error, or a call that only some ranks made, stray messages could spoil the next case. */
    return outcome->ending == CC_ALL_DONE &&
           (cc_outcome_count(outcome, CC_OK) == outcome->processes ||
            cc_outcome_count(outcome, CC_ERR_UNSUPPORTED) == outcome->processes);
}
