/* Lines up the members' calls on each channel, and applies the matching rules. */
#include "harness/watch/monitor/monitor.h"

#include "oracles/model/hash.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

/* Past this many calls, a member that has never shown itself is not waited for. */
enum { MOST_BACKLOG = 1 << 18 };

enum { FIRST_LOG_CAPACITY = 8 }; /* a power of two */

void cc_definition_release(cc_call_definition *definition)
{
    if (definition && !--definition->holders)
        free(definition);
}

cc_member *cc_member_at(const cc_process *p, uint32_t comm_slot)
{
    return comm_slot < p->comm_slot_capacity ? p->comm_slots[comm_slot] : NULL;
}

cc_member *cc_member_for(const cc_process *p, cc_call_place place)
{
    cc_member *member = cc_member_at(p, place.comm_slot);

    return member && (uint32_t)member->channel->key == place.channel ? member : NULL;
}

const cc_logged_call *cc_call_at(const cc_member *member, uint64_t number)
{
    return number > member->dropped && number <= member->calls ? &member->log[number & (member->capacity - 1)]
                                                               : NULL;
}

static cc_channel **link_to(cc_monitor *m, int world, uint64_t id)
{
    const uint64_t key = cc_mix(id, (uint64_t)world);
    cc_channel **link = &m->channels[key % CC_CHANNEL_BUCKETS];

    while (*link && ((*link)->key != id || (*link)->world != world))
        link = &(*link)->next;
    return link;
}

cc_channel *cc_find_channel(cc_monitor *m, int world, uint64_t id)
{
    return *link_to(m, world, id);
}

void cc_drop_calls(cc_channel *channel, uint64_t through)
{
    for (cc_member *member = channel->members; member < channel->members + channel->size; member++)
        while (member->dropped < through && member->dropped < member->calls)
            cc_definition_release(member->log[++member->dropped & (member->capacity - 1)].definition);
}

static void remove_channel(cc_channel **link)
{
    cc_channel *channel = *link;

    *link = channel->next;
    cc_drop_calls(channel, UINT64_MAX);
    for (int rank = 0; rank < channel->size; rank++) {
        free(channel->members[rank].log);
        free(channel->members[rank].neighbour_ranks);
    }
    free(channel->odd_calls);
    free(channel);
}

void cc_call_log_free(cc_monitor *m)
{
    for (size_t i = 0; i < CC_CHANNEL_BUCKETS; i++)
        while (m->channels[i])
            remove_channel(&m->channels[i]);
}

static bool is_spent(const cc_channel *channel)
{
    return channel->gone == channel->size && !channel->kept && !channel->holders &&
           (channel->stopped_matching || (channel->launched == channel->matched && !channel->ahead));
}

/* A later job can use an id again, as under NCCL_COMM_ID, before a review has seen the first one's streams
 * end. */
static cc_channel **link_for_join(cc_monitor *m, int world, uint64_t id)
{
    cc_channel **link = link_to(m, world, id);

    if (!*link || (*link)->gone < (*link)->size)
        return link;
    cc_streams_review(m);
    if (is_spent(*link))
        remove_channel(link);
    return link_to(m, world, id);
}

void cc_call_log_join(cc_monitor *m, cc_process *p, const cc_event_join *join)
{
    cc_channel **link = link_for_join(m, p->world, join->channel), *channel = *link;
    const size_t known_slots = p->comm_slot_capacity;

    p->comm_slots =
        cc_reserve(p->comm_slots, &p->comm_slot_capacity, join->comm_slot + 2, sizeof(cc_member *));
    memset(p->comm_slots + known_slots, 0, (p->comm_slot_capacity - known_slots) * sizeof(cc_member *));
    if (!channel) {
        channel = *link = cc_alloc(1, sizeof *channel + (size_t)join->size * sizeof(cc_member));
        *channel = (cc_channel){.key = join->channel,
                                .rules = p->hello.rules,
                                .world = p->world,
                                .size = join->size,
                                .split = join->split,
                                .profiled = join->profiled};
        memcpy(channel->backend, join->backend, sizeof channel->backend);
        m->channels_made++;
    }
    if (channel->size != join->size || channel->members[join->rank].process) {
        cc_json_add_once(
            m->doubts,
            json_string(channel->profiled
                            ? "NCCL gave several communicators one id, so the profiler plugin could not tell "
                              "them apart"
                            : "the members of a communicator disagree on its size or on their ranks"));
        channel->stopped_matching |= channel->profiled;
        return;
    }
    if (!*channel->name || !join->rank)
        memcpy(channel->name, join->name, sizeof channel->name);
    channel->members[join->rank].process = p;
    channel->members[join->rank].channel = channel;
    p->comm_slots[join->comm_slot] = &channel->members[join->rank];
    if (!cc_carries_messages(channel))
        p->calls_at_join = p->calls;
}

/* Does its leaving settle that it has not made the next call? */
static bool is_done(const cc_member *member)
{
    return member->left && (!member->channel->profiled || member->channel->abandoned || member->blamed);
}

cc_description cc_description_of(const cc_monitor *m, const cc_call_definition *definition)
{
    const cc_event_definition *is = &definition->is;

    return (cc_description){.head = is->head,
                            .send = {definition->payloads, is->blocks[0]},
                            .receive = {definition->payloads + is->blocks[0], is->blocks[1]},
                            .other = *is->other ? is->other : NULL,
                            .unknown = is->invalid,
                            .details = cc_details_of(definition),
                            .shown_as = cc_site_through(&m->sites, definition->site_number)};
}

/* May members lack this call? In PyTorch, one that leaves without it makes the others' calls fail. So there,
 * only a failure before the call is an excuse. */
static bool excuses_absence(const cc_channel *channel, uint64_t number)
{
    for (const cc_member *member = channel->members;
         channel->rules == CC_TORCH_RULES && member < channel->members + channel->size; member++)
        if (member->calls < number && member->process &&
            (member->left ? member->leaving.abandoned : member->process->connection.fd < 0))
            return true;
    return channel->rules != CC_TORCH_RULES && channel->abandoned;
}

/* PyTorch refuses some calls on the spot, and the generation counts those. Unless it has refused the same on
 * all ranks, their calls can no longer be lined up. */
static bool is_out_of_step(const cc_channel *channel, const cc_mismatch *mismatch)
{
    return channel->rules == CC_TORCH_RULES && mismatch->field == CC_FIELD_GENERATION;
}

/* After these, the ranks' later calls still line up. */
static bool is_in_arguments(const cc_mismatch *mismatch)
{
    return mismatch->field >= CC_FIELD_ROOT;
}

/* Returns whether the calls match. If not, matching stops on the channel, unless the user wants to go on. */
static bool judge(cc_monitor *m, cc_channel *channel, uint64_t number)
{
    cc_description *calls = cc_alloc((size_t)channel->size, sizeof *calls);
    const bool excuses = excuses_absence(channel, number);
    cc_mismatch mismatch;

    for (int rank = 0; rank < channel->size; rank++) {
        const cc_member *member = &channel->members[rank];
        const cc_logged_call *call = cc_call_at(member, number);

        calls[rank] = call ? cc_description_of(m, call->definition)
                           : (cc_description){.unknown = !is_done(member) || excuses};
        calls[rank].neighbours = member->neighbours;
    }

    const bool match = channel->split ? cc_match_inter_calls(calls, channel->size, channel->split, &mismatch)
                                      : cc_match_calls(channel->rules, calls, channel->size, &mismatch);
    channel->stopped_matching = !match && !(m->config->keeps_going && is_in_arguments(&mismatch));
    if (is_out_of_step(channel, &mismatch)) {
        cc_json_add_once(m->unchecked,
                         json_string("calls on a group after PyTorch refused one on only some ranks"));
        channel->abandoned = true;
    } else if (!match) {
        cc_find_mismatch(m, channel, number, &mismatch);
    } else if (channel->ahead == channel->size) {
        cc_add_to_workload(m, channel, calls);
    }
    cc_mismatch_free(&mismatch);
    free(calls);
    return match;
}

/* A program repeats itself, so most verdicts are known already. */
static bool judge_next(cc_monitor *m, cc_channel *channel)
{
    uint64_t definitions = (uint64_t)channel->split;

    for (int rank = 0; rank < channel->size; rank++) {
        const cc_logged_call *call = cc_call_at(&channel->members[rank], channel->matched + 1);

        definitions = cc_mix(definitions, call ? call->definition->serial : 0);
        /* The same calls can match on one topology, and not on another. */
        if (channel->members[rank].neighbour_ranks)
            definitions = cc_mix(definitions, channel->key);
    }

    uint64_t *remembered = &m->matches[definitions % CC_REMEMBERED_MATCHES];
    if (*remembered != definitions && !judge(m, channel, channel->matched + 1))
        return false;
    if (channel->ahead == channel->size)
        *remembered = definitions;
    return true;
}

/* Is there a next call, and nobody to wait for? `latest` has just made a call, or left. */
static bool is_due(const cc_channel *channel, const cc_member *latest)
{
    if (channel->ahead == channel->size || !channel->ahead)
        return channel->ahead > 0;

    const bool is_far_ahead = latest->calls >= channel->matched + MOST_BACKLOG;
    if (!channel->gone && !is_far_ahead)
        return false;
    for (int rank = 0; rank < channel->size; rank++) {
        const cc_member *member = &channel->members[rank];

        if (member->calls <= channel->matched && !is_done(member) && (member->process || !is_far_ahead))
            return false;
    }
    return true;
}

static void count_match(cc_monitor *m, cc_channel *channel)
{
    *(channel->members->process->c10d ? &m->matched_beneath_torch : &m->matched) += 1;
    if (channel->rules == CC_TORCH_RULES) {
        m->worlds[channel->world - 1].matched++;
        cc_look_for_swap(m, channel);
    }
}

static void advance(cc_monitor *m, cc_channel *channel, const cc_member *latest)
{
    while (!channel->stopped_matching && is_due(channel, latest)) {
        if (judge_next(m, channel) && channel->ahead == channel->size)
            count_match(m, channel);
        if (channel->stopped_matching)
            return;
        channel->matched++;
        channel->ahead = 0;
        for (int rank = 0; rank < channel->size; rank++)
            channel->ahead += channel->members[rank].calls > channel->matched;
        cc_streams_launch(m, channel);
    }
}

static void grow_log(cc_member *member)
{
    const uint64_t capacity = member->capacity ? 2 * member->capacity : FIRST_LOG_CAPACITY;
    cc_logged_call *log = cc_alloc(capacity, sizeof *log);

    for (uint64_t number = member->dropped + 1; number <= member->calls; number++)
        log[number & (capacity - 1)] = *cc_call_at(member, number);
    free(member->log);
    member->log = log;
    member->capacity = capacity;
}

void cc_call_log_call(cc_monitor *m, cc_member *member, cc_call_definition *definition, cc_event_after after)
{
    cc_channel *channel = member->channel;

    if (channel->stopped_matching)
        return;
    if (member->calls - member->dropped == member->capacity)
        grow_log(member);
    definition->holders++;
    member->log[++member->calls & (member->capacity - 1)] =
        (cc_logged_call){definition, ++member->process->calls, after};
    channel->ahead += member->calls == channel->matched + 1;
    cc_replay_call(member, definition);
    advance(m, channel, member);
}

void cc_call_log_leave(cc_monitor *m, cc_member *member, const cc_event_leave *leaving)
{
    cc_channel *channel = member->channel;

    member->left = true;
    member->leaving = *leaving;
    channel->abandoned |= leaving->abandoned;
    channel->gone++;
    advance(m, channel, member);

    cc_channel **link = is_spent(channel) ? link_to(m, channel->world, channel->key) : NULL;
    if (link && *link)
        remove_channel(link);
}

static void review_overdue(cc_monitor *m, cc_channel *channel)
{
    uint64_t most = 0, second = 0;

    for (int rank = 0; rank < channel->size; rank++) {
        const uint64_t calls = channel->members[rank].calls;

        second = calls > most ? most : calls > second ? calls : second;
        most = calls > most ? calls : most;
    }
    /* A call that only one has made can still be at odds with itself, or with a member that has left. */
    for (uint64_t number = channel->matched + 1; number <= most && number <= second + 1; number++)
        if (!judge(m, channel, number))
            break;
}

static bool all_still_wait(const cc_channel *channel)
{
    for (const cc_member *member = channel->members; member < channel->members + channel->size; member++) {
        const cc_logged_call *call = cc_call_at(member, channel->matched + 1);

        if (call && (member->left || member->process->connection.fd < 0 ||
                     call->order <= member->process->calls_at_join))
            return false;
    }
    return true;
}

void cc_call_log_report_leavers(cc_monitor *m)
{
    CC_EACH_CHANNEL (m, channel) {
        const bool blames = channel->profiled && channel->ahead && all_still_wait(channel);

        for (cc_member *member = channel->members; blames && member < channel->members + channel->size;
             member++)
            member->blamed = member->left && strcmp(member->leaving.by, CC_UNKNOWN_END) != 0;
    }
}

void cc_call_log_review(cc_monitor *m, double patience)
{
    cc_streams_review(m);
    cc_messages_review(m);
    cc_review_provisional_faults(m, false);
    cc_replay_review(m, false);
    CC_EACH_CHANNEL (m, channel) {
        if (!channel->ahead || channel->seen_matched != channel->matched + 1) {
            channel->seen_matched = channel->ahead ? channel->matched + 1 : 0;
            channel->seen_at = m->now;
        }
        if (channel->ahead && !channel->stopped_matching && m->now - channel->seen_at >= patience) {
            review_overdue(m, channel);
            channel->seen_at = m->now;
        }
    }
    for (size_t i = 0; i < CC_CHANNEL_BUCKETS; i++)
        for (cc_channel **link = &m->channels[i]; *link;)
            if (is_spent(*link))
                remove_channel(link);
            else
                link = &(*link)->next;
}
