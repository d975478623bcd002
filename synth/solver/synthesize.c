#include "synth/solver/synthesize.h"

#include "reports/record/fields.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/json.h"
#include "synth/cost/classic.h"
#include "synth/cost/fit_runtime.h"
#include "synth/cost/plan_cost.h"
#include "synth/schedule/msccl.h"

#include <math.h>
#include <string.h>

static json_t *pipeline_json(const cc_pipeline *pipeline, const cc_bounds *bounds)
{
    return json_pack(
        "{sf sf si si si}", CC_KEY_MODELLED_SECONDS, pipeline->seconds, CC_KEY_MODELLED_GAP,
        pipeline->seconds / (bounds->lower_bound > 0 ? bounds->lower_bound : bounds->seconds) - 1,
        CC_KEY_CHUNKS, pipeline->chunks, CC_KEY_SLICES, pipeline->slices, CC_KEY_DEPTH, pipeline->depth);
}

static void describe_problem(const cc_synthesis *plan, json_t *report)
{
    const cc_demand *only = plan->p.demand_count == 1 ? plan->p.demands : NULL;
    const cc_budget *busiest = &plan->t.budgets[plan->bounds.busiest];
    const cc_edge *edge = &plan->t.edges[busiest->edges[0]];
    cc_text text = {0};

    cc_json_set_text(report, CC_KEY_TOPOLOGY, plan->t.source);
    cc_json_set_integer(report, CC_KEY_COLLECTIVES, plan->p.demand_count);
    if (only)
        json_object_update_new(
            report,
            json_pack("{ss si sf sf}", CC_KEY_COLLECTIVE,
                      strcmp(only->name, "p2p") == 0 ? "p2p" : cc_contract_of(only->collective)->label.name,
                      CC_KEY_NP, only->count, CC_KEY_BYTES, only->bytes, CC_KEY_ALGBW,
                      only->bytes / 1e9 / plan->bounds.seconds));
    cc_text_add(&text, "%s%s to %s, at %g GB/s", busiest->count > 1 ? "the limit that includes " : "",
                plan->t.devices[edge->from].name, plan->t.devices[edge->to].name, busiest->bandwidth);
    cc_json_set_text(report, CC_KEY_BOTTLENECK, text.bytes);
    cc_text_free(&text);
    cc_describe_scope(&plan->p, &text);
    if (text.length)
        cc_json_set_text(report, CC_KEY_SCOPE, text.bytes);
    cc_text_free(&text);
}

/* Sets `*seconds` to those of the demands in one group, alone. */
static cc_status solve_group(const cc_problem *whole, const char *group, const cc_solver_options *options,
                             double *seconds, cc_error *err)
{
    cc_problem part = {.t = whole->t, .layers = whole->layers};
    cc_solution solution = {0};
    cc_bounds bounds = {0};
    cc_effort effort;
    cc_status status = CC_OK;

    for (int i = 0; status == CC_OK && i < whole->demand_count; i++)
        if (strcmp(whole->demands[i].group, group) == 0)
            status = cc_add_demand(&part, &whole->demands[i], err);
    if (status == CC_OK)
        status = cc_solve(&part, options, &solution, &bounds, &effort, err);
    /* A group that was cut short must not make the gain look larger. */
    *seconds = cc_gap(&bounds) > CC_OPTIMAL_GAP ? bounds.lower_bound : bounds.seconds;
    cc_solution_free(&solution);
    cc_problem_free(&part);
    return status;
}

static cc_status compare_with_turns(const cc_synthesis *plan, const cc_solver_options *options,
                                    json_t *report, cc_error *err)
{
    json_t *groups = json_array(), *seen = json_array();
    cc_status status = CC_OK;
    double total = 0;

    for (const cc_demand *d = plan->p.demands; status == CC_OK && d < plan->p.demands + plan->p.demand_count;
         d++) {
        double seconds = 0;

        if (cc_json_lists(seen, d->group))
            continue;
        status = solve_group(&plan->p, d->group, options, &seconds, err);
        json_array_append_new(seen, cc_json_text(d->group));
        json_array_append_new(
            groups, json_pack("{so sf}", CC_KEY_GROUP, cc_json_text(d->group), CC_KEY_SECONDS, seconds));
        total += seconds;
    }
    json_object_update_new(report, json_pack("{sf sf so}", CC_KEY_IN_TURN_SECONDS, total, CC_KEY_GAIN,
                                             total / plan->bounds.seconds, CC_KEY_GROUPS, groups));
    json_decref(seen);
    return status;
}

/* Without --size, the file is for the power of two nearest to the usual size, as most calls have such sizes.
 */
static uint64_t bytes_of_export(const cc_synth_config *config, const cc_demand *demand)
{
    const uint64_t blocks = cc_has_shares(demand->collective) ? (uint64_t)demand->count : 1;

    return config->bytes > 0 || config->workload ? (uint64_t)llround(demand->bytes)
                                                 : blocks << lround(log2(demand->bytes / (double)blocks));
}

static cc_status export_xml(const cc_synth_config *config, const cc_cost_model *model, cc_synthesis *plan,
                            json_t *report, cc_error *err)
{
    cc_schedule schedule;
    cc_pipeline pipeline;
    cc_status status = cc_fit_runtime(model, &plan->solution, config->runtime,
                                      bytes_of_export(config, plan->p.demands), &schedule, &pipeline, err);

    if (status != CC_OK)
        return cc_fail_at(err, status, "--msccl");

    json_t *xml = pipeline_json(&pipeline, &plan->bounds);
    json_object_update_new(
        xml, json_pack("{sb ss so ss sI sI}", CC_KEY_TIMED, true, CC_KEY_RUNTIME,
                       cc_limits_of(config->runtime)->label.name, CC_KEY_PATH, cc_json_text(config->msccl),
                       CC_KEY_PROTOCOL, cc_protocol_of(&schedule)->label.name, CC_KEY_LEAST_BYTES,
                       (json_int_t)schedule.least_bytes, CC_KEY_MOST_BYTES, (json_int_t)schedule.most_bytes));
    json_object_set_new(report, CC_KEY_MSCCL, xml);
    status = cc_msccl_write(config->msccl, &schedule, config->runtime, err);
    cc_schedule_free(&schedule);
    return status;
}

static void compare_with_classics(const cc_cost_model *model, const cc_problem *p, json_t *report)
{
    json_t *classics = p->demand_count == 1 ? cc_time_classics(model, p->demands) : json_array();
    double ring = cc_model_ring(p, model->latency);

    for (size_t i = 0; i < json_array_size(classics); i++)
        if (cc_json_is(json_array_get(classics, i), CC_KEY_NAME, "ring"))
            ring = cc_json_get_number(json_array_get(classics, i), CC_KEY_SECONDS);
    if (ring > 0)
        json_object_set_new(report, CC_KEY_RING_SECONDS, json_real(ring));
    json_object_set_new(report, CC_KEY_CLASSICS, classics);
}

/* Cuts the plan, and reports its schedule's time. */
static void schedule_plan(const cc_cost_model *model, cc_synthesis *plan, json_t *report)
{
    cc_pipeline pipeline = cc_choose_pipeline(&plan->solution, model->latency + model->message_cost);
    const bool is_timed = cc_tune_pipeline(model, &plan->solution, &pipeline),
               uses_others = cc_routes_use_others(&plan->solution);

    plan->slices = pipeline.slices;
    json_object_update_new(report, pipeline_json(&pipeline, &plan->bounds));
    json_object_update_new(report, json_pack("{sb sb sf sf}", CC_KEY_TIMED, is_timed, CC_KEY_USES_OTHER_NODES,
                                             uses_others, CC_KEY_LATENCY_SECONDS, model->latency,
                                             CC_KEY_MESSAGE_COST_SECONDS, model->message_cost));
    compare_with_classics(model, &plan->p, report);
}

cc_status cc_synthesize(const cc_synth_config *config, cc_synthesis *plan, json_t *report, cc_error *err)
{
    cc_solver_options options = config->solver;
    cc_effort effort;

    CC_ASSERT(plan->p.demand_count > 0);
    if (config->msccl &&
        cc_why_runtime_errs(config->runtime, plan->p.demands->collective, plan->p.demands->root))
        return cc_fail(
            err, CC_ERR_INPUT, "--msccl: %s %s. 'collcheck apply' runs the plan in an MPI program",
            cc_limits_of(config->runtime)->label.name,
            cc_why_runtime_errs(config->runtime, plan->p.demands->collective, plan->p.demands->root));
    options.deadline = cc_now() + (config->time_limit > 0 ? config->time_limit : 1e9);

    cc_status status = cc_solve(&plan->p, &options, &plan->solution, &plan->bounds, &effort, err);
    if (status != CC_OK)
        return status;

    const cc_cost_model model = cc_cost_model_of(&plan->t, config->latency, config->message_cost);
    plan->optimal = cc_gap(&plan->bounds) <= CC_OPTIMAL_GAP;
    json_object_update_new(
        report,
        json_pack("{sf sf sb sf sb ss si si si si sf}", CC_KEY_SECONDS, plan->bounds.seconds,
                  CC_KEY_LOWER_BOUND_SECONDS, plan->bounds.lower_bound, CC_KEY_OPTIMAL, plan->optimal,
                  CC_KEY_GAP, cc_gap(&plan->bounds), CC_KEY_OUT_OF_TIME, effort.out_of_time, CC_KEY_METHOD,
                  cc_table_label(&cc_methods, options.method)->name, CC_KEY_ROUNDS, effort.rounds,
                  CC_KEY_CUTS, effort.cuts, CC_KEY_TREES, (int)plan->solution.routes.count, CC_KEY_SYMMETRIES,
                  plan->solution.symmetry.order, CC_KEY_LINK_GIGABYTES, plan->bounds.link_gigabytes));
    describe_problem(plan, report);
    schedule_plan(&model, plan, report);
    if (config->out && (status = cc_plan_file_write(config->out, plan, err)) == CC_OK)
        cc_json_set_text(report, CC_KEY_PLAN, config->out);
    if (status == CC_OK && plan->p.demand_count > 1)
        status = compare_with_turns(plan, &options, report, err);
    if (status == CC_OK && config->msccl)
        status = export_xml(config, &model, plan, report, err);
    cc_cost_model_free(&model);
    return status;
}
