#include "harness/supervisor/bugs/trigger.h"

#include "scenarios/matched/different_calls.h"
#include "support/memory.h"

void cc_trigger_init(cc_trigger *trigger, const cc_variant_space *space, const cc_scenario_case *minimal)
{
    *trigger = (cc_trigger){.space = space, .minimal = *minimal};
    trigger->minimal.batch_sizes = (cc_numbers){0};
    if (minimal->batch_sizes.count) {
        const size_t count = minimal->batch_sizes.count;

        trigger->minimal.batch_sizes = (cc_numbers){cc_alloc(count, sizeof(uint64_t)), count, count};
        memcpy(trigger->minimal.batch_sizes.at, minimal->batch_sizes.at, count * sizeof(uint64_t));
    }
    for (cc_parameter_row parameter = 0; parameter <= CC_SITUATION; parameter++)
        if (cc_has_variable(minimal, parameter) && parameter != CC_PARAMETER_SIZE)
            cc_numbers_add(&trigger->seen[parameter].failing, cc_variable_level(space, minimal, parameter));
}

void cc_trigger_free(cc_trigger *trigger)
{
    for (size_t i = 0; i < CC_VARIABLE_COUNT; i++)
        cc_levels_seen_free(&trigger->seen[i]);
    cc_scenario_case_free(&trigger->minimal);
}

cc_condition cc_condition_on(const cc_trigger *trigger, cc_parameter_row parameter)
{
    const cc_levels_seen *seen = &trigger->seen[parameter];

    if (parameter == CC_PARAMETER_COLLECTIVE)
        return CC_ONLY_FAILING_LEVELS;
    /* Other inputs can only hide what witnesses show, as a NaN or a wide bound does. */
    if (!seen->passing.count ||
        (parameter == CC_PARAMETER_FAMILY && cc_numbers_have(seen->failing, CC_WITNESS)))
        return CC_ANY_LEVEL;
    if (parameter == CC_PARAMETER_IDIOM || parameter == CC_PARAMETER_ALGORITHM)
        return cc_numbers_have(seen->failing, 0) ? CC_ALL_BUT_PASSING_LEVELS : CC_ONLY_FAILING_LEVELS;
    /* With levels left untried, it is the failing ones that were left. */
    return seen->failing.count + seen->untried > seen->passing.count + (seen->passing.count == 1)
               ? CC_ALL_BUT_PASSING_LEVELS
               : CC_ONLY_FAILING_LEVELS;
}

bool cc_is_stated_by_passing(const cc_trigger *trigger, cc_parameter_row parameter)
{
    enum { FEW_LEVELS = 3 };
    const cc_levels_seen *seen = &trigger->seen[parameter];
    /* To list idioms or algorithms as needed would say that a call without one passes. */
    const bool is_optional = (parameter == CC_PARAMETER_IDIOM || parameter == CC_PARAMETER_ALGORITHM) &&
                             cc_numbers_have(seen->failing, 0);

    return cc_condition_on(trigger, parameter) == CC_ALL_BUT_PASSING_LEVELS &&
           (seen->failing.count > FEW_LEVELS || is_optional);
}

static bool meets_group_condition(cc_root_condition condition, int root, int first_group)
{
    if (condition == CC_ROOT_NOT_FIRST_IN_GROUP)
        return root != 0 && root != first_group;
    return (root < first_group) == (condition == CC_ROOT_IN_FIRST_GROUP);
}

static bool fits_group_condition(const cc_trigger *trigger, cc_root_condition condition)
{
    const cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_ROOT];
    bool fits = trigger->first_group;

    for (size_t i = 0; i < seen->failing.count; i++)
        fits &= meets_group_condition(condition, (int)seen->failing.at[i], trigger->first_group);
    for (size_t i = 0; i < seen->passing.count; i++)
        fits &= !meets_group_condition(condition, (int)seen->passing.at[i], trigger->first_group);
    return fits;
}

cc_root_condition cc_root_condition_of(const cc_trigger *trigger)
{
    const cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_ROOT];

    if (!seen->passing.count)
        return CC_ANY_ROOT;
    for (cc_root_condition condition = CC_ROOT_IN_FIRST_GROUP; condition <= CC_ROOT_NOT_FIRST_IN_GROUP;
         condition++)
        if (fits_group_condition(trigger, condition))
            return condition;
    if (seen->passing.count == 1 && seen->passing.at[0] == 0)
        return CC_NOT_FIRST_ROOT;
    if (seen->failing.count == 1 && seen->failing.at[0] == 0)
        return CC_FIRST_ROOT;
    return seen->failing.count == 1 && seen->failing.at[0] == (uint64_t)trigger->last_root ? CC_LAST_ROOT
                                                                                           : CC_SOME_ROOTS;
}

static bool allows_root(const cc_trigger *trigger, const cc_case *c)
{
    const int root = c->pattern.root, last = cc_smallest_comm(c) - 1;

    switch (cc_root_condition_of(trigger)) {
    case CC_FIRST_ROOT:
        return root == 0;
    case CC_NOT_FIRST_ROOT:
        return root != 0;
    case CC_LAST_ROOT:
        return root == last;
    case CC_SOME_ROOTS:
        return last != trigger->last_root ||
               !cc_numbers_have(trigger->seen[CC_PARAMETER_ROOT].passing, (uint64_t)root);
    case CC_ANY_ROOT:
        return true;
    default:
        return !cc_first_group(c) ||
               meets_group_condition(cc_root_condition_of(trigger), root, cc_first_group(c));
    }
}

/* The nearest on one side; 0 if there is none. */
static uint64_t nearest(cc_numbers numbers, uint64_t to, bool above)
{
    uint64_t found = 0;

    for (size_t i = 0; i < numbers.count; i++)
        if (above ? numbers.at[i] >= to && (!found || numbers.at[i] < found)
                  : numbers.at[i] <= to && numbers.at[i] > found)
            found = numbers.at[i];
    return found;
}

bool cc_trigger_allows_ranks(const cc_trigger *trigger, int processes)
{
    const cc_levels_seen *seen = &trigger->seen[CC_PARAMETER_NP];
    const uint64_t ranks = (uint64_t)processes, failing_above = nearest(seen->failing, ranks, true),
                   passing_above = nearest(seen->passing, ranks, true);

    return nearest(seen->failing, ranks, false) >= nearest(seen->passing, ranks, false) ||
           (failing_above && (!passing_above || failing_above < passing_above));
}

static bool allows_level(const cc_trigger *trigger, const cc_scenario_case *s, cc_parameter_row parameter)
{
    const cc_levels_seen *seen = &trigger->seen[parameter];
    const size_t level = cc_variable_level(trigger->space, s, parameter);

    if (!cc_has_variable(s, parameter) || !cc_has_variable(&trigger->minimal, parameter))
        return true;
    if (parameter == CC_PARAMETER_NP)
        return cc_trigger_allows_ranks(trigger, s->c.pattern.size);
    if (parameter == CC_PARAMETER_ROOT)
        return allows_root(trigger, &s->c);
    if (parameter == CC_PARAMETER_SIZE)
        return cc_sizes_allow(&trigger->sizes, &s->c, cc_smallest_comm(&trigger->minimal.c));
    switch (cc_condition_on(trigger, parameter)) {
    case CC_ONLY_FAILING_LEVELS:
        return cc_numbers_have(seen->failing, level);
    case CC_ALL_BUT_PASSING_LEVELS:
        return !cc_numbers_have(seen->passing, level);
    default:
        return true;
    }
}

static bool allows_all_but(const cc_trigger *trigger, const cc_scenario_case *s, cc_set ignored)
{
    for (cc_parameter_row parameter = 0; parameter <= CC_SITUATION; parameter++)
        if (!(ignored & CC_MEMBER(parameter)) && !allows_level(trigger, s, parameter))
            return false;
    return true;
}

/* The library sees each half of a split as a communicator with fewer ranks. */
static bool allows_a_comm(const cc_trigger *trigger, const cc_scenario_case *s, cc_set ignored)
{
    const int processes = s->c.pattern.size;

    if (s->c.comm != CC_SPLIT || trigger->minimal.c.comm == CC_SPLIT)
        return allows_all_but(trigger, s, ignored);
    for (int ranks = processes / 2; ranks <= (processes + 1) / 2; ranks++) {
        cc_scenario_case half = *s;

        half.c.pattern.size = ranks;
        half.c.comm = CC_WORLD;
        if (allows_level(trigger, s, CC_PARAMETER_COMM) &&
            allows_all_but(trigger, &half, ignored | CC_MEMBER(CC_PARAMETER_COMM)))
            return true;
    }
    return false;
}

/* The library may get a derived type, a user op or another count, though the id has none. */
static bool allows_call(const cc_trigger *trigger, const cc_scenario_case *s)
{
    const cc_pattern *p = &s->c.pattern;
    const bool is_emulated = trigger->space->capabilities->emulated_types & CC_MEMBER(cc_type_index(p->type));
    const bool is_derived = trigger->minimal.c.pattern.datatypes != cc_datatype_pair_at(0);
    cc_set ignored = 0;
    cc_scenario_case plain_side = *s;

    if (is_derived && (is_emulated || cc_idiom_derives_types(s->c.idiom)))
        ignored |= CC_MEMBER(CC_PARAMETER_DATATYPE);
    if (is_emulated && trigger->minimal.c.pattern.op && trigger->minimal.c.pattern.op->user_defined)
        ignored |= CC_MEMBER(CC_PARAMETER_OP);
    if (cc_idiom_changes_items(s->c.idiom) && allows_level(trigger, s, CC_PARAMETER_IDIOM) &&
        (trigger->sizes.most.unit == CC_IN_ITEMS || trigger->sizes.least.unit == CC_IN_ITEMS ||
         trigger->sizes.remainder))
        ignored |= CC_MEMBER(CC_PARAMETER_SIZE);
    plain_side.c.pattern.count *= cc_elements_per_item(p);
    plain_side.c.pattern.datatypes = cc_datatype_pair_at(0);
    return allows_a_comm(trigger, s, ignored) ||
           (p->datatypes->send != p->datatypes->receive && allows_a_comm(trigger, &plain_side, ignored));
}

bool cc_trigger_explains(const cc_trigger *trigger, const cc_scenario_case *s)
{
    cc_case calls[CC_MOST_DIFFERENT_CALLS];
    const size_t count = cc_different_calls(&s->c, calls);
    cc_scenario_case call = *s;

    if (trigger->minimal.scenario != CC_MATCHED && trigger->minimal.scenario != s->scenario)
        return false;
    for (size_t i = 0; i < count; i++) {
        call.c = calls[i];
        if (allows_call(trigger, &call))
            return true;
    }
    return false;
}
