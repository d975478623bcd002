#include "synth/solver/report.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/cost/delay_bound.h"
#include "synth/cost/plan_cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

void cc_report_routes(const cc_synthesis *plan, cc_method method, const cc_effort *effort, json_t *report)
{
    json_object_update_new(
        report,
        json_pack("{sf sf sb sf sb ss si si si si sf}", CC_KEY_SECONDS, plan->bounds.seconds,
                  CC_KEY_LOWER_BOUND_SECONDS, plan->bounds.lower_bound, CC_KEY_OPTIMAL, plan->optimal,
                  CC_KEY_GAP, cc_gap(&plan->bounds), CC_KEY_OUT_OF_TIME, effort->out_of_time, CC_KEY_METHOD,
                  cc_table_label(&cc_methods, method)->name, CC_KEY_ROUNDS, effort->rounds, CC_KEY_CUTS,
                  effort->cuts, CC_KEY_TREES, (int)plan->solution.routes.count, CC_KEY_SYMMETRIES,
                  plan->solution.symmetry.order, CC_KEY_LINK_GIGABYTES, plan->bounds.link_gigabytes));
    describe_problem(plan, report);
}

json_t *cc_describe_entry(const cc_plan_entry *entry, double seconds, bool is_timed, double bound)
{
    json_t *json = json_pack("{ss sf sf sb si si si si}", CC_KEY_ALGORITHM, cc_algorithm_name(entry),
                             CC_KEY_MODELLED_SECONDS, seconds, CC_KEY_MODELLED_GAP,
                             seconds / (bound > 0 ? bound : seconds) - 1, CC_KEY_TIMED, is_timed,
                             CC_KEY_CHUNKS, entry->cut.chunks, CC_KEY_SLICES, entry->cut.slices, CC_KEY_DEPTH,
                             entry->cut.depth, CC_KEY_DELAY, entry->cut.delay);

    if (entry->rings)
        cc_json_set_integer(json, CC_KEY_RINGS, entry->rings);
    return json;
}

/* The fastest first. */
static json_t *list_classics(const cc_classics *classics, const cc_size_sample *sample)
{
    json_t *all = json_array();

    for (int i = 0; i < classics->count; i++) {
        size_t place = 0;

        if (!isfinite(sample->classics[i]))
            continue;
        while (place < json_array_size(all) &&
               cc_json_get_number(json_array_get(all, place), CC_KEY_SECONDS) <=
                   sample->classics[i] * (1 + 1e-9))
            place++;
        json_array_insert_new(all, place,
                              json_pack("{ss so* sf}", CC_KEY_NAME, cc_algorithm_name(&classics->at[i]),
                                        CC_KEY_RINGS,
                                        classics->at[i].rings ? json_integer(classics->at[i].rings) : NULL,
                                        CC_KEY_SECONDS, sample->classics[i]));
    }
    return all;
}

static json_t *describe_sample(const cc_synthesis *plan, const cc_table_search *search,
                               const cc_size_sample *sample)
{
    const double bound = plan->bounds.lower_bound * sample->bytes / plan->p.demands->bytes;
    const cc_plan_entry *entry = &plan->table[cc_part_for_size(plan, sample->bytes)];
    json_t *json = cc_describe_entry(entry, sample->seconds, sample->is_timed, bound);
    double least = cc_delay_bound(search->delays, bound);

    /* A classic allreduce need not be among those that the routes' bound covers. */
    if (entry->generator && sample->seconds < least * (1 - CC_OPTIMAL_GAP) &&
        plan->p.demands->collective == CC_ALLREDUCE)
        least = cc_delay_bound(search->delays, 0);
    json_object_update_new(
        json, json_pack("{sf sb so}", CC_KEY_SCHEDULE_BOUND_SECONDS, least, CC_KEY_SCHEDULE_OPTIMAL,
                        sample->is_timed && sample->seconds * (1 - CC_OPTIMAL_GAP) <= least, CC_KEY_CLASSICS,
                        list_classics(&search->classics, sample)));
    if (isfinite(sample->best_in_same_order) && !sample->is_hurried)
        json_object_set_new(json, CC_KEY_SAME_ORDER_PRICE,
                            json_real(sample->best_in_same_order / sample->best_in_any_order));
    return json;
}

static void report_table(const cc_synthesis *plan, const cc_table_search *search, json_t *report)
{
    json_t *table = json_array(), *sizes = json_array();

    for (const cc_plan_entry *e = plan->table; e < plan->table + plan->entry_count; e++)
        json_array_append_new(table,
                              json_pack("{sI sI sI ss}", CC_KEY_LEAST_BYTES, (json_int_t)e->least_bytes,
                                        CC_KEY_MOST_BYTES, (json_int_t)e->most_bytes, CC_KEY_BYTES,
                                        (json_int_t)e->bytes, CC_KEY_ALGORITHM, cc_algorithm_name(e)));
    for (const cc_size_sample *s = search->samples; s < search->samples + search->sample_count; s++) {
        json_t *json = describe_sample(plan, search, s);

        cc_json_set_integer(json, CC_KEY_BYTES, (json_int_t)s->bytes);
        json_array_append_new(sizes, json);
    }
    json_object_update_new(report, json_pack("{so so}", CC_KEY_TABLE, table, CC_KEY_SIZES, sizes));
}

static void report_ring(const cc_cost_model *model, const cc_problem *p, json_t *report)
{
    const json_t *classics = json_object_get(report, CC_KEY_CLASSICS);
    double ring = cc_model_ring(p, model->mean_latency, model->message_cost);

    for (size_t i = 0; i < json_array_size(classics); i++)
        if (cc_json_is(json_array_get(classics, i), CC_KEY_NAME, "ring"))
            ring = cc_json_get_number(json_array_get(classics, i), CC_KEY_SECONDS);
    if (ring > 0)
        json_object_set_new(report, CC_KEY_RING_SECONDS, json_real(ring));
}

void cc_report_schedules(const cc_cost_model *model, const cc_synthesis *plan, const cc_table_search *search,
                         bool same_order, json_t *report)
{
    const cc_plan_entry *last = &plan->table[plan->entry_count - 1];
    const cc_solution routes = last->generator ? plan->solution : cc_routes_of_entry(plan, last);

    json_object_update_new(report, describe_sample(plan, search, &search->samples[search->sample_count - 1]));
    json_object_update_new(report,
                           json_pack("{sb sf sf sb sb}", CC_KEY_USES_OTHER_NODES,
                                     !last->generator && cc_routes_use_others(&routes),
                                     CC_KEY_LATENCY_SECONDS, model->latency, CC_KEY_MESSAGE_COST_SECONDS,
                                     model->message_cost, CC_KEY_OWN_LATENCIES,
                                     cc_has_own_latencies(&plan->t), CC_KEY_SAME_ORDER, same_order));
    report_ring(model, &plan->p, report);
    if (search->sample_count > 1)
        report_table(plan, search, report);
}

void cc_report_weights(const cc_synthesis *plan, double bound, json_t *report)
{
    cc_period *periods = cc_alloc((size_t)plan->p.demand_count, sizeof *periods);
    const double seconds = cc_weighted_seconds(plan, periods);
    json_t *list = json_array();

    for (int i = 0; i < plan->p.demand_count; i++)
        json_array_append_new(list,
                              json_pack("{so sf sf sf}", CC_KEY_NAME, cc_json_text(plan->p.demands[i].name),
                                        CC_KEY_WEIGHT, plan->p.demands[i].weight, CC_KEY_START_SECONDS,
                                        periods[i].start, CC_KEY_FINISH_SECONDS, periods[i].finish));
    json_object_update_new(report, json_pack("{sf sf sb sf so}", CC_KEY_WEIGHTED_SECONDS, seconds,
                                             CC_KEY_WEIGHTED_BOUND_SECONDS, bound, CC_KEY_WEIGHTED_OPTIMAL,
                                             seconds * (1 - CC_OPTIMAL_GAP) <= bound,
                                             CC_KEY_WEIGHTED_TOGETHER_SECONDS,
                                             cc_finish_times(&plan->solution, NULL), CC_KEY_FINISHES, list));
    free(periods);
}
