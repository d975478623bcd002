#include "harness/apply/steps.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/cost/cost.h"
#include "synth/routing/cut.h"

#include <stdlib.h>

static json_t *describe_step(const cc_step *step, const cc_lane *lane, const cc_schedule *s)
{
    static const char *const stores[] = {"i", "o", "s"};

    json_t *json = json_pack("[s i si si i]", cc_step_does(step)->label.name,
                             cc_step_does(step)->sends ? lane->sends_to : lane->receives_from,
                             stores[step->source.store], step->source.offset, stores[step->destination.store],
                             step->destination.offset, step->count);

    if (s->collective == CC_ALLTOALLV)
        json_array_append_new(json, json_integer(step->block));
    return json;
}

static json_t *list_steps(const cc_schedule *s, int rank, const uint32_t *order)
{
    const cc_lane **lanes = cc_alloc(s->step_count, sizeof(cc_lane *));
    json_t *steps = json_array();

    for (const cc_lane *lane = s->lanes; lane < s->lanes + s->lane_count; lane++)
        for (uint32_t i = 0; lane->rank == rank && i < lane->steps; i++)
            lanes[lane->first_step + i] = lane;
    for (uint32_t i = 0; i < s->step_count; i++)
        if (lanes[order[i]] && s->steps[order[i]].type != CC_NOP)
            json_array_append_new(steps, describe_step(&s->steps[order[i]], lanes[order[i]], s));
    free(lanes);
    return steps;
}

cc_status cc_steps_of_rank(const cc_applied_plans *plans, uint64_t rank, uint64_t elements,
                           size_t element_bytes, json_t **steps, cc_error *err)
{
    const cc_applied *applied = plans->at;
    cc_schedule s;

    if (!applied->plan || applied->plan != plans->at[plans->count - 1].plan ||
        (plans->count > 1 && applied->plan->p.demand_count > 1))
        return cc_fail(
            err, CC_ERR_INPUT,
            "steps are listed for one collective of one plan of 'collcheck synth', as in PLAN or PLAN#NAME");

    const double bytes =
        (double)elements * (double)element_bytes * (cc_has_shares(applied->collective) ? applied->ranks : 1);
    applied += plans->count > 1 ? cc_part_for_size(applied->plan, bytes) : 0;
    if (rank >= (uint64_t)applied->ranks)
        return cc_fail(err, CC_ERR_INPUT, "%s is for %d ranks", applied->source, applied->ranks);
    if (!cc_cut_plan(applied->plan, applied->part, elements, element_bytes, &s))
        return cc_fail(err, CC_ERR_INPUT, "%s: the plan has too many steps to run", applied->source);

    const cc_cost_model model = cc_cost_model_of(&applied->plan->t, 0, 0);
    uint32_t *order = cc_alloc(s.step_count, sizeof *order);
    cc_time_schedules(&model, &(cc_placed_schedule){&s, applied->members, applied->most_bytes, order, NULL},
                      1);
    *steps = json_pack("{so ss si si si si so}", CC_KEY_DIGEST,
                       cc_json_format("%016llx", (unsigned long long)plans->digest), CC_KEY_COLLECTIVE,
                       cc_contract_of(s.collective)->label.name, CC_KEY_NP, s.ranks, CC_KEY_ROOT, s.root,
                       CC_KEY_CHUNKS, cc_block_chunks(&s), CC_KEY_SCRATCH_CHUNKS,
                       s.parts[rank].scratch_chunks, CC_KEY_STEPS, list_steps(&s, (int)rank, order));
    cc_cost_model_free(&model);
    cc_schedule_free(&s);
    free(order);
    return CC_OK;
}
