/* Reads what the processes say. A program can overwrite its own journal, so nothing is taken on trust. */
#include "harness/watch/monitor/monitor.h"

#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_RANKS = 1 << 20 };

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static bool hear_hello(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_hello hello;

    if (!cc_message_take(message, &hello, sizeof hello) || (unsigned)hello.rules > CC_TORCH_RULES ||
        (p->greeted && (!p->ended || hello.rules != p->hello.rules)) ||
        (hello.rules != CC_NCCL_RULES &&
         (hello.rank < 0 || hello.rank >= hello.size || hello.size > MOST_RANKS)))
        return false;
    TERMINATE(hello.host);
    TERMINATE(hello.library);
    TERMINATE(hello.version);
    TERMINATE(hello.family);
    p->hello = hello;
    free(p->interpreter);
    p->interpreter = cc_message_text(message);
    cc_enter_world(m, p);
    p->ended = p->has_failed_call = false;
    m->progress_at = m->now;
    return p->greeted = true;
}

static bool hear_python_site(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_python_site site;

    (void)m;
    if (!cc_message_take(message, &site, sizeof site))
        return false;
    TERMINATE(site.through);

    char *text = cc_message_text(message);
    cc_python_site_add(p, &site, text);
    free(text);
    return true;
}

static bool hear_site(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_site site;

    (void)m;
    if (!cc_message_take(message, &site, sizeof site))
        return false;

    char *path = cc_message_text(message);
    cc_site_add(p, &site, path);
    free(path);
    return true;
}

static bool hear_join(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_join join;

    if (!cc_message_take(message, &join, sizeof join) || join.rank < 0 || join.rank >= join.size ||
        join.size > MOST_RANKS || join.split < 0 || join.split >= join.size ||
        join.comm_slot > p->comm_slot_capacity || cc_member_at(p, join.comm_slot))
        return false;
    TERMINATE(join.name);
    TERMINATE(join.backend);
    cc_call_log_join(m, p, &join);
    return true;
}

static bool hear_topology(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_topology is;

    (void)m;
    if (!cc_message_take(message, &is, sizeof is) || is.degrees[0] < 0 || is.degrees[1] < 0 ||
        message->length != ((size_t)is.degrees[0] + (size_t)is.degrees[1]) * sizeof(int))
        return false;

    cc_member *member = cc_member_at(p, is.comm_slot);
    if (!member || member->neighbour_ranks)
        return !member;

    const size_t count = message->length / sizeof(int);
    int *ranks = member->neighbour_ranks = cc_alloc(count + 1, sizeof *ranks);
    memcpy(ranks, message->body, message->length);
    for (size_t i = 0; i < count; i++)
        if (ranks[i] < CC_NO_PEER || ranks[i] >= member->channel->size)
            return false;
    member->neighbours =
        (cc_adjacency){{ranks, 0, is.degrees[0]}, {ranks + is.degrees[0], 0, is.degrees[1]}, is.on_grid};
    return true;
}

static bool take_leave(cc_message *message, cc_event_leave *leaving)
{
    if (!cc_message_take(message, leaving, sizeof *leaving))
        return false;
    TERMINATE(leaving->by);
    return true;
}

static bool hear_leave(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_leave leaving;

    if (!take_leave(message, &leaving))
        return false;

    cc_member *member = cc_member_at(p, leaving.comm_slot);
    p->has_failed_call |= leaving.abandoned;
    if (member) {
        p->comm_slots[leaving.comm_slot] = NULL;
        if (!member->left)
            cc_call_log_leave(m, member, &leaving);
    }
    return true;
}

static void leave_all_channels(cc_monitor *m, const cc_process *p, const cc_event_leave *leaving)
{
    for (size_t comm_slot = 0; comm_slot < p->comm_slot_capacity; comm_slot++) {
        cc_member *member = p->comm_slots[comm_slot];

        if (member && !member->left) {
            member->channel->kept = true;
            cc_call_log_leave(m, member, leaving);
        }
    }
}

static void end_process(cc_monitor *m, cc_process *p)
{
    leave_all_channels(m, p, &p->end);
    p->ended = true;
    m->progress_at = m->now;
}

static bool hear_end(cc_monitor *m, cc_process *p, cc_message *message)
{
    if (!take_leave(message, &p->end))
        return false;
    if (p->end.abandoned) {
        char *how = cc_format("ended with %s", p->end.by);

        cc_note_failure(m, p, how);
        free(how);
    }
    end_process(m, p);
    return true;
}

static bool hear_exit(cc_monitor *m, cc_process *p, cc_message *message)
{
    uint8_t fails = 0;

    (void)m;
    p->exits = cc_message_take(message, &fails, sizeof fails);
    p->fails = fails;
    return p->exits;
}

/* A rank that fails has not skipped the calls that it did not get to. */
void cc_monitor_hang_up(cc_monitor *m, cc_process *p)
{
    if (p->exits && !p->fails && !p->ended && !p->is_unwatched) {
        p->end = (cc_event_leave){.by = "exit"};
        end_process(m, p);
    }
    if (p->fails || (!p->ended && !p->is_unwatched))
        cc_note_failure(m, p, p->fails ? "exited with an error status" : "was killed");
    cc_connection_close(&p->connection);
}

static bool is_truth_value(const bool *received)
{
    return *(const unsigned char *)received <= 1;
}

static bool is_sound(const cc_call_definition *definition)
{
    const cc_call_head *head = &definition->is.head;

    for (int i = 0; i < definition->is.blocks[0] + definition->is.blocks[1]; i++) {
        const cc_signature *item = &definition->payloads[i].item;
        const bool is_mixed = item->element == CC_MIXED_ELEMENTS && item->length != 1;

        if (!is_mixed && (uint64_t)item->element >= cc_types.count)
            return false;
    }
    return is_truth_value(&head->present) && is_truth_value(&head->user_op) &&
           is_truth_value(&head->in_place) && (unsigned)head->collective < CC_COLLECTIVE_COUNT &&
           (size_t)head->form < cc_forms.count &&
           (head->user_op || head->op == CC_HIDDEN_OP || (size_t)head->op < cc_ops.count);
}

static bool hear_define(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_definition is;
    uint32_t slot;

    if (!cc_message_take(message, &slot, sizeof slot) || slot >= CC_SLOTS ||
        !cc_message_take(message, &is, sizeof is) || is.blocks[0] < 0 || is.blocks[1] < 0 ||
        message->length != cc_definition_tail_bytes(&is))
        return false;
    TERMINATE(is.name);
    TERMINATE(is.other);

    cc_call_definition *definition = cc_alloc(1, sizeof *definition + message->length);
    *definition = (cc_call_definition){1, ++m->definitions_made, cc_site_number(p, is.site), is};
    memcpy(definition->payloads, message->body, message->length);
    if (is.has_details) {
        cc_call_details *details = (cc_call_details *)cc_details_of(definition);

        TERMINATE(details->shape);
        TERMINATE(details->layout);
        TERMINATE(details->arguments);
    }
    cc_definition_release(p->slots[slot]);
    p->slots[slot] = definition;
    return is_sound(definition);
}

static bool hear_call(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_after after = {0};
    cc_event_call call;

    if (!cc_message_take(message, &call, sizeof call) || call.slot >= CC_SLOTS || !p->slots[call.slot])
        return false;
    cc_message_take(message, &after, sizeof after);

    cc_member *member = cc_member_at(p, call.comm_slot);
    m->digests_due += p->slots[call.slot]->is.has_contents != 0;
    p->last_site = p->slots[call.slot]->is.site;
    if (member && !member->left)
        cc_call_log_call(m, member, p->slots[call.slot], after);
    m->progress_at = m->now;
    return true;
}

static bool hear_post(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_post post;

    if (!cc_message_take(message, &post, sizeof post) || post.slot >= CC_SLOTS || !p->slots[post.slot] ||
        (post.peer < 0 && (post.peer != CC_ANY || post.sends || !post.is_open)))
        return false;

    cc_member *member =
        cc_member_for(p, (cc_call_place){.comm_slot = post.comm_slot, .channel = post.channel});
    if (member && post.peer >= member->channel->size)
        return false;
    p->posts++;
    p->last_site = p->slots[post.slot]->is.site;
    if (member && !member->left && !member->channel->is_unpaired)
        cc_messages_post(m, member, p->slots[post.slot], &post);
    m->progress_at = m->now;
    return true;
}

static bool hear_receipt(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_receipt receipt;

    if (!cc_message_take(message, &receipt, sizeof receipt))
        return false;
    cc_messages_receipt(m, p, &receipt);
    return true;
}

static bool hear_unpaired(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_call_place place;

    if (!cc_message_take(message, &place, sizeof place))
        return false;
    if (cc_member_for(p, place))
        cc_messages_give_up(m, cc_member_for(p, place)->channel);
    return true;
}

static bool hear_awaited(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_call_place place;

    (void)m;
    if (!cc_message_take(message, &place, sizeof place))
        return false;
    if (cc_member_for(p, place))
        cc_replay_wait_for_call(cc_member_for(p, place), place.number);
    return true;
}

static bool hear_threads(cc_monitor *m, cc_process *p, cc_message *message)
{
    (void)m, (void)message;
    return p->is_threaded = true;
}

static bool hear_returned(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_returned returned;

    if (!cc_message_take(message, &returned, sizeof returned))
        return false;
    cc_settle_provisional_fault(m, p, &returned);
    return true;
}

static bool hear_leak(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_leak leak;

    if (!cc_message_take(message, &leak, sizeof leak))
        return false;
    TERMINATE(leak.noun);
    cc_add_leak(m, p, &leak);
    return true;
}

static bool hear_summary(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_summary summary;

    return cc_message_take(message, &summary, sizeof summary) && summary.slot < CC_SLOTS &&
           p->slots[summary.slot] && cc_verify(m, p, &summary, message);
}

static bool hear_fault(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_fault fault;

    if (!cc_message_take(message, &fault, sizeof fault) || (unsigned)fault.kind >= CC_KIND_COUNT ||
        !(CC_KINDS_OF_FAULT & CC_MEMBER(fault.kind)))
        return false;
    TERMINATE(fault.name);
    TERMINATE(fault.field);
    TERMINATE(fault.channel);

    char *sentence = cc_message_text(message);
    if (fault.is_provisional) {
        cc_add_provisional_fault(m, p, &fault, sentence);
        return true;
    }
    cc_find_fault(m, p, &fault, sentence);
    free(sentence);
    return true;
}

static bool hear_status(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_status status = {0};

    if (!cc_message_take(message, &status, cc_min_size(message->length, sizeof status)) ||
        status.wait_count < 0 || status.wait_count > CC_MOST_WAITS)
        return false;
    TERMINATE(status.last.name);
    for (int i = 0; i < status.wait_count; i++) {
        TERMINATE(status.waits[i].name);
        if (status.waits[i].need.count < 0 || status.waits[i].need.count > CC_MOST_AWAITED)
            return false;
    }
    /* One that was stopped needs time to catch up. */
    if (status.progress != p->status.progress || m->now - p->heard_at > CC_SILENCE_SECONDS)
        m->progress_at = m->now;
    p->status = status;
    p->heard_at = m->now;
    return true;
}

static bool hear_contents(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_contents contents;

    if (!cc_message_take(message, &contents, sizeof contents))
        return false;
    TERMINATE(contents.channel);
    TERMINATE(contents.name);

    /* Stored digests of mpi4py's object collectives have the names of MPI's functions. */
    const char *through = cc_site_through(&m->sites, cc_site_number(p, contents.site));
    if (through && p->hello.rules == CC_TORCH_RULES)
        snprintf(contents.name, sizeof contents.name, "%s", through);
    cc_record_contents(m->recordings, p, &contents);
    return true;
}

static bool hear_capture(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_capture capture;

    if (!cc_message_take(message, &capture, sizeof capture) || capture.element >= (int64_t)cc_types.count)
        return false;
    cc_record_capture(m->recordings, p, &capture, message->body, message->length);
    return true;
}

static bool hear_unchecked(cc_monitor *m, cc_process *p, cc_message *message)
{
    char *phrase = cc_message_text(message);

    (void)p;
    cc_json_add_once(m->unchecked, cc_json_text(phrase));
    free(phrase);
    return true;
}

static bool hear_polled(cc_monitor *m, cc_process *p, cc_message *message)
{
    (void)m, (void)message;
    cc_replay_poll(p);
    return true;
}

static bool hear_variable(cc_monitor *m, cc_process *p, cc_message *message)
{
    char *text = cc_message_text(message), *value = text;
    const char *name = strsep(&value, "=");

    (void)m;
    if (value)
        cc_json_set_text(p->variables ? p->variables : (p->variables = json_object()), name, value);
    free(text);
    return true;
}

static bool hear_spawned(cc_monitor *m, cc_process *p, cc_message *message)
{
    int count = 0;
    const bool whole = cc_message_take(message, &count, sizeof count);

    (void)p;
    m->unseen_children += count;
    return whole;
}

static bool hear_unwatched(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_unwatched unwatched;

    if (!cc_message_take(message, &unwatched, sizeof unwatched))
        return false;
    TERMINATE(unwatched.host);
    TERMINATE(unwatched.program);
    TERMINATE(unwatched.why);
    cc_add_unwatched(m, &unwatched);
    /* It goes on unseen, so it is never stuck, and no later call counts as missing. */
    p->is_unwatched = true;
    p->status = (cc_event_status){0};
    leave_all_channels(m, p, &(cc_event_leave){.abandoned = true});
    return true;
}

static bool hear_profiled(cc_monitor *m, cc_process *p, cc_message *message)
{
    cc_event_profiled profiled;

    if (!cc_message_take(message, &profiled, sizeof profiled))
        return false;
    cc_add_profiled_library(m, p, &profiled);
    return true;
}

static bool hear_unmatched(cc_monitor *m, cc_process *p, cc_message *message)
{
    (void)p, (void)message;
    m->digests_due++;
    return true;
}

static bool hear_recovers(cc_monitor *m, cc_process *p, cc_message *message)
{
    (void)message;
    if (p->world)
        m->worlds[p->world - 1].recovers = true;
    return true;
}

bool cc_monitor_check_preamble(cc_monitor *m, cc_process *p)
{
    const cc_watch_preamble ours = CC_WATCH_PREAMBLE;
    cc_watch_preamble theirs;

    if (p->speaks_protocol || !cc_connection_take(&p->connection, &theirs, sizeof theirs))
        return p->speaks_protocol;
    if (memcmp(theirs.magic, ours.magic, sizeof ours.magic) != 0)
        cc_json_add_once(m->doubts,
                         json_string("a process that connected does not speak watch's protocol; install "
                                     "this collcheck on every host"));
    else if (theirs.version != ours.version)
        cc_json_add_once(m->doubts,
                         cc_json_format("a process speaks version %u of watch's protocol, and the monitor "
                                        "version %u; install this collcheck on every host",
                                        theirs.version, ours.version));
    else
        return p->speaks_protocol = true;
    cc_connection_close(&p->connection);
    return false;
}

void cc_monitor_hear(cc_monitor *m, cc_process *p)
{
    static bool (*const hearers[])(cc_monitor *, cc_process *, cc_message *) = {
        [CC_EVENT_HELLO] = hear_hello,         [CC_EVENT_SITE] = hear_site,
        [CC_EVENT_JOIN] = hear_join,           [CC_EVENT_LEAVE] = hear_leave,
        [CC_EVENT_DEFINE] = hear_define,       [CC_EVENT_CALL] = hear_call,
        [CC_EVENT_FAULT] = hear_fault,         [CC_EVENT_STATUS] = hear_status,
        [CC_EVENT_CONTENTS] = hear_contents,   [CC_EVENT_CAPTURE] = hear_capture,
        [CC_EVENT_UNCHECKED] = hear_unchecked, [CC_EVENT_END] = hear_end,
        [CC_EVENT_EXIT] = hear_exit,           [CC_EVENT_SPAWNED] = hear_spawned,
        [CC_EVENT_UNWATCHED] = hear_unwatched, [CC_EVENT_UNMATCHED] = hear_unmatched,
        [CC_EVENT_RECOVERS] = hear_recovers,   [CC_EVENT_PROFILED] = hear_profiled,
        [CC_EVENT_TOPOLOGY] = hear_topology,   [CC_EVENT_PYTHON_SITE] = hear_python_site,
        [CC_EVENT_POST] = hear_post,           [CC_EVENT_RECEIPT] = hear_receipt,
        [CC_EVENT_UNPAIRED] = hear_unpaired,   [CC_EVENT_AWAITED] = hear_awaited,
        [CC_EVENT_THREADS] = hear_threads,     [CC_EVENT_RETURNED] = hear_returned,
        [CC_EVENT_LEAK] = hear_leak,           [CC_EVENT_SUMMARY] = hear_summary,
        [CC_EVENT_VARIABLE] = hear_variable,   [CC_EVENT_POLLED] = hear_polled};
    cc_message message;

    while (cc_connection_next(&p->connection, &message)) {
        const size_t event = message.type;

        if (p->is_unwatched) /* its other threads may not have noticed yet */
            continue;
        if (event < CC_COUNT_OF(hearers) &&
            (p->greeted || event == CC_EVENT_HELLO || event == CC_EVENT_UNWATCHED) &&
            hearers[event](m, p, &message))
            continue;
        cc_json_add_once(m->doubts,
                         json_string("a process sent garbled events; its memory may have been overwritten"));
        cc_connection_close(&p->connection);
    }
}
