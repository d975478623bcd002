/* The supervisor half of the membership scenario. */
#include "scenarios/membership/membership.h"

#include "scenarios/cases/base_cases.h"
#include "scenarios/faults/faults.h"
#include "support/memory.h"

#include <stdlib.h>

static const cc_label situations[] = {
    [CC_SHRINK] = {"shrink", "one rank leaves, and the others close up", NULL},
    [CC_GROW] = {"grow", "a new process joins, and later ranks move up", NULL},
    [CC_APPEND] = {"append", "a new process joins after the last rank, so nobody is renumbered", NULL},
    [CC_REPLACE] = {"replace", "a new process takes over one rank", NULL},
    [CC_REORDER] = {"reorder", "the same processes get other ranks", NULL},
    [CC_SPLIT_UP] = {"split", "one communicator becomes two", NULL},
    [CC_MERGE] = {"merge", "two communicators become one", NULL},
    [CC_ABORT_SHRINK_THEN_ABORT] = {"abort_shrink_then_abort",
                                    "GPUs: one rank leaves while a call is pending, and the shrink ends that "
                                    "call; all then abort the parent",
                                    NULL},
    [CC_ABORT_SHRINK_THEN_DESTROY] = {"abort_shrink_then_destroy",
                                      "GPUs: the same, but all destroy the parent", NULL},
    [CC_ABORT_SHRINK_THEN_FINALIZE] = {"abort_shrink_then_finalize",
                                       "GPUs: the same, but all finalize the parent first", NULL},
    [CC_REVOKE_THEN_ABORT] =
        {"revoke_then_abort",
         "GPUs: the parent is revoked to end the pending call, and then shrunk and aborted", NULL},
    [CC_REVOKE_THEN_DESTROY] = {"revoke_then_destroy", "GPUs: the same, but all destroy the parent", NULL},
    [CC_OTHER_MEMBERS] = {"other_members", "one rank proposes other members; the change must be refused",
                          NULL},
    [CC_OTHER_ORDER] = {"other_order", "one rank proposes another order", NULL},
    [CC_OTHER_GENERATION] = {"other_generation", "one rank proposes another generation", NULL},
    [CC_ONE_IS_STALE] = {"one_is_stale",
                         "after a change one rank calls on the old communicator; it must be refused", NULL},
    [CC_ALL_ARE_STALE] = {"all_are_stale", "every rank does", NULL},
    [CC_DEPARTED_CALLS] = {"departed_calls", "the process that left does", NULL},
    [CC_OMISSION] = {"omission", "some ranks stay out of an unchanged call, which must not complete", NULL},
    [CC_OMISSION_BY_DEATH] = {"omission_by_death", "the same, with those ranks killed", NULL},
};

const cc_table cc_membership_situations = CC_TABLE("situation", situations);

/* The process that has this rank after the change; -1 past the last. */
static int member_after(const cc_scenario_case *s, int rank)
{
    const int size = s->c.pattern.size, actor = s->actor;

    switch (cc_interrupts_a_call(s) ? CC_SHRINK : s->situation) {
    case CC_SHRINK:
    case CC_DEPARTED_CALLS:
        return rank + 1 < size ? rank + (rank >= actor) : -1;
    case CC_GROW:
        return rank > size ? -1 : rank == actor ? size : rank - (rank > actor);
    case CC_APPEND:
        return rank > size ? -1 : rank;
    case CC_REPLACE:
        return rank >= size ? -1 : rank == actor ? size : rank;
    case CC_MERGE:
        return rank < size ? rank : -1;
    default: /* backwards from the actor, and then from the end; on two ranks, a swap */
        return rank >= size ? -1 : size == 2 ? 1 - rank : (actor + size - rank) % size;
    }
}

cc_members cc_members_at(const cc_scenario_case *s, bool after, int process)
{
    const int size = s->c.pattern.size;
    cc_members members = {cc_alloc((size_t)cc_membership_processes(s), sizeof(int)), 0};

    if (s->situation == (after ? CC_SPLIT_UP : CC_MERGE))
        members.count = cc_comm_members(CC_SPLIT, size, process < size ? process : 0, members.at);
    else if (!after)
        members.count = cc_comm_members(CC_WORLD, size, 0, members.at);
    else
        for (int next; (next = member_after(s, members.count)) >= 0;)
            members.at[members.count++] = next;
    return members;
}

static bool has_actor(int situation)
{
    return situation != CC_APPEND && situation != CC_SPLIT_UP && situation != CC_MERGE &&
           situation != CC_ALL_ARE_STALE;
}

static void add_change(cc_scenario_case s, bool thorough, cc_case_sink *sink)
{
    cc_pattern *p = &s.c.pattern;
    /* Where the members change, it matters on which side of the root the actor is. */
    const bool changes_members = s.situation == CC_SHRINK || cc_has_newcomer(&s);
    const bool every_rank = thorough || (changes_members && cc_is_rooted(p->collective));

    p->root = cc_fault_case_root(NULL, p->collective, s.situation == CC_MERGE ? p->size - 1 : p->size);
    for (int tried = 0; tried < (every_rank ? p->size : 1); tried++) {
        s.actor = has_actor(s.situation) ? (1 + (int)p->collective + tried) % p->size : 0;
        cc_offer(sink, s);
    }
}

static bool is_possible(const cc_scenario_case *s, const cc_capabilities *capabilities)
{
    return !cc_interrupts_a_call(s) ||
           (capabilities && (cc_revokes(s) ? capabilities->revokes : capabilities->shrinks_by_abort));
}

static void list_changes(const cc_selection *selection, const cc_capabilities *capabilities,
                         cc_case_sink *sink)
{
    const cc_cases cases = cc_base_cases(selection, capabilities, CC_MEMBER(CC_BLOCKING));

    for (int situation = 0; situation < (int)CC_COUNT_OF(situations); situation++) {
        for (size_t i = 0; i < cases.count; i++) {
            const cc_scenario_case s = {situation, .c = cases.at[i]};

            if (!cc_is_omission(&s) && s.c.pattern.collective != CC_BARRIER && is_possible(&s, capabilities))
                add_change(s, selection->thorough, sink);
        }
    }
    free(cases.at);
}

static void list_omissions(cc_selection chosen, const cc_capabilities *capabilities, cc_case_sink *sink)
{
    uint64_t usual_absent[] = {0, 1}, usual_count = CC_FAULT_CASE_COUNT;
    const cc_numbers absent = cc_numbers_or(chosen.absent, usual_absent, CC_COUNT_OF(usual_absent));

    if (!chosen.collectives)
        chosen.collectives = cc_collectives_of(capabilities) & CC_MEMBER(CC_ALLREDUCE);
    chosen.counts = cc_numbers_or(chosen.counts, &usual_count, 1);

    const cc_cases cases =
        cc_base_cases(&chosen, capabilities, CC_MEMBER(CC_BLOCKING) | CC_MEMBER(CC_NONBLOCKING));
    for (size_t k = 0; k < absent.count; k++) {
        for (size_t i = 0; i < cases.count; i++) {
            if (cc_fault_case_call_flaw(&cases.at[i]))
                continue;
            cc_offer(sink, (cc_scenario_case){CC_OMISSION, .c = cases.at[i], .absent = (int)absent.at[k]});
            if (absent.at[k])
                cc_offer(sink, (cc_scenario_case){CC_OMISSION_BY_DEATH, .c = cases.at[i],
                                                  .absent = (int)absent.at[k]});
        }
    }
    free(cases.at);
}

void cc_membership_cases(const cc_selection *selection, const cc_capabilities *capabilities,
                         cc_case_sink *sink)
{
    cc_selection chosen = *selection;
    uint64_t usual_ranks = CC_FAULT_CASE_RANKS;

    chosen.processes = cc_numbers_or(chosen.processes, &usual_ranks, 1);
    list_changes(&chosen, capabilities, sink);
    list_omissions(chosen, capabilities, sink);
}

static bool needs_an_absentee(const cc_fault_case *fault_case)
{
    for (int rank = 0; rank < fault_case->c.pattern.size; rank++)
        if (!cc_is_absent(fault_case, rank) &&
            cc_needs_peer(&fault_case->c.pattern, rank, fault_case->first_absent))
            return true;
    return false;
}

cc_fault_case cc_omission_of(const cc_scenario_case *s)
{
    cc_fault_case omission = {.c = s->c,
                              .steps = 1,
                              .omission = true,
                              .absent_die = s->situation == CC_OMISSION_BY_DEATH,
                              .absent = s->absent};

    CC_ASSERT(cc_is_omission(s) && s->absent < s->c.pattern.size);
    /* The last ranks, unless nobody would miss them. */
    omission.first_absent = s->absent ? s->c.pattern.size - s->absent : 0;
    while (omission.first_absent && !needs_an_absentee(&omission))
        omission.first_absent--;
    return omission;
}

static const char *omission_flaw(const cc_scenario_case *s)
{
    if (s->situation == CC_OMISSION_BY_DEATH && !s->absent)
        return "at least one rank must be absent, as in absent1";
    if (s->absent >= s->c.pattern.size)
        return "some rank must be present; lower --absent, or raise --np";
    return cc_fault_case_call_flaw(&s->c);
}

const char *cc_membership_flaw(const cc_scenario_case *s)
{
    if (cc_is_omission(s))
        return omission_flaw(s);
    if (cc_actor_flaw(s))
        return cc_actor_flaw(s);
    if (cc_membership_processes(s) > CC_MOST_PROCESSES)
        return "the job would have too many processes";
    return s->c.pattern.collective == CC_BARRIER ? "the call must move some data" : NULL;
}

static void set_rank(cc_facts *move, const char *key, const cc_scenario_case *s, bool after, int process)
{
    const cc_members members = cc_members_at(s, after, process);
    const int rank = cc_rank_among(members, process);

    if (rank < 0)
        cc_fact_none(move, key);
    else
        cc_fact_integer(move, key, rank);
    cc_fact_integer(move, after ? CC_KEY_NEW_SIZE : CC_KEY_OLD_SIZE, members.count);
    free(members.at);
}

static void list_moves(const cc_scenario_case *s, cc_facts *moves)
{
    const bool joins = cc_has_newcomer(s);

    for (int process = 0; process < s->c.pattern.size + joins; process++) {
        cc_facts *move = cc_fact_group(moves, NULL);

        cc_fact_integer(move, CC_KEY_PROCESS, process);
        set_rank(move, CC_KEY_OLD_RANK, s, false, process);
        set_rank(move, CC_KEY_NEW_RANK, s, true, process);
    }
}

static int smallest_comm(const cc_scenario_case *s)
{
    /* Of two halves, the odd processes are never more. */
    const cc_members before = cc_members_at(s, false, 1), after = cc_members_at(s, true, 1);

    free(before.at);
    free(after.at);
    return before.count < after.count ? before.count : after.count;
}

void cc_membership_inspect(const cc_scenario_case *s, const cc_settings *settings,
                           const cc_capabilities *capabilities, cc_requirements *requirements,
                           cc_facts *record)
{
    cc_case with_spare = s->c;

    if (cc_is_omission(s)) {
        requirements->fault_case = cc_omission_of(s);
        cc_fault_case_requirements(settings, capabilities, requirements, record);
        return;
    }
    if (record)
        cc_fact_integer(record, CC_KEY_SMALLEST_COMM, smallest_comm(s));
    if (record && cc_is_plain_change(s))
        list_moves(s, cc_fact_list(record, CC_KEY_MOVES));
    with_spare.pattern.size = cc_membership_processes(s);
    cc_case_requirements(&with_spare, 4, capabilities, requirements);
    if (capabilities && !is_possible(s, capabilities) && !requirements->unsupported.length)
        cc_text_add(&requirements->unsupported, "the library has no %s",
                    cc_revokes(s) ? "ncclCommRevoke" : "aborting shrink");
}
