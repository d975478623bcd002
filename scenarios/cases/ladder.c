/* Each collective climbs the ladder of rungs.h, in the plainest call that the options leave. */
#include "scenarios/cases/ladder.h"

#include "scenarios/cases/rungs.h"
#include "support/memory.h"

/* In bytes, over all blocks of a rank's buffer. */
enum { TOP_ON_EVERY_RANK_COUNT = 1 << 20 };

/* The first op climbs every rung, and each other one in so many. */
enum { RUNGS_AN_OP = 4 };

/* The plainest call with that rank count and op, which are indices. Its root is the first valid one from
 * `root` on. */
static bool find_call(const cc_sweep_space *space, uint32_t ranks, uint32_t op, size_t root, cc_case *c)
{
    const cc_search search = {.space = space,
                              .given = CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_ROOT) |
                                       CC_MEMBER(CC_PARAMETER_OP)};
    const size_t roots = space->levels[CC_PARAMETER_ROOT].count;
    cc_draft draft = cc_first_draft(space);

    cc_draft_set(space, &draft, CC_PARAMETER_NP, ranks);
    cc_draft_set(space, &draft, CC_PARAMETER_OP, op);
    for (size_t i = 0; i < roots; i++) {
        cc_draft_set(space, &draft, CC_PARAMETER_ROOT, (uint32_t)((root + i) % roots));
        if (cc_search_case(&search, &draft)) {
            *c = draft.c;
            return true;
        }
    }
    return false;
}

/* Takes the last of every `stride` rungs, counted from the top. False if there is no such call. */
static bool climb(const cc_sweep_space *space, uint32_t ranks, uint32_t op, size_t most_bytes, size_t stride,
                  cc_plan *plan)
{
    size_t counts[CC_MOST_RUNGS];
    cc_case c;

    if (!find_call(space, ranks, op, 0, &c))
        return false;

    const size_t size = (size_t)c.pattern.size;
    const size_t top = cc_top_of_ladder(space->selection->largest, c.pattern.size);
    for (size_t rung = cc_write_rungs(&c.pattern, cc_min_size(most_bytes, top), counts); rung--;) {
        if (rung % stride != stride - 1 || !find_call(space, ranks, op, rung % size, &c))
            continue;
        c.pattern.count = counts[rung];
        cc_plan_add(plan, &c);
    }
    return true;
}

void cc_list_ladder(const cc_sweep_space *space, cc_plan *plan)
{
    const cc_numbers processes = space->levels[CC_PARAMETER_NP];
    const uint32_t ranks = cc_few_ranks(processes);
    bool is_first_op = true;

    for (uint32_t op = 0; space->collective != CC_BARRIER && op < space->levels[CC_PARAMETER_OP].count;
         op++) {
        if (!climb(space, ranks, op, SIZE_MAX, is_first_op ? 1 : RUNGS_AN_OP, plan))
            continue;
        for (uint32_t i = 0; is_first_op && space->collective == CC_ALLREDUCE && i < processes.count; i++)
            if (i != ranks)
                climb(space, i, op, TOP_ON_EVERY_RANK_COUNT, 1, plan);
        is_first_op = false;
    }
}

void cc_list_sparse_ladder(const cc_sweep_space *space, cc_plan *plan)
{
    enum { STRIDE = 3 };
    const uint32_t ranks = cc_few_ranks(space->levels[CC_PARAMETER_NP]);

    for (uint32_t op = 0; op < space->levels[CC_PARAMETER_OP].count; op++)
        if (climb(space, ranks, op, SIZE_MAX, STRIDE, plan))
            return;
}
