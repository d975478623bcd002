/* Which drills the faults scenario runs: the named ones, the user's own, or a campaign. */
#include "scenarios/faults.h"

#include "oracles/hash.h"
#include "scenarios/situation.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_RANKS = 5, SMALL = 1000, LARGE = 65536 };

/* Victims whose rank depends on the size. */
enum { LAST = -1, ROOT = -2 };

typedef struct {
    cc_label label;
    cc_fault faults[2]; /* durations are in units of --patience */
    int count;
    cc_collective collective;
    bool replace, large;
} named;

// clang-format off
static const named situations[] = {
    [CC_INJECTED] = {.label = {"injected", "the faults of --inject", NULL}},
    [CC_CAMPAIGN] = {.label = {"campaign", "a plan drawn for --campaign", NULL}},
    {{"kill_before", "a rank is killed before a call", NULL},
     {{CC_KILL, 1, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"kill_during", "a rank is killed while a large call is under way", NULL},
     {{CC_KILL, LAST, 3, CC_DURING, 0, false}}, 1, CC_ALLREDUCE, false, true},
    {{"kill_after", "a rank is killed as its call completes; the others may be at different steps", NULL},
     {{CC_KILL, 1, 3, CC_AFTER, 0, false}}, 1, CC_ALLGATHER, false, false},
    {{"kill_rank_zero", "rank 0 is killed, so the root gets a new number", NULL},
     {{CC_KILL, 0, 3, CC_BEFORE, 0, false}}, 1, CC_REDUCE, false, false},
    {{"kill_root", "the root is killed, and another takes over", NULL},
     {{CC_KILL, ROOT, 3, CC_BEFORE, 0, false}}, 1, CC_BCAST, false, false},
    {{"early_exit", "a rank exits with status 0", NULL},
     {{CC_EXIT, LAST, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"replaced", "a rank is killed, and a new process takes its place", NULL},
     {{CC_KILL, 1, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, true, false},
    {{"replacement_dies", "so is the process that replaced it", NULL},
     {{CC_KILL, 1, 2, CC_BEFORE, 0, false}, {CC_KILL, 1, 4, CC_DURING, 0, false}}, 2, CC_ALLREDUCE, true, false},
    {{"second_failure", "a second rank is killed before the survivors agree", NULL},
     {{CC_KILL, LAST, 3, CC_BEFORE, 0, false}, {CC_KILL, 0, 0, CC_IN_RECOVERY, 0, false}}, 2, CC_ALLREDUCE, false, false},
    {{"failure_in_rebuild", "a second rank is killed while they make the new communicator", NULL},
     {{CC_KILL, LAST, 3, CC_BEFORE, 0, false}, {CC_KILL, 1, 0, CC_IN_REBUILD, 0, false}}, 2, CC_ALLREDUCE, false, false},
    {{"stop_for_ever", "a rank is stopped; only the deadline finds it", NULL},
     {{CC_STOP, 1, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"stop_and_wake_late", "it resumes after it was expelled, and must not rejoin", NULL},
     {{CC_STOP, 0, 3, CC_DURING, 1.3, false}}, 1, CC_ALLREDUCE, false, false},
    {{"stop_briefly", "it resumes inside the deadline, and must stay a member", NULL},
     {{CC_STOP, LAST, 3, CC_BEFORE, 0.4, false}}, 1, CC_ALLREDUCE, false, false},
    {{"stragglers", "ranks are late to enter and late to wait, and must stay members", NULL},
     {{CC_SLOW, 0, 2, CC_BEFORE, 0.2, false}, {CC_SLOW, LAST, 3, CC_DURING, 0.2, false}}, 2, CC_ALLREDUCE, false, false},
    {{"flipped_bit", "a bit of one contribution flips; the step must not count", NULL},
     {{CC_FLIP, 1, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"flipped_output", "a bit of one rank's output flips; the others must go back", NULL},
     {{CC_FLIP, LAST, 3, CC_AFTER, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"dropped_contribution", "one rank sends zeros", NULL},
     {{CC_DROP, 0, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"doubled_contribution", "one rank's part counts twice", NULL},
     {{CC_DOUBLE, 1, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
    {{"stale_contribution", "one rank sends the data of the step before", NULL},
     {{CC_STALE, LAST, 3, CC_BEFORE, 0, false}}, 1, CC_ALLREDUCE, false, false},
};
// clang-format on

const cc_table cc_fault_situations = CC_TABLE("situation", situations);

/* The calls that the user named, with these defaults. The caller frees them. */
static cc_case *calls_for(const cc_selection *selection, const cc_backend_contract *contract,
                          cc_set collectives, cc_numbers counts, size_t *count)
{
    cc_selection chosen = *selection;
    uint64_t ranks = USUAL_RANKS;

    chosen.collectives = chosen.collectives ? chosen.collectives : collectives;
    chosen.counts = chosen.counts.count ? chosen.counts : counts;
    chosen.processes = chosen.processes.count ? chosen.processes : (cc_numbers){&ranks, 1, 1};

    cc_case *calls = cc_base_cases(&chosen, contract, CC_MEMBER(CC_NONBLOCKING), count);
    for (size_t i = 0; i < *count; i++)
        calls[i].pattern.root = cc_drill_root(calls[i].pattern.collective, calls[i].pattern.size);
    return calls;
}

static double share_of_patience(const cc_selection *selection, double share)
{
    return ceil(share * selection->settings->patience * 1000 - 1e-6) / 1000;
}

static void plan_named(const cc_selection *selection, const cc_backend_contract *contract, int situation,
                       cc_plan *plan)
{
    const named *row = &situations[situation];
    const cc_set usual = !contract || contract->collectives & CC_MEMBER(row->collective)
                             ? CC_MEMBER(row->collective)
                             : contract->collectives;
    uint64_t length = row->large ? LARGE : SMALL;
    size_t count;
    cc_case *calls = calls_for(selection, contract, usual, (cc_numbers){&length, 1, 1}, &count);

    for (size_t i = 0; i < count; i++) {
        const cc_pattern *p = &calls[i].pattern;
        cc_drill drill = {
            .c = calls[i], .faults.count = row->count, .replace = row->replace || selection->replace};

        for (int k = 0; k < row->count; k++) {
            cc_fault *fault = &drill.faults.at[k];

            *fault = row->faults[k];
            fault->rank = fault->rank == LAST ? p->size - 1 : fault->rank == ROOT ? p->root : fault->rank;
            fault->seconds = fault->seconds > 0 ? share_of_patience(selection, fault->seconds) : 0;
        }
        if (!cc_faults_flaw(&drill) && (row->faults[0].rank != ROOT || cc_is_rooted(p->collective)))
            cc_plan_drill(plan, situation, &drill);
    }
    free(calls);
}

static void plan_injected(const cc_selection *selection, const cc_backend_contract *contract, cc_plan *plan)
{
    uint64_t length = SMALL;
    size_t count;
    cc_case *calls =
        calls_for(selection, contract, CC_MEMBER(CC_ALLREDUCE), (cc_numbers){&length, 1, 1}, &count);

    /* One that is flawed gets its explanation when its id is read. */
    for (size_t i = 0; i < count; i++)
        if (count == 1 || calls[i].pattern.collective != CC_BARRIER)
            cc_plan_drill(
                plan, CC_INJECTED,
                &(cc_drill){.c = calls[i], .faults = selection->injected, .replace = selection->replace});
    free(calls);
}

static uint64_t draw(uint64_t *key, uint64_t below)
{
    *key = cc_mix(*key, 0);
    return (*key >> 8) % below;
}

static cc_fault draw_fault(const cc_selection *selection, uint64_t *key, int ranks, bool follows_a_death)
{
    static const cc_fault_kind kinds[] = {CC_KILL, CC_KILL, CC_KILL, CC_KILL, CC_EXIT, CC_EXIT,   CC_STOP,
                                          CC_STOP, CC_SLOW, CC_FLIP, CC_FLIP, CC_DROP, CC_DOUBLE, CC_STALE};
    static const double stops[] = {0, 0.1, 0.3, 1.3};
    cc_fault fault = {.kind = kinds[draw(key, CC_COUNT_OF(kinds))]};

    fault.rank = (int)draw(key, (uint64_t)ranks);
    fault.when = (cc_moment)draw(key, follows_a_death ? CC_IN_REBUILD + 1 : CC_AFTER + 1);
    fault.call = 1 + (uint32_t)draw(key, 6);
    if (cc_fault_spoils_data(&fault) && (fault.kind != CC_FLIP || fault.when != CC_AFTER))
        fault.when = CC_BEFORE;
    if (fault.when >= CC_IN_RECOVERY)
        fault.call = 0;

    const double share = fault.kind == CC_STOP   ? stops[draw(key, CC_COUNT_OF(stops))]
                         : fault.kind == CC_SLOW ? 0.05
                                                 : 0;
    fault.seconds = share > 0 ? share_of_patience(selection, share) : 0;
    return fault;
}

static void plan_campaign(const cc_selection *selection, const cc_backend_contract *contract, cc_plan *plan)
{
    const size_t end = plan->count + selection->campaign;
    uint64_t lengths[] = {7, SMALL, LARGE};
    size_t count;
    cc_case *calls = calls_for(selection, contract, contract ? contract->collectives : CC_EVERYTHING,
                               (cc_numbers){lengths, CC_COUNT_OF(lengths), CC_COUNT_OF(lengths)}, &count);

    for (uint64_t tried = 0; count && plan->count < end && tried < 100 * selection->campaign; tried++) {
        uint64_t key = cc_mix(selection->settings->seed, tried);
        cc_drill drill = {.c = calls[draw(&key, count)]};
        const int wanted = 1 + (int)draw(&key, 4);
        bool death = false;

        drill.replace = draw(&key, 3) == 0 || selection->replace;
        for (; drill.faults.count < wanted; drill.faults.count++) {
            drill.faults.at[drill.faults.count] = draw_fault(selection, &key, drill.c.pattern.size, death);
            death |= cc_fault_kills(&drill.faults.at[drill.faults.count]);
        }
        if (!cc_faults_flaw(&drill) && cc_faults_toll(&drill.faults) < drill.c.pattern.size)
            cc_plan_drill(plan, CC_CAMPAIGN, &drill);
    }
    free(calls);
}

void cc_faults_plan(const cc_selection *selection, const cc_backend_contract *contract, cc_plan *plan)
{
    if (selection->injected.count)
        plan_injected(selection, contract, plan);
    if (selection->campaign)
        plan_campaign(selection, contract, plan);
    for (int i = CC_FIRST_NAMED_FAULT;
         !selection->injected.count && !selection->campaign && i < (int)CC_COUNT_OF(situations); i++)
        plan_named(selection, contract, i, plan);
}
