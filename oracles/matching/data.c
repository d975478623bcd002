/* Counts and types.
 *
 * Rule:    what one rank sends to another has the type signature that the other expects. A reduction, and
 *          any call of NCCL or PyTorch, must match item for item. On an intercommunicator, the two groups
 *          of a reduce_scatter divide one vector, each in its own way.
 * Assumes: signatures with equal hashes are equal. Two of length L are confused with a chance of about
 *          (L / 2^61)^2, and legal calls always match.
 * Source:  the MPI standard's rules of type matching; docs/matching.md. */
#include "oracles/matching/data.h"

#include "oracles/matching/edges.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const cc_description *calls;
    int size, root;
    int split;      /* where an intercommunicator's second group starts; else 0 */
    int first_rank; /* the rank that block 0 is for */
    const cc_collective_contract *contract;
    bool itemwise;
    bool sums_parts; /* the counts are not the ones that the ranks passed, but their totals */
    cc_mismatch *mismatch;
} comparison;

static cc_signature whole_of(const cc_payload *payload)
{
    return cc_signature_repeat(payload->item, payload->count);
}

static cc_field first_difference(const comparison *c, const cc_payload *a, const cc_payload *b)
{
    if (cc_same_signature(&a->item, &b->item) && (a->count == b->count || c->itemwise))
        return a->count == b->count ? CC_NO_FIELD : CC_FIELD_COUNT;
    if (c->itemwise)
        return CC_FIELD_TYPE;

    const cc_signature left = whole_of(a), right = whole_of(b);
    if (cc_same_signature(&left, &right))
        return CC_NO_FIELD;
    if (!left.length || !right.length)
        return CC_FIELD_COUNT;

    /* If both are repeats of one sequence, only the number of repeats is wrong. */
    const cc_signature one_way = cc_signature_join(left, right), other_way = cc_signature_join(right, left);
    return cc_same_signature(&one_way, &other_way) ? CC_FIELD_COUNT : CC_FIELD_TYPE;
}

static cc_field difference(const comparison *c, const cc_payload *a, const cc_payload *b)
{
    return a && b ? first_difference(c, a, b) : CC_NO_FIELD;
}

static void describe(const comparison *c, const cc_payload *payload, cc_text *text)
{
    const cc_signature whole = whole_of(payload);

    if (c->itemwise && payload->item.length == 1) {
        cc_text_add(text, "%" PRIu64 " x %s", payload->count,
                    cc_type_at((size_t)payload->item.element)->label.name);
    } else if (c->itemwise) {
        cc_text_add(text, "%" PRIu64 " x [", payload->count);
        cc_signature_describe(&payload->item, text);
        cc_text_add(text, "]");
    } else {
        cc_signature_describe(&whole, text);
    }
}

static const cc_payload *for_peer(cc_payloads payloads, int peer)
{
    return !payloads.count ? NULL : &payloads.at[peer < payloads.count ? peer : 0];
}

/* On an intercommunicator, data goes only from one group to the other. */
static const cc_payload *across(const comparison *c, cc_payloads payloads, int rank, int peer)
{
    return (rank < c->split) == (peer < c->split)
               ? NULL
               : for_peer(payloads, peer < c->split ? peer : peer - c->split);
}

/* What a rank expects from a peer. NULL where the call ignores it. */
static const cc_payload *expected(const comparison *c, int rank, int peer)
{
    const cc_description *call = &c->calls[rank];
    const bool keeps_own_block = call->head.in_place && c->contract->sends.who == CC_ROOT;

    if (call->unknown)
        return NULL;
    if (c->contract->reach != CC_MOVES)
        return for_peer(call->send, peer);
    if (c->split)
        return across(c, call->receive, rank, peer);
    if (keeps_own_block || !cc_takes_part(c->contract->receives.who, rank, c->root))
        return NULL;
    return for_peer(call->receive, peer);
}

/* What a rank sends to a peer. In place, its receive arguments say that too. */
static const cc_payload *offered(const comparison *c, int rank, int peer)
{
    const cc_description *call = &c->calls[rank];

    if (c->split && !call->unknown)
        return across(c, call->send, rank, peer);
    if (call->unknown || !cc_takes_part(c->contract->sends.who, rank, c->root))
        return NULL;
    if (call->head.in_place && c->contract->reach == CC_MOVES && c->contract->sends.who != CC_ROOT)
        return expected(c, rank, c->contract->sends.per_peer ? peer : rank);
    return for_peer(call->send, peer);
}

/* A rank's opinions on one block: as its sender, and as a receiver. Either may be NULL. */
static void opinions(const comparison *c, int rank, int block, const cc_payload *both[2])
{
    const bool sends_it = !c->contract->variable || (c->contract->reach == CC_MOVES && rank == block);

    both[0] = sends_it ? offered(c, rank, block) : NULL;
    both[1] = expected(c, rank, block);
}

static void add_opinions(const comparison *c, int rank, int block)
{
    const cc_payload *both[2];
    cc_text value = {0};

    opinions(c, rank, block, both);
    if (!both[0] && !both[1])
        return;
    if (both[0] && both[1] && first_difference(c, both[0], both[1]) != CC_NO_FIELD) {
        cc_text_add(&value, "sends ");
        describe(c, both[0], &value);
        cc_text_add(&value, " but expects ");
    }
    describe(c, both[1] ? both[1] : both[0], &value);
    if (c->contract->variable)
        cc_text_add(&value, " for rank %d's block", c->first_rank + block);
    if (c->sums_parts)
        cc_text_add(&value, " in all");
    cc_mismatch_add(c->mismatch, rank, &value);
}

/* For a block on which every rank has a say. In a regular collective, block 0 stands for all. */
static bool match_block(const comparison *c, int block)
{
    const cc_payload *first = NULL, *both[2];
    cc_field field = CC_NO_FIELD;

    for (int rank = 0; rank < c->size && field == CC_NO_FIELD; rank++) {
        opinions(c, rank, block, both);
        for (int side = 0; side < 2 && field == CC_NO_FIELD; side++) {
            first = first ? first : both[side];
            field = difference(c, first, both[side]);
        }
    }
    if (field == CC_NO_FIELD)
        return true;
    cc_mismatch_start(c->mismatch, field, c->size);
    for (int rank = 0; rank < c->size; rank++)
        add_opinions(c, rank, block);
    cc_mismatch_count_votes(c->mismatch);
    return false;
}

/* Over blocks that only their sender and receiver know of. */
typedef struct {
    int count;
    int *of_rank; /* how many each is party to */
} disputes;

static void show_dispute(const comparison *c, cc_block_edge edge, const cc_payload *sent,
                         const cc_payload *wanted)
{
    cc_text value = {0};

    cc_mismatch_start(c->mismatch, difference(c, sent, wanted), c->size);
    cc_text_add(&value, "sends ");
    describe(c, sent, &value);
    if (edge.from == edge.to)
        cc_text_add(&value, " to itself");
    else
        cc_text_add(&value, " to rank %d", edge.to);
    if (c->contract->neighbourhood && c->contract->sends.per_peer)
        cc_text_add(&value, " from block %d", edge.send_block);
    if (edge.from != edge.to)
        cc_mismatch_add(c->mismatch, edge.from, &value);
    cc_text_add_item(&value, ", but ", "expects ");
    describe(c, wanted, &value);
    if (edge.from != edge.to)
        cc_text_add(&value, " from rank %d", edge.from);
    if (c->contract->neighbourhood)
        cc_text_add(&value, " in block %d", edge.receive_block);
    cc_mismatch_add(c->mismatch, edge.to, &value);
}

static void compare_ends(const comparison *c, cc_block_edge edge, const cc_payload *sent,
                         const cc_payload *wanted, disputes *all)
{
    if (difference(c, sent, wanted) == CC_NO_FIELD)
        return;
    if (!all->count++) {
        all->of_rank = cc_alloc((size_t)c->size, sizeof *all->of_rank);
        show_dispute(c, edge, sent, wanted);
    }
    all->of_rank[edge.from]++;
    all->of_rank[edge.to] += edge.to != edge.from;
}

/* One dispute cannot say who is wrong, but a rank that alone is party to every dispute is the minority. Frees
 * them, and returns whether there were none. */
static bool settle(const comparison *c, disputes all)
{
    int in_all = 0;

    if (!all.of_rank)
        return true;
    for (int rank = 0; rank < c->size; rank++)
        in_all += all.of_rank[rank] == all.count;
    for (int rank = 0; in_all == 1 && rank < c->size; rank++)
        c->mismatch->in_minority[rank] = all.of_rank[rank] == all.count;
    free(all.of_rank);
    return false;
}

static bool match_pairs(const comparison *c)
{
    disputes all = {0};

    for (int from = 0; from < c->size; from++)
        for (int to = 0; to < c->size; to++)
            compare_ends(c, (cc_block_edge){from, to, to, from}, offered(c, from, to), expected(c, to, from),
                         &all);
    return settle(c, all);
}

/* Even where a rank has one count for all its blocks, ranks that no edge joins may differ. */
static bool match_neighbours(const comparison *c)
{
    disputes all = {0};
    cc_block_edges edges;

    if (!cc_match_edges(c->calls, c->size, &edges, c->mismatch))
        return false;
    for (size_t i = 0; i < edges.count; i++) {
        const cc_block_edge edge = edges.at[i];

        compare_ends(c, edge, for_peer(c->calls[edge.from].send, edge.send_block),
                     for_peer(c->calls[edge.to].receive, edge.receive_block), &all);
    }
    free(edges.at);
    return settle(c, all);
}

/* The ranks from `first` up to `end` are a group, whose members must divide the vector alike. */
static bool match_parts(const comparison *c, int first, int end)
{
    cc_description *calls = cc_alloc((size_t)c->size, sizeof *calls);
    comparison within = *c;
    bool match = true;

    for (int rank = 0; rank < c->size; rank++) {
        calls[rank] = c->calls[rank];
        calls[rank].unknown |= rank < first || rank >= end;
    }
    within.calls = calls;
    within.split = 0;
    within.first_rank = first;
    for (int part = 0; match && part < end - first; part++)
        match = match_block(&within, part);
    free(calls);
    return match;
}

static bool match_whole_vectors(const comparison *c)
{
    cc_description *calls = cc_alloc((size_t)c->size, sizeof *calls);
    cc_payload *vectors = cc_alloc((size_t)c->size, sizeof *vectors);
    comparison whole = *c;

    for (int rank = 0; rank < c->size; rank++) {
        const int group_size = rank < c->split ? c->split : c->size - c->split;

        calls[rank] = c->calls[rank];
        if (calls[rank].unknown || !calls[rank].send.count)
            continue;
        vectors[rank].item = calls[rank].send.at->item;
        for (int part = 0; part < (c->contract->sends.per_peer ? group_size : 1); part++)
            vectors[rank].count += for_peer(calls[rank].send, part)->count;
        calls[rank].send = (cc_payloads){&vectors[rank], 1};
    }
    whole.calls = calls;
    whole.contract = cc_contract_of(CC_ALLREDUCE);
    whole.sums_parts = c->contract->sends.per_peer;

    const bool match = match_block(&whole, 0);
    free(vectors);
    free(calls);
    return match;
}

bool cc_match_inter_data(const cc_description *calls, int size, int split, const cc_call_head *sample,
                         cc_mismatch *mismatch)
{
    const comparison c = {.calls = calls,
                          .size = size,
                          .split = split,
                          .contract = cc_contract_of(sample->collective),
                          .itemwise = cc_reduces(sample->collective),
                          .mismatch = mismatch};

    if (!c.itemwise)
        return match_pairs(&c);
    return match_whole_vectors(&c) &&
           (!c.contract->variable || (match_parts(&c, 0, split) && match_parts(&c, split, size)));
}

bool cc_match_data(cc_matching_rules rules, const cc_description *calls, int size, const cc_call_head *sample,
                   cc_mismatch *mismatch)
{
    const cc_collective collective = sample->collective;
    const comparison c = {.calls = calls,
                          .size = size,
                          .root = sample->root,
                          .contract = cc_contract_of(collective),
                          .itemwise = rules != CC_MPI_RULES || cc_reduces(collective),
                          .mismatch = mismatch};
    const bool all_know_each_count =
        !c.contract->variable || collective == CC_ALLGATHERV || collective == CC_REDUCE_SCATTER;

    if (c.contract->neighbourhood)
        return match_neighbours(&c);
    if (!all_know_each_count)
        return match_pairs(&c);
    for (int block = 0; block < (c.contract->variable ? size : 1); block++)
        if (!match_block(&c, block))
            return false;
    return true;
}

static bool is_of_bytes(const cc_signature *signature)
{
    return signature->element == (int64_t)cc_type_index(cc_type_named("byte"));
}

/* No library converts a character, and bindings send text as either. */
static bool are_characters_and_bytes(const cc_signature *a, const cc_signature *b)
{
    return a->length == a->bytes && b->length == b->bytes && (is_of_bytes(a) || is_of_bytes(b));
}

/* A hash cannot be cut, so a message that ends inside an item of mixed types passes. */
cc_field cc_match_message_data(cc_matching_rules rules, const cc_payload *sent, const cc_payload *expected)
{
    if (rules != CC_MPI_RULES)
        return first_difference(&(comparison){.itemwise = true}, sent, expected);

    const cc_signature message = whole_of(sent), *item = &expected->item;
    if (!message.length || !item->length)
        return message.length ? CC_FIELD_COUNT : CC_NO_FIELD;

    const cc_signature start = cc_signature_repeat(*item, message.length / item->length);
    const bool differs = message.length % item->length
                             ? item->element != CC_MIXED_ELEMENTS && item->element != message.element
                             : !cc_same_signature(&message, &start);
    if (differs && !are_characters_and_bytes(&message, item))
        return CC_FIELD_TYPE;
    return message.length > whole_of(expected).length ? CC_FIELD_COUNT : CC_NO_FIELD;
}
