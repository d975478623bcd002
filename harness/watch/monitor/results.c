/* Which block of which rank each output must equal, or be the reduction of. */
#include "harness/watch/monitor/results.h"

#include "oracles/model/placement.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum { INPUT, OUTPUT };

static int by_block(const void *block, const void *element)
{
    return *(const int *)block - ((const cc_summarised_block *)element)->block;
}

/* NULL if it is empty. A side with no block for each peer has one, whatever its number. */
static const cc_summary *block_of(const cc_verified_call *v, int rank, int side, int block)
{
    const cc_call_summary *part = &v->parts[rank];
    const cc_summarised_block *found = part->blocks + (side == OUTPUT ? part->counts[INPUT] : 0);
    const cc_collective_contract *contract = cc_contract_of(v->collective);

    if ((side == OUTPUT ? contract->receives : contract->sends).per_peer)
        found = bsearch(&block, found, part->counts[side], sizeof *found, by_block);
    return found && part->counts[side] ? &found->summary : NULL;
}

static cc_peers own_group(const cc_channel *channel, int rank)
{
    return cc_local_group(channel->size, channel->split, rank);
}

/* Those that it exchanges data with. */
static cc_peers peers_of(const cc_channel *channel, int rank)
{
    return own_group(channel, rank < channel->split ? channel->split : 0);
}

static void compare_moved(cc_verified_call *v, cc_block_edge edge)
{
    const cc_summary *sent = block_of(v, edge.from, INPUT, edge.send_block),
                     *received = block_of(v, edge.to, OUTPUT, edge.receive_block);

    if (!sent || !received || sent->plan.bytes != received->plan.bytes)
        return;

    const cc_byte_range range = cc_differing_bytes(sent, received);
    if (range.end && !v->wrong++) {
        v->first_edge = edge;
        v->first_range = range;
    }
}

/* Those that send nothing have no input, so a root need not be looked for. */
static void judge_moves(cc_verified_call *v)
{
    const cc_channel *channel = v->channel;
    const cc_collective_contract *contract = cc_contract_of(v->collective);
    int root = -1;

    for (int rank = 0; contract->sends.who == CC_ROOT && rank < channel->size; rank++)
        root = v->parts[rank].counts[INPUT] ? rank : root;
    for (int to = 0; to < channel->size; to++) {
        const cc_peers senders =
            contract->sends.who == CC_ROOT ? cc_peer_run(root, root >= 0) : peers_of(channel, to);

        for (int i = 0; v->parts[to].counts[OUTPUT] && i < senders.count; i++)
            compare_moved(v,
                          (cc_block_edge){cc_peer_at(senders, i), to, to - own_group(channel, to).first, i});
    }
}

static void judge_neighbours(cc_verified_call *v)
{
    cc_description *calls = cc_descriptions_of(v);
    cc_mismatch mismatch = {0};
    cc_block_edges edges;

    cc_match_edges(calls, v->channel->size, &edges, &mismatch);
    for (size_t i = 0; i < edges.count; i++)
        compare_moved(v, edges.at[i]);
    cc_mismatch_free(&mismatch);
    free(edges.at);
    free(calls);
}

static cc_peers contributors_of(const cc_verified_call *v, int rank)
{
    const cc_reach reach = cc_contract_of(v->collective)->reach;

    return reach == CC_REDUCES_ALL ? peers_of(v->channel, rank)
                                   : cc_peer_run(0, rank + (reach == CC_REDUCES_UP_TO_SELF));
}

/* `inputs` has room for all ranks'. */
static bool judge_reduced(cc_verified_call *v, int rank, cc_summary *inputs)
{
    const cc_summary *output = block_of(v, rank, OUTPUT, 0);
    const cc_peers contributors = contributors_of(v, rank);
    cc_finding finding;

    for (int i = 0; output && i < contributors.count; i++) {
        const cc_summary *input = block_of(v, cc_peer_at(contributors, i), INPUT, rank);

        if (!input || input->plan.bytes != output->plan.bytes)
            return true;
        inputs[i] = *input;
    }

    const bool saturates =
        v->channel->rules == CC_NCCL_RULES && v->call.type->format && v->call.type->size == 1;
    if (!output || !contributors.count ||
        cc_judge_summary(&(cc_summarised_reduction){&v->call, saturates, inputs, contributors.count, rank,
                                                    v->modes_of_any & CC_FLUSHES},
                         output, &v->monitor->verified.elements, &finding))
        return true;
    if (!v->wrong++)
        v->first_finding = finding;
    else
        cc_finding_free(&finding);
    return false;
}

static bool have_same_output(const cc_verified_call *v, int a, int b)
{
    const cc_summary *first = block_of(v, a, OUTPUT, 0), *second = block_of(v, b, OUTPUT, 0);

    return !first || !second || first->plan.bytes != second->plan.bytes ||
           !cc_differing_bytes(first, second).end;
}

/* By Boyer and Moore's vote: the result that most of the group has, if there is one. */
static int most_usual(const cc_verified_call *v, cc_peers group)
{
    int candidate = group.first, lead = 0;

    for (int rank = group.first; rank < group.first + group.count; rank++) {
        candidate = lead ? candidate : rank;
        lead += have_same_output(v, candidate, rank) ? 1 : -1;
    }
    return candidate;
}

static void compare_ranks(cc_verified_call *v, cc_peers group)
{
    const int usual = most_usual(v, group);
    cc_rank_list odd = {0};

    for (int rank = group.first; rank < group.first + group.count; rank++)
        if (!have_same_output(v, usual, rank))
            cc_rank_list_add(&odd, rank);
    if (odd.count)
        cc_report_difference(v, odd, usual, 2 * odd.count < (size_t)group.count,
                             block_of(v, odd.at[0], OUTPUT, 0), block_of(v, usual, OUTPUT, 0));
}

static void judge_reduction(cc_verified_call *v)
{
    const cc_channel *channel = v->channel;
    cc_summary *inputs = cc_alloc((size_t)channel->size, sizeof *inputs);
    cc_rank_list wrong = {0};
    bool is_right = true;

    for (int rank = 0; v->call.op && rank < channel->size; rank++) {
        if (!v->call.is_shared || rank == own_group(channel, rank).first ||
            !have_same_output(v, rank - 1, rank))
            is_right = judge_reduced(v, rank, inputs);
        if (!is_right)
            cc_rank_list_add(&wrong, rank);
    }
    free(inputs);
    if (wrong.count) {
        cc_report_wrong_reduction(v, wrong);
        return;
    }
    /* A NaN in a pair has no order, so each rank may keep another. Nor have subnormals that count as zero. */
    if (!v->call.is_shared || v->modes_of_any != v->modes_of_all ||
        (v->is_unusual && (v->call.type->group == CC_PAIR || v->modes_of_any)))
        return;
    compare_ranks(v, own_group(channel, 0));
    if (channel->split)
        compare_ranks(v, own_group(channel, channel->split));
}

/* With --keep-going, calls that do not match come here too. */
static bool are_alike(const cc_call_summary *a, const cc_call_summary *b, const cc_channel *channel)
{
    const cc_call_head *first = &a->definition->is.head, *second = &b->definition->is.head;
    const cc_collective_contract *one = cc_contract_of(first->collective),
                                 *other = cc_contract_of(second->collective);

    return (first->collective == second->collective || one->variable != other->variable) &&
           one->reach == other->reach && one->sends.per_peer == other->sends.per_peer &&
           one->receives.per_peer == other->receives.per_peer &&
           (!cc_is_rooted(first->collective) || channel->split || first->root == second->root) &&
           (!cc_reduces(first->collective) || (a->is.type == b->is.type && a->is.op == b->is.op));
}

void cc_judge_results(cc_monitor *m, const cc_channel *channel, const cc_call_summary *parts)
{
    const cc_call_summary *sample = parts;

    /* On an intercommunicator, the ranks beside a root take no part. */
    while (sample < parts + channel->size - 1 && !sample->counts[INPUT] && !sample->counts[OUTPUT])
        sample++;

    const cc_collective collective = sample->definition->is.head.collective;
    cc_verified_call v = {m,
                          channel,
                          parts,
                          collective,
                          cc_summarised_call_of(&sample->is, collective, channel->size),
                          .modes_of_all = UINT8_MAX};
    CC_ASSERT(v.call.type || !v.call.reduces); /* cc_verify takes no other summary */
    for (const cc_call_summary *part = parts; part < parts + channel->size; part++) {
        if (part->is.is_unjudged ||
            ((part->counts[INPUT] || part->counts[OUTPUT]) && !are_alike(sample, part, channel)))
            return;
        const uint8_t modes = v.call.reduces && v.call.type->format ? part->is.modes : 0;
        v.is_unusual |= part->is.is_unusual;
        v.modes_of_any |= modes;
        v.modes_of_all &= modes;
    }
    if (v.modes_of_any & CC_ROUNDS_OTHERWISE) {
        cc_json_add_once(m->unchecked,
                         json_string("float results, as the program does not round to nearest"));
        return;
    }
    if (channel->split && v.call.reduces && cc_contract_of(collective)->sends.per_peer) {
        cc_json_add_once(m->unchecked, json_string("the results of reduce-scatters on intercommunicators"));
        return;
    }
    m->verified.calls++;
    if (v.call.reduces) {
        judge_reduction(&v);
        return;
    }
    (cc_is_neighbourhood(collective) ? judge_neighbours : judge_moves)(&v);
    if (v.wrong)
        cc_report_wrong_block(&v);
}
