/* The arguments of which each call has one.
 *
 * Rule:    every member makes the call, at the same place in the sequence on the same communicator, with
 *          the same collective, form, root, op and tag. Some collectives are in place on all ranks or on
 *          none, and a rooted one only at the root. NCCL's rules leave out the form and the use of
 *          in-place. So do PyTorch's, which add the shape and the layout of the tensors. There, one rank may
 *          give a count for each block where another gives one for all.
 * Assumes: each rank describes its own call truly. User ops cannot be compared, so any two match.
 * Source:  the MPI standard's chapter on collective communication, and NCCL's documentation; the tag is
 *          collcheck's own. docs/matching.md has the table. */
#include "oracles/matching/calls.h"

#include "oracles/judge/digest.h"
#include "oracles/matching/data.h"
#include "support/assert.h"
#include "support/memory.h"

#include <inttypes.h>

/* The standard says "at all processes" for these, and not for scan, exscan or reduce_scatter. */
static bool in_place_is_uniform(cc_collective collective)
{
    const cc_set uniform = CC_MEMBER(CC_ALLREDUCE) | CC_MEMBER(CC_REDUCE_SCATTER_BLOCK) |
                           CC_MEMBER(CC_ALLGATHER) | CC_MEMBER(CC_ALLGATHERV) | CC_MEMBER(CC_ALLTOALL) |
                           CC_MEMBER(CC_ALLTOALLV) | CC_MEMBER(CC_ALLTOALLW);

    return uniform & CC_MEMBER(collective);
}

/* The collective with one count that a variable one stands for, where all its counts are equal. */
static cc_collective regular_form_of(cc_collective collective)
{
    return collective == CC_ALLGATHERV       ? CC_ALLGATHER
           : collective == CC_ALLTOALLV      ? CC_ALLTOALL
           : collective == CC_REDUCE_SCATTER ? CC_REDUCE_SCATTER_BLOCK
                                             : collective;
}

static bool is_detail(cc_field field)
{
    return field >= CC_FIELD_SHAPE && field <= CC_FIELD_ARGUMENTS;
}

static const char *detail_of(const cc_description *call, cc_field field)
{
    return !call->details             ? ""
           : field == CC_FIELD_SHAPE  ? call->details->shape
           : field == CC_FIELD_LAYOUT ? call->details->layout
                                      : call->details->arguments;
}

/* Calls match in a field if this is the same for all. */
static uint64_t value_of(cc_matching_rules rules, const cc_description *call, cc_field field)
{
    const cc_call_head *head = &call->head;

    switch (field) {
    case CC_FIELD_PRESENCE:
        return head->present;
    case CC_FIELD_COMMUNICATOR:
        return head->communicator;
    case CC_FIELD_GENERATION:
        return head->generation;
    case CC_FIELD_SEQUENCE:
        return head->sequence;
    case CC_FIELD_COLLECTIVE:
        return call->other               ? cc_key_of(call->other)
               : rules == CC_TORCH_RULES ? regular_form_of(head->collective)
                                         : head->collective;
    case CC_FIELD_FORM: /* every NCCL call is only queued, however its caller then waits */
        return rules == CC_MPI_RULES ? head->form : 0;
    case CC_FIELD_ROOT:
        return cc_is_rooted(head->collective) ? (uint64_t)head->root : 0;
    case CC_FIELD_OP:
        return !cc_reduces(head->collective) || head->user_op ? UINT64_MAX : (uint64_t)head->op;
    case CC_FIELD_IN_PLACE:
        return rules == CC_MPI_RULES && in_place_is_uniform(head->collective) && head->in_place;
    case CC_FIELD_SHAPE:
    case CC_FIELD_LAYOUT:
    case CC_FIELD_ARGUMENTS:
        return cc_key_of(detail_of(call, field));
    default:
        return head->tag;
    }
}

static void describe_value(const cc_description *call, cc_field field, uint64_t value, cc_text *text)
{
    const cc_call_head *head = &call->head;

    if (field == CC_FIELD_PRESENCE && !head->present)
        cc_text_add(text, "no call");
    else if (field == CC_FIELD_PRESENCE)
        cc_text_add(text, "a call");
    else if (field == CC_FIELD_COLLECTIVE && call->shown_as)
        cc_text_add(text, "%s", call->shown_as);
    else if (field == CC_FIELD_COLLECTIVE)
        cc_text_add(text, "%s", call->other ? call->other : cc_contract_of(head->collective)->label.name);
    else if (field == CC_FIELD_FORM)
        cc_text_add(text, "%s", cc_table_label(&cc_forms, head->form)->name);
    else if (field == CC_FIELD_OP)
        cc_text_add(text, "%s", head->user_op ? "a user op" : cc_op_at((size_t)head->op)->label.name);
    else if (field == CC_FIELD_IN_PLACE)
        cc_text_add(text, "%s", head->in_place ? "in place" : "not in place");
    else if (is_detail(field))
        cc_text_add(text, "%s", detail_of(call, field));
    else if (field == CC_FIELD_SEQUENCE)
        cc_text_add(text, "call %" PRId64, (int64_t)value);
    else if (field == CC_FIELD_TAG)
        cc_text_add(text, "step %" PRId64, (int64_t)value);
    else
        cc_text_add(text, "%s %" PRId64, cc_table_label(&cc_fields, field)->name, (int64_t)value);
}

/* On an intercommunicator, the ranks beside the root take no part in the reduction. */
static bool has_say(const cc_description *call, cc_field field)
{
    const cc_call_head *head = &call->head;

    if (is_detail(field))
        return !call->unknown && *detail_of(call, field);
    if (field == CC_FIELD_OP && (head->root == CC_BESIDE_ROOT ? cc_is_rooted(head->collective)
                                                              : head->op == CC_HIDDEN_OP && !head->user_op))
        return false;
    return !call->unknown;
}

static bool match_field(cc_matching_rules rules, const cc_description *calls, int size, cc_field field,
                        cc_mismatch *mismatch)
{
    const cc_description *first = NULL;
    bool agree = true;

    for (int rank = 0; rank < size && agree; rank++) {
        if (!has_say(&calls[rank], field))
            continue;
        first = first ? first : &calls[rank];
        agree = value_of(rules, &calls[rank], field) == value_of(rules, first, field);
    }
    if (agree)
        return true;
    cc_mismatch_start(mismatch, field, size);
    for (int rank = 0; rank < size; rank++) {
        cc_text value = {0};

        if (!has_say(&calls[rank], field))
            continue;
        describe_value(&calls[rank], field, value_of(rules, &calls[rank], field), &value);
        cc_mismatch_add(mismatch, rank, &value);
    }
    cc_mismatch_count_votes(mismatch);
    return false;
}

/* In a rooted call of MPI, only the root may be in place. The others are wrong however many they are. */
static bool match_rooted_in_place(const cc_description *calls, int size, int root, cc_mismatch *mismatch)
{
    bool legal = true;

    for (int rank = 0; rank < size; rank++)
        legal &= rank == root || calls[rank].unknown || !calls[rank].head.in_place;
    if (legal)
        return true;
    cc_mismatch_start(mismatch, CC_FIELD_IN_PLACE, size);
    for (int rank = 0; rank < size; rank++) {
        cc_text value = {0};

        if (calls[rank].unknown)
            continue;
        mismatch->in_minority[rank] = rank != root && calls[rank].head.in_place;
        cc_text_add(&value, "%s",
                    mismatch->in_minority[rank] ? "in place, which only the root may be"
                    : calls[rank].head.in_place ? "in place, as the root"
                                                : "not in place");
        cc_mismatch_add(mismatch, rank, &value);
    }
    return false;
}

/* One known call's head, a variable one if there is any. NULL if there is none, or if a rank makes no call.
 */
static const cc_call_head *sample_of(const cc_description *calls, int size)
{
    const cc_call_head *sample = NULL;

    CC_ASSERT(size > 0);
    for (int rank = size - 1; rank >= 0; rank--) {
        if (!calls[rank].unknown && !calls[rank].head.present)
            return NULL;
        if (!calls[rank].unknown && !(sample && cc_contract_of(sample->collective)->variable))
            sample = &calls[rank].head;
    }
    return sample;
}

/* Is it the same call at all? Only then are its arguments worth comparing. */
static bool match_identity(cc_matching_rules rules, const cc_description *calls, int size,
                           cc_mismatch *mismatch)
{
    static const cc_field fields[] = {CC_FIELD_COMMUNICATOR, CC_FIELD_GENERATION, CC_FIELD_SEQUENCE,
                                      CC_FIELD_COLLECTIVE, CC_FIELD_FORM};

    for (size_t i = 0; i < CC_COUNT_OF(fields); i++)
        if (!match_field(rules, calls, size, fields[i], mismatch))
            return false;
    return true;
}

bool cc_match_calls(cc_matching_rules rules, const cc_description *calls, int size, cc_mismatch *mismatch)
{
    const cc_call_head *sample = sample_of(calls, size);

    *mismatch = (cc_mismatch){.field = CC_NO_FIELD};
    if (!sample)
        return match_field(rules, calls, size, CC_FIELD_PRESENCE, mismatch);
    if (!match_identity(rules, calls, size, mismatch) ||
        !match_field(rules, calls, size, CC_FIELD_ROOT, mismatch) ||
        !match_field(rules, calls, size, CC_FIELD_OP, mismatch) ||
        !match_field(rules, calls, size, CC_FIELD_IN_PLACE, mismatch))
        return false;
    if (rules == CC_MPI_RULES && cc_is_rooted(sample->collective) &&
        !match_rooted_in_place(calls, size, sample->root, mismatch))
        return false;
    return cc_match_data(rules, calls, size, sample, mismatch) &&
           match_field(rules, calls, size, CC_FIELD_SHAPE, mismatch) &&
           match_field(rules, calls, size, CC_FIELD_LAYOUT, mismatch) &&
           match_field(rules, calls, size, CC_FIELD_ARGUMENTS, mismatch) &&
           match_field(rules, calls, size, CC_FIELD_TAG, mismatch);
}

/* The rank, counted through both groups, that this one takes for the root; or -1 if it names none. */
static int root_named_by(const cc_description *calls, int rank, int split)
{
    const int root = calls[rank].head.root;

    if (calls[rank].unknown || root == CC_BESIDE_ROOT)
        return -1;
    if (root == CC_IS_ROOT)
        return rank;
    return rank < split ? split + root : root;
}

static bool fits_root(const cc_description *calls, int rank, int split, int root)
{
    const int named = root_named_by(calls, rank, split);
    const bool is_beside_root = root >= 0 && rank != root && (rank < split) == (root < split);

    return calls[rank].unknown || (named >= 0 ? named == root : is_beside_root);
}

static bool match_inter_root(const cc_description *calls, int size, int split, cc_mismatch *mismatch)
{
    bool agree = true, all_known = true;
    int root = -1;

    for (int rank = 0; rank < size; rank++) {
        root = root < 0 ? root_named_by(calls, rank, split) : root;
        all_known &= !calls[rank].unknown;
    }
    for (int rank = 0; rank < size; rank++)
        agree &= fits_root(calls, rank, split, root);
    if (agree || (root < 0 && !all_known))
        return true;
    cc_mismatch_start(mismatch, CC_FIELD_ROOT, size);
    for (int rank = 0; rank < size; rank++) {
        const int named = root_named_by(calls, rank, split);
        cc_text value = {0};

        if (named >= 0)
            cc_text_add(&value, "root %d", named);
        else if (!fits_root(calls, rank, split, root))
            cc_text_add(&value, "another rank of its own group");
        if (value.length)
            cc_mismatch_add(mismatch, rank, &value);
    }
    cc_mismatch_count_votes(mismatch);
    return false;
}

bool cc_match_inter_calls(const cc_description *calls, int size, int split, cc_mismatch *mismatch)
{
    const cc_call_head *sample = sample_of(calls, size);

    *mismatch = (cc_mismatch){.field = CC_NO_FIELD};
    if (!sample)
        return match_field(CC_MPI_RULES, calls, size, CC_FIELD_PRESENCE, mismatch);
    return match_identity(CC_MPI_RULES, calls, size, mismatch) &&
           (!cc_is_rooted(sample->collective) || match_inter_root(calls, size, split, mismatch)) &&
           match_field(CC_MPI_RULES, calls, size, CC_FIELD_OP, mismatch) &&
           cc_match_inter_data(calls, size, split, sample, mismatch);
}

cc_field cc_match_message(cc_matching_rules rules, const cc_description *sent, const cc_description *expected)
{
    cc_field field = sent->send.count && expected->send.count
                         ? cc_match_message_data(rules, sent->send.at, expected->send.at)
                         : CC_NO_FIELD;

    for (cc_field other = CC_FIELD_SHAPE; field == CC_NO_FIELD && other <= CC_FIELD_LAYOUT; other++)
        if (has_say(sent, other) && has_say(expected, other) &&
            value_of(rules, sent, other) != value_of(rules, expected, other))
            field = other;
    return field;
}
