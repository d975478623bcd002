#include "harness/apply/plans.h"

#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/prove/prove.h"
#include "synth/schedule/msccl.h"
#include "synth/source.h"

#include <math.h>
#include <stdlib.h>

static cc_status prove(cc_applied_plans *plans, const cc_schedule *schedule, const char *word, cc_error *err)
{
    json_t *proof = cc_prove(schedule, &(cc_proof_options){.bitwise = true});
    const json_t *first = json_array_get(json_object_get(proof, CC_KEY_FINDINGS), 0);
    const cc_status status =
        cc_json_is(proof, CC_KEY_VERDICT, "pass")
            ? CC_OK
            : cc_fail(err, CC_ERR_INPUT, "%s does not prove: %s: %s", word,
                      cc_json_get_text(first, CC_KEY_KIND), cc_json_get_text(first, CC_KEY_MESSAGE));

    plans->digest = cc_mix(plans->digest, cc_schedule_digest(schedule));
    json_decref(proof);
    return status;
}

static cc_applied *add(cc_applied_plans *plans, const char *word)
{
    plans->at = cc_reserve(plans->at, &plans->capacity, plans->count + 1, sizeof *plans->at);
    plans->at[plans->count] = (cc_applied){.source = cc_copy_string(word)};
    return &plans->at[plans->count++];
}

static cc_status add_part(cc_applied_plans *plans, cc_synthesis *plan, int part, const char *word,
                          cc_error *err)
{
    const cc_demand *d = &plan->p.demands[cc_demand_of_part(plan, part)];
    const cc_plan_entry *entry = cc_entry_of_part(plan, part);
    const bool in_workload = plan->p.demand_count > 1;
    cc_applied *added = add(plans, word);
    cc_schedule schedule = {0};
    cc_status status = cc_pick_from_plan(plan, part, &schedule, err);

    *added = (cc_applied){added->source,
                          d->collective,
                          d->count,
                          d->root,
                          d->members,
                          in_workload ? d->bytes : entry->least_bytes,
                          in_workload ? d->bytes : entry->most_bytes,
                          plan,
                          part,
                          .owns_plan = false};
    if (status == CC_OK)
        status = prove(plans, &schedule, word, err);
    plans->digest = cc_mix(cc_mix(plans->digest, (uint64_t)entry->cut.slices), (uint64_t)entry->cut.delay);
    plans->digest = cc_mix(cc_mix(plans->digest, (uint64_t)added->least_bytes), (uint64_t)added->most_bytes);
    for (int i = 0; i < d->count; i++)
        plans->digest = cc_mix(plans->digest, (uint64_t)d->members[i]);
    cc_schedule_free(&schedule);
    return status;
}

static cc_status add_plan(cc_applied_plans *plans, const char *word, cc_error *err)
{
    cc_synthesis *plan = cc_alloc(1, sizeof *plan);
    const size_t first = plans->count;
    int named;
    cc_status status = cc_plan_load(word, true, plan, &named, err);

    if (status == CC_OK && plan->flaw)
        status = cc_fail(err, CC_ERR_INPUT, "%s does not prove: %s", word, plan->flaw);
    for (int part = 0; status == CC_OK && part < cc_part_count(plan); part++)
        if (named < 0 || named == part)
            status = add_part(plans, plan, part, word, err);
    if (plans->count > first) {
        plans->at[first].owns_plan = true;
    } else {
        cc_synthesis_free(plan);
        free(plan);
    }
    return status;
}

cc_status cc_add_applied_plan(cc_applied_plans *plans, const char *word, cc_error *err)
{
    if (cc_names_plan(word))
        return add_plan(plans, word, err);

    cc_applied *added = add(plans, word);
    const cc_status status = cc_msccl_read(word, &added->schedule, err);
    added->collective = added->schedule.collective;
    added->ranks = added->schedule.ranks;
    added->root = added->schedule.root;
    added->least_bytes = (double)added->schedule.least_bytes;
    added->most_bytes = (double)added->schedule.most_bytes;
    plans->digest = cc_mix(cc_mix(plans->digest, added->schedule.least_bytes), added->schedule.most_bytes);
    return status == CC_OK ? prove(plans, &added->schedule, word, err) : status;
}

double cc_distance_from_size(const cc_applied *applied, double bytes)
{
    const double distance = fmax(1, fmax(bytes / applied->most_bytes, applied->least_bytes / bytes));

    return applied->plan || distance == 1 ? distance : INFINITY;
}

void cc_applied_plans_free(cc_applied_plans *plans)
{
    for (cc_applied *a = plans->at; a < plans->at + plans->count; a++) {
        if (a->owns_plan) {
            cc_synthesis_free(a->plan);
            free(a->plan);
        }
        cc_schedule_free(&a->schedule);
        free(a->source);
    }
    free(plans->at);
    *plans = (cc_applied_plans){0};
}
