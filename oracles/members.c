#include "oracles/members.h"

#include "oracles/hash.h"
#include "oracles/mismatch.h"
#include "oracles/rules.h"
#include "support/memory.h"

#include <stdlib.h>

int cc_rank_among(cc_members members, int process)
{
    for (int rank = 0; rank < members.count; rank++)
        if (members.at[rank] == process)
            return rank;
    return -1;
}

int cc_next_root(cc_members before, int root, cc_members after)
{
    const int moved = cc_rank_among(after, before.at[root]);

    if (moved >= 0)
        return moved;
    return root < after.count && cc_rank_among(before, after.at[root]) < 0 ? root : 0;
}

void cc_members_describe(cc_members members, cc_text *text)
{
    for (int rank = 0; rank < members.count; rank++)
        cc_text_add(text, "%s%d", rank ? ", " : "", members.at[rank]);
}

bool cc_match_proposals(const cc_proposal *proposals, int parties, cc_mismatch *mismatch)
{
    for (int pass = 0; pass < 2; pass++) {
        cc_mismatch_start(mismatch, pass ? CC_FIELD_MEMBERS : CC_FIELD_GENERATION, parties);
        for (int party = 0; party < parties; party++) {
            cc_text value = {0};

            if (pass) {
                cc_text_add(&value, "processes ");
                cc_members_describe(proposals[party].members, &value);
            } else {
                cc_text_add(&value, "generation %u", proposals[party].generation);
            }
            cc_mismatch_add(mismatch, party, &value);
        }
        if (mismatch->groups > 1) {
            cc_mismatch_count_votes(mismatch);
            return false;
        }
        cc_mismatch_free(mismatch);
    }
    return true;
}

static void from_process(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const cc_roster *roster = inputs->source_data;
    cc_inputs own = *inputs;

    own.source = NULL;
    own.contributors = roster->processes;
    cc_inputs_fill(&own, roster->members.at[contributor], first, count, out);
}

void cc_inputs_follow_processes(cc_inputs *inputs, const cc_roster *roster)
{
    inputs->source = from_process;
    inputs->source_data = roster;
}

enum { STRETCH = 4096 };

uint64_t cc_output_checksum(const cc_placement *placement, const void *const buffers[CC_BUFFER_COUNT])
{
    uint64_t sum = 0;

    for (int i = 0; i < placement->outputs.count; i++) {
        const cc_region *region = &placement->outputs.at[i];

        for (size_t at = 0; region->contributors && at < region->elements; at += STRETCH)
            sum = cc_mix(sum, cc_digest_region(placement->call.type, region, buffers[region->buffer], at,
                                               cc_min_size(at + STRETCH, region->elements))
                                  .low);
    }
    return sum;
}

static uint64_t add_right_region(uint64_t sum, const cc_region *region, const cc_inputs *inputs)
{
    const cc_rule rule = {inputs->type, inputs->op, false};
    const size_t stride = STRETCH * rule.type->size;
    char *terms = cc_alloc((size_t)region->contributors, stride), *right = cc_alloc(1, stride);

    for (size_t at = 0; region->contributors && at < region->elements; at += STRETCH) {
        const size_t count = cc_min_size(STRETCH, region->elements - at);

        for (int i = 0; i < region->contributors; i++)
            cc_inputs_fill(inputs, region->first_contributor + i, region->first_index + at, count,
                           terms + (size_t)i * stride);
        cc_fold_terms(&rule, (cc_terms){terms, stride, region->contributors}, count, right);
        cc_type_clear_padding(rule.type, right, count);
        sum = cc_mix(sum, cc_digest_bytes(right, count * rule.type->size).low);
    }
    free(right);
    free(terms);
    return sum;
}

uint64_t cc_right_checksum(const cc_pattern *pattern, int rank, const cc_inputs *inputs)
{
    cc_placement placement;
    uint64_t sum = 0;

    cc_place(&placement, pattern, rank);
    for (int i = 0; i < placement.outputs.count; i++)
        sum = add_right_region(sum, &placement.outputs.at[i], inputs);
    cc_placement_free(&placement);
    return sum;
}
