/* Makes the findings. */
#include "harness/watch/monitor/monitor.h"

#include "oracles/judge/digest.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

enum { MOST_FINDINGS = 64, MOST_NOTES = 12 };

static bool is_first_report(cc_monitor *m, uint64_t key)
{
    uint32_t *seen = cc_map_at(&m->reported, key);
    const bool is_first = !*seen;

    *seen = 1;
    return is_first;
}

void cc_add_note(cc_monitor *m, const char *about, uint32_t site_number, const char *format, ...)
{
    va_list arguments;

    if (!is_first_report(m, cc_mix(cc_key_of(about), site_number)))
        return;
    va_start(arguments, format);
    char *sentence = cc_vformat(format, arguments);
    va_end(arguments);
    if (json_array_size(m->notes) < MOST_NOTES)
        json_array_append_new(m->notes, cc_json_text(sentence));
    else
        m->unlisted_notes++;
    free(sentence);
}

/* A fault in a loop is reported once. `places` stands for its lines, and whatever else sets it apart. */
static bool is_wanted(cc_monitor *m, cc_kind kind, uint64_t places)
{
    const bool is_new = is_first_report(m, cc_mix(places, kind)), fits = m->findings.count < MOST_FINDINGS;

    m->repeats += !is_new;
    if (is_new && !fits)
        cc_json_add_once(m->notes, cc_json_format("Only the first %d findings are listed.", MOST_FINDINGS));
    return is_new && fits;
}

static uint64_t places_of(const cc_rank_groups *groups)
{
    uint64_t places = 0;

    for (size_t i = 0; i < groups->count; i++)
        places = cc_max_size(places, cc_key_of(groups->at[i].site));
    return places;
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

/* The same for one that ends the job. `p` is a process that it is about, or NULL. */
static cc_watch_finding *add_fatal(cc_monitor *m, const cc_process *p, cc_finding is, const char *field,
                                   const char *communicator)
{
    cc_watch_finding *finding = add_finding(m, is, field, communicator);

    m->has_finding_that_ends = true;
    m->must_end |= !m->config->keeps_going || is.kind == CC_KIND_DEADLOCK;
    m->torch_has_finding |= p && p->hello.rules == CC_TORCH_RULES;
    finding->is_beneath_torch = p && p->c10d;
    return finding;
}

/* A rank that has had an error may end its group before it exits, so an elastic job goes on until that shows.
 * `leaver` lacks a call or a message, or is NULL. */
static cc_watch_finding *add_fatal_unless_excused(cc_monitor *m, const cc_process *p,
                                                  const cc_process *leaver, cc_finding is, const char *field,
                                                  const char *communicator)
{
    if (!leaver || !(leaver->c10d ? leaver->c10d : leaver)->hello.elastic_run)
        return add_fatal(m, p, is, field, communicator);

    cc_watch_finding *finding = add_finding(m, is, field, communicator);
    finding->leaver = leaver;
    finding->is_beneath_torch = p->c10d;
    return finding;
}

static bool is_excused(const cc_monitor *m, const cc_watch_finding *finding)
{
    return finding->leaver && (finding->leaver->fails || cc_is_superseded(m, finding->leaver));
}

bool cc_some_rank_has_left_early(const cc_monitor *m)
{
    for (size_t i = 0; i < m->findings.count; i++)
        if (m->findings.at[i].leaver && !is_excused(m, &m->findings.at[i]))
            return true;
    return false;
}

void cc_settle_findings(cc_monitor *m)
{
    size_t kept = 0;

    for (const cc_watch_finding *f = m->findings.at; f < m->findings.at + m->findings.count; f++)
        m->torch_has_finding |= f->leaver && !f->is_beneath_torch && !is_excused(m, f);
    for (cc_watch_finding *f = m->findings.at; f < m->findings.at + m->findings.count; f++)
        if ((m->torch_has_finding && f->is_beneath_torch) || is_excused(m, f))
            cc_watch_finding_free(f);
        else
            m->findings.at[kept++] = *f;
    m->findings.count = kept;
}

static cc_watch_finding *find_same(const cc_monitor *m, const cc_finding *is)
{
    for (size_t i = 0; i < m->findings.count; i++)
        if (strcmp(m->findings.at[i].is.message, is->message) == 0)
            return &m->findings.at[i];
    return NULL;
}

static const cc_process *any_process_of(const cc_channel *channel)
{
    const cc_member *member = channel->members;

    while (!member->process && member < channel->members + channel->size - 1)
        member++;
    return member->process;
}

void cc_find_mismatch(cc_monitor *m, const cc_channel *channel, uint64_t number, const cc_mismatch *mismatch)
{
    const cc_logged_call *call = NULL;
    const cc_process *leaver = NULL;
    cc_text text = {0};

    for (const cc_member *member = channel->members; member < channel->members + channel->size; member++) {
        call = call ? call : cc_call_at(member, number);
        if (mismatch->field == CC_FIELD_PRESENCE && member->left && member->calls < number)
            leaver = member->process;
    }
    if (!is_wanted(
            m, CC_KIND_MISMATCH,
            cc_mix(cc_mix(call ? call->definition->site_number : 0, mismatch->field), (uintptr_t)leaver)))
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
        add_fatal_unless_excused(m, any_process_of(channel), leaver, is,
                                 cc_table_label(&cc_fields, mismatch->field)->name, channel->name);
    for (int rank = 0; rank < channel->size; rank++) {
        cc_add_call_to_group(&finding->groups, &channel->members[rank], rank, number);
        if (mismatch->in_minority[rank])
            cc_rank_list_add(&finding->at_fault, rank);
    }
    cc_text_free(&text);
}

static void add_post(cc_rank_groups *groups, const cc_post *post)
{
    cc_text what = {0};

    cc_describe_post(post, &what);
    cc_add_member_to_group(groups, post->member, what.bytes,
                           cc_site_number(post->member->process, post->definition->is.site), post->order);
}

/* NULL if it is not wanted. */
static cc_watch_finding *add_on_message(cc_monitor *m, const cc_post *post, cc_kind kind, cc_field field,
                                        const char *sentence)
{
    const cc_channel *channel = post->member->channel;
    const cc_process *leaver = field == CC_FIELD_PRESENCE ? channel->members[post->peer].process : NULL;
    const int own = cc_member_rank(post->member);
    cc_finding is = cc_finding_new(kind, -1, "a message from rank %d to rank %d on %s: %s",
                                   post->sends ? own : post->peer, post->sends ? post->peer : own,
                                   channel->name, sentence);

    is.call = 0;
    if (!is_wanted(m, kind,
                   cc_mix(post->definition->site_number + (leaver ? (uint64_t)leaver->world << 32 : 0),
                          cc_key_of(sentence)))) {
        cc_finding_free(&is);
        return NULL;
    }

    cc_watch_finding *finding = add_fatal_unless_excused(
        m, post->member->process, leaver, is, cc_table_label(&cc_fields, field)->name, channel->name);
    add_post(&finding->groups, post);
    return finding;
}

static void note_refusal(cc_monitor *m, const cc_post *receive)
{
    const cc_call_definition *definition = receive->definition;

    cc_add_note(m, definition->is.name, definition->site_number,
                "%s in %s returned an error to the program: the message is too long.", definition->is.name,
                cc_numbered_site_text(&m->sites, definition->site_number));
}

void cc_find_message_mismatch(cc_monitor *m, const cc_post *send, const cc_post *receive, cc_field field)
{
    if (receive->is_refused) {
        note_refusal(m, receive);
        return;
    }

    cc_watch_finding *finding =
        add_on_message(m, send, CC_KIND_MISMATCH, field, cc_table_label(&cc_fields, field)->help);

    if (finding)
        add_post(&finding->groups, receive);
}

void cc_find_unpaired(cc_monitor *m, const cc_post *post)
{
    const cc_member *peer = &post->member->channel->members[post->peer];
    cc_watch_finding *finding =
        add_on_message(m, post, post->sends ? CC_KIND_LOST_MESSAGE : CC_KIND_MISMATCH, CC_FIELD_PRESENCE,
                       post->sends ? "it is never received" : "it is never sent");

    if (finding)
        cc_add_member_to_group(
            &finding->groups, peer,
            cc_format("no such %s before %s", post->sends ? "receive" : "send", peer->leaving.by),
            cc_site_number(peer->process, peer->leaving.site), UINT64_MAX);
}

void cc_find_swap(cc_monitor *m, const cc_channel *channel, uint64_t first, const uint32_t *const sites[2],
                  const bool *minority)
{
    const unsigned long long numbers[] = {first, channel->matched + 1};
    cc_finding is =
        cc_finding_new(CC_KIND_MISMATCH, -1,
                       "calls %llu and %llu on %s are swapped: the ranks make the same two calls in opposite "
                       "orders. Unless those are two branches for one call, each mixes the data of both",
                       numbers[0], numbers[1], channel->name);

    is.call = (int64_t)first;

    cc_watch_finding *finding = add_finding(m, is, "order", channel->name);
    for (int which = 0; which < 2; which++) {
        for (int rank = 0; rank < channel->size; rank++) {
            const cc_member *member = &channel->members[rank];
            cc_text what = {0};

            cc_describe_definition(cc_call_at(member, numbers[1])->definition, member, &what);
            cc_text_add(&what, " as call %llu", numbers[which]);
            cc_add_member_to_group(&finding->groups, member, what.bytes, sites[which][rank], 0);
            if (!which && minority[rank])
                cc_rank_list_add(&finding->at_fault, rank);
        }
    }
}

void cc_find_deadlock(cc_monitor *m, const cc_process *p, const char *sentence, cc_rank_list ranks,
                      cc_rank_groups groups)
{
    cc_watch_finding *finding =
        add_fatal(m, p, cc_finding_new(CC_KIND_DEADLOCK, -1, "%s", sentence), "order", NULL);

    finding->at_fault = ranks;
    finding->groups = groups;
}

void cc_find_hidden_deadlock(cc_monitor *m, const cc_process *p, cc_rank_list ranks, cc_rank_groups groups)
{
    if (!is_wanted(m, CC_KIND_DEADLOCK, places_of(&groups))) {
        cc_rank_groups_free(&groups);
        free(ranks.at);
        return;
    }

    cc_watch_finding *finding = add_finding(
        m,
        cc_finding_new(CC_KIND_DEADLOCK, -1,
                       "a potential deadlock: the job went on only because the library buffered a send, "
                       "or let a rank leave a collective early. MPI promises neither"),
        "buffering", NULL);
    finding->at_fault = ranks;
    finding->groups = groups;
    finding->is_beneath_torch = p->c10d;
}

void cc_find_wrong_result(cc_monitor *m, const cc_channel *channel, cc_watch_finding finding)
{
    if (!is_wanted(m, finding.is.kind, places_of(&finding.groups))) {
        cc_watch_finding_free(&finding);
        return;
    }

    cc_watch_finding *added = add_fatal(m, NULL, finding.is, finding.field, channel->name);
    added->at_fault = finding.at_fault;
    added->groups = finding.groups;
    added->has_range = true;
    free(finding.field);
    free(finding.communicator);
}

static bool lists_rank(const cc_rank_list *ranks, int rank)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->at[i] == rank)
            return true;
    return false;
}

/* Ranks that commit the same fault share a finding. NULL if there is no room for another. */
static cc_watch_finding *finding_for(cc_monitor *m, const cc_process *p, const cc_event_fault *fault,
                                     int rank, const char *sentence)
{
    cc_finding is = cc_finding_new(fault->kind, rank, "%s", sentence);

    is.call = (int64_t)fault->place.number;
    if (fault->other_site)
        cc_finding_reword(&is, "%s in %s", sentence, cc_site_text(p, fault->other_site));
    if (is.call)
        cc_finding_reword(&is, "call %llu on %s: %s", (unsigned long long)is.call, fault->channel,
                          is.message);

    cc_watch_finding *same = find_same(m, &is);
    if (!same && is_wanted(m, fault->kind, cc_mix(cc_site_number(p, fault->site), cc_key_of(sentence))))
        return add_fatal(m, p, is, fault->field, fault->channel);
    cc_finding_free(&is);
    return same;
}

static bool has_several_hosts(const cc_monitor *m, const cc_process *p)
{
    for (size_t i = 0; i < m->process_count; i++)
        if (m->processes[i]->greeted && strcmp(m->processes[i]->hello.host, p->hello.host) != 0)
            return true;
    return false;
}

void cc_find_fault(cc_monitor *m, const cc_process *p, const cc_event_fault *fault, const char *sentence)
{
    if (fault->needs_one_host && has_several_hosts(m, p)) {
        cc_add_note(m, sentence, cc_site_number(p, fault->site),
                    "%s in %s: %s, unless the network's hardware runs this collective.", fault->name,
                    cc_site_text(p, fault->site), sentence);
        return;
    }

    const cc_member *member = cc_member_for(p, fault->place);
    const cc_logged_call *call = member ? cc_call_at(member, fault->place.number) : NULL;
    const int rank = fault->rank >= 0 ? fault->rank : cc_process_rank(p);
    cc_watch_finding *finding = finding_for(m, p, fault, rank, sentence);
    cc_text what = {0};

    if (!finding || lists_rank(&finding->at_fault, rank))
        return;
    if (call)
        cc_describe_definition(call->definition, member, &what);
    else
        cc_text_add(&what, "%s(...)", fault->name);
    cc_rank_list_add(&finding->at_fault, rank);
    cc_sort_ints(finding->at_fault.at, finding->at_fault.count);
    cc_add_to_group(&finding->groups, p, rank, what.bytes, fault->site, call ? call->order : UINT64_MAX);
}
