/* Varies each parameter of a minimal case alone, and notes which of its levels fail and which pass. */
#include "harness/supervisor/bugs/measure.h"

#include "support/clock.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { ROOMY_ITEMS = 64, IRREGULAR_FACTOR = 16 };

/* With less time, the larger rank counts wait for what takes no launch. */
#define SECONDS_FOR_ALL_RANKS 15

/* Those that others may have to change for come first. */
// clang-format off
static const cc_parameter_row order[] = {
    CC_PARAMETER_FORM, CC_PARAMETER_IN_PLACE, CC_PARAMETER_MISALIGNED, CC_PARAMETER_ALGORITHM,
    CC_PARAMETER_SEGMENT, CC_PARAMETER_TYPE, CC_PARAMETER_OP, CC_PARAMETER_FAMILY,
    CC_PARAMETER_DATATYPE, CC_PARAMETER_LAYOUT, CC_PARAMETER_TOPOLOGY, CC_PARAMETER_LARGE_COUNT,
    CC_PARAMETER_BUFFERS, CC_PARAMETER_DEVICE_SCALAR, CC_PARAMETER_BLOCKING_COMM, CC_PARAMETER_COLLECTIVE,
    CC_PARAMETER_IDIOM, CC_PARAMETER_PLACEMENT, CC_PARAMETER_COMM, CC_SITUATION,
};
// clang-format on

/* With few ranks or items, a level of these can pass only because it moves no data, or by its values. */
#define NEED_RANKS                                                                                      \
    (CC_MEMBER(CC_PARAMETER_LAYOUT) | CC_MEMBER(CC_PARAMETER_TOPOLOGY) | CC_MEMBER(CC_PARAMETER_COMM) | \
     CC_MEMBER(CC_PARAMETER_COLLECTIVE) | CC_MEMBER(CC_PARAMETER_PLACEMENT) |                           \
     CC_MEMBER(CC_PARAMETER_IN_PLACE))
#define NEED_ITEMS \
    (CC_MEMBER(CC_PARAMETER_TYPE) | CC_MEMBER(CC_PARAMETER_OP) | CC_MEMBER(CC_PARAMETER_FAMILY))

/* These change nothing else that the library sees. */
#define KEEP_THE_CALL                                                                                       \
    (CC_MEMBER(CC_PARAMETER_FORM) | CC_MEMBER(CC_PARAMETER_IN_PLACE) | CC_MEMBER(CC_PARAMETER_MISALIGNED) | \
     CC_MEMBER(CC_PARAMETER_ALGORITHM) | CC_MEMBER(CC_PARAMETER_OP) | CC_MEMBER(CC_PARAMETER_LARGE_COUNT) | \
     CC_MEMBER(CC_PARAMETER_COLLECTIVE))

/* These can change the counts that the library works with, though the items keep their size. */
#define MOVE_THE_COUNTS                                                                                 \
    (CC_MEMBER(CC_PARAMETER_LAYOUT) | CC_MEMBER(CC_PARAMETER_TOPOLOGY) | CC_MEMBER(CC_PARAMETER_COMM) | \
     CC_MEMBER(CC_PARAMETER_IDIOM) | CC_MEMBER(CC_PARAMETER_SEGMENT))

typedef struct {
    cc_search *search;
    cc_trigger *trigger;
    bool is_quick;       /* one further level that fails will do, for now */
    bool trusts_mending; /* a variant that passes counts, though another parameter has an untried level */
    int ranks;           /* of the variants; 0 for those of the minimal case */
} measuring;

static bool fit_count(const measuring *m, cc_scenario_case *variant, size_t factor, size_t least)
{
    const cc_sizes *sizes = &m->trigger->sizes;
    const cc_scenario_case *minimal = &m->trigger->minimal;

    if (!cc_has_variable(variant, CC_PARAMETER_SIZE) || !sizes->is_measured)
        return true;
    /* An idiom can need a count of 0, or another. */
    if (!variant->c.pattern.count)
        return !minimal->c.pattern.count || sizes->zero_fails;
    if (sizes->is_sparse)
        return true;
    return cc_choose_count(sizes, &variant->c, 1) &&
           cc_choose_count(sizes, &variant->c,
                           cc_max_size(least, variant->c.pattern.count * factor *
                                                  (sizes->is_irregular ? IRREGULAR_FACTOR : 1)));
}

static void fit_root(const cc_trigger *trigger, cc_case *c)
{
    const cc_root_condition condition = cc_root_condition_of(trigger);

    if (cc_has_parameter(c, CC_PARAMETER_ROOT) &&
        (condition == CC_LAST_ROOT || condition == CC_ROOT_IN_SECOND_GROUP))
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

/* Without a rule for the sizes, a variant may have passed only because of its count. So it gets those that
 * are known to fail, and their bytes. If few counts fail, even that clears only a call that is much alike. */
static cc_variant_result try_failing_counts(const measuring *m, cc_parameter_row parameter,
                                            const cc_scenario_case *variant)
{
    const cc_sizes *sizes = &m->trigger->sizes;
    const size_t item = cc_item_in(CC_IN_BYTES, &variant->c);

    for (size_t i = 0; i < (cc_all_cost_launches(m->search) ? 1 : sizes->examples.count); i++) {
        const size_t count = sizes->examples.at[i],
                     counts[] = {count, (count * sizes->examples.item_bytes + item - 1) / item};

        for (size_t k = 0; k < CC_COUNT_OF(counts); k++) {
            const cc_scenario_case other = cc_resized(variant, variant->c.pattern.size, counts[k]);
            const cc_variant_result result = cc_run_variant(m->search, &other);

            if (result == CC_VARIANT_FAILS || (result == CC_VARIANT_IS_UNJUDGED && !cc_has_time(m->search)))
                return result;
        }
    }
    return sizes->is_sparse &&
                   (MOVE_THE_COUNTS & CC_MEMBER(parameter) || !cc_is_like_examples(sizes, &variant->c))
               ? CC_VARIANT_IS_UNJUDGED
               : CC_VARIANT_PASSES;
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
        result = cc_more_telling(result, cc_run_variant(m->search, &variant));
    if (result == CC_VARIANT_PASSES && variant.c.pattern.count &&
        (m->trigger->sizes.is_irregular || m->trigger->sizes.is_sparse))
        result = try_failing_counts(m, parameter, &variant);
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
        if (cc_is_judged(seen, level))
            continue;
        if (!m->is_quick || is_in_quick_turn(m, seen))
            cc_note_level(seen, level, try_level(m, parameter, level), is_simpler);
        else
            seen->untried += make_variant(m, parameter, level, &variant);
        /* It is valid, but would take more ranks than variants may have. */
        seen->untried += parameter == CC_PARAMETER_COMM && level == CC_SPLIT &&
                         2 * m->trigger->minimal.c.pattern.size > m->search->space->most_processes;
    }
    free(levels.at);
}

static void measure_again_on_more_ranks(measuring m, cc_parameter_row parameter)
{
    cc_levels_seen *seen = &m.trigger->seen[parameter];
    size_t kept = 0;

    m.ranks = cc_failing_ranks(m.trigger, CC_ROOMY_RANKS);
    if (m.ranks <= m.trigger->minimal.c.pattern.size || m.trigger->minimal.c.pattern.size >= CC_ROOMY_RANKS)
        return;
    for (size_t i = 0; i < seen->passing.count; i++) {
        if (try_level(&m, parameter, seen->passing.at[i]) == CC_VARIANT_FAILS)
            cc_numbers_add(&seen->failing, seen->passing.at[i]);
        else
            seen->passing.at[kept++] = seen->passing.at[i];
    }
    seen->passing.count = kept;
}

static void measure_all_again_on_more_ranks(measuring m)
{
    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        if (NEED_RANKS & CC_MEMBER(order[i]))
            measure_again_on_more_ranks(m, order[i]);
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
            cc_mask_level(seen, seen->failing.at[i]);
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
    measure_all_again_on_more_ranks(m);
    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        if (KEEP_THE_CALL & CC_MEMBER(order[i]))
            mask_other_bugs(&m, order[i]);
}

void cc_add_levels_of(cc_trigger *trigger, const cc_scenario_case *member)
{
    /* With an idiom, the call that failed may be another than the case's own. */
    if (member->c.idiom != trigger->minimal.c.idiom || !cc_trigger_explains(trigger, member))
        return;
    for (size_t i = 0; i < CC_COUNT_OF(order); i++) {
        cc_levels_seen *seen = &trigger->seen[order[i]];
        const size_t level = cc_variable_level(trigger->space, member, order[i]);

        if (seen->untried && cc_has_variable(member, order[i]) && !cc_is_judged(seen, level) &&
            cc_condition_on(trigger, order[i]) == CC_ALL_BUT_PASSING_LEVELS) {
            cc_numbers_add(&seen->failing, level);
            seen->untried--;
        }
    }
}

void cc_measure_trigger(cc_search *search, cc_trigger *trigger, double soft_end)
{
    measuring m = {search, trigger, .is_quick = cc_failures_cost_launches(search)};
    const double end = search->end;

    search->purpose = "measuring its trigger";
    search->is_strict = false;
    cc_measure_ranks(search, trigger, m.is_quick || end - cc_now() < SECONDS_FOR_ALL_RANKS);
    cc_measure_roots(search, trigger);
    cc_measure_sizes(search, trigger);
    cc_drop_doubtful_ranks(trigger);
    for (size_t i = 0; i < CC_COUNT_OF(order); i++)
        measure(&m, order[i]);
    measure_all_again_on_more_ranks(m);
    m.is_quick = false;
    search->end = fmin(end, soft_end);
    cc_measure_ranks(search, trigger, m.is_quick);
    measure_the_rest(m);
    search->end = end;
}
