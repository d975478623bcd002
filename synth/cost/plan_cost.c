#include "synth/cost/plan_cost.h"

#include "support/clock.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

/* In steps: of a pipeline that is timed whole; of one timing while tuning, and of all of them. */
#define MOST_TIMED_WHOLE 3e5
#define MOST_FOR_A_TRY 5e5
#define MOST_FOR_TUNING 1e6
#define MOST_AFTER_DEADLINE 2e4 /* for a first time, so that a small schedule is never only estimated */

/* Without delays, a schedule is tuned only while it is this much slower than its estimate. */
#define WORTH_TUNING 1.02

static double steps_a_slice(const cc_solution *solution, int demand)
{
    double steps = 0;

    for (int i = 0; i < solution->symmetry.p->demand_count; i++)
        steps += demand < 0 || demand == i ? cc_lowered_steps(solution, i) : 0;
    return steps;
}

static double time_whole(const cc_cost_model *model, const cc_solution *solution, int demand, cc_lowering how,
                         double scale)
{
    const cc_problem *p = solution->symmetry.p;
    const int count = demand < 0 ? p->demand_count : 1, first = demand < 0 ? 0 : demand;
    cc_schedule *schedules = cc_alloc((size_t)count, sizeof *schedules);
    cc_placed_schedule *placed = cc_alloc((size_t)count, sizeof *placed);
    bool has_all = true;

    for (int i = 0; has_all && i < count; i++) {
        has_all = cc_lower_routes(solution, first + i, &how, &schedules[i]);
        placed[i] = cc_place_schedule(&schedules[i], &p->demands[first + i], scale);
    }

    const double seconds = has_all ? cc_time_schedules(model, placed, count) : 0;
    for (int i = 0; i < count; i++)
        cc_schedule_free(&schedules[i]);
    free(schedules);
    free(placed);
    return seconds;
}

/* Once a pipeline is full, each further slice adds the same time. So a long one is timed as two short ones
 * with slices of the same size. This is the shorter; or 0 to time it whole. */
static int slices_that_fill(const cc_solution *solution, int demand, const cc_pipeline *cut)
{
    const double few = fmax(3.0 * cc_model_pipeline(solution, 1, 0, 0).depth * (1 + cut->delay),
                            floor(MOST_TIMED_WHOLE / 3 / steps_a_slice(solution, demand)));

    return cut->slices <= 3 * few ? 0 : (int)few;
}

static double steps_to_time(const cc_solution *solution, int demand, const cc_pipeline *cut)
{
    const int few = slices_that_fill(solution, demand, cut);

    return steps_a_slice(solution, demand) * (few ? 3 * few : cut->slices);
}

/* For the chunks as they are shared. */
static double time_cut(const cc_cost_model *model, const cc_solution *solution, int demand,
                       const cc_pipeline *cut, double scale)
{
    const int few = slices_that_fill(solution, demand, cut), slices = cut->slices;

    if (!few)
        return time_whole(model, solution, demand, (cc_lowering){slices, .delay = cut->delay}, scale);

    const double shorter = time_whole(model, solution, demand, (cc_lowering){few, .delay = cut->delay},
                                      scale * few / slices),
                 longer = time_whole(model, solution, demand, (cc_lowering){2 * few, .delay = cut->delay},
                                     scale * 2 * few / slices);
    return shorter <= 0 || longer <= 0 ? 0 : longer + (slices - 2 * few) * (longer - shorter) / few;
}

double cc_time_entry(const cc_cost_model *model, const cc_synthesis *plan, const cc_plan_entry *entry,
                     int demand, double scale, double most_steps)
{
    if (!entry->generator) {
        const cc_solution routes = cc_routes_of_entry(plan, entry);

        return steps_to_time(&routes, demand, &entry->cut) > most_steps
                   ? 0
                   : time_cut(model, &routes, demand, &entry->cut, scale);
    }

    cc_schedule schedule;
    cc_generate_entry(entry, plan->p.demands, &schedule);

    const cc_placed_schedule placed = cc_place_schedule(&schedule, plan->p.demands, scale);
    const double seconds = cc_time_schedules(model, &placed, 1);
    cc_schedule_free(&schedule);
    return seconds;
}

typedef struct {
    const cc_cost_model *model;
    cc_solution *solution;
    cc_pipeline best;
    double steps_left, deadline;
    cc_map tried;
} tuner;

/* Keeps it if its time is below `needed` times the best one's. */
static bool try_cut(tuner *t, int chunks, int slices, int delay, double needed)
{
    const int unit = cc_chunk_unit(t->solution);
    const bool is_late = cc_now() > t->deadline;
    cc_pipeline cut = {chunks < unit ? unit : chunks / unit * unit, slices,
                       .delay = delay < slices ? delay : slices - 1};

    if (slices < 1 || slices > CC_MOST_SLICES || cut.chunks > CC_MOST_CHUNKS ||
        (is_late && t->best.seconds > 0) ||
        (needed < 1 &&
         (double)cut.chunks * slices * CC_SMALLEST_SLICE > cc_smallest_block(t->solution->symmetry.p)) ||
        (*cc_map_at(&t->tried, (uint64_t)cut.chunks << 40 | (uint64_t)slices << 20 | (uint64_t)cut.delay))++)
        return false;
    cc_share_chunks(t->solution, cut.chunks);

    const double steps = steps_to_time(t->solution, CC_ALL_DEMANDS, &cut);
    if (steps > fmin(is_late ? MOST_AFTER_DEADLINE : MOST_FOR_A_TRY, t->steps_left))
        return false;
    t->steps_left -= steps;
    cut.seconds = time_cut(t->model, t->solution, CC_ALL_DEMANDS, &cut, 1);
    if (cut.seconds <= 0 || (t->best.seconds > 0 && cut.seconds >= needed * t->best.seconds))
        return false;
    cut.depth = cc_model_pipeline(t->solution, 1, 0, 0).depth;
    t->best = cut;
    return true;
}

/* The estimate takes latency and message cost to hold up every round. */
static bool try_neighbours(tuner *t)
{
    const int chunks = t->best.chunks, slices = t->best.slices, delay = t->best.delay;
    const double gain = 1 / CC_GAIN_OF_FINER_CUT;

    return (t->model->message_cost > 0 &&
            (try_cut(t, chunks, slices / 2, delay / 2, 1) || try_cut(t, chunks / 2, slices, delay, 1) ||
             try_cut(t, 1, slices, delay, 1))) ||
           try_cut(t, chunks, slices, 2 * delay + 1, gain) || try_cut(t, chunks, 2 * slices, delay, gain) ||
           try_cut(t, chunks, 2 * slices, 2 * delay + 1, gain) || try_cut(t, 2 * chunks, slices, delay, gain);
}

bool cc_tune_pipeline(const cc_cost_model *model, cc_solution *solution, double deadline, cc_pipeline *cut)
{
    const cc_pipeline estimate = cc_choose_pipeline(solution, model->mean_latency, model->message_cost);
    tuner t = {model, solution, {0}, MOST_FOR_TUNING, deadline, {0}};
    const bool can_time = try_cut(&t, estimate.chunks, estimate.slices, 0, 1);
    /* In a symmetric workload with no delays, collectives hold each other up however they are cut. */
    const bool can_gain =
        cc_has_delays(model) || solution->symmetry.order == 1 || solution->symmetry.p->demand_count == 1;

    if (cc_has_delays(model) && !can_time)
        try_cut(&t, 1, 1, 0, 1);
    if (cut->slices)
        try_cut(&t, cut->chunks, cut->slices, cut->delay, 1);
    while (can_gain && t.best.seconds > (cc_has_delays(model) ? 0 : WORTH_TUNING * estimate.seconds) &&
           try_neighbours(&t))
        continue;

    const bool is_timed = can_time || (t.best.seconds > 0 && t.best.seconds <= estimate.seconds);
    *cut = is_timed ? t.best : estimate;
    cc_share_chunks(solution, cut->chunks);
    cc_map_free(&t.tried);
    return is_timed;
}

static bool tree_uses_others(const cc_problem *p, const cc_demand *demand, cc_tree_visits tree)
{
    int *children = cc_alloc((size_t)tree.count, sizeof *children);
    bool uses = false;

    for (int i = 1; i < tree.count; i++) {
        const int parent = tree.at[i].parent, device = tree.at[parent].device;

        uses |= demand->place_of[device] < 0 &&
                (!parent || p->t->devices[device].is_rank || (children[parent]++ && !cc_is_personal(demand)));
    }
    free(children);
    return uses;
}

bool cc_routes_use_others(const cc_solution *solution)
{
    const cc_problem *p = solution->symmetry.p;
    bool uses = false;

    for (const cc_route *r = solution->routes.at; r < solution->routes.at + solution->routes.count; r++)
        for (cc_direction direction = 0; r->chunks && direction < CC_DIRECTIONS; direction++)
            uses |= tree_uses_others(p, cc_demand_of(p, r->commodity), r->trees[direction]);
    return uses;
}
