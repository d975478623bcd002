/* Pairs sends with receives.
 *
 * Messages with one communicator, sender, receiver and tag do not overtake each other, so each such route has
 * a queue of sends and one of receives. An open receive is paired only after its receipt, as it may yet be
 * cancelled. One with a wildcard is held back until that names its route, and so is every later one that it
 * could have taken the message from. */
#include "harness/watch/monitor/monitor.h"

#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { RECEIVES, SENDS, MOST_UNPAIRED = 1 << 20 };

typedef struct {
    cc_channel *channel;
    int from, to, tag;
} route;

typedef struct cc_queue {
    struct cc_queue *next;
    route route;
    cc_posts sides[2];
    size_t counts[2];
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

static size_t bucket_of(const cc_process *p, uint64_t number)
{
    return (cc_mix((uintptr_t)p, 0) + number) % CC_POST_BUCKETS;
}

cc_post *cc_find_post(const cc_monitor *m, const cc_process *p, uint64_t number)
{
    cc_post *post = m->posts[bucket_of(p, number)];

    while (post && (post->number != number || post->member->process != p))
        post = post->next_in_bucket;
    return post;
}

void cc_post_release(cc_monitor *m, cc_post *post)
{
    if (--post->holders)
        return;

    cc_post **link = &m->posts[bucket_of(post->member->process, post->number)];
    while (*link != post)
        link = &(*link)->next_in_bucket;
    *link = post->next_in_bucket;
    if (post->partner)
        post->partner->partner = NULL;
    post->member->channel->holders--;
    cc_definition_release(post->definition);
    free(post);
}

static route route_of(const cc_post *post)
{
    const int own = cc_member_rank(post->member);

    return (route){post->member->channel, post->sends ? own : post->peer, post->sends ? post->peer : own,
                   post->tag};
}

static bool has_wildcard(const cc_post *post)
{
    return !post->sends && (post->peer == CC_ANY || post->tag == CC_ANY);
}

static queue **link_to(const cc_monitor *m, route r)
{
    const uint64_t key =
        cc_mix((uintptr_t)r.channel + (uint64_t)r.tag, (uint64_t)r.from << 32 | (uint32_t)r.to);
    queue **link = (queue **)&m->queues[key % CC_QUEUE_BUCKETS];

    while (*link && ((*link)->route.channel != r.channel || (*link)->route.from != r.from ||
                     (*link)->route.to != r.to || (*link)->route.tag != r.tag))
        link = &(*link)->next;
    return link;
}

/* Takes it out of its list, and frees a queue that is then empty. */
static void settle(cc_monitor *m, cc_post *post)
{
    cc_process *p = post->member->process;

    if (post->state == CC_HELD) {
        take_out(&p->held, post);
        p->held_behind -= !has_wildcard(post);
    } else {
        queue **link = link_to(m, route_of(post)), *q = *link;

        CC_ASSERT(q);
        take_out(&q->sides[post->sends], post);
        q->counts[post->sends]--;
        q->route.channel->members[q->route.to].incoming -= post->sends;
        if (!q->counts[SENDS] && !q->counts[RECEIVES]) {
            *link = q->next;
            m->queue_count--;
            free(q);
        }
    }
    post->state = CC_SETTLED;
    post->member->channel->unpaired--;
    cc_post_release(m, post);
}

/* It gets no partner. */
static void drop(cc_monitor *m, cc_post *post)
{
    post->is_released = true;
    settle(m, post);
}

static void judge(cc_monitor *m, const cc_post *send, const cc_post *receive)
{
    const uint64_t definitions = cc_mix(~send->definition->serial, receive->definition->serial);
    uint64_t *remembered = &m->matches[definitions % CC_REMEMBERED_MATCHES];

    if (*remembered == definitions)
        return;

    const cc_description sent = cc_description_of(m, send->definition),
                         expected = cc_description_of(m, receive->definition);
    const cc_field field = cc_match_message(send->member->channel->rules, &sent, &expected);
    if (field == CC_NO_FIELD)
        *remembered = definitions;
    else
        cc_find_message_mismatch(m, send, receive, field);
}

/* Without buffering, a wildcard might have got another message. So the replay waits for neither end of one.
 */
static void pair_all(cc_monitor *m, route r)
{
    for (const queue *q; (q = *link_to(m, r)) && q->counts[SENDS] && q->counts[RECEIVES] &&
                         !q->sides[RECEIVES].first->is_open;) {
        cc_post *send = q->sides[SENDS].first, *receive = q->sides[RECEIVES].first;

        judge(m, send, receive);
        m->messages++;
        send->partner = receive;
        receive->partner = send;
        send->is_released |= receive->is_replayed || receive->had_wildcard;
        receive->is_released |= send->is_replayed;
        settle(m, send);
        settle(m, receive);
    }
}

/* For a post that is in no list. */
static void enqueue(cc_monitor *m, cc_post *post)
{
    const route r = route_of(post);
    queue **link = link_to(m, r);

    if (!*link) {
        *link = cc_alloc(1, sizeof **link);
        (*link)->route = r;
        m->queue_count++;
    }
    post->state = CC_QUEUED;
    append(&(*link)->sides[post->sends], post);
    (*link)->counts[post->sends]++;
    r.channel->members[r.to].incoming += post->sends;
    if ((*link)->counts[!post->sends])
        pair_all(m, r);
}

static bool may_take(const cc_post *receive, route r)
{
    const route own = route_of(receive);

    return own.channel == r.channel && own.to == r.to && (own.from == CC_ANY || own.from == r.from) &&
           (own.tag == CC_ANY || own.tag == r.tag);
}

/* Among the held receives that were posted before `end`, which may be NULL. */
static bool any_may_take(const cc_post *end, route r)
{
    const cc_process *p = r.channel->members[r.to].process;

    for (const cc_post *receive = p ? p->held.first : NULL; receive && receive != end;
         receive = receive->next)
        if (may_take(receive, r))
            return true;
    return false;
}

void cc_messages_post(cc_monitor *m, cc_member *member, cc_call_definition *definition,
                      const cc_event_post *is)
{
    cc_process *p = member->process;
    cc_post *post = cc_alloc(1, sizeof *post), **bucket = &m->posts[bucket_of(p, p->posts)];

    *post = (cc_post){.next_in_bucket = *bucket,
                      .member = member,
                      .definition = definition,
                      .number = p->posts,
                      .order = p->calls + 1,
                      .peer = is->peer,
                      .tag = is->tag,
                      .holders = 1 + (is->is_open != 0),
                      .sends = is->sends,
                      .is_open = is->is_open,
                      .is_synchronous = is->is_synchronous};
    post->is_released = post->had_wildcard = has_wildcard(post);
    *bucket = post;
    definition->holders++;
    member->channel->holders++;
    member->channel->unpaired++;
    cc_replay_post(post);
    if (is->is_awaited)
        cc_replay_wait_for_post(post);
    if (has_wildcard(post) || (!post->sends && any_may_take(NULL, route_of(post)))) {
        p->held_behind += !has_wildcard(post);
        append(&p->held, post);
    } else {
        enqueue(m, post);
    }
    if (member->channel->unpaired > MOST_UNPAIRED)
        cc_messages_give_up(m, member->channel);
}

/* `post` is the first of the held receives that something has changed for; or NULL. */
static void release_held(cc_monitor *m, cc_process *p, cc_post *post)
{
    for (cc_post *next; p->held_behind && post; post = next) {
        next = post->next;
        if (!has_wildcard(post) && !any_may_take(post, route_of(post))) {
            take_out(&p->held, post);
            p->held_behind--;
            enqueue(m, post);
        }
    }
}

static void close_receive(cc_monitor *m, cc_post *post, const cc_event_receipt *receipt)
{
    cc_process *p = post->member->process;
    const bool got_one = receipt->source >= 0 && receipt->source < post->member->channel->size &&
                         receipt->tag != CC_ANY,
               was_held = post->state == CC_HELD;
    cc_post *changed = got_one ? post : post->next;

    post->is_refused = receipt->is_refused;
    if (!got_one) {
        drop(m, post);
    } else if (has_wildcard(post)) {
        post->peer = receipt->source;
        post->tag = receipt->tag;
        p->held_behind++;
    }
    if (was_held)
        release_held(m, p, changed);
    else
        pair_all(m, route_of(post));
}

void cc_messages_receipt(cc_monitor *m, cc_process *p, const cc_event_receipt *receipt)
{
    cc_post *post = cc_find_post(m, p, receipt->number);

    if (!post || !post->is_open)
        return;
    post->is_open = false;
    if (!post->sends && post->state != CC_SETTLED)
        close_receive(m, post, receipt);
    if (receipt->is_awaited)
        cc_replay_wait_for_post(post);
    cc_post_release(m, post);
}

void cc_messages_give_up(cc_monitor *m, cc_channel *channel)
{
    if (channel->is_unpaired)
        return;
    channel->is_unpaired = true;
    cc_json_add_once(m->unchecked,
                     json_string("the messages of a communicator, once it was in doubt which had arrived"));
    for (size_t bucket = 0; bucket < CC_POST_BUCKETS; bucket++) {
        for (cc_post *post = m->posts[bucket], *next; post; post = next) {
            next = post->next_in_bucket;
            if (post->member->channel == channel && post->state != CC_SETTLED)
                drop(m, post);
        }
    }
}

/* For a held receive. Returns how many there are, and gives one. */
static size_t find_sends_for(const cc_monitor *m, const cc_post *receive, const cc_post **send)
{
    size_t count = 0;

    for (size_t bucket = 0; receive->member->incoming && bucket < CC_QUEUE_BUCKETS; bucket++) {
        for (const queue *q = m->queues[bucket]; q; q = q->next) {
            if (q->counts[SENDS] > q->counts[RECEIVES] && may_take(receive, q->route)) {
                *send = q->counts[RECEIVES] ? NULL : q->sides[SENDS].first;
                count++;
            }
        }
    }
    return count;
}

bool cc_may_have_partner(const cc_monitor *m, const cc_post *post)
{
    if (post->state != CC_QUEUED)
        return post->state == CC_SETTLED || find_sends_for(m, post, &(const cc_post *){NULL});

    const queue *q = *link_to(m, route_of(post));
    CC_ASSERT(q);

    size_t others = q->counts[!post->sends];
    for (const cc_post *earlier = post->previous; others && earlier; earlier = earlier->previous)
        others--;
    return others || (post->sends && any_may_take(NULL, q->route));
}

/* A receive that nobody has waited for harms nobody. In PyTorch, the wait fails once the sender has left. */
static cc_post *find_never_paired(const queue *q)
{
    const bool sends = q->counts[SENDS] > q->counts[RECEIVES];
    const cc_channel *channel = q->route.channel;
    const cc_member *receiver = &channel->members[q->route.to],
                    *peer = sends ? receiver : &channel->members[q->route.from];

    if (!peer->left || peer->leaving.abandoned || q->counts[SENDS] == q->counts[RECEIVES])
        return NULL;
    if (channel->rules == CC_TORCH_RULES ? !sends && !(receiver->left && receiver->leaving.abandoned)
                                         : !sends || channel->abandoned)
        return NULL;
    return sends && any_may_take(NULL, q->route) ? NULL : q->sides[sends].last;
}

void cc_messages_review(cc_monitor *m)
{
    for (size_t bucket = 0; m->queue_count && bucket < CC_QUEUE_BUCKETS; bucket++) {
        for (queue **link = &m->queues[bucket]; *link;) {
            cc_post *post = find_never_paired(*link);

            if (post) {
                cc_find_unpaired(m, post);
                drop(m, post);
            } else {
                link = &(*link)->next;
            }
        }
    }
}

void cc_messages_judge_open(cc_monitor *m)
{
    for (size_t bucket = 0; bucket < CC_QUEUE_BUCKETS; bucket++)
        for (const queue *q = m->queues[bucket]; q; q = q->next)
            for (const cc_post *send = q->sides[SENDS].first, *receive = q->sides[RECEIVES].first;
                 send && receive; send = send->next, receive = receive->next)
                judge(m, send, receive);
    for (size_t i = 0; i < m->process_count; i++) {
        const cc_post *receive = m->processes[i]->held.first, *send = NULL;

        if (receive && find_sends_for(m, receive, &send) == 1 && send)
            judge(m, send, receive);
    }
}

void cc_messages_free(cc_monitor *m)
{
    for (size_t bucket = 0; bucket < CC_POST_BUCKETS; bucket++) {
        while (m->posts[bucket]) {
            // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a post leaves this bucket before it is freed
            if (m->posts[bucket]->state == CC_SETTLED)
                cc_post_release(m, m->posts[bucket]);
            else
                drop(m, m->posts[bucket]);
        }
    }
}
