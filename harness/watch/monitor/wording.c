/* Findings: which ranks made which call, where in the source, and what led there. */
#include "harness/watch/monitor/monitor.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

enum { MOST_SHOWN_BLOCKS = 8, MOST_FINDINGS = 16 };

int cc_process_rank(const cc_process *p)
{
    for (size_t comm_slot = 0; p->hello.rank < 0 && comm_slot < p->comm_slot_capacity; comm_slot++)
        if (p->comm_slots[comm_slot])
            return (int)(p->comm_slots[comm_slot] - p->comm_slots[comm_slot]->channel->members);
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

static void describe_definition(const cc_call_definition *definition, const cc_channel *channel,
                                cc_text *text)
{
    const cc_event_definition *is = &definition->is;
    const bool one_count = channel->rules == CC_NCCL_RULES;
    const bool two_sides = !one_count && !cc_reduces(is->head.collective) && is->head.collective != CC_BCAST;
    cc_text arguments = {0};

    describe_side(definition->payloads, is->blocks[0], two_sides ? "sends " : "", &arguments);
    describe_side(definition->payloads + is->blocks[0], one_count ? 0 : is->blocks[1],
                  two_sides ? "expects " : "", &arguments);
    if (cc_reduces(is->head.collective) && !channel->profiled)
        cc_text_add_item(&arguments, ", ", "%s",
                         is->head.user_op ? "a user op" : cc_op_at((size_t)is->head.op)->label.name);
    if (cc_is_rooted(is->head.collective) && is->head.root >= 0 && !cc_carries_messages(channel))
        cc_text_add_item(&arguments, ", ", "root %d", is->head.root);
    else if (is->head.root < 0)
        cc_text_add_item(&arguments, ", ", "%s", is->head.root == CC_IS_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    if (is->head.in_place)
        cc_text_add_item(&arguments, ", ", "in place");
    cc_text_add(text, "%s(%s)", is->name, is->invalid ? "..." : cc_text_string(&arguments));
    cc_text_free(&arguments);
}

void cc_describe_logged(const cc_member *member, uint64_t number, cc_text *text)
{
    const cc_logged_call *call = cc_call_at(member, number);

    cc_text_add(text, "call %llu on %s", (unsigned long long)number, member->channel->name);
    if (call) {
        cc_text_add(text, ", ");
        describe_definition(call->definition, member->channel, text);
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

static void add_to_group(cc_rank_groups *groups, const cc_process *p, const cc_member *member, int rank,
                         char *what, uint64_t site, uint64_t order)
{
    const char *where = p ? cc_site_text(p, site) : "";
    size_t i = 0;

    while (i < groups->count &&
           (strcmp(groups->at[i].call, what) != 0 || strcmp(groups->at[i].site, where) != 0))
        i++;
    if (i < groups->count) {
        free(what);
    } else {
        groups->at = cc_reserve(groups->at, &groups->capacity, i + 1, sizeof *groups->at);
        groups->at[groups->count++] = (cc_rank_group){.call = what, .site = where};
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
    add_to_group(groups, p, NULL, rank, what, site, order);
}

static void add_member(cc_rank_groups *groups, const cc_member *member, int rank, uint64_t number)
{
    const cc_logged_call *call = cc_call_at(member, number);
    cc_text what = {0};

    if (call) {
        describe_definition(call->definition, member->channel, &what);
        add_to_group(groups, member->process, member, rank, what.bytes, call->definition->is.site,
                     call->order);
    } else if (member->left) {
        add_to_group(groups, member->process, member, rank,
                     cc_format("no such call before %s", member->leaving.by), member->leaving.site,
                     UINT64_MAX);
    } else {
        add_to_group(groups, member->process, member, rank, cc_copy_string("has not come to this call"), 0,
                     0);
    }
}

/* `communicator` may be NULL. The result is valid until the next is added. */
static cc_watch_finding *add_finding(cc_monitor *m, cc_finding is, const char *field,
                                     const char *communicator)
{
    cc_watch_findings *all = &m->findings;

    all->at = cc_reserve(all->at, &all->capacity, all->count + 1, sizeof *all->at);
    all->at[all->count] =
        (cc_watch_finding){.is = is,
                           .field = cc_copy_string(field),
                           .communicator = communicator ? cc_copy_string(communicator) : NULL};
    return &all->at[all->count++];
}

void cc_find_mismatch(cc_monitor *m, const cc_channel *channel, uint64_t number, const cc_mismatch *mismatch)
{
    cc_text text = {0};

    if (m->findings.count >= MOST_FINDINGS)
        return;
    cc_mismatch_describe(mismatch, &text);
    if (channel->split)
        cc_text_add(&text, ". Ranks count on through both groups, and the second starts at %d",
                    channel->split);
    if (cc_carries_messages(channel))
        cc_text_add(&text, ". Here the sender is rank 0, and the receiver rank 1");

    cc_finding is = cc_finding_new(CC_KIND_MISMATCH, -1, "call %llu on %s: %s", (unsigned long long)number,
                                   channel->name, text.bytes);
    is.call = (int64_t)number;

    cc_watch_finding *finding =
        add_finding(m, is, cc_table_label(&cc_fields, mismatch->field)->name, channel->name);
    for (int rank = 0; rank < channel->size; rank++) {
        add_member(&finding->groups, &channel->members[rank], rank, number);
        if (mismatch->in_minority[rank])
            cc_rank_list_add(&finding->at_fault, rank);
    }
    cc_text_free(&text);
}

void cc_find_deadlock(cc_monitor *m, const char *sentence, cc_rank_list ranks, cc_rank_groups groups)
{
    cc_watch_finding *finding =
        add_finding(m, cc_finding_new(CC_KIND_DEADLOCK, -1, "%s", sentence), "order", NULL);

    finding->at_fault = ranks;
    finding->groups = groups;
}

static bool lists_rank(const cc_rank_list *ranks, int rank)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->at[i] == rank)
            return true;
    return false;
}

/* Ranks that commit the same fault share a finding. NULL if there is no room for another. */
static cc_watch_finding *finding_for(cc_monitor *m, const cc_event_fault *fault, int rank,
                                     const char *sentence)
{
    cc_finding is = cc_finding_new(fault->kind, rank, "%s", sentence);
    cc_watch_finding *same = NULL;

    is.call = (int64_t)fault->place.number;
    if (is.call)
        cc_finding_reword(&is, "call %llu on %s: %s", (unsigned long long)is.call, fault->channel, sentence);
    for (size_t i = 0; !same && i < m->findings.count; i++)
        if (strcmp(m->findings.at[i].is.message, is.message) == 0)
            same = &m->findings.at[i];
    if (!same && m->findings.count < MOST_FINDINGS)
        return add_finding(m, is, fault->field, fault->channel);
    cc_finding_free(&is);
    return same;
}

void cc_find_fault(cc_monitor *m, const cc_process *p, const cc_event_fault *fault, const char *sentence)
{
    const cc_member *member = cc_member_for(p, fault->place);
    const cc_logged_call *call = member ? cc_call_at(member, fault->place.number) : NULL;
    const int rank = fault->rank >= 0 ? fault->rank : cc_process_rank(p);
    cc_watch_finding *finding = finding_for(m, fault, rank, sentence);
    cc_text what = {0};

    if (!finding || lists_rank(&finding->at_fault, rank))
        return;
    if (call)
        describe_definition(call->definition, member->channel, &what);
    else
        cc_text_add(&what, "%s(...)", fault->name);
    cc_rank_list_add(&finding->at_fault, rank);
    cc_sort_ints(finding->at_fault.at, finding->at_fault.count);
    cc_add_to_group(&finding->groups, p, rank, what.bytes, fault->site, call ? call->order : UINT64_MAX);
}
