/* Who waits for whom. A process is stuck only if everyone that could release it is stuck too. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

static bool is_gone(const cc_process *p)
{
    return p->ended || p->connection.fd < 0;
}

/* A lost connection is no proof of death. And after a death, the library may yet return an error to the
 * others. */
static bool is_out_for_good(const cc_monitor *m, const cc_process *p)
{
    const bool has_died = p->exits || (p->local_pid > 0 && kill(p->local_pid, 0) != 0 && errno == ESRCH);

    return p->ended || (has_died && !(p->world && m->worlds[p->world - 1].recovers));
}

static bool is_silent(const cc_monitor *m, const cc_process *p)
{
    return m->now - p->heard_at > CC_SILENCE_SECONDS;
}

/* A process that has been stopped may have had its message since it last spoke. */
static bool is_known_to_wait(const cc_monitor *m, const cc_process *p)
{
    const double one_status = 0.2;

    return p->status.all_waiting && !is_silent(m, p) && p->heard_at >= m->progress_at + one_status;
}

/* The starts of a persistent request have a channel of their own, which has a topology only if they use it.
 * To set one up, a library may need every member. */
static bool is_among_neighbours(const cc_member *own, uint64_t number)
{
    const cc_logged_call *call = own->neighbour_ranks ? cc_call_at(own, number) : NULL;
    const cc_event_definition *is = call ? &call->definition->is : NULL;

    return is && (strcmp(is->other, CC_START_OF_REQUEST) == 0 ||
                  (cc_is_neighbourhood(is->head.collective) && is->head.form != CC_PERSISTENT));
}

/* Can the member's call need that rank? One that is no neighbour holds no neighbourhood collective up. */
static bool may_need(const cc_member *own, uint64_t number, int rank)
{
    return !is_among_neighbours(own, number) || cc_place_of_peer(own->neighbours.sources, rank) >= 0 ||
           cc_place_of_peer(own->neighbours.destinations, rank) >= 0;
}

typedef enum { ALL_HAVE_ENTERED, SOME_MAY_COME, NONE_CAN_COME } prospect;

static prospect prospect_of_post(const cc_post *post)
{
    const cc_channel *channel = post ? post->member->channel : NULL;

    if (!post || channel->abandoned)
        return post ? SOME_MAY_COME : ALL_HAVE_ENTERED;
    for (int rank = 0; rank < channel->size; rank++) {
        const cc_member *peer = &channel->members[rank];

        if ((post->peer == CC_ANY || post->peer == rank) &&
            (!peer->process || !peer->process->stuck || cc_may_be_paired(post, peer)))
            return SOME_MAY_COME;
    }
    return NONE_CAN_COME;
}

static prospect prospect_of(const cc_process *p, cc_call_place place)
{
    const cc_member *own = cc_member_for(p, place);
    prospect found = ALL_HAVE_ENTERED;

    if (place.comm_slot == CC_POSTS)
        return prospect_of_post(cc_find_post(p, place.number));
    /* After an error, members no longer report their calls. */
    if (!own || own->channel->abandoned)
        return SOME_MAY_COME;
    for (int rank = 0; rank < own->channel->size; rank++) {
        const cc_member *member = &own->channel->members[rank];

        if (member->calls >= place.number || !may_need(own, place.number, rank))
            continue;
        if (!member->process || !member->process->stuck)
            return SOME_MAY_COME;
        found = NONE_CAN_COME;
    }
    return found;
}

static bool may_match(cc_transfers a, cc_transfers b, uint64_t among)
{
    return ((a.sends & b.receives) | (a.receives & b.sends)) & among;
}

/* A long message can be under way while both ends wait, also if the peer waits for something else. */
static bool may_serve(const cc_process *peer, const cc_wait_need *need)
{
    const bool needs_sender = need->awaits == CC_AWAITS_MESSAGE;

    for (int i = 0; peer && !is_gone(peer) && i < peer->status.wait_count; i++) {
        const cc_awaits awaits = peer->status.waits[i].need.awaits;

        if (awaits != CC_AWAITS_CALLS && (awaits != CC_AWAITS_MESSAGE || !needs_sender))
            return true;
    }
    return !peer || !peer->stuck || may_match(need->transfers, peer->status.posted, ~(uint64_t)CC_TO_SELF);
}

static bool may_serve_itself(const cc_process *p, const cc_wait_need *need)
{
    bool may = may_match(need->transfers, p->status.posted, CC_TO_SELF);

    for (int i = 0; i < p->status.wait_count; i++)
        may |= may_match(need->transfers, p->status.waits[i].need.transfers, CC_TO_SELF);
    return may;
}

static const cc_process *peer_of(const cc_process *p, const cc_wait_need *need)
{
    const cc_member *own = cc_member_for(p, need->awaited[0]);

    return own && need->peer >= 0 && need->peer < own->channel->size
               ? own->channel->members[need->peer].process
               : NULL;
}

static bool may_end(const cc_monitor *m, const cc_process *p, const cc_wait_need *need)
{
    int hopeless = 0;

    for (int i = 0; i < need->count; i++)
        hopeless += prospect_of(p, need->awaited[i]) == NONE_CAN_COME;
    if (need->awaits == CC_AWAITS_CALLS)
        return !hopeless;
    if (need->awaits == CC_AWAITS_UNKNOWN || hopeless < need->count || may_serve_itself(p, need) ||
        (p->world && need->transfers.receives & m->worlds[p->world - 1].under_way))
        return true;
    if (need->peer >= 0)
        return may_serve(peer_of(p, need), need);
    for (size_t i = 0; i < m->process_count; i++)
        if (m->processes[i] != p && m->processes[i]->world && may_serve(m->processes[i], need))
            return true;
    return !p->world || m->worlds[p->world - 1].joined < m->worlds[p->world - 1].size;
}

/* A send can complete long before its receiver is done with the message. Any imbalance counts, since a
 * cancelled receive looks like one that has completed. */
static uint64_t messages_under_way(const cc_monitor *m, int world)
{
    cc_message_balance sum = {0};
    uint64_t bits = 0;

    for (size_t i = 0; i < m->process_count; i++) {
        const cc_message_balance *own = &m->processes[i]->status.balance;

        if (m->processes[i]->world != world)
            continue;
        sum.in_all += own->in_all;
        for (size_t bit = 0; bit < CC_TRANSFER_BITS; bit++)
            sum.by_bit[bit] += own->by_bit[bit];
    }
    for (size_t bit = 0; sum.in_all && bit < CC_TRANSFER_BITS; bit++)
        bits |= (uint64_t)(sum.by_bit[bit] != 0) << bit;
    return bits;
}

/* Starts from all that wait, and clears each that a cleared one could release. */
static void mark_stuck(const cc_monitor *m)
{
    for (size_t i = 0; i < m->world_count; i++)
        m->worlds[i].under_way = messages_under_way(m, (int)i + 1);
    for (size_t i = 0; i < m->process_count; i++) {
        cc_process *p = m->processes[i];

        p->stuck = !p->is_unwatched && (is_gone(p) ? is_out_for_good(m, p) : is_known_to_wait(m, p));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < m->process_count; i++) {
            cc_process *p = m->processes[i];

            for (int k = 0; p->stuck && !is_gone(p) && k < p->status.wait_count; k++) {
                p->stuck = !may_end(m, p, &p->status.waits[k].need);
                changed |= !p->stuck;
            }
        }
    }
}

/* "call 3 on world, MPI_Barrier(), for ranks 1, 2". */
static void describe_awaited(const cc_member *own, uint64_t number, cc_text *text)
{
    const cc_channel *channel = own->channel;
    int *absent = cc_alloc((size_t)channel->size, sizeof *absent), unseen = 0;
    size_t count = 0;

    for (int rank = 0; rank < channel->size; rank++) {
        const cc_member *member = &channel->members[rank];

        if (member->calls >= number || !may_need(own, number, rank))
            continue;
        if (member->process)
            absent[count++] = cc_process_rank(member->process);
        unseen += !member->process;
    }
    cc_sort_ints(absent, count);
    cc_describe_logged(own, number, text);
    if (count) {
        cc_text_add(text, ", for rank%s ", cc_plural(count));
        cc_text_add_ranges(text, absent, count);
    }
    if (unseen)
        cc_text_add(text, ", for %d member%s not yet seen", unseen, cc_plural((unsigned)unseen));
    if (!count && !unseen)
        cc_text_add(text, ", which all %shave entered",
                    is_among_neighbours(own, number) ? "its neighbours " : "");
    free(absent);
}

static const cc_post *post_at(const cc_process *p, cc_call_place place)
{
    return place.comm_slot == CC_POSTS ? cc_find_post(p, place.number) : NULL;
}

static void describe_awaited_post(const cc_post *post, cc_text *text)
{
    const cc_process *peer = post->peer == CC_ANY ? NULL : post->member->channel->members[post->peer].process;

    cc_describe_post(post, text);
    cc_text_add(text, " on %s", post->member->channel->name);
    if (peer)
        cc_text_add(text, ", for rank %d", cc_process_rank(peer));
}

/* Is it a wait in the very call that it awaits, and not in MPI_Wait or the like? */
static bool is_in_awaited_call(const cc_process *p, const cc_wait *wait)
{
    const cc_member *own = cc_member_for(p, wait->need.awaited[0]);
    const cc_logged_call *call = own ? cc_call_at(own, wait->need.awaited[0].number) : NULL;
    const cc_post *post = post_at(p, wait->need.awaited[0]);
    const cc_call_definition *definition = call ? call->definition : post ? post->definition : NULL;

    return definition && strcmp(definition->is.name, wait->name) == 0;
}

static char *describe_wait(const cc_process *p, const cc_wait *wait)
{
    const cc_wait_need *need = &wait->need;
    const char *through = cc_site_through(p->sites, cc_map_get(&p->site_numbers, wait->site)),
               *name = through ? through : wait->name;
    cc_text calls = {0}, text = {0};

    if (need->awaits == CC_AWAITS_UNKNOWN)
        return cc_format("waits in %s", name);
    for (int i = 0; i < need->count; i++) {
        const cc_member *own = cc_member_for(p, need->awaited[i]);
        const cc_post *post = post_at(p, need->awaited[i]);

        if ((own || post) && calls.length)
            cc_text_add(&calls, "; and on ");
        if (post)
            describe_awaited_post(post, &calls);
        if (own)
            describe_awaited(own, need->awaited[i].number, &calls);
    }
    if (is_in_awaited_call(p, wait))
        cc_text_add(&text, "waits in %s", cc_text_string(&calls));
    else
        cc_text_add(&text, "waits in %s%s%s", name, calls.length ? ", on " : "", cc_text_string(&calls));

    const cc_process *peer = peer_of(p, need);
    if (peer)
        cc_text_add(&text, ", for rank %d", cc_process_rank(peer));
    cc_text_free(&calls);
    return text.bytes;
}

/* Outside the library, or polling. It may have posted calls that others have not. */
static char *describe_absence(const cc_monitor *m, const cc_process *p)
{
    cc_text text = {0};

    if (p->is_unwatched)
        return cc_copy_string("is no longer watched");
    cc_text_add(&text, "%s",
                p->connection.fd < 0 ? "has died"
                : is_silent(m, p)    ? "is stopped or cut off"
                                     : "waits in no call that is watched");
    for (size_t comm_slot = 0, shown = 0; comm_slot < p->comm_slot_capacity && shown < CC_MOST_AWAITED;
         comm_slot++) {
        const cc_member *own = p->comm_slots[comm_slot];

        if (own && own->calls > own->channel->matched) {
            cc_text_add(&text, "%s", shown++ ? "; and " : "; has posted ");
            describe_awaited(own, own->channel->matched + 1, &text);
        }
    }
    if (*p->status.last.name)
        cc_text_add(&text, "; was last seen in %s", p->status.last.name);
    return text.bytes;
}

/* A job that has ended whole is of no interest. */
static bool world_is_over(const cc_monitor *m, int world)
{
    for (size_t i = 0; i < m->process_count; i++)
        if (m->processes[i]->world == world && !is_gone(m->processes[i]))
            return false;
    return true;
}

static int by_rank(const void *a, const void *b)
{
    const int first = cc_process_rank(*(cc_process *const *)a),
              second = cc_process_rank(*(cc_process *const *)b);

    return (first > second) - (first < second);
}

static void add_location(cc_rank_groups *groups, const cc_monitor *m, const cc_process *p)
{
    const int rank = cc_process_rank(p), waits = is_gone(p) || is_silent(m, p) ? 0 : p->status.wait_count;

    if (p->ended)
        cc_add_to_group(groups, p, rank, cc_format("has come to %s", p->end.by), p->end.site, UINT64_MAX);
    else if (!waits)
        cc_add_to_group(groups, p, rank, describe_absence(m, p), p->status.last.site, UINT64_MAX);
    for (const cc_wait *wait = p->status.waits; wait < p->status.waits + waits; wait++)
        cc_add_to_group(groups, p, rank, describe_wait(p, wait), wait->site,
                        wait->need.awaits == CC_AWAITS_CALLS ? p->calls : UINT64_MAX);
}

cc_rank_groups cc_analyse_stall(cc_monitor *m)
{
    cc_rank_groups groups = {0};
    cc_rank_list stuck = {0};
    const cc_process *example = NULL;
    cc_process **sorted = cc_alloc(m->process_count, sizeof(cc_process *));

    mark_stuck(m);
    for (size_t i = 0; i < m->process_count; i++)
        sorted[i] = m->processes[i];
    qsort(sorted, m->process_count, sizeof(cc_process *), by_rank);
    for (size_t i = 0; i < m->process_count; i++) {
        const cc_process *p = sorted[i];

        if (p->c10d && !p->c10d->ended && (p->c10d->stuck || !p->status.wait_count))
            continue;
        if (p->greeted && !world_is_over(m, p->world) && !cc_is_superseded(m, p))
            add_location(&groups, m, p);
        if (p->stuck && !is_gone(p)) {
            cc_rank_list_add(&stuck, cc_process_rank(p));
            example = p;
        }
    }
    free(sorted);
    if (!stuck.count)
        return groups;

    char *sentence = cc_format("%zu rank%s for others that can never come", stuck.count,
                               stuck.count == 1 ? " waits" : "s wait");
    cc_find_deadlock(m, example, sentence, stuck, groups);
    free(sentence);
    return (cc_rank_groups){0};
}
