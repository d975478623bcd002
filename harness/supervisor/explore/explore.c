/* Shares the time out. Another rank count takes a launch, which costs as much as a thousand cases, so the
 * search goes round the rank counts and stays a while with each. */
#include "harness/supervisor/explore/explore.h"

#include "harness/supervisor/explore/seeds.h"
#include "harness/supervisor/explore/strength.h"
#include "harness/supervisor/explore/switch_points.h"
#include "harness/supervisor/explore/thresholds.h"
#include "harness/supervisor/explore/trial.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

#define SHORTEST_VISIT 0.3
#define LONGEST_VISIT 20.0

/* With time to spare, it adds rank counts up to this one. */
enum { MOST_SPARE_RANKS = 16 };

bool cc_can_explore(const cc_run_config *config)
{
    return config->selection.scenarios & CC_MEMBER(CC_MATCHED) && !config->selection.has_data &&
           !json_array_size(config->case_ids);
}

cc_explorer *cc_explorer_new(cc_run_config *config, cc_case_runner *runner, const cc_explainer *explainer)
{
    cc_explorer *x = cc_alloc(1, sizeof *x);

    *x = (cc_explorer){config, runner, explainer, .thresholds = json_array()};
    cc_mutator_init(&x->mutator, &config->selection, &runner->capabilities);
    return x;
}

void cc_explorer_free(cc_explorer *x)
{
    if (!x)
        return;
    cc_mutator_free(&x->mutator);
    free(x->seeds);
    cc_map_free(&x->features);
    cc_map_free(&x->recorded);
    cc_map_free(&x->tried);
    cc_map_free(&x->fatal_sizes);
    cc_map_free(&x->failing_sizes);
    cc_map_free(&x->attempts);
    json_decref(x->thresholds);
    json_decref(x->variables);
    free(x);
}

static bool has_survey_to_make(const cc_explorer *x, size_t ranks)
{
    return !x->is_guided && x->rank_counts[ranks].surveys < CC_SURVEY_COUNT;
}

static bool has_work(const cc_explorer *x)
{
    for (size_t i = 0; i < x->rank_count_count; i++)
        if (has_survey_to_make(x, i) || cc_has_seed_to_work_on(x, i))
            return true;
    return false;
}

/* Surveys and seeds get the same time, and random cases half as much as one of those, or all that is left. */
static void visit(cc_explorer *x, size_t ranks, double seconds)
{
    double on_surveys = 0, on_seeds = 0, on_draws = 0, start = cc_now(), end = start + seconds;
    bool can_draw = true;

    for (const size_t cases = x->cases; !cc_is_over(x) && cc_now() < end;) {
        const bool can_survey = has_survey_to_make(x, ranks), can_work = cc_has_seed_to_work_on(x, ranks),
                   has_launched = x->cases > cases;
        const double before = cc_now();

        if (can_draw &&
            (!has_launched || 2 * on_draws < fmax(on_surveys, on_seeds) || !(can_survey || can_work))) {
            if (!can_survey && !can_work && before > start + SHORTEST_VISIT && has_work(x))
                return;
            can_draw = cc_draw_case(x, ranks);
            on_draws += has_launched ? cc_now() - before : 0;
        } else if (can_survey && (!can_work || on_surveys <= on_seeds)) {
            cc_survey_switch_points(x, &x->rank_counts[ranks]);
            on_surveys += cc_now() - before;
        } else if (can_work) {
            cc_work_on_seed(x, ranks);
            on_seeds += cc_now() - before;
        } else {
            return;
        }
        if (!has_launched && x->cases > cases) {
            start = cc_now();
            end = start + seconds;
        }
    }
}

/* Until `end`, or until a whole round finds no case to run. Returns whether there are cases left. */
static bool go_round(cc_explorer *x, double end, bool stops_without_work)
{
    for (int spare = 0; !cc_is_over(x) && cc_now() < end && (!stops_without_work || has_work(x));) {
        const size_t cases = x->cases;

        for (size_t i = 0; i < x->rank_count_count && cc_now() < end; i++) {
            const double share = (x->exploration.end - x->started) / (4 * (double)x->rank_count_count);

            visit(x, i, fmin(fmin(fmax(share, SHORTEST_VISIT), LONGEST_VISIT), end - cc_now()));
        }
        if (x->cases == cases && !cc_is_over(x))
            return false;
        for (const size_t before = x->rank_count_count;
             x->rank_count_count == before && spare < MOST_SPARE_RANKS && !has_work(x);)
            cc_add_rank_count(x, ++spare);
    }
    return true;
}

/* Three ranks show the most for their cost, and one the least. */
static void add_rank_counts(cc_explorer *x)
{
    const cc_numbers listed = x->mutator.spaces[__builtin_ctzll(x->collectives)].levels[CC_PARAMETER_NP];

    for (size_t i = 0; i < listed.count; i++)
        cc_add_rank_count(x, (int)listed.at[(cc_few_ranks(listed) + i) % listed.count]);
}

static void add_plain_seeds(cc_explorer *x)
{
    cc_case c;

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        if (x->collectives & CC_MEMBER(collective) &&
            cc_plainest_case(&x->mutator, collective, x->rank_counts[0].processes, &c))
            cc_add_seed(x, (cc_seed){.c = c});
}

/* Listing them can load further parts of the library, so only one job does. */
static void ask_for_variables(cc_explorer *x)
{
    cc_job_cache *jobs = &x->runner->jobs;

    x->config->lists_thresholds = true;
    x->status = cc_job_cache_get(jobs, (cc_job_spec){.processes = x->rank_counts[0].processes}, x->err);
    x->config->lists_thresholds = false;
    x->variables =
        json_incref(json_object_get(json_object_get(jobs->job.hello, CC_KEY_LIBRARY), CC_KEY_THRESHOLDS));
    cc_job_cache_finish(jobs);
}

static void search(cc_explorer *x)
{
    const double end = x->exploration.end;

    if (x->is_guided) {
        add_plain_seeds(x);
        go_round(x, end, false);
        return;
    }
    ask_for_variables(x);
    x->config->watches_algorithms = true;
    if (go_round(x, (x->started + end) / 2, true))
        cc_raise_strength(x);
    go_round(x, end, false);
    x->config->watches_algorithms = false;
}

cc_status cc_explore(cc_explorer *x, const cc_exploration *exploration, cc_error *err)
{
    x->exploration = *exploration;
    x->err = err;
    x->started = cc_now();
    x->is_guided = x->features.count;
    if (x->collectives)
        add_rank_counts(x);
    if (x->rank_count_count && !cc_is_over(x))
        search(x);
    x->ended = cc_now();
    return x->status;
}

static json_t *names_of(cc_set collectives)
{
    json_t *names = json_array();

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        if (collectives & CC_MEMBER(collective))
            json_array_append_new(names, json_string(cc_contract_of(collective)->label.name));
    return names;
}

static json_t *rank_counts_run(const cc_explorer *x)
{
    json_t *all = json_array();

    for (int processes = 1; processes <= CC_MOST_PROCESSES; processes++)
        for (size_t i = 0; i < x->rank_count_count; i++)
            if (x->rank_counts[i].was_run && x->rank_counts[i].processes == processes)
                json_array_append_new(all, json_integer(processes));
    return all;
}

json_t *cc_explorer_account(const cc_explorer *x)
{
    json_t *account = json_pack("{sb sI sI so so}", CC_KEY_GUIDED, x->is_guided, CC_KEY_CASES,
                                (json_int_t)x->cases, CC_KEY_KEPT, (json_int_t)x->kept, CC_KEY_NP,
                                rank_counts_run(x), CC_KEY_THRESHOLDS, cc_sorted_thresholds(x));

    cc_json_set_seconds(account, CC_KEY_SECONDS, x->ended - x->started);
    if (x->strength)
        cc_json_set_integer(account, CC_KEY_STRENGTH, x->strength);
    if (x->strength && x->raised != x->collectives)
        json_object_set_new(account, CC_KEY_COLLECTIVES, names_of(x->raised));
    if (x->ended < x->exploration.end)
        cc_json_set_text(account, CC_KEY_REASON,
                         x->halts || x->failures >= CC_MOST_EXPLORED_FAILURES
                             ? "of its failures"
                             : "it found no further case to run");
    return account;
}
