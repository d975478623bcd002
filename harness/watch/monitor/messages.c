/* Pairs sends with receives.
 *
 * Messages with one communicator, sender, receiver and tag do not overtake each other, so each such route has
 * a queue, which holds either sends or receives. An open receive is held back until its receipt names its
 * route. So is every later one that it could have taken the message from. */
#include "harness/watch/monitor/monitor.h"

#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>

typedef struct {
    const cc_channel *channel;
    int from, to, tag;
} route;

typedef struct cc_queue {
    struct cc_queue *next;
    route route;
    cc_post *first, *last;
} queue;

static void append(cc_posts *list, cc_post *post)
{
    post->previous = list->last;
    post->next = NULL;
    *(list->last ? &list->last->next : &list->first) = post;
    list->last = post;
}

static void take_out(cc_posts *list, const cc_post *post)
{
    *(post->previous ? &post->previous->next : &list->first) = post->next;
    *(post->next ? &post->next->previous : &list->last) = post->previous;
}

static void free_post(cc_post *post)
{
    post->member->channel->posts--;
    cc_definition_release(post->definition);
    free(post);
}

static route route_of(const cc_post *post)
{
    const int own = cc_member_rank(post->member);

    return (route){post->member->channel, post->sends ? own : post->peer, post->sends ? post->peer : own,
                   post->tag};
}

static queue **link_to(cc_monitor *m, route r)
{
    const uint64_t key =
        cc_mix((uintptr_t)r.channel + (uint64_t)r.tag, (uint64_t)r.from << 32 | (uint32_t)r.to);
    queue **link = &m->queues[key % CC_QUEUE_BUCKETS];

    while (*link && ((*link)->route.channel != r.channel || (*link)->route.from != r.from ||
                     (*link)->route.to != r.to || (*link)->route.tag != r.tag))
        link = &(*link)->next;
    return link;
}

/* Frees the queue if that empties it. */
static cc_post *take_first(cc_monitor *m, queue **link)
{
    queue *q = *link;
    cc_post *post = q->first;

    take_out(&post->member->process->queued, post);
    q->first = post->next_in_queue;
    if (!q->first) {
        *link = q->next;
        m->queue_count--;
        free(q);
    }
    return post;
}

static void judge(cc_monitor *m, const cc_post *send, const cc_post *receive)
{
    const uint64_t definitions = cc_mix(~send->definition->serial, receive->definition->serial);
    uint64_t *remembered = &m->matches[definitions % CC_REMEMBERED_MATCHES];

    if (*remembered == definitions)
        return;
    *remembered = definitions;

    const cc_description sent = cc_description_of(m, send->definition),
                         expected = cc_description_of(m, receive->definition);
    const cc_field field = cc_match_message(send->member->channel->rules, &sent, &expected);
    if (field != CC_NO_FIELD)
        cc_find_message_mismatch(m, send, receive, field);
}

/* Takes a post that is in no list. */
static void pair_or_queue(cc_monitor *m, cc_post *post)
{
    queue **link = link_to(m, route_of(post));

    if (*link && (*link)->first->sends != post->sends) {
        cc_post *other = take_first(m, link);

        judge(m, post->sends ? post : other, post->sends ? other : post);
        m->messages++;
        free_post(other);
        free_post(post);
        return;
    }
    if (!*link) {
        *link = cc_alloc(1, sizeof **link);
        (*link)->route = route_of(post);
        m->queue_count++;
    }
    *((*link)->first ? &(*link)->last->next_in_queue : &(*link)->first) = post;
    (*link)->last = post;
    append(&post->member->process->queued, post);
}

static bool may_take(const cc_post *receive, route r)
{
    const route own = route_of(receive);

    return own.channel == r.channel && own.to == r.to && (own.from == CC_ANY || own.from == r.from) &&
           (own.tag == CC_ANY || own.tag == r.tag);
}

/* Among the held receives that were posted before `end`, which may be NULL. */
static bool any_may_take(const cc_process *p, const cc_post *end, route r)
{
    for (const cc_post *receive = p->held.first; receive && receive != end; receive = receive->next)
        if (may_take(receive, r))
            return true;
    return false;
}

void cc_messages_post(cc_monitor *m, cc_member *member, cc_call_definition *definition,
                      const cc_event_post *is)
{
    cc_process *p = member->process;
    cc_post *post = cc_alloc(1, sizeof *post);

    *post = (cc_post){.member = member,
                      .definition = definition,
                      .number = p->posts,
                      .order = p->calls + 1,
                      .peer = is->peer,
                      .tag = is->tag,
                      .sends = is->sends,
                      .is_open = is->is_open};
    definition->holders++;
    member->channel->posts++;
    if (post->is_open || (!post->sends && any_may_take(p, NULL, route_of(post)))) {
        p->held_behind += !post->is_open;
        append(&p->held, post);
    } else {
        pair_or_queue(m, post);
    }
}

static cc_post *find_in(const cc_posts *list, uint64_t number)
{
    cc_post *post = list->first;

    while (post && post->number != number)
        post = post->next;
    return post;
}

void cc_messages_receipt(cc_monitor *m, cc_process *p, const cc_event_receipt *receipt)
{
    cc_post *post = find_in(&p->held, receipt->number), *next = post;

    if (!post || !post->is_open)
        return;
    if (receipt->source < 0 || receipt->source >= post->member->channel->size) {
        next = post->next;
        take_out(&p->held, post);
        free_post(post);
    } else {
        post->peer = receipt->source;
        post->tag = receipt->tag;
        post->is_open = false;
        p->held_behind++;
    }
    while (p->held_behind && (post = next)) {
        next = post->next;
        if (!post->is_open && !any_may_take(p, post, route_of(post))) {
            take_out(&p->held, post);
            p->held_behind--;
            pair_or_queue(m, post);
        }
    }
}

const cc_post *cc_find_post(const cc_process *p, uint64_t number)
{
    const cc_post *post = find_in(&p->held, number);

    return post ? post : find_in(&p->queued, number);
}

bool cc_may_be_paired(const cc_post *post, const cc_member *peer)
{
    if (post->sends)
        return any_may_take(peer->process, NULL, route_of(post));
    for (const cc_post *other = peer->process->queued.first; other; other = other->next)
        if (other->sends && may_take(post, route_of(other)))
            return true;
    return false;
}

/* A receive that nobody has waited for harms nobody. In PyTorch, the wait fails once the sender has left. */
static bool is_never_paired(const cc_post *post)
{
    const cc_member *own = post->member, *peer = &own->channel->members[post->peer];

    if (!peer->left || peer->leaving.abandoned)
        return false;
    return post->sends ? !cc_may_be_paired(post, peer) : own->left && own->leaving.abandoned;
}

void cc_messages_review(cc_monitor *m)
{
    for (size_t bucket = 0; m->queue_count && bucket < CC_QUEUE_BUCKETS; bucket++) {
        for (queue **link = &m->queues[bucket]; *link;) {
            if (is_never_paired((*link)->first)) {
                cc_post *post = take_first(m, link);

                cc_find_unpaired(m, post);
                free_post(post);
            } else {
                link = &(*link)->next;
            }
        }
    }
}

void cc_messages_free(cc_monitor *m)
{
    for (size_t bucket = 0; bucket < CC_QUEUE_BUCKETS; bucket++)
        while (m->queues[bucket])
            free_post(take_first(m, &m->queues[bucket]));
    for (size_t i = 0; i < m->process_count; i++) {
        for (cc_post *post = m->processes[i]->held.first, *next; post; post = next) {
            next = post->next;
            free_post(post);
        }
    }
}
