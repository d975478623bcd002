#include "scenarios/hold_back.h"

#include "support/memory.h"

#include <stdlib.h>

/* Many times what a small collective takes. Too short a wait can miss an early return, never invent one. */
#define GRACE_SECONDS 2e-3

static bool others_entered(const cc_comm *comm, const cc_phase *phases, uint32_t call)
{
    for (int peer = 0; peer < comm->size; peer++)
        if (peer != comm->rank && phases[comm->members[peer]].entered < call)
            return false;
    return true;
}

int cc_hold_back(cc_rank *rank, const cc_comm *comm, uint32_t call, int *returned)
{
    cc_phase *phases = cc_alloc((size_t)rank->backend->processes, sizeof *phases);
    int count = 0;

    while (!others_entered(comm, phases, call)) {
        cc_rank_idle(rank, 1e-4);
        rank->control->phases(rank->control, phases);
    }
    cc_rank_idle(rank, GRACE_SECONDS);
    rank->control->phases(rank->control, phases);
    for (int peer = 0; peer < comm->size; peer++)
        if (phases[comm->members[peer]].left >= call && !phases[comm->members[peer]].gave_up)
            returned[count++] = peer;
    free(phases);
    return count;
}
