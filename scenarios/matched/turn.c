#include "scenarios/matched/turn.h"

#include "scenarios/call/hold_back.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

/* A first call that took longer was held up, and says nothing about the next. */
#define LONGEST_USUAL_SECONDS 0.25

uint32_t cc_barrier_turns(const cc_case *c, const cc_settings *settings)
{
    return 1 + (uint32_t)cc_max_size(settings->repeat, (size_t)c->pattern.size);
}

cc_status cc_prepare_turns(cc_checked *checked, cc_error *err)
{
    const uint32_t fills = checked->fills;
    cc_status status = CC_OK;

    if (checked->placement.call.form == CC_PERSISTENT) {
        checked->fills = 0;
        status = cc_checked_fill(checked, CC_CREATION_STEP, err);
        checked->fills = fills;
    }
    return status == CC_OK ? cc_checked_prepare(checked, err) : status;
}

/* On an intercommunicator, a rank need not wait for its own group. */
static int keep_other_group(const cc_comm *comm, int *ranks, int count)
{
    const cc_peers own = cc_local_group(comm->size, comm->structure.first_group, comm->rank);
    int kept = 0;

    for (int i = 0; i < count; i++)
        if (cc_place_of_peer(own, ranks[i]) < 0)
            ranks[kept++] = ranks[i];
    return kept;
}

static void check_nobody_leaves(cc_checked *checked, double usual_seconds)
{
    const cc_comm *comm = checked->comm;
    int *returned = cc_alloc((size_t)comm->size, sizeof *returned);
    int count = cc_hold_back(checked->rank, comm, checked->fills, usual_seconds, returned);
    cc_text ranks = {0};

    if (comm->structure.first_group)
        count = keep_other_group(comm, returned, count);
    cc_text_add_ranges(&ranks, returned, (size_t)count);
    if (count)
        cc_checked_report(checked,
                          cc_finding_new(CC_KIND_LEFT_EARLY, returned[0],
                                         "rank%s %s left the barrier before rank %d entered it",
                                         cc_plural((unsigned)count), cc_text_string(&ranks), comm->rank));
    checked->rank->tally.judged++;
    cc_text_free(&ranks);
    free(returned);
}

void cc_note_digest(const cc_checked *checked)
{
    const cc_region *region = checked->placement.outputs.at;

    if (checked->inputs.op && checked->inputs.type->format && checked->placement.outputs.count &&
        region->contributors.count)
        cc_rank_note_digest(checked->rank, checked->rank->backend->process,
                            checked->on_device ? checked->device_digest
                                               : cc_stored_digest(checked->inputs.type, region,
                                                                  checked->buffers[region->buffer].address));
}

cc_status cc_take_turn(cc_checked *checked, uint32_t call, uint32_t step, double *first_seconds,
                       cc_error *err)
{
    cc_status status = cc_checked_fill(checked, step, err);

    if (status != CC_OK)
        return status;
    if (checked->placement.call.collective == CC_BARRIER && call && first_seconds &&
        (call - 1) % (uint32_t)checked->comm->size == (uint32_t)checked->comm->rank)
        check_nobody_leaves(checked, *first_seconds);

    const double start = cc_now();
    status = cc_checked_call(checked, cc_observation_of(call), err);
    if (!call && first_seconds)
        *first_seconds = fmin(cc_now() - start, LONGEST_USUAL_SECONDS);
    if (status != CC_OK)
        return status;
    cc_checked_judge(checked);
    if (checked->fills == 1)
        cc_note_digest(checked);
    return CC_OK;
}
