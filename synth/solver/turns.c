#include "synth/solver/turns.h"

#include "reports/record/fields.h"
#include "support/json.h"

#include <string.h>

static const char *label_of(const cc_demand *demand, bool by_turn)
{
    return by_turn ? demand->turn : demand->group;
}

/* Of the demands with that label, alone. */
static cc_status solve_group(const cc_synthesis *plan, const char *label, bool by_turn,
                             const cc_solver_options *options, cc_bounds *bounds, cc_error *err)
{
    const cc_problem *whole = &plan->p;
    cc_problem part = {.t = whole->t, .layers = whole->layers};
    cc_solution solution = {0};
    cc_effort effort = {0};
    cc_solver_options brief = *options;
    cc_status status = CC_OK;

    brief.wants_only_bounds = true;
    for (int i = 0; status == CC_OK && i < whole->demand_count; i++)
        if (strcmp(label_of(&whole->demands[i], by_turn), label) == 0)
            status = cc_add_demand(&part, &whole->demands[i], err);
    *bounds = plan->bounds;
    if (status == CC_OK && part.demand_count < whole->demand_count)
        status = cc_solve(&part, &brief, &solution, bounds, &effort, err);
    cc_solution_free(&solution);
    cc_problem_free(&part);
    return status;
}

static cc_status solve_groups(const cc_synthesis *plan, bool by_turn, const cc_solver_options *options,
                              json_t *groups, cc_error *err)
{
    const cc_problem *p = &plan->p;
    json_t *seen = json_object();
    cc_status status = CC_OK;

    for (const cc_demand *d = p->demands; status == CC_OK && d < p->demands + p->demand_count; d++) {
        const char *label = label_of(d, by_turn);
        cc_bounds bounds;

        if (json_object_get(seen, label))
            continue;
        status = solve_group(plan, label, by_turn, options, &bounds, err);

        /* A group that was cut short must not make the gain look larger. */
        const bool is_optimal = cc_gap(&bounds) <= CC_OPTIMAL_GAP;
        json_object_set_new_nocheck(seen, label, json_true());
        json_array_append_new(groups,
                              json_pack("{so sf sb si}", CC_KEY_GROUP, cc_json_text(label), CC_KEY_SECONDS,
                                        is_optimal ? bounds.seconds : bounds.lower_bound, CC_KEY_OPTIMAL,
                                        is_optimal, CC_KEY_REPEATS, d->repeats));
    }
    json_decref(seen);
    return status;
}

static double sum_seconds(const json_t *groups, bool with_repeats)
{
    double sum = 0;

    for (size_t i = 0; i < json_array_size(groups); i++)
        sum += cc_json_get_number(json_array_get(groups, i), CC_KEY_SECONDS) *
               (with_repeats ? cc_json_get_number(json_array_get(groups, i), CC_KEY_REPEATS) : 1);
    return sum;
}

/* OptCCL has two such yardsticks. Its "concat" goes by turns and repeats them; its "overlay" goes by groups.
 */
cc_status cc_compare_with_turns(const cc_synthesis *plan, const cc_solver_options *options, json_t *report,
                                cc_error *err)
{
    json_t *turns = json_array(), *groups = json_array();
    cc_status status = solve_groups(plan, true, options, turns, err);
    bool differ = false;

    for (int i = 0; i < plan->p.demand_count; i++)
        differ |= strcmp(plan->p.demands[i].turn, plan->p.demands[i].group) != 0;
    if (status == CC_OK && differ)
        status = solve_groups(plan, false, options, groups, err);
    json_object_update_new(
        report, json_pack("{sf sf sf so}", CC_KEY_IN_TURN_SECONDS, sum_seconds(turns, true), CC_KEY_GAIN,
                          sum_seconds(turns, true) / plan->bounds.seconds, CC_KEY_OVERLAY_SECONDS,
                          sum_seconds(differ ? groups : turns, false), CC_KEY_GROUPS, turns));
    json_decref(groups);
    return status;
}
