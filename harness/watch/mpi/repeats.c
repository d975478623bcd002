/* A program repeats itself. A blocking call whose arguments are all as they were before needs no new checks
 * and no new description, which would cost as much as a short collective does. */
#include "harness/watch/mpi/interceptor.h"

#include "oracles/model/hash.h"

static cc_recent_call *place_for(cc_watched_comm *comm, const cc_invocation *invocation, uint64_t site)
{
    return &comm->recent[cc_mix(site, (uint64_t)invocation->arguments[0].wide) % CC_RECENT_CALLS];
}

/* The communicator comes last, and a buffer may have been allocated anew. */
static bool is_same(const cc_recent_call *recent, const cc_invocation *invocation, int arguments,
                    uint64_t site)
{
    int64_t differences = 0;

    for (int i = 0; i < arguments; i++)
        differences |= recent->arguments[i].wide ^ invocation->arguments[i].wide;
    return !differences && recent->site == site &&
           recent->allocated[0] == invocation->shim->allocated_at(recent->buffers[0]) &&
           recent->allocated[1] == invocation->shim->allocated_at(recent->buffers[1]);
}

cc_call_place cc_repeat_call(cc_watched_comm *comm, const cc_invocation *invocation,
                             const cc_mpi_function *function, uint64_t site)
{
    const cc_recent_call *recent = place_for(comm, invocation, site);

    return recent->entry == invocation->entry &&
                   is_same(recent, invocation, function->places['M'] - 1, site) &&
                   !cc_any_buffer_is_pending() && !cc_contents_are_wanted(comm->comm_slot.calls + 1)
               ? cc_comm_slot_repeat(&comm->comm_slot, recent->definition)
               : (cc_call_place){0};
}

/* Arrays can change, and the handle of a derived type can come to mean another. */
static bool has_only_values(const cc_watched_side *side)
{
    return !side->blocks || (!side->counts && !side->types && !side->peers &&
                             (!side->count || cc_facts_of(side->type)->predefined));
}

void cc_remember_call(cc_watched_comm *comm, const cc_invocation *invocation, const cc_mpi_function *function,
                      const cc_watched_call *call, uint64_t site)
{
    if (function->form != CC_BLOCKING || cc_contract_of(call->collective)->variable ||
        !has_only_values(&call->sides[0]) || !has_only_values(&call->sides[1]))
        return;

    cc_recent_call *recent = place_for(comm, invocation, site);
    *recent =
        (cc_recent_call){.entry = invocation->entry, .site = site, .definition = comm->comm_slot.latest};
    memcpy(recent->arguments, invocation->arguments, sizeof recent->arguments);
    for (int side = 0; side < 2; side++) {
        recent->buffers[side] = call->sides[side].buffer;
        recent->allocated[side] = invocation->shim->allocated_at(recent->buffers[side]);
    }
}
