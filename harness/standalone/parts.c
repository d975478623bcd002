#include "harness/standalone/parts.h"

#include "scenarios/cases/case.h"
#include "scenarios/cases/rank_placement.h"
#include "scenarios/matched/history.h"
#include "support/memory.h"

#include <stdlib.h>

/* The processes of one's communicator, in its order. The caller frees them. */
static int *members_of(const cc_outline *outline, const cc_case *c, bool is_reversed, int process, int *size)
{
    int *members = cc_alloc((size_t)outline->ranks, sizeof *members);

    *size = cc_comm_members(c->comm, outline->ranks, process, members);
    if (outline->job->spread.count)
        cc_order_members(outline->job->spread, c, members);
    for (int low = 0, high = *size - 1; is_reversed && low < high; low++, high--) {
        const int kept = members[low];

        members[low] = members[high];
        members[high] = kept;
    }
    return members;
}

bool cc_step_reverses(const cc_step *step)
{
    return step->c.idiom == CC_NEW_COMMS && cc_reverses_ranks(step->turn);
}

/* The process of each of the program's ranks. The caller frees them. */
static int *numbering_of(const cc_outline *outline)
{
    const cc_step *last = cc_last_step(outline);
    const bool alternates = last->c.comm == CC_SPLIT || last->c.comm == CC_INTER_SPLIT;
    int size;

    return members_of(outline, alternates ? &(cc_case){0} : &last->c, !alternates && cc_step_reverses(last),
                      0, &size);
}

static int place_among(const int *processes, int count, int process)
{
    const int place = cc_place_of_peer((cc_peers){.listed = processes, .count = count}, process);

    return place < 0 ? 0 : place;
}

int cc_rank_of_process(const cc_outline *outline, int process)
{
    int *numbering = numbering_of(outline);
    const int rank = place_among(numbering, outline->ranks, process);

    free(numbering);
    return rank;
}

int cc_process_of_rank(const cc_outline *outline, int rank)
{
    int *numbering = numbering_of(outline);
    const int process = numbering[rank];

    free(numbering);
    return process;
}

cc_rank_part *cc_rank_parts_of(const cc_outline *outline, const cc_case *c, bool is_reversed)
{
    cc_rank_part *parts = cc_alloc((size_t)outline->ranks, sizeof *parts);
    int *numbering = numbering_of(outline);
    cc_pattern pattern = c->pattern;

    pattern.first_group = cc_first_group(c);
    pattern.scatters_to_own_block = outline->job->capabilities->scatters_to_own_block;
    for (int rank = 0; rank < outline->ranks; rank++) {
        int *members = members_of(outline, c, is_reversed, numbering[rank], &pattern.size);

        cc_place(&parts[rank].placement, &pattern, place_among(members, pattern.size, numbering[rank]));
        for (int i = 0; i < pattern.size; i++)
            members[i] = place_among(numbering, outline->ranks, members[i]);
        parts[rank].members = members;
    }
    free(numbering);
    return parts;
}

void cc_rank_parts_free(const cc_outline *outline, cc_rank_part *parts)
{
    for (int rank = 0; rank < outline->ranks; rank++) {
        cc_placement_free(&parts[rank].placement);
        free(parts[rank].members);
    }
    free(parts);
}
