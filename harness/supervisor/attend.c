#include "harness/supervisor/attend.h"

#include "harness/supervisor/deadline.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Once a rank has given up on a call, the others may never get out of it. */
#define SECONDS_AFTER_AN_ERROR 0.5

/* An offer starts with the number of members, and the members. */
static size_t roster_bytes(const cc_attendee *attendee)
{
    return (1 + (size_t) * (const int *)(const void *)attendee->offer) * sizeof(int);
}

static bool same_exchange(const cc_attendee *a, const cc_attendee *b)
{
    return b->offer && a->offer_bytes == b->offer_bytes && memcmp(a->offer, b->offer, roster_bytes(a)) == 0;
}

static void try_exchange(const cc_job *job, cc_outcome *outcome, const cc_attendee *latest)
{
    const int *roster = (const void *)latest->offer, *members = roster + 1, size = roster[0];
    const size_t skipped = roster_bytes(latest);
    cc_text all = {0};

    if (size < 1 || skipped > latest->offer_bytes)
        return;
    for (int i = 0; i < size; i++)
        if (members[i] < 0 || members[i] >= job->processes ||
            !same_exchange(latest, &outcome->attendees[members[i]]))
            return;
    for (int i = 0; i < size; i++)
        cc_text_append(&all, outcome->attendees[members[i]].offer + skipped, latest->offer_bytes - skipped);
    for (int i = 0; i < size; i++) {
        cc_attendee *member = &outcome->attendees[members[i]];

        cc_line_send(&job->lines[members[i]], CC_SAY_REPLY, all.bytes, all.length, NULL, 0);
        if (member != latest)
            free(member->offer);
        member->offer = NULL;
    }
    free((void *)roster);
    cc_text_free(&all);
}

static void lose(cc_outcome *outcome, int process)
{
    /* A launcher kills the others when one dies, and only the one says why. */
    if (outcome->first_lost < 0 ||
        (outcome->attendees[process].signal && !outcome->attendees[outcome->first_lost].signal))
        outcome->first_lost = process;
}

/* Takes the reference. The first rank to state a fact is believed, but amounts add up. */
static void add_facts(json_t *all, json_t *more)
{
    static const char *const amounts[] = {"messages", "message_bytes"};

    for (size_t i = 0; i < CC_COUNT_OF(amounts); i++)
        if (json_object_get(more, amounts[i]))
            cc_json_set_integer(all, amounts[i],
                                cc_json_get_integer(all, amounts[i]) + cc_json_get_integer(more, amounts[i]));
    json_object_update_missing_new(all, more);
}

void cc_outcome_take(cc_outcome *outcome, int process, cc_message message)
{
    cc_attendee *attendee = &outcome->attendees[process];

    switch (message.say) {
    case CC_SAY_FINDING: {
        json_t *finding = cc_message_json(&message);

        /* A report that was garbled still means that something was found. */
        json_array_append_new(outcome->findings, finding ? finding
                                                         : json_pack("{ss ss}", "kind", "crash", "message",
                                                                     "a rank's report was garbled"));
        break;
    }
    case CC_SAY_FACTS:
        add_facts(outcome->facts, cc_message_json(&message));
        break;
    case CC_SAY_SIGNAL:
        cc_message_take(&message, &attendee->signal, sizeof attendee->signal);
        lose(outcome, process);
        break;
    case CC_SAY_DONE:
        attendee->done = cc_message_take(&message, &attendee->result, sizeof attendee->result);
        if (attendee->result.status != CC_OK && !attendee->complaint)
            attendee->complaint = cc_message_text(&message);
        break;
    default:
        break;
    }
}

void cc_outcome_serve(const cc_job *job, cc_outcome *outcome, int process, cc_message message)
{
    cc_attendee *attendee = &outcome->attendees[process];

    cc_outcome_take(outcome, process, message);
    if (message.say != CC_SAY_EXCHANGE || message.length < sizeof(int))
        return;
    free(attendee->offer);
    attendee->offer = cc_message_text(&message);
    attendee->offer_bytes = message.length;
    try_exchange(job, outcome, attendee);
}

static void hear(cc_job *job, cc_outcome *outcome, int process, struct pollfd *event)
{
    cc_message message;

    if (!cc_line_read(&job->lines[process])) {
        outcome->attendees[process].lost = true;
        event->fd = -1;
        lose(outcome, process);
    }
    while (cc_line_next(&job->lines[process], &message))
        cc_outcome_serve(job, outcome, process, message);
}

static cc_ending wait_for_end(cc_job *job, cc_outcome *outcome, struct pollfd *events)
{
    const struct pollfd *interrupt = &events[job->processes], *launcher = interrupt + 1;
    cc_deadline deadline = cc_deadline_in(outcome->deadline);

    while (cc_poll_until(&deadline, events, (size_t)job->processes + 2)) {
        int done = 0;

        if (interrupt->revents)
            return CC_INTERRUPTED;
        for (int i = 0; i < job->processes; i++) {
            if (events[i].revents)
                hear(job, outcome, i, &events[i]);
            done += outcome->attendees[i].done;
        }
        /* A rank that has named its signal is left to print its backtrace. */
        if (outcome->first_lost >= 0 && (outcome->attendees[outcome->first_lost].lost || launcher->revents))
            return CC_PROCESS_LOST;
        if (outcome->first_lost < 0 && (done == job->processes || launcher->revents))
            return done == job->processes ? CC_ALL_DONE : CC_LAUNCHER_LOST;
        if ((outcome->first_lost >= 0 || done > cc_outcome_count(outcome, CC_OK)) &&
            deadline.left > SECONDS_AFTER_AN_ERROR)
            deadline.left = SECONDS_AFTER_AN_ERROR;
    }
    return outcome->first_lost >= 0 ? CC_PROCESS_LOST : CC_OVERDUE;
}

void cc_outcome_init(cc_outcome *outcome, int processes, double deadline)
{
    *outcome = (cc_outcome){.processes = processes,
                            .first_lost = -1,
                            .attendees = cc_alloc((size_t)processes, sizeof(cc_attendee)),
                            .findings = json_array(),
                            .facts = json_object(),
                            .deadline = deadline};
}

void cc_attend(cc_job *job, const char *id, bool exhaustive, double deadline, cc_outcome *outcome)
{
    struct pollfd *events = cc_alloc((size_t)job->processes + 2, sizeof *events);
    const double start = cc_now();

    cc_outcome_init(outcome, job->processes, deadline);
    cc_text_add(&job->history, "%s\n", id);
    for (int i = 0; i < job->processes; i++)
        cc_board_write(job->board, i, (cc_phase){0});
    for (int i = 0; i < job->processes; i++) {
        cc_line_send(&job->lines[i], CC_SAY_CASE, &exhaustive, sizeof exhaustive, id, strlen(id));
        events[i] = (struct pollfd){job->lines[i].fd, POLLIN, 0};
    }
    events[job->processes] = (struct pollfd){job->interrupt_fd, POLLIN, 0};
    events[job->processes + 1] = (struct pollfd){job->keeper.fd, POLLIN, 0};
    outcome->ending = wait_for_end(job, outcome, events);
    outcome->seconds = cc_now() - start;
    for (int i = 0; i < job->processes; i++)
        outcome->attendees[i].phase = cc_board_read(job->board, i);
    free(events);
}

void cc_outcome_free(cc_outcome *outcome)
{
    for (int i = 0; i < outcome->processes; i++) {
        free(outcome->attendees[i].complaint);
        free(outcome->attendees[i].offer);
    }
    free(outcome->attendees);
    json_decref(outcome->findings);
    json_decref(outcome->facts);
}

int cc_outcome_count(const cc_outcome *outcome, cc_status status)
{
    int count = 0;

    for (int i = 0; i < outcome->processes; i++)
        count += outcome->attendees[i].done && outcome->attendees[i].result.status == status;
    return count;
}

bool cc_outcome_is_tidy(const cc_outcome *outcome)
{
    /* After an error, or a call that only some ranks made, stray messages could spoil the next case. */
    return outcome->ending == CC_ALL_DONE &&
           (cc_outcome_count(outcome, CC_OK) == outcome->processes ||
            cc_outcome_count(outcome, CC_ERR_UNSUPPORTED) == outcome->processes);
}
