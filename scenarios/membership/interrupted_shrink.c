/* A rank leaves while the others wait for it in a call. */
#include "scenarios/membership/membership.h"

#include "scenarios/call/checked_call.h"
#include "support/clock.h"

static cc_release release_of(const cc_scenario_case *s)
{
    if (s->situation == CC_ABORT_SHRINK_THEN_FINALIZE)
        return CC_RELEASE_FINALIZE;
    return s->situation == CC_ABORT_SHRINK_THEN_ABORT || s->situation == CC_REVOKE_THEN_ABORT
               ? CC_RELEASE_ABORT
               : CC_RELEASE_DESTROY;
}

/* Its stream must be free by now. Over a network, the call may instead end with an error, as peers close. */
static cc_status end_call(cc_checked *pending, const char *ended_by, cc_error *err)
{
    cc_backend *backend = pending->rank->backend;
    const double patience = pending->rank->settings.patience, end = cc_now() + patience;
    bool complete = !pending->request, has_error = false;
    cc_error ignored;

    while (!complete && !has_error && cc_now() < end)
        has_error = backend->collective->test(backend, pending->request, &complete, &ignored) != CC_OK;
    if (complete)
        cc_checked_close(pending);
    else
        cc_checked_abandon(pending);
    return complete || has_error
               ? CC_OK
               : cc_fail(err, CC_ERR_LIBRARY, "the pending call was still on its stream %g s after %s",
                         patience, ended_by);
}

cc_status cc_shrink_during_call(cc_rank *rank, const cc_scenario_case *s, cc_team *old, cc_team *new,
                                const cc_proposal *proposal, int root, cc_error *err)
{
    cc_backend *backend = rank->backend;
    const bool stays = backend->process != s->actor;
    cc_case call = s->c;
    cc_checked pending;

    call.pattern.form = CC_NONBLOCKING;
    call.pattern.root = old->root;
    cc_checked_init(&pending, rank, &old->comm, &call, 0);

    cc_status status = stays ? cc_checked_post_uncounted(&pending, err) : CC_OK;
    if (status == CC_OK)
        cc_rank_meet(rank, &old->comm);
    if (status == CC_OK && stays && cc_revokes(s))
        status = backend->device->comm_revoke(backend, &old->comm, err);
    new->comm.descent = cc_revokes(s) ? CC_SHRUNK : CC_SHRUNK_BY_ABORT;
    if (status == CC_OK)
        status = cc_team_open(rank, new, proposal, root, err);
    if (status == CC_OK)
        status =
            end_call(&pending, cc_revokes(s) ? "the communicator was revoked" : "the aborting shrink", err);
    else
        cc_checked_abandon(&pending);
    if (status != CC_OK) {
        backend->comm->abort(backend, &old->comm);
        return status;
    }

    /* NCCL wants every rank to end a communicator alike, the one that left too; and by an abort if any has
     * had an error on it. */
    const bool any_broken = cc_rank_any(rank, &old->comm, backend->device->comm_is_broken(&old->comm));
    if (!stays && !any_broken && cc_revokes(s))
        status = backend->device->comm_revoke(backend, &old->comm, err);
    return status == CC_OK ? backend->device->comm_release(backend, &old->comm,
                                                           any_broken ? CC_RELEASE_ABORT : release_of(s), err)
                           : status;
}
