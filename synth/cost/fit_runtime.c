/* A runtime's limits cap the chunks and slices, and so cost time. The pipelines are tried from the fastest by
 * estimate down, and the cost model chooses among the first that fit. */
#include "synth/cost/fit_runtime.h"

#include "support/assert.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SHARES = 128, MOST_SLICES = 128 };

/* Lowering is costly, so after a pipeline that did not fit, the next must be this much smaller. And no more
 * are timed after so many steps. */
#define SHRINKAGE 0.85
#define MOST_TIMED_STEPS 3e5

/* A cut that is no power of two divides fewer sizes, so it has to gain this much. */
#define PRICE_OF_ODD_CUT 1.02

typedef struct {
    cc_pipeline pipeline;
    double steps; /* of a rank, about */
} candidate;

typedef struct {
    candidate *at;
    size_t count, capacity;
} candidates;

/* Between near equals, the smaller file. */
static double merit(const cc_pipeline *p)
{
    const int parts = p->chunks * p->slices;

    return p->seconds * (1 + 1e-3 * log2(parts)) * (parts & (parts - 1) ? PRICE_OF_ODD_CUT : 1);
}

static int by_merit(const void *a, const void *b)
{
    const double first = merit(&((const candidate *)a)->pipeline),
                 second = merit(&((const candidate *)b)->pipeline);

    return (first > second) - (first < second);
}

/* `elements` are those of a block. An estimate needs chunks that a route's images share alike. */
static candidates list_candidates(const cc_cost_model *model, cc_solution *solution,
                                  const cc_runtime_limits *limits, uint64_t elements)
{
    const cc_demand *demand = solution->symmetry.p->demands;
    const int unit = cc_chunk_unit(solution), blocks = cc_block_count(demand);
    const double most_steps = fmin(limits->elements ? (double)limits->elements : INFINITY,
                                   limits->steps * fmin(limits->lanes, 128));
    candidates all = {0};

    for (int chunks = 1; chunks <= MOST_SHARES * unit && (chunks == 1 || chunks * blocks <= limits->offset);
         chunks++) {
        if (elements % (uint64_t)chunks)
            continue;
        cc_share_chunks(solution, chunks < unit ? unit : chunks / unit * unit);

        const double steps = cc_lowered_steps(solution, 0) / demand->count * fmin(1, (double)chunks / unit),
                     unevenness = chunks % unit ? 1 + (double)unit / 2 / chunks : 1;
        for (int slices = 1; slices <= MOST_SLICES; slices++) {
            if (elements / (uint64_t)chunks % (uint64_t)slices ||
                (chunks * slices > 1 &&
                 (steps * slices > most_steps || (double)chunks * slices * blocks > limits->offset)))
                continue;

            candidate c = {cc_model_pipeline(solution, slices, model->mean_latency, 0), steps * slices};
            c.pipeline.chunks = chunks;
            c.pipeline.seconds = fmax(c.pipeline.seconds * unevenness, c.steps / 2 * model->message_cost);
            all.at = cc_reserve(all.at, &all.capacity, all.count + 1, sizeof c);
            all.at[all.count++] = c;
        }
    }
    CC_ASSERT(all.at);
    qsort(all.at, all.count, sizeof *all.at, by_merit);
    return all;
}

cc_status cc_aim_export(cc_schedule *schedule, const cc_export_aim *aim, cc_error *err)
{
    cc_findings findings = {.s = schedule};

    cc_aim_at_size(schedule, aim->most_bytes ? aim->most_bytes : aim->bytes);
    if (aim->most_bytes) {
        schedule->least_bytes = aim->least_bytes;
        schedule->most_bytes = aim->most_bytes + 1;
    }
    cc_check_limits(schedule, aim->runtime, &findings);

    const cc_status status = findings.count ? cc_fail(err, CC_ERR_INPUT, "%s", findings.listed[0].message)
                                            : cc_check_chunks_divide(schedule, aim->bytes, err);
    cc_findings_free(&findings);
    return status;
}

/* If it does not fit, `err` says why. */
static bool fits(cc_solution *solution, const cc_export_aim *aim, const cc_pipeline *pipeline,
                 cc_schedule *schedule, cc_error *err)
{
    const cc_runtime_limits *limits = cc_limits_of(aim->runtime);
    const cc_lowering how = cc_lowering_with(solution, pipeline->chunks, pipeline->slices);

    if (!cc_lower_routes(
            solution, 0,
            &(cc_lowering){how.slices, how.chunks, limits->count, limits->steps, pipeline->delay},
            schedule)) {
        cc_fail(err, CC_ERR_INPUT, "it has too many steps");
        return false;
    }
    if (cc_aim_export(schedule, aim, err) == CC_OK)
        return true;
    cc_schedule_free(schedule);
    return false;
}

cc_status cc_fit_runtime(const cc_cost_model *model, cc_solution *solution, const cc_export_aim *aim,
                         cc_schedule *schedule, cc_pipeline *pipeline, cc_error *err)
{
    const cc_pipeline replaced = *pipeline;
    const cc_runtime runtime = aim->runtime;
    const cc_demand *demand = solution->symmetry.p->demands;
    const uint64_t bytes = aim->bytes, blocks = (uint64_t)cc_block_count(demand), block = bytes / blocks;

    CC_ASSERT(solution->symmetry.p->demand_count == 1);
    if (bytes % blocks)
        return cc_fail(err, CC_ERR_INPUT,
                       "%llu bytes are no %llu equal blocks, so no call has that size; try --size %llu, or "
                       "%llu for blocks of a power of two",
                       (unsigned long long)bytes, (unsigned long long)blocks,
                       (unsigned long long)blocks * (block < 4 ? 4 : block / 4 * 4),
                       (unsigned long long)blocks
                           << (int)fmax(2, round(log2((double)bytes / (double)blocks))));

    const candidates all =
        list_candidates(model, solution, cc_limits_of(runtime), cc_elements_of_block(block));
    double most_size = INFINITY, timed_steps = 0;
    *schedule = (cc_schedule){0};
    for (const candidate *c = all.at; timed_steps < MOST_TIMED_STEPS && c < all.at + all.count; c++) {
        const double size = c->steps * (1 + sqrt(c->pipeline.chunks) / 16);
        cc_pipeline timed = c->pipeline;
        cc_schedule tried;

        timed.delay = cc_scaled_delay(&replaced, timed.slices);
        if (size >= most_size && timed.chunks * timed.slices > 1)
            continue;
        if (!fits(solution, aim, &timed, &tried, err)) {
            most_size = fmin(most_size, SHRINKAGE * size);
            continue;
        }
        timed.seconds = cc_time_schedules(
            model, &(cc_placed_schedule){&tried, demand->members, demand->bytes, NULL, NULL}, 1);
        timed_steps += tried.step_count;

        const bool is_better = !schedule->steps || merit(&timed) < merit(pipeline);
        cc_schedule_free(is_better ? schedule : &tried);
        *schedule = is_better ? tried : *schedule;
        *pipeline = is_better ? timed : *pipeline;
    }
    free(all.at);
    return schedule->steps ? CC_OK
                           : cc_fail_at(err, CC_ERR_INPUT, "no schedule of these routes fits %s",
                                        cc_limits_of(runtime)->label.name);
}
