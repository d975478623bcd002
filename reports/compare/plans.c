#include "reports/compare/plans.h"

#include "reports/ids/case.h"
#include "reports/record/fields.h"
#include "reports/record/results.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

json_int_t cc_plan_version_of(const json_t *entry)
{
    /* The first release wrote none. */
    return json_object_get(entry, CC_KEY_PLAN_VERSION) ? cc_json_get_integer(entry, CC_KEY_PLAN_VERSION) : 1;
}

static bool is_same_option(const json_t *old, const json_t *new, const char *option)
{
    const json_t *before = json_object_get(old, option), *now = json_object_get(new, option);

    return before == now || json_equal(before, now);
}

/* Of an option that has the same default in every plan. */
static uint64_t number_in(const json_t *options, const char *option, uint64_t usual)
{
    uint64_t number = usual;
    cc_error err;

    if (json_object_get(options, option))
        cc_parse_whole(cc_json_text_at(json_object_get(options, option), 0), 0, UINT64_MAX, &number, &err);
    return number;
}

static bool asks_for_no_less(const json_t *old, const json_t *new)
{
    static const char *const narrowing[] = {"collective", "type",  "op",      "form",
                                            "inputs",     "idiom", "without", "only"};
    /* These also add cases, so leaving one out can lose some. */
    static const char *const choosing[] = {"scenario", "np",       "count", "algorithm", "thorough",
                                           "backend",  "schedule", "data",  "hosts",     "hostfile"};

    for (size_t i = 0; i < CC_COUNT_OF(narrowing); i++)
        if (json_object_get(new, narrowing[i]) && !is_same_option(old, new, narrowing[i]))
            return false;
    for (size_t i = 0; i < CC_COUNT_OF(choosing); i++)
        if (!is_same_option(old, new, choosing[i]))
            return false;
    return number_in(new, "largest", CC_USUAL_LARGEST) >= number_in(old, "largest", CC_USUAL_LARGEST) &&
           number_in(new, "strength", CC_USUAL_STRENGTH) >= number_in(old, "strength", CC_USUAL_STRENGTH);
}

/* The plan also says how far an audit searches for switches, which is the count in that id. */
static bool is_planned(const json_t *record)
{
    return cc_json_is(record, CC_KEY_SCENARIO, "matched") || cc_json_is(record, CC_KEY_SITUATION, "switches");
}

bool cc_was_dropped_by_plan(const json_t *old_run, const json_t *new_run, const json_t *old_case)
{
    const json_t *old = cc_entry_of_case(old_run, old_case), *new = cc_entry_of_case(new_run, old_case);
    const json_t *before = json_object_get(old, CC_KEY_OPTIONS), *now = json_object_get(new, CC_KEY_OPTIONS);

    /* A case that the user named is no plan's. A run of named cases has no version. */
    return before && now && !json_object_get(before, CC_KEY_CASE) && is_planned(old_case) &&
           (cc_plan_version_of(new) > cc_plan_version_of(old) ||
            json_is_true(json_object_get(old_case, CC_KEY_AVOIDS_DEFECT))) &&
           asks_for_no_less(before, now);
}
