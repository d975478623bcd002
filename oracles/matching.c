/* The arguments of which each call has one. */
#include "oracles/mismatch.h"

#include <inttypes.h>

/* The standard says "at all processes" for these, and not for scan, exscan or reduce_scatter. */
static bool in_place_is_uniform(cc_collective collective)
{
    return collective == CC_ALLREDUCE || collective == CC_REDUCE_SCATTER_BLOCK ||
           (collective >= CC_ALLGATHER && collective <= CC_ALLTOALLW);
}

/* Calls match in a field if this is the same for all. */
static uint64_t value_of(cc_rule_book book, const cc_call_head *head, cc_field field)
{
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
        return head->collective;
    case CC_FIELD_FORM: /* every NCCL call is only queued, however its caller then waits */
        return book == CC_MPI_RULES ? head->form : 0;
    case CC_FIELD_ROOT:
        return cc_is_rooted(head->collective) ? (uint64_t)head->root : 0;
    case CC_FIELD_OP:
        return !cc_reduces(head->collective) || head->user_op ? UINT64_MAX : (uint64_t)head->op;
    case CC_FIELD_IN_PLACE:
        return book == CC_MPI_RULES && in_place_is_uniform(head->collective) && head->in_place;
    default:
        return head->tag;
    }
}

static void describe_value(const cc_call_head *head, cc_field field, uint64_t value, cc_text *text)
{
    if (field == CC_FIELD_PRESENCE && !head->present)
        cc_text_add(text, "no call");
    else if (field == CC_FIELD_PRESENCE)
        cc_text_add(text, "a call");
    else if (field == CC_FIELD_COLLECTIVE)
        cc_text_add(text, "%s", cc_contract_of(head->collective)->label.name);
    else if (field == CC_FIELD_FORM)
        cc_text_add(text, "%s", cc_table_label(&cc_forms, head->form)->name);
    else if (field == CC_FIELD_OP)
        cc_text_add(text, "%s", head->user_op ? "a user op" : cc_op_at((size_t)head->op)->label.name);
    else if (field == CC_FIELD_IN_PLACE)
        cc_text_add(text, "%s", head->in_place ? "in place" : "not in place");
    else
        cc_text_add(text, "%s %" PRId64,
                    field == CC_FIELD_SEQUENCE ? "call"
                    : field == CC_FIELD_TAG    ? "step"
                                               : cc_table_label(&cc_fields, field)->name,
                    (int64_t)value);
}

static bool match_field(cc_rule_book book, const cc_description *calls, int size, cc_field field,
                        cc_mismatch *mismatch)
{
    int agreeing = 1;

    while (agreeing < size &&
           value_of(book, &calls[agreeing].head, field) == value_of(book, &calls[0].head, field))
        agreeing++;
    if (agreeing >= size)
        return true;
    cc_mismatch_start(mismatch, field, size);
    for (int rank = 0; rank < size; rank++) {
        cc_text value = {0};

        describe_value(&calls[rank].head, field, value_of(book, &calls[rank].head, field), &value);
        cc_mismatch_add(mismatch, rank, &value);
    }
    cc_mismatch_count_votes(mismatch);
    return false;
}

/* In a rooted call of MPI, only the root may be in place. The others are wrong however many they are. */
static bool match_rooted_in_place(const cc_description *calls, int size, cc_mismatch *mismatch)
{
    const int root = calls[0].head.root;
    bool legal = true;

    for (int rank = 0; rank < size; rank++)
        legal &= rank == root || !calls[rank].head.in_place;
    if (legal)
        return true;
    cc_mismatch_start(mismatch, CC_FIELD_IN_PLACE, size);
    for (int rank = 0; rank < size; rank++) {
        cc_text value = {0};

        mismatch->in_minority[rank] = rank != root && calls[rank].head.in_place;
        cc_text_add(&value, "%s",
                    mismatch->in_minority[rank] ? "in place, which only the root may be"
                    : calls[rank].head.in_place ? "in place, as the root"
                                                : "not in place");
        cc_mismatch_add(mismatch, rank, &value);
    }
    return false;
}

bool cc_match_calls(cc_rule_book book, const cc_description *calls, int size, cc_field overlooked,
                    cc_mismatch *mismatch)
{
    *mismatch = (cc_mismatch){.field = CC_NO_FIELD};
    if (overlooked != CC_FIELD_PRESENCE && !match_field(book, calls, size, CC_FIELD_PRESENCE, mismatch))
        return false;
    for (int rank = 0; rank < size; rank++)
        if (!calls[rank].head.present)
            return true;
    for (cc_field field = CC_FIELD_COMMUNICATOR; field <= CC_FIELD_IN_PLACE; field++)
        if (field != overlooked && !match_field(book, calls, size, field, mismatch))
            return false;
    if (book == CC_MPI_RULES && overlooked != CC_FIELD_IN_PLACE && cc_is_rooted(calls[0].head.collective) &&
        !match_rooted_in_place(calls, size, mismatch))
        return false;
    return cc_match_data(book, calls, size, overlooked, mismatch) &&
           (overlooked == CC_FIELD_TAG || match_field(book, calls, size, CC_FIELD_TAG, mismatch));
}
