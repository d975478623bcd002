#include "synth/solver/table.h"

#include "support/memory.h"
#include "synth/cost/plan_cost.h"

#include <math.h>
#include <string.h>

/* An entry also takes the next size if it is this close to the best there, and no classic beats it. */
#define CLOSE_ENOUGH 1.02
#define MOST_TIMED_STEPS 1e6

/* Below this, two times are the same, and the earlier candidate stays. */
#define ROUNDING (1 + 1e-9)

typedef struct {
    const cc_cost_model *model;
    cc_synthesis *plan;
    const cc_table_options *wanted;
    const cc_solver_options *options;
    cc_effort *effort;
    const cc_classics *classics;
    const cc_delays *delays;
    bool has_rivals;                               /* classics may be chosen */
    double whole_bytes, ideal[CC_MOST_ROUTE_SETS]; /* the problem's size, and each set's time for it */
    cc_pipeline *cuts;                             /* by set, for the size before */
} chooser;

static void resize(const chooser *c, double bytes)
{
    if (c->wanted->least_bytes > 0)
        cc_resize_problem(&c->plan->p, bytes);
}

/* An estimate goes by averages, so it can be less than any schedule takes. */
static double at_least_bound(const chooser *c, double estimate)
{
    return fmax(estimate, cc_delay_bound(*c->delays, c->plan->bounds.lower_bound * c->plan->p.demands->bytes /
                                                         c->whole_bytes));
}

/* The shallowest come first. A set whose ideal time is too long is not tuned. */
static cc_plan_entry best_trees(const chooser *c, cc_size_sample *sample, double to_beat)
{
    const int count = c->plan->other_count + !c->wanted->skips_own;
    cc_plan_entry best = {.cut.seconds = INFINITY};

    for (int i = 0; i < count; i++) {
        const int set = (i + 1) % (c->plan->other_count + 1);
        cc_solution routes = cc_route_set(c->plan, set);
        cc_pipeline *cut = &c->cuts[set];

        if (i && c->ideal[set] * sample->bytes / c->whole_bytes >= fmin(to_beat, best.cut.seconds))
            continue;

        const bool is_timed = cc_tune_pipeline(c->model, &routes, c->options->deadline, cut);
        cut->seconds = is_timed ? cut->seconds : at_least_bound(c, cut->seconds);
        if (cut->seconds * ROUNDING < best.cut.seconds) {
            best = (cc_plan_entry){.routes = set, .cut = *cut};
            sample->is_timed = is_timed;
        }
    }
    return best;
}

/* Returns the fastest that may be chosen, or -1. */
static int time_classics(const chooser *c, cc_size_sample *sample)
{
    int best = -1;

    sample->best_in_any_order = sample->best_in_same_order = INFINITY;
    for (int i = 0; i < c->classics->count; i++) {
        const cc_plan_entry *classic = &c->classics->at[i];
        const bool in_order =
            cc_adds_by_teams(classic->generator) && cc_reduces(c->plan->p.demands->collective);
        const double seconds = sample->classics[i] =
            (in_order && c->wanted->same_order) || cc_time_left(c->options, c->effort) > 0
                ? cc_time_entry(c->model, c->plan, classic, 0, 1, INFINITY)
                : INFINITY;

        sample->best_in_any_order = fmin(sample->best_in_any_order, seconds);
        sample->best_in_same_order = fmin(sample->best_in_same_order, in_order ? seconds : INFINITY);
        if (c->has_rivals && (in_order || !c->wanted->same_order) &&
            seconds * ROUNDING < (best < 0 ? INFINITY : sample->classics[best]))
            best = i;
    }
    return best;
}

/* At the problem's present size. */
static double seconds_of(const chooser *c, const cc_plan_entry *entry, bool *is_timed)
{
    const double seconds = cc_time_entry(c->model, c->plan, entry, CC_ALL_DEMANDS, 1, MOST_TIMED_STEPS);

    *is_timed = seconds > 0;
    if (*is_timed)
        return seconds;

    const cc_solution routes = cc_routes_of_entry(c->plan, entry);
    return at_least_bound(
        c, cc_model_pipeline(&routes, entry->cut.slices, c->model->mean_latency, c->model->message_cost)
               .seconds);
}

/* Where the new entry overtakes the old one, if both times are straight lines between two sizes.
 * `old_seconds` is for the larger. */
static double switch_point(const chooser *c, const cc_plan_entry *entry, const cc_size_sample *sample,
                           double old_seconds)
{
    const cc_size_sample *before = sample - 1;
    bool is_timed;

    resize(c, before->bytes);

    const double behind = fmax(0, seconds_of(c, entry, &is_timed) - before->seconds),
                 ahead = old_seconds - sample->seconds;
    return fmin(sample->bytes,
                floor(before->bytes + 1 + (sample->bytes - before->bytes) * behind / (behind + ahead)));
}

static void add_entry(cc_synthesis *plan, cc_plan_entry entry)
{
    const size_t bytes = (size_t)entry.rings * (size_t)plan->p.demands->count * sizeof(int);

    entry.orders = bytes ? memcpy(cc_alloc(bytes, 1), entry.orders, bytes) : NULL;
    if (plan->entry_count)
        plan->table[plan->entry_count - 1].most_bytes = entry.least_bytes - 1;
    plan->table[plan->entry_count++] = entry;
}

static bool is_same_schedule(const cc_plan_entry *a, const cc_plan_entry *b)
{
    return a->generator == b->generator && a->rings == b->rings && a->routes == b->routes &&
           a->cut.chunks == b->cut.chunks && a->cut.slices == b->cut.slices && a->cut.delay == b->cut.delay;
}

static bool choose_for_size(const chooser *c, cc_size_sample *sample)
{
    resize(c, sample->bytes);

    const int classic = time_classics(c, sample);
    const double rival = classic < 0 ? INFINITY : sample->classics[classic];
    cc_plan_entry best = best_trees(c, sample, sample->best_in_any_order + (c->has_rivals ? 0 : INFINITY));
    if (c->wanted->same_order && classic < 0)
        return false;
    sample->best_in_any_order = fmin(sample->best_in_any_order, best.cut.seconds);
    if (rival * ROUNDING < best.cut.seconds || c->wanted->same_order) {
        best = c->classics->at[classic];
        best.cut.seconds = rival;
        sample->is_timed = true;
    }
    best.bytes = best.least_bytes = best.most_bytes = sample->bytes;
    sample->seconds = best.cut.seconds;
    sample->is_hurried = cc_time_left(c->options, c->effort) <= 0;

    cc_plan_entry *last = c->plan->entry_count ? &c->plan->table[c->plan->entry_count - 1] : NULL;
    bool is_timed = false;
    const double going_on = last ? seconds_of(c, last, &is_timed) : INFINITY;
    if (last && (is_same_schedule(last, &best) ||
                 going_on <= fmin(CLOSE_ENOUGH * sample->seconds, ROUNDING * rival))) {
        last->most_bytes = sample->bytes;
        sample->seconds = going_on;
        sample->is_timed = is_timed;
        return true;
    }
    best.least_bytes = last ? switch_point(c, &best, sample, going_on) : sample->bytes;
    add_entry(c->plan, best);
    return true;
}

cc_status cc_fill_table(const cc_cost_model *model, cc_synthesis *plan, const cc_table_options *wanted,
                        const cc_solver_options *options, cc_effort *effort, cc_table_search *search,
                        cc_error *err)
{
    chooser c = {model,
                 plan,
                 wanted,
                 options,
                 effort,
                 &search->classics,
                 &search->delays,
                 (cc_has_delays(model) && !plan->p.layers) || wanted->same_order,
                 plan->p.demands->bytes,
                 {0},
                 (cc_pipeline[CC_MOST_ROUTE_SETS]){{0}}};
    bool has_entry = true;

    *search =
        (cc_table_search){.delays = cc_has_delays(model) ? cc_least_delays(model, &plan->p) : (cc_delays){0}};
    if (plan->p.demand_count == 1)
        search->classics = cc_list_classics(model, plan->p.demands, c.has_rivals);
    for (int set = 1; set <= plan->other_count; set++)
        c.ideal[set] = cc_busy_seconds(&plan->others[set - 1], NULL);
    c.ideal[0] = plan->bounds.seconds;
    for (double bytes = 0; has_entry && bytes < c.whole_bytes; search->sample_count++) {
        /* When the time is up, only the ends of the range are tried. */
        bytes = wanted->least_bytes > 0 && (!search->sample_count || cc_time_left(options, effort) > 0)
                    ? fmin(c.whole_bytes, ldexp(wanted->least_bytes, search->sample_count))
                    : c.whole_bytes;
        search->samples[search->sample_count].bytes = bytes;
        cc_show_progress(options, effort, "choosing a schedule for %.0f bytes", bytes);
        has_entry = choose_for_size(&c, &search->samples[search->sample_count]);
    }
    resize(&c, c.whole_bytes);
    return has_entry ? CC_OK
                     : cc_fail(err, CC_ERR_INPUT, "--same-order: no such algorithm runs on these %d ranks",
                               plan->p.demands->count);
}
