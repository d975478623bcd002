#include "scenarios/cases/search.h"

#include "support/memory.h"

#include <math.h>

static bool hides(const cc_sweep_space *space, const cc_draft *draft, cc_parameter_row parameter,
                  cc_set parameters)
{
    const cc_numbers levels = space->levels[parameter];
    const uint64_t level = levels.at[draft->at[parameter]];

    if (levels.count == 1)
        return false;
    /* A library has code of its own for these, so they say nothing about its usual calls. */
    if (parameter == CC_PARAMETER_LARGE_COUNT)
        return level;
    if (parameter == CC_PARAMETER_COMM && !(CC_PLAIN_COMMS & CC_MEMBER(level)))
        return true;
    if (parameter == CC_PARAMETER_COMM)
        return level == CC_SPLIT &&
               (parameters & CC_MEMBER(CC_PARAMETER_NP) || space->levels[CC_PARAMETER_NP].count == 1);
    /* The class of no items and the count of none are both 0. */
    return (parameter == CC_PARAMETER_NP && level == 1) || (parameter == CC_PARAMETER_SIZE && level == 0);
}

cc_set cc_hiding_parameters(const cc_sweep_space *space, const cc_draft *draft, cc_set parameters)
{
    static const cc_parameter_row may_hide[] = {CC_PARAMETER_NP, CC_PARAMETER_COMM, CC_PARAMETER_SIZE,
                                                CC_PARAMETER_LARGE_COUNT};
    cc_set hiding = 0;

    for (size_t i = 0; i < CC_COUNT_OF(may_hide); i++)
        hiding |= hides(space, draft, may_hide[i], parameters) ? CC_MEMBER(may_hide[i]) : 0;
    return hiding;
}

/* The level that comes after `last` by falling score, and by rising index among equals; or `count`. */
static uint32_t next_by_score(const float *scores, uint32_t count, uint32_t last)
{
    const float ceiling = last < count ? scores[last] : INFINITY;
    uint32_t best = count;

    for (uint32_t i = 0; i < count; i++)
        if ((scores[i] < ceiling || (scores[i] == ceiling && i > last)) &&
            (best == count || scores[i] > scores[best]))
            best = i;
    return best;
}

/* Returns 0 once the draft is complete; otherwise the parameters that would have to change. The collective is
 * always among those, so that they are never none. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as there are parameters
static cc_set decide_from(const cc_search *search, cc_draft *draft, cc_parameter_row parameter)
{
    if (parameter == CC_PARAMETER_COUNT)
        return search->finish ? search->finish(search->context, draft) : 0;

    const cc_sweep_space *space = search->space;
    const cc_set own = CC_MEMBER(parameter);
    const bool is_given = search->given & own;
    const uint32_t count = (uint32_t)space->levels[parameter].count;
    const float *scores = !is_given && count > 1 && search->scored & own
                              ? search->score(search->context, draft, search->given | (own - 1), parameter)
                              : NULL;
    cc_set at_fault = CC_MEMBER(CC_PARAMETER_COLLECTIVE);

    for (uint32_t index = is_given ? draft->at[parameter]
                          : scores ? next_by_score(scores, count, count)
                                   : 0;
         index < count; index = is_given ? count
                                : scores ? next_by_score(scores, count, index)
                                         : index + 1) {
        /* Fewer ranks change the root, so that is always set again. */
        if (index != draft->at[parameter] || parameter == CC_PARAMETER_ROOT)
            cc_draft_set(space, draft, parameter, index);
        if (!is_given && hides(space, draft, parameter, search->given))
            continue;

        cc_set conflict = cc_draft_conflict(space, draft, parameter);
        if (!conflict)
            conflict = decide_from(search, draft, parameter + 1);
        if (!(conflict & own))
            return conflict;
        at_fault |= conflict & ~own;
    }
    return at_fault;
}

/* Most combinations that are not valid show it by themselves. */
static bool conflicts_by_itself(const cc_search *search, const cc_draft *draft)
{
    const cc_set open = cc_varied_parameters(search->space) & ~search->given;

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (search->given & CC_MEMBER(parameter) && !(cc_constrained_by(search->space, parameter) & open) &&
            cc_draft_conflict(search->space, draft, parameter))
            return true;
    return false;
}

bool cc_search_case(const cc_search *search, cc_draft *draft)
{
    return !conflicts_by_itself(search, draft) && !decide_from(search, draft, CC_PARAMETER_COLLECTIVE + 1);
}
