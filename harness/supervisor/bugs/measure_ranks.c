/* Finds the numbers of ranks, and the roots, with which the minimal case fails. */
#include "harness/supervisor/bugs/measure.h"

#include "support/memory.h"

#include <stdlib.h>

/* The sizes and the root may go by the ranks. `*variant` becomes the last that was tried. */
static cc_variant_result try_ranks(cc_search *search, const cc_trigger *trigger, size_t ranks,
                                   cc_scenario_case *variant)
{
    const cc_scenario_case *minimal = &trigger->minimal;
    const size_t count = minimal->c.pattern.count, own = (size_t)minimal->c.pattern.size;
    const size_t counts[] = {count, count + 1, (count + ranks - 1) / ranks * ranks,
                             (count * own + ranks - 1) / ranks};
    const bool is_last = minimal->c.pattern.root == cc_smallest_comm(&minimal->c) - 1 &&
                         cc_has_variable(minimal, CC_PARAMETER_ROOT);
    const bool keeps_count = !count || search->space->fixed & CC_MEMBER(CC_PARAMETER_SIZE);
    cc_variant_result result = CC_VARIANT_IS_INVALID;

    for (size_t i = 0; result != CC_VARIANT_FAILS && i < (keeps_count ? 1 : CC_COUNT_OF(counts)); i++) {
        *variant = cc_resized(minimal, (int)ranks, counts[i]);
        result = cc_more_telling(result, cc_run_variant(search, variant));
        if (result == CC_VARIANT_FAILS || !is_last || cc_smallest_comm(&variant->c) < 2)
            continue;
        variant->c.pattern.root = cc_smallest_comm(&variant->c) - 1;
        result = cc_more_telling(result, cc_run_variant(search, variant));
    }
    /* One rank has no other root, so it may pass for that reason. */
    return ranks == 1 && minimal->c.pattern.root && result == CC_VARIANT_PASSES ? CC_VARIANT_IS_INVALID
                                                                                : result;
}

void cc_drop_doubtful_ranks(cc_trigger *trigger)
{
    cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_NP];
    size_t kept = 0;

    /* One rank sends nothing, whatever the count. */
    for (size_t i = 0; i < seen->passing.count; i++)
        if (!trigger->sizes.is_sparse || seen->passing.at[i] == 1 ||
            cc_numbers_have(seen->masked, seen->passing.at[i]))
            seen->passing.at[kept++] = seen->passing.at[i];
    seen->untried += seen->passing.count - kept;
    seen->passing.count = kept;
}

void cc_measure_ranks(cc_search *search, cc_trigger *trigger, bool is_quick)
{
    const size_t own = (size_t)trigger->minimal.c.pattern.size;
    cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_NP];
    cc_numbers levels = cc_levels_to_try(search->space, &trigger->minimal, CC_PARAMETER_NP);
    cc_scenario_case variant;

    seen->untried = 0;
    for (size_t i = 0; i < levels.count; i++) {
        if (cc_is_judged(seen, levels.at[i]))
            continue;
        cc_note_level(seen, levels.at[i],
                      is_quick && levels.at[i] > own + 2 ? CC_VARIANT_IS_UNJUDGED
                                                         : try_ranks(search, trigger, levels.at[i], &variant),
                      levels.at[i] < own);
    }
    cc_drop_doubtful_ranks(trigger);
    free(levels.at);
}

int cc_failing_ranks(const cc_trigger *trigger, int least)
{
    const cc_numbers failing = trigger->seen[CC_PARAMETER_NP].failing;
    int found = 0;

    for (size_t i = 0; i < failing.count; i++) {
        const int ranks = (int)failing.at[i];

        if (found < least ? ranks > found : ranks >= least && ranks < found)
            found = ranks;
    }
    return found;
}

void cc_measure_roots(cc_search *search, cc_trigger *trigger)
{
    cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_ROOT];
    const int least = cc_failures_cost_launches(search) ? CC_ROOMY_RANKS : CC_ROOMY_RANKS + 1;
    const bool has_parts = trigger->minimal.c.comm == CC_SPLIT || cc_first_group(&trigger->minimal.c);
    cc_scenario_case base =
        cc_resized(&trigger->minimal, cc_failing_ranks(trigger, has_parts ? 2 * least : least),
                   trigger->minimal.c.pattern.count);

    if (!cc_has_variable(&base, CC_PARAMETER_ROOT))
        return;
    try_ranks(search, trigger, (size_t)base.c.pattern.size, &base);

    cc_numbers levels = cc_levels_to_try(search->space, &base, CC_PARAMETER_ROOT);
    cc_levels_seen found = {0};
    for (size_t i = 0; i < levels.count; i++) {
        base.c.pattern.root = (int)levels.at[i];
        cc_note_level(&found, levels.at[i], cc_run_variant(search, &base),
                      base.c.pattern.root < trigger->minimal.c.pattern.root);
    }
    if (found.failing.count) {
        const cc_levels_seen old = *seen;

        *seen = found;
        found = old;
        trigger->last_root = cc_smallest_comm(&base.c) - 1;
        trigger->first_group = cc_first_group(&base.c);
    }
    cc_levels_seen_free(&found);
    free(levels.at);
}
