/* The rank half of the membership scenario: a call, a change of members, and the call again. */
#include "scenarios/membership/membership.h"

#include "scenarios/call/checked_call.h"
#include "scenarios/call/guard.h"
#include "scenarios/call/team.h"
#include "scenarios/call/trainer.h"
#include "support/memory.h"

#include <stdlib.h>

typedef struct {
    cc_rank *rank;
    cc_scenario_case s;
    int process;
    cc_members before, after; /* as the plan has them; the oracle's side */
    int old_root, new_root;
    cc_team old, new;
} change;

/* Each process has a batch of its own size, and a small whole gradient, so every sum is exact. */
static int64_t batch_of(int process)
{
    return 3 + 2 * (int64_t)process;
}

static int64_t gradient_of(int process)
{
    return 1 + (int64_t)process * process % 1009;
}

static cc_status check_average(const change *c, const cc_team *team, cc_members members, cc_error *err)
{
    const cc_trainer trainer = {c->rank, &team->comm, cc_type_named("f64"), 0};
    double sums[] = {(double)gradient_of(c->process),
                     (double)(batch_of(c->process) * gradient_of(c->process)), (double)batch_of(c->process)};
    int64_t plain = 0, weighted = 0, batch = 0;
    cc_status status = cc_sum_over_ranks(&trainer, trainer.type, sums, CC_COUNT_OF(sums), err);

    for (int i = 0; i < members.count; i++) {
        plain += gradient_of(members.at[i]);
        weighted += batch_of(members.at[i]) * gradient_of(members.at[i]);
        batch += batch_of(members.at[i]);
    }

    const double mean = sums[0] / team->divisor, right_mean = (double)plain / members.count;
    const double weighted_mean = sums[1] / sums[2], right_weighted_mean = (double)weighted / (double)batch;
    if (status == CC_OK && (mean != right_mean || weighted_mean != right_weighted_mean))
        cc_rank_report(
            c->rank,
            cc_finding_new(
                CC_KIND_WRONG_RECOVERY, team->comm.rank,
                "in generation %u, rank %d has the mean %.17g and the weighted mean %.17g; over its %d "
                "members they are %.17g and %.17g",
                team->comm.generation, team->comm.rank, mean, weighted_mean, members.count, right_mean,
                right_weighted_mean));
    return status;
}

/* The call is the team's; what it must give is the plan's. */
static cc_status check_contract(const change *c, const cc_team *team, cc_members members, int root,
                                cc_error *err)
{
    const cc_roster roster = {members, cc_membership_processes(&c->s)};
    cc_case call = c->s.c;
    cc_checked checked;

    if (!team->comm.handle)
        return CC_OK;
    call.pattern.root = root;
    cc_checked_init(&checked, c->rank, &team->comm, &call, c->s.data_set);
    cc_inputs_follow_processes(&checked.inputs, &roster);
    checked.fills = team->comm.generation;

    cc_status status = CC_OK;
    if (team->root != root || team->comm.size != members.count)
        cc_rank_report(
            c->rank,
            cc_finding_new(CC_KIND_WRONG_RECOVERY, team->comm.rank,
                           "generation %u has %d ranks and the root %d; it must have %d and the root %d",
                           team->comm.generation, team->comm.size, team->root, members.count, root));
    else
        status = cc_checked_once(&checked, team->comm.generation, err);
    cc_checked_close(&checked);
    if (status == CC_OK && call.pattern.collective == CC_ALLREDUCE)
        status = check_average(c, team, members, err);
    return status;
}

static void expect_refusal(const change *c, bool refused, const char *what)
{
    c->rank->tally.judged++;
    if (!refused)
        cc_rank_report(
            c->rank, cc_finding_new(CC_KIND_UNDETECTED, -1, "%s was not refused: %s", what,
                                    cc_table_label(&cc_membership_situations, (size_t)c->s.situation)->name));
}

static cc_proposal own_proposal(const change *c)
{
    cc_proposal mine = {1, cc_members_at(&c->s, true, c->process)};

    if (c->process != c->s.actor)
        return mine;
    if (c->s.situation == CC_OTHER_MEMBERS)
        mine.members.count--;
    if (c->s.situation == CC_OTHER_GENERATION)
        mine.generation++;
    for (int rank = 0; c->s.situation == CC_OTHER_ORDER && rank < mine.members.count; rank++)
        mine.members.at[rank] = rank;
    return mine;
}

/* Those who leave have a say too. The halves of a split agree each among themselves. */
static bool agree(const change *c, const cc_proposal *mine)
{
    const bool joins = cc_has_newcomer(&c->s);
    const int processes = cc_membership_processes(&c->s);
    cc_members parties = {cc_alloc((size_t)processes, sizeof(int)), 0};
    cc_mismatch mismatch = {0};

    parties.count = cc_comm_members(c->s.situation == CC_SPLIT_UP ? CC_SPLIT : CC_WORLD,
                                    c->s.c.pattern.size + joins, c->process, parties.at);

    const bool agreed = cc_agree_on_members(c->rank, parties, mine, processes, &mismatch);
    char *refusal = agreed ? NULL : cc_note_refusal(c->rank, &mismatch);
    if (cc_is_disputed(&c->s))
        expect_refusal(c, !agreed, "a change that the members disagree on");
    if (!agreed && (!cc_is_disputed(&c->s) || (parties.count > 2 && !mismatch.in_minority[c->s.actor])))
        cc_rank_report(c->rank,
                       cc_finding_new(cc_is_disputed(&c->s) ? CC_KIND_MISDIAGNOSED : CC_KIND_FALSE_ALARM, -1,
                                      "the change was refused: %s", refusal));
    free(refusal);
    cc_mismatch_free(&mismatch);
    free(parties.at);
    return agreed && !cc_is_disputed(&c->s);
}

static void try_stale_call(const change *c)
{
    const bool is_plain = cc_is_plain_change(&c->s), is_actor = c->process == c->s.actor;
    const bool is_stale = c->s.situation == CC_ALL_ARE_STALE || (!is_plain && is_actor);
    /* The members do not hear of a call by a process that has left. */
    const bool must_refuse = c->s.situation == CC_DEPARTED_CALLS ? is_actor : !is_plain;
    cc_text why = {0};

    if (!c->new.comm.handle && !is_stale)
        return;

    const bool admitted = cc_team_admits(c->rank, &c->new, is_stale ? &c->old.comm : &c->new.comm, &why);
    if (must_refuse)
        expect_refusal(c, !admitted, "a call on a stale generation");
    else if (!admitted)
        cc_rank_report(c->rank, cc_finding_new(CC_KIND_FALSE_ALARM, -1,
                                               "the new communicator was refused: %s", cc_text_string(&why)));
    if (!admitted)
        cc_fact_text(c->rank->facts, CC_KEY_GUARD_MESSAGE, cc_text_string(&why));
    cc_text_free(&why);
}

static cc_descent descent_of(int situation)
{
    switch (situation) {
    case CC_SHRINK:
        return CC_SHRUNK;
    case CC_APPEND:
        return CC_GROWN;
    case CC_REORDER:
    case CC_SPLIT_UP:
        return CC_DIVIDED;
    default:
        return CC_UNRELATED;
    }
}

static cc_status make_change(change *c, cc_error *err)
{
    const cc_proposal mine = own_proposal(c);
    cc_status status;

    if (!agree(c, &mine)) {
        free(mine.members.at);
        return check_contract(c, &c->old, c->before, c->old_root, err);
    }
    c->new.comm.descent = descent_of(c->s.situation);
    c->new.comm.parent = c->old.comm.handle ? &c->old.comm : NULL;
    status = cc_interrupts_a_call(&c->s)
                 ? cc_shrink_during_call(c->rank, &c->s, &c->old, &c->new, &mine, c->new_root, err)
                 : cc_team_open(c->rank, &c->new, &mine, c->new_root, err);
    if (c->new.comm.made_by)
        cc_fact_text(c->rank->facts, CC_KEY_MADE_BY, c->new.comm.made_by);
    free(mine.members.at);
    if (status != CC_OK)
        return status;
    try_stale_call(c);
    return check_contract(c, &c->new, c->after, c->new_root, err);
}

/* The case's root is a process. A communicator without it is rooted at its rank 0. */
static void place_roots(change *c)
{
    const int root = c->s.c.pattern.root, old_rank = cc_rank_among(c->before, root);

    if (!cc_is_rooted(c->s.c.pattern.collective))
        return;
    c->old_root = old_rank < 0 ? 0 : old_rank;
    c->new_root = c->s.situation == CC_MERGE ? root : cc_next_root(c->before, c->old_root, c->after);
}

cc_status cc_membership_run(cc_rank *rank, const cc_scenario_case *s, cc_error *err)
{
    change c = {.rank = rank, .s = *s, .process = rank->backend->process};

    if (cc_is_omission(s)) {
        const cc_fault_case omission = cc_omission_of(s);

        return cc_fault_case_run(rank, &omission, err);
    }
    if (c.process == c.s.c.pattern.size && !cc_has_newcomer(&c.s))
        return CC_OK;
    c.before = cc_members_at(&c.s, false, c.process);
    c.after = cc_members_at(&c.s, true, c.process);
    place_roots(&c);

    cc_status status = cc_team_open(rank, &c.old, &(cc_proposal){0, c.before}, c.old_root, err);
    if (status == CC_OK)
        status = check_contract(&c, &c.old, c.before, c.old_root, err);
    if (status == CC_OK)
        status = make_change(&c, err);
    cc_team_close(rank, &c.new);
    cc_team_close(rank, &c.old);
    free(c.before.at);
    free(c.after.at);
    return status;
}
