/* Who waits for whom. A process is stuck only if everyone that could release it is stuck too. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_SHOWN = 4 };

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

static prospect prospect_of_post(const cc_monitor *m, const cc_post *post)
{
    if (!post || post->member->channel->abandoned || cc_may_have_partner(m, post))
        return SOME_MAY_COME;

    const cc_channel *channel = post->member->channel;
    const bool is_in_first_group = cc_member_rank(post->member) < channel->split;
    for (int rank = 0; rank < channel->size; rank++) {
        const cc_process *peer = channel->members[rank].process;
        const bool may_be_peer = post->peer == CC_ANY
                                     ? !channel->split || (rank < channel->split) != is_in_first_group
                                     : post->peer == rank;

        if (may_be_peer && (!peer || !peer->stuck))
            return SOME_MAY_COME;
    }
    return NONE_CAN_COME;
}

static prospect prospect_of(const cc_process *p, cc_call_place place)
{
    const cc_member *own = cc_member_for(p, place);
    prospect found = ALL_HAVE_ENTERED;

    /* After an error or a mismatch, the members' calls are no longer counted. */
    if (!own || own->channel->abandoned || own->channel->stopped_matching)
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

/* NULL also for a call. */
static const cc_post *post_at(const cc_monitor *m, const cc_process *p, cc_call_place place, uint64_t offset)
{
    return place.comm_slot == CC_POSTS ? cc_find_post(m, p, place.number + offset) : NULL;
}

static uint64_t count_at(const cc_process *p, cc_call_place place)
{
    return place.comm_slot == CC_POSTS ? 1 + cc_min_size(place.more_posts, p->posts) : 1;
}

/* The library may have buffered a standard send. So a wait is held up by one only if nothing else could be
 * why. */
static bool may_end(const cc_monitor *m, const cc_process *p, const cc_wait_need *need)
{
    bool all_are_hopeless = need->count > 0 && need->awaits != CC_AWAITS_MORE, one_holds_it_up = false;

    for (const cc_call_place *place = need->awaited; place < need->awaited + need->count; place++) {
        for (uint64_t i = 0; i < count_at(p, *place); i++) {
            const cc_post *post = post_at(m, p, *place, i);
            const bool is_hopeless = (place->comm_slot == CC_POSTS ? prospect_of_post(m, post)
                                                                   : prospect_of(p, *place)) == NONE_CAN_COME;

            all_are_hopeless &= is_hopeless;
            one_holds_it_up |= is_hopeless && (!post || !post->sends || post->is_synchronous);
        }
    }
    return need->awaits == CC_AWAITS_UNKNOWN ||
           !(all_are_hopeless || (one_holds_it_up && need->awaits != CC_AWAITS_ANY));
}

/* Starts from all that wait, and clears each that a cleared one could release. */
static void mark_stuck(const cc_monitor *m)
{
    for (size_t i = 0; i < m->process_count; i++) {
        cc_process *p = m->processes[i];

        p->stuck = !p->is_unwatched && (cc_is_running(p) ? is_known_to_wait(m, p) : is_out_for_good(m, p));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < m->process_count; i++) {
            cc_process *p = m->processes[i];

            for (int k = 0; p->stuck && cc_is_running(p) && k < p->status.wait_count; k++) {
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

static void describe_awaited_post(const cc_post *post, cc_text *text)
{
    const cc_process *peer = post->peer == CC_ANY ? NULL : post->member->channel->members[post->peer].process;

    cc_describe_post(post, text);
    cc_text_add(text, " on %s", post->member->channel->name);
    if (peer)
        cc_text_add(text, ", for rank %d", cc_process_rank(peer));
}

/* Returns the definition of the last. A post that has a partner is not what the process waits for. */
static const cc_call_definition *describe_need(const cc_monitor *m, const cc_process *p,
                                               const cc_wait_need *need, cc_text *text)
{
    const cc_call_definition *last = NULL;
    int shown = 0;

    for (const cc_call_place *place = need->awaited; place < need->awaited + need->count; place++) {
        for (uint64_t i = 0; i < count_at(p, *place); i++) {
            const cc_member *own = cc_member_for(p, *place);
            const cc_post *post = post_at(m, p, *place, i);

            if ((!own && (!post || cc_may_have_partner(m, post))) || ++shown > MOST_SHOWN)
                continue;
            cc_text_add(text, "%s", shown > 1 ? "; and on " : "");
            if (own)
                describe_awaited(own, place->number, text);
            else
                describe_awaited_post(post, text);
            last = !own                             ? post->definition
                   : cc_call_at(own, place->number) ? cc_call_at(own, place->number)->definition
                                                    : NULL;
        }
    }
    if (shown > MOST_SHOWN)
        cc_text_add(text, "; and on %d more", shown - MOST_SHOWN);
    return last;
}

static char *describe_wait(const cc_monitor *m, const cc_process *p, const cc_wait *wait)
{
    const char *through = cc_site_through(p->sites, cc_site_number(p, wait->site)),
               *name = through ? through : wait->name;
    cc_text calls = {0};
    const cc_call_definition *last =
        wait->need.awaits == CC_AWAITS_UNKNOWN ? NULL : describe_need(m, p, &wait->need, &calls);
    const bool is_in_that_call = last && strcmp(last->is.name, wait->name) == 0;
    char *text = is_in_that_call ? cc_format("waits in %s", cc_text_string(&calls))
                                 : cc_format("waits in %s%s%s", name, calls.length ? ", on " : "",
                                             cc_text_string(&calls));

    cc_text_free(&calls);
    return text;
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
    for (size_t comm_slot = 0, shown = 0; comm_slot < p->comm_slot_capacity && shown < MOST_SHOWN;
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
        if (m->processes[i]->world == world && cc_is_running(m->processes[i]))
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
    const int rank = cc_process_rank(p),
              waits = !cc_is_running(p) || is_silent(m, p) ? 0 : p->status.wait_count;

    if (p->ended)
        cc_add_to_group(groups, p, rank, cc_format("has come to %s", p->end.by), p->end.site, UINT64_MAX);
    else if (!waits)
        cc_add_to_group(groups, p, rank, describe_absence(m, p), p->status.last.site, UINT64_MAX);
    for (const cc_wait *wait = p->status.waits; wait < p->status.waits + waits; wait++)
        cc_add_to_group(groups, p, rank, describe_wait(m, p, wait), wait->site,
                        wait->need.awaits == CC_AWAITS_ALL && wait->need.awaited->comm_slot != CC_POSTS
                            ? p->calls
                            : UINT64_MAX);
}

bool cc_all_are_waiting(const cc_monitor *m)
{
    for (size_t i = 0; i < m->process_count; i++)
        if (cc_is_running(m->processes[i]) && !m->processes[i]->c10d && !is_known_to_wait(m, m->processes[i]))
            return false;
    return true;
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
        if (p->stuck && cc_is_running(p)) {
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
