/* In words: which ranks made which call, where in the source, and what led there. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"

#include <stdlib.h>

enum { MOST_SHOWN_BLOCKS = 8 };

int cc_process_rank(const cc_process *p)
{
    for (size_t comm_slot = 0; p->hello.rank < 0 && comm_slot < p->comm_slot_capacity; comm_slot++)
        if (p->comm_slots[comm_slot])
            return cc_member_rank(p->comm_slots[comm_slot]);
    return p->hello.rank;
}

static void describe_side(const cc_payload *payloads, int count, const char *verb, cc_text *text)
{
    for (int i = 0; i < count && i < MOST_SHOWN_BLOCKS; i++) {
        const cc_signature *item = &payloads[i].item;

        cc_text_add_item(text, i ? " | " : ", ", "%s", i ? "" : verb);
        if (!payloads[i].count && !item->length) {
            cc_text_add(text, "nothing");
            continue;
        }
        cc_text_add(text, "%llu x ", (unsigned long long)payloads[i].count);
        if (item->length == 1) {
            cc_text_add(text, "%s", cc_type_at((size_t)item->element)->label.name);
            continue;
        }
        cc_text_add(text, "[");
        cc_signature_describe(item, text);
        cc_text_add(text, "]");
    }
    if (count > MOST_SHOWN_BLOCKS)
        cc_text_add(text, " | ...");
}

bool cc_carries_messages(const cc_channel *channel)
{
    return strstr(channel->name, "->");
}

/* A vector's shape and a plain layout go without saying. */
static void describe_details(const cc_call_definition *definition, cc_text *text)
{
    const cc_call_details *details = cc_details_of(definition);

    if (!details)
        return;
    if (strchr(details->shape, ','))
        cc_text_add_item(text, ", ", "shape %s", details->shape);
    if (*details->layout && strcmp(details->layout, "contiguous") != 0)
        cc_text_add_item(text, ", ", "%s", details->layout);
    if (*details->arguments)
        cc_text_add_item(text, ", ", "%s", details->arguments);
}

/* Takes `arguments`. What an object collective passes on are not its own. */
static void describe_function(const cc_call_definition *definition, const cc_member *member,
                              cc_text *arguments, cc_text *text)
{
    const char *through = cc_site_through(member->process->sites, definition->site_number);

    cc_text_add(text, "%s(%s)", through ? through : definition->is.name,
                through || definition->is.invalid ? "..." : cc_text_string(arguments));
    cc_text_free(arguments);
}

/* PyTorch's functions take ranks of the job, and MPI's those of the communicator. */
static void add_rank_in_job(const cc_channel *channel, int rank, cc_text *text)
{
    const cc_process *p =
        channel->rules == CC_TORCH_RULES && rank < channel->size ? channel->members[rank].process : NULL;

    if (p && p->hello.rank != rank)
        cc_text_add(text, " = the job's rank %d", p->hello.rank);
}

void cc_describe_post(const cc_post *post, cc_text *text)
{
    cc_text arguments = {0};

    describe_side(post->definition->payloads, post->definition->is.blocks[0], "", &arguments);
    describe_details(post->definition, &arguments);
    if (post->peer == CC_ANY)
        cc_text_add_item(&arguments, ", ", "from any rank");
    else
        cc_text_add_item(&arguments, ", ", "%s rank %d", post->sends ? "to" : "from", post->peer);
    if (post->peer != CC_ANY)
        add_rank_in_job(post->member->channel, post->peer, &arguments);
    if (post->tag == CC_ANY)
        cc_text_add(&arguments, ", any tag");
    else if (post->tag)
        cc_text_add(&arguments, ", tag %d", post->tag);
    describe_function(post->definition, post->member, &arguments, text);
}

void cc_describe_definition(const cc_call_definition *definition, const cc_member *member, cc_text *text)
{
    const cc_channel *channel = member->channel;
    const cc_event_definition *is = &definition->is;
    const bool one_count = channel->rules == CC_NCCL_RULES;
    const bool two_sides = !one_count && !cc_reduces(is->head.collective) && is->head.collective != CC_BCAST;
    cc_text arguments = {0};

    describe_side(definition->payloads, is->blocks[0], two_sides ? "sends " : "", &arguments);
    describe_side(definition->payloads + is->blocks[0], one_count ? 0 : is->blocks[1],
                  two_sides ? "expects " : "", &arguments);
    describe_details(definition, &arguments);
    if (cc_reduces(is->head.collective) && !channel->profiled &&
        (is->head.user_op || is->head.op != CC_HIDDEN_OP))
        cc_text_add_item(&arguments, ", ", "%s",
                         is->head.user_op ? "a user op" : cc_op_at((size_t)is->head.op)->label.name);
    if (cc_is_rooted(is->head.collective) && is->head.root >= 0 && !cc_carries_messages(channel))
        cc_text_add_item(&arguments, ", ", "root %d", is->head.root);
    else if (is->head.root < 0)
        cc_text_add_item(&arguments, ", ", "%s", is->head.root == CC_IS_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    if (cc_is_rooted(is->head.collective) && is->head.root >= 0)
        add_rank_in_job(channel, is->head.root, &arguments);
    if (is->head.in_place)
        cc_text_add_item(&arguments, ", ", "in place");
    describe_function(definition, member, &arguments, text);
}

void cc_describe_logged(const cc_member *member, uint64_t number, cc_text *text)
{
    const cc_logged_call *call = cc_call_at(member, number);

    cc_text_add(text, "call %llu on %s", (unsigned long long)number, member->channel->name);
    if (call) {
        cc_text_add(text, ", ");
        cc_describe_definition(call->definition, member, text);
    }
}

/* Keeps in `best` the member's last call before `order`, if that is later than what it holds. */
static void consider(const cc_member *member, uint64_t order, const cc_member **best, uint64_t *best_number)
{
    uint64_t number = member ? member->calls : 0;

    while (number && cc_call_at(member, number) && cc_call_at(member, number)->order >= order)
        number--;
    if (number && cc_call_at(member, number) &&
        (!*best || cc_call_at(member, number)->order > cc_call_at(*best, *best_number)->order)) {
        *best = member;
        *best_number = number;
    }
}

/* `also` is a comm slot that it may have left. */
static void add_history(cc_rank_group *group, const cc_process *p, const cc_member *also, uint64_t order)
{
    while (group->history_count < CC_HISTORY) {
        const cc_member *member = NULL;
        uint64_t number = 0;
        cc_text text = {0};

        consider(also, order, &member, &number);
        for (size_t comm_slot = 0; comm_slot < p->comm_slot_capacity; comm_slot++)
            consider(p->comm_slots[comm_slot], order, &member, &number);
        if (!member)
            break;
        order = cc_call_at(member, number)->order;
        cc_describe_logged(member, number, &text);
        if (cc_call_at(member, number)->definition->is.site)
            cc_text_add(&text, " in %s", cc_site_text(p, cc_call_at(member, number)->definition->is.site));
        group->history[group->history_count++] = text.bytes;
    }
}

static bool do_the_same(const cc_rank_group *a, const cc_rank_group *b)
{
    bool same = strcmp(a->call, b->call) == 0 && strcmp(a->site, b->site) == 0;

    for (size_t i = 0; same && i < CC_CALLERS; i++)
        same = strcmp(a->callers[i] ? a->callers[i] : "", b->callers[i] ? b->callers[i] : "") == 0;
    return same;
}

static void add_to_group(cc_rank_groups *groups, const cc_process *p, const cc_member *member, int rank,
                         char *what, uint32_t site_number, uint64_t order)
{
    cc_rank_group own = {.call = what, .site = ""};
    size_t i = 0;

    if (site_number) {
        own.site = cc_numbered_site_text(p->sites, site_number);
        cc_site_callers(p->sites, site_number, own.callers);
    }
    while (i < groups->count && !do_the_same(&groups->at[i], &own))
        i++;
    if (i < groups->count) {
        free(what);
    } else {
        groups->at = cc_reserve(groups->at, &groups->capacity, i + 1, sizeof *groups->at);
        groups->at[groups->count++] = own;
        if (p && order)
            add_history(&groups->at[i], p, member, order);
    }

    cc_rank_group *group = &groups->at[i];
    group->ranks =
        cc_reserve(group->ranks, &group->rank_capacity, group->rank_count + 1, sizeof *group->ranks);
    group->ranks[group->rank_count++] =
        (cc_grouped_rank){rank, p && p->hello.rank >= 0 ? p->hello.rank : rank, p ? p->hello.host : NULL};
}

void cc_add_to_group(cc_rank_groups *groups, const cc_process *p, int rank, char *what, uint64_t site,
                     uint64_t order)
{
    add_to_group(groups, p, NULL, rank, what, cc_site_number(p, site), order);
}

void cc_add_member_to_group(cc_rank_groups *groups, const cc_member *member, char *what, uint32_t site_number,
                            uint64_t order)
{
    add_to_group(groups, member->process, member, cc_member_rank(member), what, site_number, order);
}

void cc_add_call_to_group(cc_rank_groups *groups, const cc_member *member, int rank, uint64_t number)
{
    const cc_logged_call *call = cc_call_at(member, number);
    cc_text what = {0};

    if (call) {
        cc_describe_definition(call->definition, member, &what);
        add_to_group(groups, member->process, member, rank, what.bytes,
                     cc_site_number(member->process, call->definition->is.site), call->order);
    } else if (member->left) {
        add_to_group(groups, member->process, member, rank,
                     cc_format("no such call before %s", member->leaving.by),
                     cc_site_number(member->process, member->leaving.site), UINT64_MAX);
    } else {
        add_to_group(groups, member->process, member, rank, cc_copy_string("has not come to this call"), 0,
                     0);
    }
}
