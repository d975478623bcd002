/* Collects the summaries of each call, until all members have sent theirs. */
#include "harness/watch/monitor/results.h"

#include "oracles/checksum/summary.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

/* Ranks that run far ahead, or never complete their calls, must not fill the memory. */
enum { MOST_BYTES = 1 << 28 };

typedef struct cc_unverified {
    struct cc_unverified *next;
    cc_channel *channel;
    uint64_t number;
    int arrived;
    size_t bytes;
    cc_call_summary parts[];
} unverified;

static void forget(cc_monitor *m, unverified **link)
{
    unverified *u = *link;

    for (int rank = 0; rank < u->channel->size; rank++) {
        cc_definition_release(u->parts[rank].definition);
        free(u->parts[rank].blocks);
    }
    u->channel->holders--;
    m->unverified_bytes -= u->bytes;
    *link = u->next;
    free(u);
}

/* With `blocks` NULL, it only counts them. False if they are garbled. */
static bool read_blocks(const cc_summarised_call *call, cc_message rest, cc_summarised_block *blocks,
                        size_t counts[2])
{
    cc_event_block last = {.block = -1};

    counts[0] = counts[1] = 0;
    for (cc_event_block is; rest.length; last = is) {
        if (!cc_message_take(&rest, &is, sizeof is) || !is.bytes || is.bytes > INT64_MAX / CC_MOST_SAMPLES ||
            (unsigned)is.is_output > 1 || is.is_output < last.is_output ||
            is.block <= (is.is_output == last.is_output ? last.block : -1))
            return false;

        const cc_summary_plan plan = cc_plan_summary(call, is.is_output, is.bytes);
        if (plan.summary_bytes > rest.length)
            return false;
        if (blocks)
            *blocks++ = (cc_summarised_block){is.block, {plan, rest.body}};
        counts[is.is_output]++;
        rest.body += plan.summary_bytes;
        rest.length -= plan.summary_bytes;
    }
    return true;
}

static bool is_sound(const cc_event_summary *is, cc_collective collective)
{
    if (is->type == CC_NO_ROW)
        return is->op == CC_NO_ROW && !cc_reduces(collective);
    if ((size_t)is->type >= cc_types.count || is->op == CC_NO_ROW)
        return (size_t)is->type < cc_types.count;

    const cc_op *op = (size_t)is->op < cc_ops.count ? cc_op_at((size_t)is->op) : NULL;
    return op && cc_reduces(collective) && !op->user_defined &&
           cc_op_applies(op, cc_type_at((size_t)is->type));
}

/* Returns how many bytes it has allocated; or 0 if the blocks are garbled. */
static size_t take_part(cc_call_summary *part, const cc_channel *channel, cc_collective collective,
                        const cc_message *message)
{
    const cc_summarised_call call = cc_summarised_call_of(&part->is, collective, channel->size);

    if (!read_blocks(&call, *message, NULL, part->counts))
        return 0;

    const size_t index_bytes = (part->counts[0] + part->counts[1]) * sizeof *part->blocks;
    part->blocks = cc_alloc(index_bytes + message->length + 1, 1);

    const cc_message copy = {.body =
                                 memcpy((char *)part->blocks + index_bytes, message->body, message->length),
                             .length = message->length};
    read_blocks(&call, copy, part->blocks, part->counts);
    return index_bytes + message->length + 1;
}

static unverified **link_to(cc_monitor *m, const cc_channel *channel, uint64_t number)
{
    unverified **link = &m->unverified[(channel->key + number) % CC_QUEUE_BUCKETS];

    while (*link && ((*link)->channel != channel || (*link)->number != number))
        link = &(*link)->next;
    return link;
}

static void make_room(cc_monitor *m)
{
    cc_json_add_once(m->unchecked,
                     json_string("the results of calls that some rank completed far too late, or never"));
    cc_verification_free(m);
}

bool cc_verify(cc_monitor *m, cc_process *p, const cc_event_summary *summary, const cc_message *message)
{
    cc_channel *channel = cc_find_channel(m, p->world, summary->channel);
    cc_call_definition *definition = p->slots[summary->slot];
    const int rank = summary->rank;

    if (!channel || channel->stopped_matching || rank < 0 || rank >= channel->size ||
        channel->members[rank].process != p)
        return true;
    if (m->unverified_bytes > MOST_BYTES)
        make_room(m);

    unverified **link = link_to(m, channel, summary->number);
    cc_call_summary part = {*summary, definition, NULL, {0}};
    size_t bytes =
        !is_sound(summary, definition->is.head.collective) || (*link && (*link)->parts[rank].definition)
            ? 0
            : take_part(&part, channel, definition->is.head.collective, message);
    if (!bytes)
        return false;
    if (!*link) {
        const size_t own_bytes = sizeof **link + (size_t)channel->size * sizeof part;

        *link = cc_alloc(own_bytes, 1);
        **link = (unverified){.channel = channel, .number = summary->number};
        channel->holders++;
        bytes += own_bytes;
    }
    definition->holders++;
    (*link)->parts[rank] = part;
    (*link)->bytes += bytes;
    m->unverified_bytes += bytes;
    if (++(*link)->arrived == channel->size) {
        cc_judge_results(m, channel, (*link)->parts);
        forget(m, link);
    }
    return true;
}

void cc_verification_free(cc_monitor *m)
{
    for (size_t bucket = 0; bucket < CC_QUEUE_BUCKETS; bucket++)
        while (m->unverified[bucket])
            forget(m, &m->unverified[bucket]);
}
