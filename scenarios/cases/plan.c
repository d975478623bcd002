#include "scenarios/cases/plan.h"

#include "scenarios/cases/requirements.h"

#include <limits.h>

void cc_plan_open_array(cc_plan *plan, cc_sweep_space space, void (*cross)(cc_combinations *, int),
                        int strength)
{
    if (cc_sweep_space_is_empty(&space)) {
        cc_sweep_space_free(&space);
        return;
    }
    CC_ASSERT(!plan->count && plan->array_count < CC_MOST_ARRAYS);

    cc_array_to_cover *array = &plan->arrays[plan->array_count++];
    *array = (cc_array_to_cover){space, {.space = &array->space}, {.space = &array->space}};
    cross(&array->by_any, strength);
    cross(&array->by_clear, strength);
}

void cc_plan_add(cc_plan *plan, const cc_case *c)
{
    const cc_case_sink *sink = plan->sink;
    const bool is_clear = plan->avoids || !sink->rules_out || !sink->rules_out(sink->context, c);
    cc_scenario_case s = {.c = *c, .avoids_defect = plan->avoids};
    cc_draft draft;

    for (cc_array_to_cover *array = plan->arrays; array < plan->arrays + plan->array_count; array++) {
        if (!cc_draft_of(&array->space, c, &draft))
            continue;
        cc_cover(&array->by_any, &draft);
        if (is_clear)
            cc_cover(&array->by_clear, &draft);
    }
    plan->count++;
    plan->ruled_out += !is_clear;
    s.c.once = !plan->has_counts && cc_one_call_will_do(c, cc_case_bytes(c));
    s.c.pattern.large_count |= plan->has_large_counts && cc_case_span(c) > INT_MAX;
    cc_offer(plan->sink, s);
}

void cc_plan_free(cc_plan *plan)
{
    for (cc_array_to_cover *array = plan->arrays; array < plan->arrays + plan->array_count; array++) {
        cc_combinations_free(&array->by_any);
        cc_combinations_free(&array->by_clear);
        cc_sweep_space_free(&array->space);
    }
}
