#include "synth/time_sources.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/cost/plan_cost.h"
#include "synth/routing/workload.h"

#include <math.h>
#include <stdlib.h>

#define MOST_STEPS 2e7

static cc_status report(const cc_cost_model *model, double bytes, double seconds, json_t *proof,
                        cc_error *err)
{
    if (!isfinite(seconds))
        return cc_fail(err, CC_ERR_INPUT, "%s has no path for one of its messages", model->t->source);
    json_object_update_new(
        proof, json_pack("{sf sf so sf sf}", CC_KEY_MODELLED_SECONDS, seconds, CC_KEY_BYTES, bytes,
                         CC_KEY_TOPOLOGY, cc_json_text(model->t->source), CC_KEY_LATENCY_SECONDS,
                         model->latency, CC_KEY_MESSAGE_COST_SECONDS, model->message_cost));
    if (cc_has_own_latencies(model->t))
        json_object_set_new(proof, CC_KEY_OWN_LATENCIES, json_true());
    return CC_OK;
}

static cc_status check_ranks(const cc_topology *t, int needed, cc_error *err)
{
    return needed > t->rank_count ? cc_fail(err, CC_ERR_INPUT, "it needs %d ranks, and %s has %d", needed,
                                            t->source, t->rank_count)
                                  : CC_OK;
}

static cc_status place_ranks(const cc_timing_config *config, int needed, int *devices, cc_error *err)
{
    const cc_topology *t = config->topology;
    int count = 0;

    if (!json_array_size(config->ranks)) {
        cc_add_all_ranks(t, &(cc_demand){.members = devices});
        return check_ranks(t, needed, err);
    }
    for (size_t i = 0; i < json_array_size(config->ranks); i++)
        if (cc_add_members(t, cc_json_text_at(config->ranks, i), devices, &count, err) != CC_OK)
            return cc_fail_at(err, CC_ERR_INPUT, "--ranks");
    if (count != needed)
        return cc_fail(err, CC_ERR_INPUT, "it needs %d ranks, and --ranks has %d", needed, count);
    for (int i = 0; i < count; i++)
        for (int k = 0; k <= i; k++)
            if (k < i ? devices[k] == devices[i] : !t->devices[devices[i]].is_rank)
                return cc_fail(err, CC_ERR_INPUT, "--ranks: '%s' is no rank, or is there twice",
                               t->devices[devices[i]].name);
    return CC_OK;
}

cc_status cc_add_schedule_time(const cc_timing_config *config, const cc_schedule *schedule, json_t *proof,
                               cc_error *err)
{
    const double bytes = config->bytes > 0 ? config->bytes : CC_DEFAULT_BYTES;

    if (!config->topology || !cc_json_is(proof, CC_KEY_VERDICT, "pass"))
        return CC_OK;

    int *devices = cc_alloc((size_t)config->topology->device_count, sizeof *devices);
    const cc_cost_model model = cc_cost_model_of(config->topology, config->latency, config->message_cost);
    cc_status status = place_ranks(config, schedule->ranks, devices, err);
    if (status == CC_OK)
        status =
            report(&model, bytes,
                   cc_time_schedules(&model, &(cc_placed_schedule){schedule, devices, bytes, NULL, NULL}, 1),
                   proof, err);
    cc_cost_model_free(&model);
    free(devices);
    return status;
}

cc_status cc_add_plan_time(const cc_timing_config *config, const cc_synthesis *plan, int part, json_t *proof,
                           cc_error *err)
{
    if (!cc_json_is(proof, CC_KEY_VERDICT, "pass"))
        return CC_OK;

    const cc_topology *t = config->topology ? config->topology : &plan->t;
    const int demand = cc_demand_of_part(plan, part);
    const cc_demand *d = &plan->p.demands[demand];
    const double bytes = config->bytes > 0 ? config->bytes : cc_bytes_of_part(plan, part);
    int highest = 0;

    if ((!config->topology && config->bytes + config->latency + config->message_cost <= 0 &&
         !cc_has_own_latencies(t)))
        return CC_OK;
    for (int i = 0; i < d->count; i++)
        highest = d->members[i] > highest ? d->members[i] : highest;
    if (check_ranks(t, highest + 1, err) != CC_OK)
        return CC_ERR_INPUT;

    const cc_cost_model model = cc_cost_model_of(t, config->latency, config->message_cost);
    const double seconds =
        cc_time_entry(&model, plan, cc_entry_of_part(plan, part), demand, bytes / d->bytes, MOST_STEPS);
    const cc_status status = seconds <= 0 ? cc_fail(err, CC_ERR_INPUT, "it has too many steps to time")
                                          : report(&model, bytes, seconds, proof, err);
    cc_cost_model_free(&model);
    return status;
}
