#include "synth/solver/synthesize.h"

#include "reports/record/fields.h"
#include "support/assert.h"
#include "support/json.h"
#include "synth/solver/export.h"
#include "synth/solver/report.h"
#include "synth/solver/shallow.h"
#include "synth/solver/turns.h"
#include "synth/solver/weighted.h"

#include <math.h>

/* The shares of a time limit by which each search ends. The rest is for the certificate and the files. */
#define FOR_ROUTES 0.6
#define FOR_OTHER_ROUTES 0.7
#define FOR_SCHEDULES 0.8

typedef struct {
    const cc_synth_config *config;
    cc_solver_options options;
    cc_effort effort;
} session;

static const cc_solver_options *until(session *s, double share)
{
    s->options.deadline =
        s->config->time_limit > 0 ? s->config->started + share * s->config->time_limit : INFINITY;
    return &s->options;
}

static cc_status schedule_plan(session *s, const cc_cost_model *model, cc_synthesis *plan, json_t *report,
                               cc_error *err)
{
    cc_table_options wanted = {s->config->sizes[0], s->config->same_order, false};
    cc_effort effort = {.shown = s->effort.shown};
    cc_table_search search;
    double weighted_bound = 0;

    if (cc_has_weights(plan)) {
        weighted_bound = cc_solve_weighted(plan, until(s, FOR_OTHER_ROUTES), &effort);
        wanted.skips_own = plan->other_count;
    } else if (cc_has_delays(model)) {
        wanted.skips_own = cc_add_shallow_routes(model, plan, until(s, FOR_OTHER_ROUTES), &effort);
    }

    const cc_status status =
        cc_fill_table(model, plan, &wanted, until(s, FOR_SCHEDULES), &effort, &search, err);
    if (status == CC_OK)
        cc_report_schedules(model, plan, &search, wanted.same_order, report);
    if (status == CC_OK && cc_has_weights(plan))
        cc_report_weights(plan, weighted_bound, report);
    if (effort.out_of_time)
        json_object_set_new(report, CC_KEY_OUT_OF_TIME, json_true());
    cc_classics_free(&search.classics);
    return status;
}

static cc_status check_methods(const cc_synth_config *config, const cc_problem *p, cc_error *err)
{
    for (int i = 0; i < p->demand_count; i++)
        if (p->demands[i].matrix && config->solver.method == CC_METHOD_FLOW)
            return cc_fail(err, CC_ERR_INPUT, "an alltoallv needs --method trees");
    return config->msccl ? cc_check_export(config, p->demands, err) : CC_OK;
}

cc_status cc_synthesize(const cc_synth_config *config, cc_synthesis *plan, json_t *report, cc_error *err)
{
    session s = {config, config->solver, {.shown = config->started}};

    CC_ASSERT(plan->p.demand_count > 0);

    cc_status status = check_methods(config, &plan->p, err);
    if (status == CC_OK)
        status = cc_solve(&plan->p, until(&s, cc_has_weights(plan) ? FOR_ROUTES / 2 : FOR_ROUTES),
                          &plan->solution, &plan->bounds, &s.effort, err);
    if (status != CC_OK)
        return status;

    const cc_cost_model model = cc_cost_model_of(&plan->t, config->latency, config->message_cost);
    plan->optimal = cc_gap(&plan->bounds) <= CC_OPTIMAL_GAP;
    cc_report_routes(plan, s.options.method, &s.effort, report);
    status = schedule_plan(&s, &model, plan, report, err);
    if (status == CC_OK && config->out && (status = cc_plan_file_write(config->out, plan, err)) == CC_OK)
        cc_json_set_text(report, CC_KEY_PLAN, config->out);
    if (status == CC_OK && plan->p.demand_count > 1)
        status = cc_compare_with_turns(plan, &s.options, report, err);
    if (status == CC_OK && config->msccl)
        status = cc_export_table(config, &model, plan, report, err);
    cc_cost_model_free(&model);
    return status;
}
