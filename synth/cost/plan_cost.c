#include "synth/cost/plan_cost.h"

#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

/* In steps: of a pipeline that is timed whole; of one timing while tuning, and of all of them. */
#define MOST_TIMED_WHOLE 3e5
#define MOST_FOR_A_TRY 5e5
#define MOST_FOR_TUNING 1e6

/* A finer cut has to gain this much to be worth it. */
#define CLOSE_ENOUGH 1.005

enum { SMALLEST_SLICE = 4 };

static double steps_a_slice(const cc_solution *solution, int demand)
{
    double steps = 0;

    for (int i = 0; i < solution->symmetry.p->demand_count; i++)
        steps += demand < 0 || demand == i ? cc_lowered_steps(solution, i) : 0;
    return steps;
}

static double time_whole(const cc_cost_model *model, const cc_solution *solution, int demand, int slices,
                         double scale)
{
    const cc_problem *p = solution->symmetry.p;
    const int count = demand < 0 ? p->demand_count : 1, first = demand < 0 ? 0 : demand;
    cc_schedule *schedules = cc_alloc((size_t)count, sizeof *schedules);
    cc_placed_schedule *placed = cc_alloc((size_t)count, sizeof *placed);
    bool has_all = true;

    for (int i = 0; has_all && i < count; i++) {
        const cc_demand *d = &p->demands[first + i];

        has_all = cc_lower_routes(solution, first + i, &(cc_lowering){.slices = slices}, &schedules[i]);
        placed[i] = (cc_placed_schedule){&schedules[i], d->members, d->bytes * scale, NULL};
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
static int slices_that_fill(const cc_solution *solution, int demand, int slices)
{
    const double steps = steps_a_slice(solution, demand);
    const int few = (int)fmax(3 * cc_model_pipeline(solution, 1, 0).depth, MOST_TIMED_WHOLE / 3 / steps);

    return slices <= 3 * few ? 0 : few;
}

static double steps_to_time(const cc_solution *solution, int demand, int slices)
{
    const int few = slices_that_fill(solution, demand, slices);

    return steps_a_slice(solution, demand) * (few ? 3 * few : slices);
}

double cc_time_plan(const cc_cost_model *model, const cc_solution *solution, int demand, int slices,
                    double scale, double most_steps)
{
    if (steps_to_time(solution, demand, slices) > most_steps)
        return 0;

    const int few = slices_that_fill(solution, demand, slices);
    if (!few)
        return time_whole(model, solution, demand, slices, scale);

    const double shorter = time_whole(model, solution, demand, few, scale * few / slices),
                 longer = time_whole(model, solution, demand, 2 * few, scale * 2 * few / slices);
    return shorter <= 0 || longer <= 0 ? 0 : longer + (slices - 2 * few) * (longer - shorter) / few;
}

typedef struct {
    const cc_cost_model *model;
    cc_solution *solution;
    cc_pipeline best;
    double steps_left;
} tuner;

/* Keeps it if its time is below `needed` times the best one's. */
static bool try_cut(tuner *t, int chunks, int slices, double needed)
{
    const int unit = cc_chunk_unit(t->solution);

    chunks = chunks < unit ? unit : chunks / unit * unit;
    if (slices < 1 || (t->best.seconds > 0 && chunks == t->best.chunks && slices == t->best.slices) ||
        (needed < 1 && (double)chunks * slices * SMALLEST_SLICE > cc_smallest_block(t->solution->symmetry.p)))
        return false;
    cc_share_chunks(t->solution, chunks);

    const double seconds =
        cc_time_plan(t->model, t->solution, -1, slices, 1, fmin(MOST_FOR_A_TRY, t->steps_left));
    t->steps_left -= seconds > 0 ? steps_to_time(t->solution, -1, slices) : 0;
    if (seconds <= 0 || (t->best.seconds > 0 && seconds >= needed * t->best.seconds))
        return false;
    t->best = cc_model_pipeline(t->solution, slices, 0);
    t->best.seconds = seconds;
    return true;
}

bool cc_tune_pipeline(const cc_cost_model *model, cc_solution *solution, cc_pipeline *pipeline)
{
    tuner t = {model, solution, {0}, MOST_FOR_TUNING};

    if (!try_cut(&t, pipeline->chunks, pipeline->slices, 1))
        return false;
    /* The estimate knows no message cost, and takes latency to hold up every round. */
    for (bool moved = model->latency > 0 || model->message_cost > 0; moved;) {
        const int chunks = t.best.chunks, slices = t.best.slices;

        moved =
            (model->message_cost > 0 && (try_cut(&t, chunks, slices / 2, 1) ||
                                         try_cut(&t, chunks / 2, slices, 1) || try_cut(&t, 1, slices, 1))) ||
            try_cut(&t, chunks, 2 * slices, 1 / CLOSE_ENOUGH);
    }
    *pipeline = t.best;
    cc_share_chunks(solution, pipeline->chunks);
    return true;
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
