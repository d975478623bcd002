/* Changes of members.
 *
 * Rule:    all parties propose the same generation, and the same processes in the same order.
 * Assumes: every party has a say, those who leave included.
 * Source:  collcheck's own protocol; docs/scenarios.md. */
#include "oracles/matching/members.h"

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

static bool match_proposed(cc_field field, const cc_proposal *proposals, int parties, cc_mismatch *mismatch)
{
    cc_mismatch_start(mismatch, field, parties);
    for (int party = 0; party < parties; party++) {
        cc_text value = {0};

        if (field == CC_FIELD_GENERATION) {
            cc_text_add(&value, "generation %u", proposals[party].generation);
        } else {
            cc_text_add(&value, "processes ");
            cc_members_describe(proposals[party].members, &value);
        }
        cc_mismatch_add(mismatch, party, &value);
    }
    if (mismatch->groups > 1) {
        cc_mismatch_count_votes(mismatch);
        return false;
    }
    cc_mismatch_free(mismatch);
    return true;
}

bool cc_match_proposals(const cc_proposal *proposals, int parties, cc_mismatch *mismatch)
{
    return match_proposed(CC_FIELD_GENERATION, proposals, parties, mismatch) &&
           match_proposed(CC_FIELD_MEMBERS, proposals, parties, mismatch);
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
