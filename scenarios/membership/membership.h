/* scenarios/membership/membership.h - members change only through a new communicator.
 */
#ifndef CC_SCENARIOS_MEMBERSHIP_MEMBERSHIP_H
#define CC_SCENARIOS_MEMBERSHIP_MEMBERSHIP_H

#include "scenarios/call/team.h"
#include "scenarios/cases/hooks.h"
#include "scenarios/recovery/fault_case.h"

cc_scenario_cases cc_membership_cases;
cc_scenario_flaw cc_membership_flaw;
cc_scenario_inspect cc_membership_inspect;
cc_scenario_run cc_membership_run;

enum {
    CC_SHRINK,
    CC_GROW,
    CC_APPEND,
    CC_REPLACE,
    CC_REORDER,
    CC_SPLIT_UP,
    CC_MERGE,
    CC_ABORT_SHRINK_THEN_ABORT,
    CC_ABORT_SHRINK_THEN_DESTROY,
    CC_ABORT_SHRINK_THEN_FINALIZE,
    CC_REVOKE_THEN_ABORT,
    CC_REVOKE_THEN_DESTROY,
    CC_OTHER_MEMBERS,
    CC_OTHER_ORDER,
    CC_OTHER_GENERATION,
    CC_ONE_IS_STALE,
    CC_ALL_ARE_STALE,
    CC_DEPARTED_CALLS,
    CC_OMISSION,
    CC_OMISSION_BY_DEATH,
};

extern const cc_table cc_membership_situations;

#define CC_OMISSIONS (CC_MEMBER(CC_OMISSION) | CC_MEMBER(CC_OMISSION_BY_DEATH))

static inline bool cc_is_omission(const cc_scenario_case *s)
{
    return CC_OMISSIONS & CC_MEMBER(s->situation);
}

/* Local. `s` is an omission with no flaw. */
cc_fault_case cc_omission_of(const cc_scenario_case *s);

/* A job has one process more than the case has ranks: the one that can join. */
static inline int cc_membership_processes(const cc_scenario_case *s)
{
    return s->c.pattern.size + 1;
}

/* Local. The communicator that `process` belongs to, or else the first, before or after the change. The
 * caller frees the list. */
cc_members cc_members_at(const cc_scenario_case *s, bool after, int process);

static inline bool cc_revokes(const cc_scenario_case *s)
{
    return s->situation == CC_REVOKE_THEN_ABORT || s->situation == CC_REVOKE_THEN_DESTROY;
}

/* Does the actor leave while the others have a call pending? */
static inline bool cc_interrupts_a_call(const cc_scenario_case *s)
{
    return cc_revokes(s) || s->situation == CC_ABORT_SHRINK_THEN_ABORT ||
           s->situation == CC_ABORT_SHRINK_THEN_DESTROY || s->situation == CC_ABORT_SHRINK_THEN_FINALIZE;
}

static inline bool cc_has_newcomer(const cc_scenario_case *s)
{
    return s->situation == CC_GROW || s->situation == CC_APPEND || s->situation == CC_REPLACE;
}

/* Does the actor propose another change than the rest? */
static inline bool cc_is_disputed(const cc_scenario_case *s)
{
    return s->situation == CC_OTHER_MEMBERS || s->situation == CC_OTHER_ORDER ||
           s->situation == CC_OTHER_GENERATION;
}

/* Is the change all that there is to the case? */
static inline bool cc_is_plain_change(const cc_scenario_case *s)
{
    return !cc_is_disputed(s) && !cc_is_omission(s) && s->situation != CC_ONE_IS_STALE &&
           s->situation != CC_ALL_ARE_STALE && s->situation != CC_DEPARTED_CALLS;
}

/* Collective over the members of `old`. A rank leaves while the others wait for it in a call, as a failed one
 * does. Opens `new` as cc_team_open does, and ends the communicator of `old`, each in the way that the
 * situation names. */
cc_status cc_shrink_during_call(cc_rank *rank, const cc_scenario_case *s, cc_team *old, cc_team *new,
                                const cc_proposal *proposal, int root, cc_error *err);

#endif
