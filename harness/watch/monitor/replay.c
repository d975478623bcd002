/* Finds the deadlocks that only buffering has hidden.
 *
 * Rule:   a correct program also ends if no send is buffered, and no rank leaves a collective before all have
 *         entered it. So each process's steps are replayed under those terms, with the partners that its
 *         messages really had. A cycle of waits is a potential deadlock.
 * Limits: without buffering, a wildcard, a test or a probe might have had another outcome, and the program
 *         have taken another path. So from there through its next blocking collective, a process waits for
 *         nothing. Nor does one with several calling threads, or any in a neighbourhood or empty collective.
 * Source: MPI 4.0, sections 3.5 and 6.14. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

/* Past this many steps, a process no longer waits for what is not known; and past twice as many, for nothing.
 */
enum { MOST_STEPS = 1 << 18, FIRST_CAPACITY = 16 };

typedef struct cc_step {
    cc_post *post; /* or NULL, for a call: */
    cc_member *member;
    cc_call_definition *definition; /* NULL unless the call itself waits */
    uint64_t number;
    bool begins, waits;
} step;

static step *step_at(const cc_steps *steps, size_t index)
{
    return &steps->at[(steps->first + index) & (steps->capacity - 1)];
}

static void add_step(cc_steps *steps, step s)
{
    s.waits &= !steps->has_polled;
    if (steps->count == steps->capacity) {
        const size_t capacity = steps->capacity ? 2 * steps->capacity : FIRST_CAPACITY;
        step *grown = cc_alloc(capacity, sizeof *grown);

        for (size_t i = 0; i < steps->count; i++)
            grown[i] = *step_at(steps, i);
        free(steps->at);
        *steps = (cc_steps){grown, 0, steps->count, capacity, steps->has_polled};
    }
    *step_at(steps, steps->count++) = s;
}

static void add_post_step(cc_post *post, bool waits)
{
    if (post->member->channel->rules != CC_MPI_RULES)
        return;
    post->holders++;
    add_step(&post->member->process->steps, (step){.post = post, .begins = !waits, .waits = waits});
}

void cc_replay_poll(cc_process *p)
{
    p->steps.has_polled = true;
}

void cc_replay_post(cc_post *post)
{
    if (post->had_wildcard)
        cc_replay_poll(post->member->process);
    add_post_step(post, false);
}

void cc_replay_wait_for_post(cc_post *post)
{
    if (post->had_wildcard)
        cc_replay_poll(post->member->process);
    add_post_step(post, true);
}

/* Libraries return from such a call at once. */
static bool is_empty(const cc_call_definition *definition)
{
    const cc_event_definition *is = &definition->is;

    for (int i = 0; i < is->blocks[0] + is->blocks[1]; i++)
        if (definition->payloads[i].count)
            return false;
    return is->blocks[0] || is->blocks[1];
}

void cc_replay_call(cc_member *member, cc_call_definition *definition)
{
    const cc_event_definition *is = &definition->is;
    const bool waits =
        is->head.form == CC_BLOCKING && !member->neighbour_ranks && !is->invalid && !is_empty(definition);

    if (member->channel->rules != CC_MPI_RULES)
        return;
    member->channel->holders++;
    definition->holders += waits;
    add_step(&member->process->steps,
             (step){NULL, member, waits ? definition : NULL, member->calls, true, waits});
    member->process->steps.has_polled &= !waits;
}

void cc_replay_wait_for_call(cc_member *member, uint64_t number)
{
    if (member->channel->rules != CC_MPI_RULES || member->neighbour_ranks || number > member->calls)
        return;
    member->channel->holders++;
    add_step(&member->process->steps, (step){.member = member, .number = number, .waits = true});
}

static void begin_call(cc_member *member)
{
    cc_channel *channel = member->channel;

    channel->replayed_ahead += ++member->replayed == channel->replayed + 1;
    while (channel->replayed_ahead == channel->size) {
        channel->replayed++;
        channel->replayed_ahead = 0;
        for (int rank = 0; rank < channel->size; rank++)
            channel->replayed_ahead += channel->members[rank].replayed > channel->replayed;
    }
}

static void begin(step *s)
{
    s->begins = false;
    if (!s->post) {
        begin_call(s->member);
        return;
    }
    s->post->is_replayed = true;
    if (s->post->partner)
        s->post->partner->is_released = true;
}

static bool must_wait(const cc_process *p, const step *s)
{
    const cc_channel *channel = (s->post ? s->post->member : s->member)->channel;

    if (!s->waits || p->is_threaded || channel->abandoned)
        return false;
    return s->post ? !s->post->is_released : channel->replayed < s->number && !channel->stopped_matching;
}

static void end_step(cc_monitor *m, cc_steps *steps)
{
    const step *s = step_at(steps, 0);

    if (s->post) {
        cc_post_release(m, s->post);
    } else {
        s->member->channel->holders--;
        cc_definition_release(s->definition);
    }
    steps->first++;
    steps->count--;
}

/* The process whose step holds up the one that `p` stands at. NULL if that is not known, or if the real call
 * may be waiting too. */
static cc_process *awaited_by(const cc_process *p)
{
    const step *s = p->steps.count ? step_at(&p->steps, 0) : NULL;

    if (!s || s->post)
        return s && s->post->partner ? s->post->partner->member->process : NULL;

    const cc_channel *channel = s->member->channel;
    for (const cc_member *other = channel->members; other < channel->members + channel->size; other++)
        if (other->replayed < s->number && other->calls >= s->number)
            return other->process;
    return NULL;
}

static bool advance(cc_monitor *m, cc_process *p)
{
    bool moved = false;

    while (p->steps.count) {
        step *s = step_at(&p->steps, 0);

        moved |= s->begins;
        if (s->begins)
            begin(s);
        if (must_wait(p, s) &&
            (p->steps.count < MOST_STEPS || (p->steps.count / 2 < MOST_STEPS && awaited_by(p))))
            break;
        end_step(m, &p->steps);
    }
    return moved;
}

void cc_replay_advance(cc_monitor *m)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < m->process_count; i++)
            moved |= advance(m, m->processes[i]);
    }
}

static void add_to_cycle(const cc_process *p, const cc_process *awaited, cc_rank_groups *groups)
{
    const step *s = step_at(&p->steps, 0);
    const cc_call_definition *definition = s->post ? s->post->definition : s->definition;
    cc_text what = {0};

    cc_text_add(&what, "would wait %s ",
                definition && definition->is.head.form == CC_BLOCKING ? "in" : "for");
    if (s->post) {
        cc_describe_post(s->post, &what);
        cc_text_add(&what, " on %s", s->post->member->channel->name);
    } else {
        cc_text_add(&what, "call %llu on %s%s", (unsigned long long)s->number, s->member->channel->name,
                    definition ? ", " : "");
        if (definition)
            cc_describe_definition(definition, s->member, &what);
    }
    cc_text_add(&what, ", for rank %d", cc_process_rank(awaited));
    cc_add_to_group(groups, p, cc_process_rank(p), what.bytes, definition ? definition->is.site : 0, 0);
}

static cc_process *lowest_in_cycle(cc_process *any)
{
    cc_process *lowest = any;

    for (cc_process *p = awaited_by(any); p && p != any; p = awaited_by(p))
        lowest = cc_process_rank(p) < cc_process_rank(lowest) ? p : lowest;
    return lowest;
}

/* Reports it, and lets its processes go on. */
static void break_cycle(cc_monitor *m, cc_process *start)
{
    cc_process **members = cc_alloc(m->process_count, sizeof(cc_process *)), *p = start;
    cc_rank_groups groups = {0};
    cc_rank_list ranks = {0};

    do {
        cc_process *awaited = awaited_by(p);

        CC_ASSERT(awaited);
        members[ranks.count] = p;
        cc_rank_list_add(&ranks, cc_process_rank(p));
        add_to_cycle(p, awaited, &groups);
        p = awaited;
    } while (p != start);
    for (size_t i = 0; i < ranks.count; i++)
        end_step(m, &members[i]->steps);
    cc_sort_ints(ranks.at, ranks.count);
    cc_find_hidden_deadlock(m, start, ranks, groups);
    free(members);
}

/* Floyd's search. */
static cc_process *cycle_from(const cc_process *p)
{
    cc_process *slow = awaited_by(p), *fast = slow ? awaited_by(slow) : NULL;

    while (slow && fast && fast != slow) {
        slow = awaited_by(slow);
        fast = awaited_by(fast);
        fast = fast ? awaited_by(fast) : NULL;
    }
    return slow ? fast : NULL;
}

void cc_replay_review(cc_monitor *m, bool is_end)
{
    for (bool moved = true; moved;) {
        cc_process *cycle = NULL;

        cc_replay_advance(m);
        for (size_t i = 0; !cycle && i < m->process_count; i++)
            cycle = cycle_from(m->processes[i]);
        if (cycle)
            break_cycle(m, lowest_in_cycle(cycle));
        moved = cycle;
        for (size_t i = 0; !moved && is_end && i < m->process_count; i++) {
            moved = m->processes[i]->steps.count && !awaited_by(m->processes[i]);
            if (moved)
                end_step(m, &m->processes[i]->steps);
        }
    }
}

void cc_replay_free(cc_monitor *m)
{
    for (size_t i = 0; i < m->process_count; i++) {
        while (m->processes[i]->steps.count)
            end_step(m, &m->processes[i]->steps);
        free(m->processes[i]->steps.at);
    }
}
