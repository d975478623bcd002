#include "scenarios/cases/case.h"

int cc_comm_members(cc_comm_kind kind, int processes, int process, int *members)
{
    int size = 0;

    CC_ASSERT(process >= 0 && processes > 0);
    for (int i = 0; i < processes; i++) {
        if (kind == CC_REVERSED)
            members[size++] = processes - 1 - i;
        else if (kind == CC_ROTATED)
            members[size++] = (i + 1) % processes;
        else if (kind == CC_INTER_SPLIT)
            members[size++] = 2 * i < processes ? 2 * i : 2 * (i - (processes + 1) / 2) + 1;
        else if (kind != CC_SPLIT || i % 2 == process % 2)
            members[size++] = i;
    }
    return size;
}

int cc_first_group(const cc_case *c)
{
    const int processes = c->pattern.size;

    if (c->comm == CC_INTER)
        return processes > 2 ? processes / 2 + 1 : 1;
    return c->comm == CC_INTER_SPLIT ? (processes + 1) / 2 : 0;
}

bool cc_needs_peer(const cc_pattern *pattern, int rank, int peer)
{
    bool needs = pattern->collective == CC_BARRIER;
    cc_placement placement;

    cc_place(&placement, pattern, rank);
    for (int i = 0; i < placement.outputs.count; i++) {
        const cc_region *region = &placement.outputs.at[i];

        needs |= region->elements && cc_place_of_peer(region->contributors, peer) >= 0;
    }
    cc_placement_free(&placement);
    return needs && rank != peer;
}

size_t cc_item_bytes(const cc_pattern *p)
{
    return cc_elements_per_item(p) * p->type->size;
}

double cc_case_bytes(const cc_case *c)
{
    return (double)c->pattern.count * (double)cc_item_bytes(&c->pattern);
}
