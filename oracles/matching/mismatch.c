#include "oracles/matching/mismatch.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static const cc_label fields[] = {
    [CC_FIELD_PRESENCE] = {"presence", "not every rank makes the call", NULL},
    [CC_FIELD_COMMUNICATOR] = {"communicator", "the communicator differs", NULL},
    [CC_FIELD_GENERATION] = {"generation", "the communicator's generation differs", NULL},
    [CC_FIELD_SEQUENCE] = {"sequence", "the place in the sequence of calls differs", NULL},
    [CC_FIELD_COLLECTIVE] = {"collective", "the collective differs", NULL},
    [CC_FIELD_FORM] = {"form", "blocking, nonblocking and persistent calls never match", NULL},
    [CC_FIELD_ROOT] = {"root", "the root differs", NULL},
    [CC_FIELD_OP] = {"op", "the op differs", NULL},
    [CC_FIELD_IN_PLACE] = {"in_place", "the use of in-place is not allowed", NULL},
    [CC_FIELD_TYPE] = {"type", "the type differs", NULL},
    [CC_FIELD_COUNT] = {"count", "the count differs", NULL},
    [CC_FIELD_SHAPE] = {"shape", "the shape differs", NULL},
    [CC_FIELD_LAYOUT] = {"layout", "the layout in memory differs", NULL},
    [CC_FIELD_ARGUMENTS] = {"arguments", "the arguments of the new communicator differ", NULL},
    [CC_FIELD_TAG] = {"tag", "the data belongs to different steps", NULL},
    [CC_FIELD_MEMBERS] = {"members", "the proposed members differ", NULL},
};

const cc_table cc_fields = CC_TABLE("field", fields);

void cc_mismatch_start(cc_mismatch *mismatch, cc_field field, int size)
{
    const size_t ranks = (size_t)size;

    *mismatch = (cc_mismatch){.field = field,
                              .size = size,
                              .group_of = cc_alloc(ranks, sizeof(int)),
                              .values = cc_alloc(ranks, sizeof(char *)),
                              .in_minority = cc_alloc(ranks, sizeof(bool))};
    for (int rank = 0; rank < size; rank++)
        mismatch->group_of[rank] = -1;
}

void cc_mismatch_add(cc_mismatch *mismatch, int rank, cc_text *value)
{
    int group = 0;

    while (group < mismatch->groups && strcmp(mismatch->values[group], cc_text_string(value)) != 0)
        group++;
    if (group == mismatch->groups)
        mismatch->values[mismatch->groups++] = cc_copy_string(cc_text_string(value));
    mismatch->group_of[rank] = group;
    cc_text_free(value);
}

void cc_mismatch_count_votes(cc_mismatch *mismatch)
{
    int *votes = cc_alloc((size_t)mismatch->groups, sizeof *votes), voters = 0, leader = 0;

    for (int rank = 0; rank < mismatch->size; rank++) {
        const int group = mismatch->group_of[rank];

        voters += group >= 0;
        if (group >= 0 && ++votes[group] > votes[leader])
            leader = group;
    }
    for (int rank = 0; rank < mismatch->size && 2 * votes[leader] > voters; rank++)
        mismatch->in_minority[rank] = mismatch->group_of[rank] >= 0 && mismatch->group_of[rank] != leader;
    free(votes);
}

/* A group's ranks, or for -1 the minority's. */
static void add_ranks(const cc_mismatch *mismatch, int group, const char *before, cc_text *text)
{
    int *ranks = cc_alloc((size_t)mismatch->size, sizeof *ranks);
    size_t count = 0;

    for (int rank = 0; rank < mismatch->size; rank++)
        if (group < 0 ? mismatch->in_minority[rank] : mismatch->group_of[rank] == group)
            ranks[count++] = rank;
    if (count) {
        cc_text_add(text, "%srank%s ", before, cc_plural(count));
        cc_text_add_ranges(text, ranks, count);
    }
    free(ranks);
}

void cc_mismatch_describe(const cc_mismatch *mismatch, cc_text *text)
{
    cc_text_add(text, "%s", fields[mismatch->field].help);
    for (int group = 0; group < mismatch->groups; group++) {
        add_ranks(mismatch, group, group ? "; " : ": ", text);
        cc_text_add(text, ": %s", mismatch->values[group]);
    }
    add_ranks(mismatch, -1, ". The minority is ", text);
}

void cc_mismatch_free(cc_mismatch *mismatch)
{
    for (int group = 0; group < mismatch->groups; group++)
        free(mismatch->values[group]);
    free(mismatch->values);
    free(mismatch->group_of);
    free(mismatch->in_minority);
    *mismatch = (cc_mismatch){.field = CC_NO_FIELD};
}
