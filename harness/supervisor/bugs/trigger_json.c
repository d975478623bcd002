/* A trigger for a record: its sentence, what was run, and its conditions as a known defect has them. */
#include "harness/supervisor/bugs/trigger.h"

#include "reports/record/fields.h"
#include "scenarios/matched/different_calls.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

static const char *name_of(cc_parameter_row parameter)
{
    return parameter == CC_SITUATION ? CC_KEY_SITUATION : cc_parameters[parameter].name;
}

static json_t *values_of(const cc_trigger *trigger, cc_parameter_row parameter, cc_numbers levels)
{
    json_t *values = json_array();

    for (size_t i = 0; i < levels.count; i++)
        json_array_append_new(values,
                              cc_level_value(trigger->space, &trigger->minimal, parameter, levels.at[i]));
    return values;
}

static const char *const units[] = {
    [CC_IN_BYTES] = CC_KEY_BYTES, [CC_IN_ITEMS] = CC_KEY_COUNT, [CC_IN_TOTAL_BYTES] = CC_KEY_TOTAL_BYTES};

static json_t *threshold_of(const cc_threshold *threshold)
{
    return !threshold->exists
               ? NULL
               : json_pack("{ss sI sI}", CC_KEY_UNIT, units[threshold->unit], CC_KEY_FAILING,
                           (json_int_t)threshold->failing, CC_KEY_PASSING, (json_int_t)threshold->passing);
}

static json_t *results_of(const cc_trigger *trigger, cc_parameter_row parameter)
{
    const cc_levels_seen *seen = &trigger->seen[parameter];
    cc_numbers passing = {0};

    for (size_t i = 0; i < seen->passing.count; i++)
        if (!cc_numbers_have(seen->masked, seen->passing.at[i]))
            cc_numbers_add(&passing, seen->passing.at[i]);

    json_t *results = json_pack("{so so so*}", CC_KEY_FAILING, values_of(trigger, parameter, seen->failing),
                                CC_KEY_PASSING, values_of(trigger, parameter, passing), CC_KEY_OTHER_BUG,
                                seen->masked.count ? values_of(trigger, parameter, seen->masked) : NULL);
    free(passing.at);
    return results;
}

static json_t *what_was_run(const cc_trigger *trigger)
{
    json_t *varied = json_object();

    for (cc_parameter_row parameter = 0; parameter <= CC_SITUATION; parameter++)
        if (trigger->seen[parameter].failing.count + trigger->seen[parameter].passing.count > 1)
            json_object_set_new(varied, name_of(parameter), results_of(trigger, parameter));
    return varied;
}

static void add_named_condition(const cc_trigger *trigger, cc_parameter_row parameter, json_t *when)
{
    const cc_levels_seen *seen = &trigger->seen[parameter];

    if (cc_condition_on(trigger, parameter) == CC_ANY_LEVEL)
        return;

    cc_numbers all = cc_levels_to_try(trigger->space, &trigger->minimal, parameter), allowed = {0};
    for (size_t i = 0; i < all.count; i++)
        if (cc_is_stated_by_passing(trigger, parameter) ? !cc_numbers_have(seen->passing, all.at[i])
                                                        : cc_numbers_have(seen->failing, all.at[i]))
            cc_numbers_add(&allowed, all.at[i]);
    json_object_set_new(when, name_of(parameter), values_of(trigger, parameter, allowed));
    free(all.at);
    free(allowed.at);
}

/* A new list of ranges. In a split, either half can have the ranks that the bug needs. */
static json_t *allowed_ranks(const cc_trigger *trigger, bool in_split)
{
    json_t *ranges = json_array(), *range = NULL;

    for (int ranks = 1; ranks <= CC_MOST_PROCESSES; ranks++) {
        const bool allows = in_split ? (ranks > 1 && cc_trigger_allows_ranks(trigger, ranks / 2)) ||
                                           cc_trigger_allows_ranks(trigger, (ranks + 1) / 2)
                                     : cc_trigger_allows_ranks(trigger, ranks);

        if (allows && !range)
            json_array_append_new(ranges, range = json_pack("{si}", CC_KEY_FROM, ranks));
        if (!allows && range) {
            cc_json_set_integer(range, CC_KEY_TO, ranks - 1);
            range = NULL;
        }
    }
    return ranges;
}

static void add_bound(json_t *when, const cc_threshold *threshold, const char *end, uint64_t size)
{
    const char *trait = units[threshold->unit];

    if (!json_object_get(when, trait))
        json_object_set_new(when, trait, json_pack("[{}]"));
    cc_json_set_integer(json_array_get(json_object_get(when, trait), 0), end, (json_int_t)size);
}

/* A list has no trait for remainders, so it can allow more than the trigger. */
static void add_size_conditions(const cc_trigger *trigger, json_t *when)
{
    const cc_threshold *least = &trigger->sizes.least, *most = &trigger->sizes.most;

    if (least->exists && !least->moves_with_ranks && !trigger->sizes.is_irregular)
        add_bound(when, least, CC_KEY_FROM, least->passing + 1);
    else if (trigger->sizes.zero_passes)
        add_bound(when, &(cc_threshold){.unit = CC_IN_BYTES}, CC_KEY_FROM, 1);
    if (most->exists && !most->moves_with_ranks)
        add_bound(when, most, CC_KEY_TO, most->failing ? most->passing - 1 : 0);
}

static json_t *conditions_of(const cc_trigger *trigger)
{
    const cc_root_condition root = cc_root_condition_of(trigger);
    json_t *when = json_object();

    if (trigger->minimal.scenario != CC_MATCHED)
        json_object_set_new(when, CC_KEY_SCENARIO,
                            json_pack("[s]", cc_scenario_at(trigger->minimal.scenario)->syntax.label.name));
    for (cc_parameter_row parameter = 0; parameter <= CC_SITUATION; parameter++)
        if (parameter != CC_PARAMETER_NP && parameter != CC_PARAMETER_ROOT && parameter != CC_PARAMETER_SIZE)
            add_named_condition(trigger, parameter, when);
    if (trigger->seen[CC_PARAMETER_NP].passing.count)
        json_object_set_new(when, CC_KEY_NP, allowed_ranks(trigger, false));
    if (root == CC_FIRST_ROOT || cc_numbers_have(trigger->seen[CC_PARAMETER_ROOT].passing, 0))
        json_object_set_new(when, CC_KEY_ROOT,
                            root == CC_FIRST_ROOT ? json_pack("[i]", 0)
                                                  : json_pack("[{si}]", CC_KEY_FROM, 1));
    add_size_conditions(trigger, when);
    return when;
}

/* The cases whose companion call meets the trigger, though their own call need not; or NULL. */
static json_t *cases_beside(const cc_trigger *trigger, const json_t *usual)
{
    cc_scenario_case mixed = {
        .c = cc_plain_case(trigger->minimal.c.pattern.collective, trigger->minimal.c.pattern.size, 0)};
    bool has_companion = false;

    mixed.c.pattern.root = trigger->minimal.c.pattern.root;
    mixed.c.idiom = CC_MIXED_FORMS;
    for (mixed.c.pattern.form = CC_BLOCKING; mixed.c.pattern.form <= CC_NONBLOCKING; mixed.c.pattern.form++)
        has_companion |= cc_trigger_explains(trigger, &mixed);
    if (!has_companion || trigger->minimal.scenario != CC_MATCHED)
        return NULL;

    json_t *when = mixed.c.pattern.collective == CC_ALLREDUCE
                       ? cc_json_pick(usual, CC_KEY_COMM)
                       : cc_json_pick(usual, CC_KEY_COLLECTIVE, CC_KEY_COMM, CC_KEY_ROOT);

    json_object_set_new(when, name_of(CC_PARAMETER_IDIOM),
                        json_pack("[s]", cc_table_label(&cc_idioms, CC_MIXED_FORMS)->name));
    return json_pack(
        "{so so}", CC_KEY_WHEN, when, CC_KEY_MESSAGE,
        cc_json_format(CC_COMPANION_MARK, cc_contract_of(mixed.c.pattern.collective)->label.name));
}

/* Some cases meet the trigger, though their traits do not meet its usual conditions. */
static void add_other_cases(const cc_trigger *trigger, json_t *list)
{
    const json_t *usual = json_array_get(list, 0);

    if (cc_root_condition_of(trigger) == CC_LAST_ROOT && cc_trigger_allows_ranks(trigger, 1) &&
        !trigger->minimal.c.pattern.root) {
        json_t *when = json_deep_copy(usual);

        json_object_del(when, CC_KEY_ROOT);
        json_object_set_new(when, CC_KEY_SMALLEST_COMM, json_pack("[i]", 1));
        json_array_append_new(list, when);
    }
    if (trigger->sizes.most.exists && !trigger->minimal.c.idiom) {
        json_t *when = json_deep_copy(usual);

        for (size_t i = 0; i < CC_COUNT_OF(units); i++)
            json_object_del(when, units[i]);
        json_object_set_new(when, name_of(CC_PARAMETER_IDIOM),
                            json_pack("[s]", cc_table_label(&cc_idioms, CC_CHANGING_COUNTS)->name));
        json_array_append_new(list, when);
    }
}

static void add_splits(const cc_trigger *trigger, json_t *list)
{
    const char *split = cc_table_label(&cc_comm_kinds, CC_SPLIT)->name;

    for (size_t i = 0, count = json_array_size(list); i < count; i++) {
        const json_t *whole = json_array_get(list, i), *comms = json_object_get(whole, CC_KEY_COMM);

        if (!json_object_get(whole, CC_KEY_NP) || trigger->minimal.c.comm == CC_SPLIT ||
            (comms && !cc_json_lists(comms, split)))
            continue;

        json_t *when = json_deep_copy(whole);
        json_object_set_new(when, CC_KEY_COMM, json_pack("[s]", split));
        json_object_set_new(when, CC_KEY_NP, allowed_ranks(trigger, true));
        json_array_append_new(list, when);
    }
}

json_t *cc_trigger_to_json(const cc_trigger *trigger)
{
    char *text = cc_trigger_sentence(trigger);
    json_t *when = json_pack("[o]", conditions_of(trigger));

    add_other_cases(trigger, when);
    add_splits(trigger, when);

    json_t *json = json_pack("{ss so so* so so* so*}", CC_KEY_TEXT, text, CC_KEY_WHEN, when, CC_KEY_BESIDE,
                             cases_beside(trigger, json_array_get(when, 0)), CC_KEY_VARIED,
                             what_was_run(trigger), CC_KEY_LEAST, threshold_of(&trigger->sizes.least),
                             CC_KEY_MOST, threshold_of(&trigger->sizes.most));
    free(text);
    return json;
}
