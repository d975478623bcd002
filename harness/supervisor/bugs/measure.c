/* Varies each parameter of a minimal case alone, and notes which of its levels fail and which pass. */
#include "harness/supervisor/bugs/search.h"

#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { ROOMY_RANKS = 3, ROOMY_ITEMS = 64, IRREGULAR_FACTOR = 16, MOST_ROOTS = 8 };

/* Those that others may have to change for come first. */
static const cc_parameter_row order[] = {CC_PARAMETER_FORM,
                                         CC_PARAMETER_IN_PLACE,
                                         CC_PARAMETER_MISALIGNED,
                                         CC_PARAMETER_ALGORITHM,
                                         CC_PARAMETER_SEGMENT,
                                         CC_PARAMETER_TYPE,
                                         CC_PARAMETER_OP,
                                         CC_PARAMETER_FAMILY,
                                         CC_PARAMETER_DATATYPE,
                                         CC_PARAMETER_LAYOUT,
                                         CC_PARAMETER_TOPOLOGY,
                                         CC_PARAMETER_LARGE_COUNT,
                                         CC_PARAMETER_BUFFERS,
                                         CC_PARAMETER_DEVICE_SCALAR,
                                         CC_PARAMETER_BLOCKING_COMM,
                                         CC_PARAMETER_COLLECTIVE,
                                         CC_PARAMETER_IDIOM,
                                         CC_PARAMETER_PLACEMENT,
                                         CC_PARAMETER_COMM,
                                         CC_SITUATION};

/* With few ranks or items, a level of these can pass only because it moves no data, or by its values. */
#define NEED_RANKS                                                                                      \
    (CC_MEMBER(CC_PARAMETER_LAYOUT) | CC_MEMBER(CC_PARAMETER_TOPOLOGY) | CC_MEMBER(CC_PARAMETER_COMM) | \
     CC_MEMBER(CC_PARAMETER_COLLECTIVE) | CC_MEMBER(CC_PARAMETER_PLACEMENT))
#define NEED_ITEMS \
    (CC_MEMBER(CC_PARAMETER_TYPE) | CC_MEMBER(CC_PARAMETER_OP) | CC_MEMBER(CC_PARAMETER_FAMILY))

/* These change nothing else that the library sees. */
#define KEEP_THE_CALL                                                                                       \
    (CC_MEMBER(CC_PARAMETER_FORM) | CC_MEMBER(CC_PARAMETER_IN_PLACE) | CC_MEMBER(CC_PARAMETER_MISALIGNED) | \
     CC_MEMBER(CC_PARAMETER_ALGORITHM) | CC_MEMBER(CC_PARAMETER_OP) | CC_MEMBER(CC_PARAMETER_LARGE_COUNT) | \
     CC_MEMBER(CC_PARAMETER_COLLECTIVE))

typedef struct {
    cc_search *search;
    cc_trigger *trigger;
    bool is_quick;       /* one further level that fails will do, for now */
    bool trusts_mending; /* a variant that passes counts, though another parameter has an untried level */
    int ranks;           /* of the variants; 0 for those of the minimal case */
} measuring;

static bool is_judged(const cc_levels_seen *seen, size_t level)
{
    return cc_numbers_have(seen->failing, level) || cc_numbers_have(seen->passing, level);
}

static cc_variant_result better(cc_variant_result a, cc_variant_result b)
{
    return a == CC_VARIANT_FAILS || (a > b && b != CC_VARIANT_FAILS) ? a : b;
}

static void mask(cc_levels_seen *seen, size_t level)
{
    cc_numbers_add(&seen->passing, level);
    cc_numbers_add(&seen->masked, level);
}

/* A simpler level at which another bug shows is one that this bug was not seen at. */
static void note(cc_levels_seen *seen, size_t level, cc_variant_result result, bool is_simpler)
{
    if (result == CC_VARIANT_FAILS)
        cc_numbers_add(&seen->failing, level);
    else if (result == CC_VARIANT_PASSES)
        cc_numbers_add(&seen->passing, level);
    else if (result == CC_VARIANT_FAILS_OTHERWISE && is_simpler)
        mask(seen, level);
    else
        seen->untried += result != CC_VARIANT_IS_INVALID;
}

/* The sizes are not known yet, and may go by the ranks. So may the root. `*variant` becomes the last tried.
 */
static cc_variant_result try_ranks(const measuring *m, size_t ranks, cc_scenario_case *variant)
{
    const cc_scenario_case *minimal = &m->trigger->minimal;
    const size_t count = minimal->c.pattern.count, own = (size_t)minimal->c.pattern.size;
    const size_t counts[] = {count, count + 1, (count + ranks - 1) / ranks * ranks,
                             (count * own + ranks - 1) / ranks};
    const bool is_last = minimal->c.pattern.root == cc_smallest_comm(&minimal->c) - 1 &&
                         cc_has_variable(minimal, CC_PARAMETER_ROOT);
    const bool keeps_count = !count || m->search->space->fixed & CC_MEMBER(CC_PARAMETER_SIZE);
    cc_variant_result result = CC_VARIANT_IS_INVALID;

    for (size_t i = 0; result != CC_VARIANT_FAILS && i < (keeps_count ? 1 : CC_COUNT_OF(counts)); i++) {
        *variant = cc_resized(minimal, (int)ranks, counts[i]);
        result = better(result, cc_run_variant(m->search, variant));
        if (result == CC_VARIANT_FAILS || !is_last || cc_smallest_comm(&variant->c) < 2)
            continue;
        variant->c.pattern.root = cc_smallest_comm(&variant->c) - 1;
        result = better(result, cc_run_variant(m->search, variant));
    }
    /* One rank has no other root, so it may pass for that reason. */
    return ranks == 1 && minimal->c.pattern.root && result == CC_VARIANT_PASSES ? CC_VARIANT_IS_INVALID
                                                                                : result;
}

static void measure_ranks(const measuring *m)
{
    const size_t own = (size_t)m->trigger->minimal.c.pattern.size;
    cc_levels_seen *seen = &m->trigger->seen[CC_PARAMETER_NP];
    cc_numbers levels = cc_levels_to_try(m->search->space, &m->trigger->minimal, CC_PARAMETER_NP);
    cc_scenario_case variant;

    seen->untried = 0;
    for (size_t i = 0; i < levels.count; i++) {
        if (is_judged(seen, levels.at[i]))
            continue;
        note(seen, levels.at[i],
             m->is_quick && levels.at[i] > own + 2 ? CC_VARIANT_IS_UNJUDGED
                                                   : try_ranks(m, levels.at[i], &variant),
             levels.at[i] < own);
    }
    free(levels.at);
}

/* The fewest that fail from `least` up; or else the most that fail. */
static int failing_ranks(const cc_trigger *trigger, int least)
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

static bool fit_count(const measuring *m, cc_scenario_case *variant, size_t factor, size_t least)
{
    const cc_sizes *sizes = &m->trigger->sizes;
    const cc_scenario_case *minimal = &m->trigger->minimal;

    if (!cc_has_variable(variant, CC_PARAMETER_SIZE) || !sizes->is_measured)
        return true;
    /* An idiom can need a count of 0, or another. */
    if (!variant->c.pattern.count)
        return !minimal->c.pattern.count || sizes->zero_fails;
    return cc_choose_count(sizes, &variant->c, 1) &&
           cc_choose_count(sizes, &variant->c,
                           cc_max_size(least, variant->c.pattern.count * factor *
                                                  (sizes->is_irregular ? IRREGULAR_FACTOR : 1)));
}

/* Roots are tried on several ranks, where the last differs from the second. */
static void measure_roots(const measuring *m)
{
    cc_trigger *trigger = m->trigger;
    cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_ROOT];
    const int least = cc_failures_cost_launches(m->search) ? ROOMY_RANKS : MOST_ROOTS / 2;
    cc_scenario_case base = cc_resized(
        &trigger->minimal, failing_ranks(trigger, trigger->minimal.c.comm == CC_SPLIT ? 2 * least : least),
        trigger->minimal.c.pattern.count);

    if (!cc_has_variable(&base, CC_PARAMETER_ROOT))
        return;
    try_ranks(m, (size_t)base.c.pattern.size, &base);

    cc_numbers levels = cc_levels_to_try(m->search->space, &base, CC_PARAMETER_ROOT);
    cc_levels_seen found = {0};
    for (size_t i = 0; i < levels.count; i++) {
        base.c.pattern.root = (int)levels.at[i];
        note(&found, levels.at[i], cc_run_variant(m->search, &base),
             base.c.pattern.root < trigger->minimal.c.pattern.root);
    }
    if (found.failing.count) {
        const cc_levels_seen old = *seen;

        *seen = found;
        found = old;
        trigger->last_root = cc_smallest_comm(&base.c) - 1;
    }
    cc_levels_seen_free(&found);
    free(levels.at);
}

static void fit_root(const cc_trigger *trigger, cc_case *c)
{
    if (cc_has_parameter(c, CC_PARAMETER_ROOT) && cc_root_condition_of(trigger) == CC_LAST_ROOT)
        c->pattern.root = cc_smallest_comm(c) - 1;
}

/* Has mending given another parameter a level that is not known to fail? */
static bool has_untried_level(const cc_trigger *trigger, const cc_scenario_case *variant,
                              cc_parameter_row but)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        const size_t level = cc_variable_level(trigger->space, variant, parameter);

        if (parameter != but && parameter != CC_PARAMETER_SIZE && parameter != CC_PARAMETER_NP &&
            parameter != CC_PARAMETER_ROOT && cc_has_variable(variant, parameter) &&
            cc_has_variable(&trigger->minimal, parameter) &&
            !cc_numbers_have(trigger->seen[parameter].failing, level))
            return true;
    }
    return false;
}

/* False if there is none that the trigger allows in all else. */
static bool make_variant(const measuring *m, cc_parameter_row parameter, size_t level,
                         cc_scenario_case *variant)
{
    const cc_trigger *trigger = m->trigger;
    const cc_scenario_case *minimal = &trigger->minimal;
    const int ranks = m->ranks ? m->ranks : minimal->c.pattern.size;
    const bool is_comm = parameter == CC_PARAMETER_COMM, splits = is_comm && level == CC_SPLIT;

    /* The communicator keeps its number of ranks. */
    *variant = cc_resized(minimal,
                          splits                                   ? 2 * ranks + (ranks == 1)
                          : is_comm && minimal->c.comm == CC_SPLIT ? ranks / 2
                                                                   : ranks,
                          minimal->c.pattern.count);
    if (variant->c.pattern.size > m->search->space->most_processes ||
        !cc_vary(m->search->space, variant, parameter, level, trigger->seen))
        return false;
    fit_root(trigger, &variant->c);
    return fit_count(m, variant, 1, 0);
}

static cc_variant_result try_level(const measuring *m, cc_parameter_row parameter, size_t level)
{
    cc_scenario_case variant;

    if (!make_variant(m, parameter, level, &variant))
        return CC_VARIANT_IS_INVALID;
    /* Two collectives can each have a bug of their own. */
    m->search->is_strict = parameter == CC_PARAMETER_COLLECTIVE;

    cc_variant_result result = cc_run_variant(m->search, &variant);
    const bool goes_by_values = (NEED_ITEMS & CC_MEMBER(parameter) || cc_has_drawn_inputs(&variant.c)) &&
                                !cc_ends_job(m->search->original);
    if (result != CC_VARIANT_FAILS && (goes_by_values || parameter == CC_PARAMETER_LAYOUT) &&
        fit_count(m, &variant, goes_by_values ? 1 : 4, goes_by_values ? ROOMY_ITEMS : 0))
        result = better(result, cc_run_variant(m->search, &variant));
    m->search->is_strict = false;
    return result == CC_VARIANT_PASSES && !m->trusts_mending &&
                   has_untried_level(m->trigger, &variant, parameter)
               ? CC_VARIANT_IS_UNJUDGED
               : result;
}

static bool is_in_quick_turn(const measuring *m, const cc_levels_seen *seen)
{
    return seen->failing.count < 2 && (!cc_all_cost_launches(m->search) || !seen->passing.count);
}

static void measure(const measuring *m, cc_parameter_row parameter)
{
    cc_levels_seen *seen = &m->trigger->seen[parameter];
    const size_t own = cc_variable_level(m->search->space, &m->trigger->minimal, parameter);
    cc_numbers levels = cc_levels_to_try(m->search->space, &m->trigger->minimal, parameter);
    bool is_simpler = parameter != CC_PARAMETER_COLLECTIVE && parameter != CC_SITUATION;
    cc_scenario_case variant;

    seen->untried = 0;
    for (size_t i = 0; i < levels.count; i++) {
        const size_t level = levels.at[i];

        is_simpler &= level != own;
        if (is_judged(seen, level))
            continue;
        if (!m->is_quick || is_in_quick_turn(m, seen))
            note(seen, level, try_level(m, parameter, level), is_simpler);
        else
            seen->untried += make_variant(m, parameter, level, &variant);
    }
    free(levels.at);
}

static void measure_again_on_more_ranks(measuring m, cc_parameter_row parameter)
{
    cc_levels_seen *seen = &m.trigger->seen[parameter];
    size_t kept = 0;

    m.ranks = failing_ranks(m.trigger, ROOMY_RANKS);
    if (m.ranks <= m.trigger->minimal.c.pattern.size || m.trigger->minimal.c.pattern.size >= ROOMY_RANKS)
        return;
    for (size_t i = 0; i < seen->passing.count; i++) {
        if (try_level(&m, parameter, seen->passing.at[i]) == CC_VARIANT_FAILS)
            cc_numbers_add(&seen->failing, seen->passing.at[i]);
        else
            seen->passing.at[kept++] = seen->passing.at[i];
    }
    seen->passing.count = kept;
}

/* Takes from the variant one thing that the trigger needs. False if it needs nothing of that parameter. */
static bool spoil(const cc_trigger *trigger, cc_scenario_case *variant, cc_parameter_row need)
{
    const cc_levels_seen *seen = &trigger->seen[need];

    if (!cc_has_variable(variant, need))
        return false;
    if (need == CC_PARAMETER_SIZE)
        variant->c.pattern.count =
            trigger->sizes.most.exists
                ? 2 * trigger->sizes.most.passing / cc_item_in(trigger->sizes.most.unit, &variant->c) + 1
                : 1;
    else if (seen->passing.count && !cc_numbers_have(seen->masked, seen->passing.at[0]))
        cc_set_variable(trigger->space, variant, need, seen->passing.at[0]);
    return !cc_trigger_explains(trigger, variant);
}

/* A level that fails even without what the trigger needs has a bug of its own. */
static bool has_own_bug(const measuring *m, cc_parameter_row parameter, size_t level)
{
    static const cc_parameter_row needs[] = {CC_PARAMETER_SIZE, CC_PARAMETER_FORM, CC_PARAMETER_IN_PLACE,
                                             CC_PARAMETER_ROOT, CC_PARAMETER_MISALIGNED};
    cc_scenario_case variant;

    if (!make_variant(m, parameter, level, &variant))
        return false;
    for (size_t i = 0; i < CC_COUNT_OF(needs); i++) {
        cc_scenario_case control = variant;

        if (needs[i] != parameter && spoil(m->trigger, &control, needs[i]) &&
            cc_run_variant(m->search, &control) == CC_VARIANT_FAILS)
            return true;
    }
    return false;
}

static void mask_other_bugs(const measuring *m, cc_parameter_row parameter)
{
    cc_levels_seen *seen = &m->trigger->seen[parameter];

    /* The first is that of the minimal case. */
    for (size_t i = seen->failing.count; i-- > 1;) {
        if (has_own_bug(m, parameter, seen->failing.at[i])) {
            mask(seen, seen->failing.at[i]);
            seen->failing.at[i] = seen->failing.at[--seen->failing.count];
        }
    }
}

/* Two levels may go only with each other, as MINLOC and the pairs do. If that passes, it is put down to the
 * parameter that is known to matter most. */
static void measure_the_rest(measuring m)
{
    static const cc_condition by_weight[] = {CC_ONLY_FAILING_LEVELS, CC_ALL_BUT_PASSING_LEVELS, CC_ANY_LEVEL};

    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        measure(&m, order[i]);
    m.trusts_mending = true;
    for (size_t k = 0; k < CC_COUNT_OF(by_weight); k++)
        for (size_t i = 0; i < CC_COUNT_OF(order); i++)
            if (cc_condition_on(m.trigger, order[i]) == by_weight[k])
                measure(&m, order[i]);
    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        if (NEED_RANKS & CC_MEMBER(order[i]))
            measure_again_on_more_ranks(m, order[i]);
    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        if (KEEP_THE_CALL & CC_MEMBER(order[i]))
            mask_other_bugs(&m, order[i]);
}

void cc_measure_trigger(cc_search *search, cc_trigger *trigger, double soft_end)
{
    measuring m = {search, trigger, .is_quick = cc_failures_cost_launches(search)};
    const double end = search->end;

    search->purpose = "measuring its trigger";
    search->is_strict = false;
    measure_ranks(&m);
    measure_roots(&m);
    cc_measure_sizes(search, trigger);
    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        measure(&m, order[i]);
    m.is_quick = false;
    search->end = fmin(end, soft_end);
    measure_ranks(&m);
    measure_the_rest(m);
    search->end = end;
}
