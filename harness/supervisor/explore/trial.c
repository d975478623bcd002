#include "harness/supervisor/explore/trial.h"

#include "harness/runtime/signals.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    ENOUGH_CASES_OF_A_BUG = 8,
    MOST_REMEMBERED = 1 << 20, /* ids; running one again after so many others loses little */
};

bool cc_is_over(cc_explorer *x)
{
    if (x->status == CC_OK && cc_interrupt_pending())
        x->status = cc_fail(x->err, CC_ERR_INTERRUPTED, "interrupted");
    return x->status != CC_OK || x->halts || x->failures >= CC_MOST_EXPLORED_FAILURES ||
           cc_now() >= x->exploration.end;
}

void cc_add_seed(cc_explorer *x, cc_seed seed)
{
    x->seeds = cc_reserve(x->seeds, &x->seed_capacity, x->seed_count + 1, sizeof seed);
    seed.stride = cc_max_size(seed.stride, 1);
    x->seeds[x->seed_count++] = seed;
}

/* Returns whether the latest case had any that are new. */
static bool add_features(cc_explorer *x)
{
    const cc_feedback *feedback = x->runner->jobs.feedback;
    const size_t before = x->features.count;

    for (const cc_feedback_item *item = feedback->at; item < feedback->at + feedback->count; item++)
        if (item->seen.kind != CC_OPERANDS)
            *cc_map_at(&x->features, cc_mix(cc_place_of(item), item->seen.ordering)) = 1;
    return x->features.count > before;
}

static cc_seed seed_of(const cc_case *c, const json_t *record)
{
    return (cc_seed){*c, .seconds = cc_json_get_number(record, CC_KEY_SECONDS),
                     .has_failed = cc_verdict_of(record) == CC_FAIL};
}

/* By its verdict, and never 0. */
static uint32_t mark_of(const json_t *record)
{
    return 1 + (uint32_t)cc_verdict_of(record);
}

void cc_explorer_learn(cc_explorer *x, const char *id, const json_t *record)
{
    const int collective = cc_table_index(&cc_collectives, cc_json_get_text(record, CC_KEY_COLLECTIVE));
    const bool has_subject = cc_has_adapter(x->config) || json_array_size(x->config->preloads);
    cc_scenario_case s;
    cc_error flaw;

    *cc_map_at(&x->recorded, cc_key_of(id)) = mark_of(record);
    if (!cc_json_is(record, CC_KEY_SCENARIO, "matched") || cc_verdict_of(record) == CC_SKIP || collective < 0)
        return;
    if (!has_subject || json_object_get(record, CC_KEY_ENTERED))
        x->collectives |= CC_MEMBER(collective);
    if (add_features(x) && cc_read_case(id, &s, &flaw) == CC_OK) {
        cc_seed seed = seed_of(&s.c, record);

        seed.is_listed = true;
        cc_add_seed(x, seed);
        cc_scenario_case_free(&s);
    }
}

static uint64_t size_key(const cc_case *c, bool in_bytes)
{
    return cc_mix(cc_mix(c->pattern.collective, in_bytes),
                  in_bytes ? (uint64_t)cc_case_bytes(c) : c->pattern.count);
}

/* Sizes within about a hundredth share one. */
static uint64_t neighbourhood_key(const cc_case *c)
{
    return cc_mix(cc_mix(c->pattern.collective, (uint64_t)c->pattern.size),
                  (uint64_t)(100 * log1p(cc_case_bytes(c))));
}

/* A case that ends its job costs as much as a thousand others. Once those have had a tenth of the time, their
 * like are left out. */
static bool would_show_what_is_known(const cc_explorer *x, const cc_scenario_case *s)
{
    const bool is_losing_time = 10 * x->lost_seconds > cc_now() - x->started;

    /* Also where no trigger was measured, one bug must not take all the time. */
    if (cc_map_get(&x->failing_sizes, neighbourhood_key(&s->c)) >= ENOUGH_CASES_OF_A_BUG)
        return true;
    for (const cc_bug *bug = x->explainer->bugs; bug; bug = bug->next)
        if ((is_losing_time || bug->members >= ENOUGH_CASES_OF_A_BUG) && bug->trigger.sizes.is_measured &&
            cc_trigger_explains(&bug->trigger, s))
            return true;
    return is_losing_time && (cc_map_get(&x->fatal_sizes, size_key(&s->c, false)) ||
                              cc_map_get(&x->fatal_sizes, size_key(&s->c, true)) ||
                              cc_defects_rule_out(&x->runner->defects, &s->c));
}

static bool takes_too_long(const cc_explorer *x, const cc_case *c)
{
    const double end = x->exploration.end, seconds = cc_usual_seconds(c, cc_case_bytes(c));

    return seconds > end - cc_now() || seconds > fmax(1, (end - x->started) / 100);
}

static void show_progress(const cc_explorer *x, const cc_case *c)
{
    cc_progress_note(x->exploration.progress,
                     "exploring: %.0f of %.0f s, %zu cases, %zu kept, %zu failed, %zu thresholds; np %d %s",
                     cc_now() - x->started, x->exploration.end - x->started, x->cases, x->kept, x->failures,
                     json_array_size(x->thresholds), c->pattern.size,
                     cc_contract_of(c->pattern.collective)->label.name);
}

/* A case stands in the results once, unless it has passed and now fails. Of a known defect, the first case
 * does.
 */
static bool belongs_in_results(cc_explorer *x, uint64_t key, const json_t *record, bool is_new)
{
    const uint32_t earlier = cc_map_get(&x->recorded, key);

    if (cc_verdict_of(record) == CC_FAIL && !json_object_get(record, CC_KEY_DEFECT))
        return earlier != mark_of(record);
    if (earlier || cc_verdict_of(record) == CC_SKIP)
        return false;
    return is_new || (json_object_get(record, CC_KEY_DEFECT) &&
                      !cc_count_attempt(x, cc_key_of(cc_json_get_text(record, CC_KEY_DEFECT))));
}

static void note_ending(cc_explorer *x, const cc_case *c, double started)
{
    if (x->runner->jobs.job.processes) {
        for (size_t i = 0; i < x->rank_count_count; i++)
            x->rank_counts[i].was_run |= x->rank_counts[i].processes == c->pattern.size;
        return;
    }
    x->lost_seconds += cc_now() - started + cc_launch_seconds(x->config);
    *cc_map_at(&x->fatal_sizes, size_key(c, false)) = 1;
    *cc_map_at(&x->fatal_sizes, size_key(c, true)) = 1;
}

static bool run(cc_explorer *x, const cc_scenario_case *s, const char *id, cc_try_options how)
{
    const double started = cc_now();
    json_t *record = NULL;

    show_progress(x, &s->c);
    x->runner->jobs.feedback->traces = how.traces;
    x->status = cc_run_case(x->runner, id, &record, x->err);
    x->runner->jobs.feedback->traces = false;
    if (x->status != CC_OK)
        return false;

    const bool is_judged = cc_verdict_of(record) != CC_SKIP,
               is_whole = is_judged && x->runner->jobs.job.processes,
               is_new = is_whole && (add_features(x) || how.is_kept);
    if (is_judged || json_object_get(record, CC_KEY_LOG))
        note_ending(x, &s->c, started);
    x->cases += is_judged;
    if (is_new && s->scenario == CC_MATCHED) {
        cc_seed seed = seed_of(&s->c, record);

        seed.stride = how.stride;
        seed.side = how.side;
        cc_add_seed(x, seed);
    }
    if (is_whole && how.record)
        *how.record = json_incref(record);
    if (belongs_in_results(x, cc_key_of(id), record, is_new)) {
        *cc_map_at(&x->recorded, cc_key_of(id)) = mark_of(record);
        x->kept++;
        x->failures += cc_verdict_of(record) == CC_FAIL;
        *cc_map_at(&x->failing_sizes, neighbourhood_key(&s->c)) += cc_verdict_of(record) == CC_FAIL;
        json_object_set_new(record, CC_KEY_EXPLORED, json_true());
        x->status = x->exploration.keep(x->exploration.context, json_incref(record), &x->halts, x->err);
    }
    json_decref(record);
    return is_whole;
}

bool cc_try_as_it_is(cc_explorer *x, const cc_scenario_case *s, cc_try_options how)
{
    if (cc_is_over(x) || (!how.is_listed && takes_too_long(x, &s->c)) || would_show_what_is_known(x, s))
        return false;

    char *id = cc_id_of(s);
    const uint64_t key = cc_key_of(id);
    const bool is_wanted = how.runs_again || how.traces || how.is_kept ||
                           !(cc_map_get(&x->tried, key) || cc_map_get(&x->recorded, key));

    if (x->tried.count >= MOST_REMEMBERED)
        cc_map_free(&x->tried);
    *cc_map_at(&x->tried, key) = 1;

    const bool is_judged = is_wanted && run(x, s, id, how);
    free(id);
    return is_judged;
}

bool cc_try(cc_explorer *x, cc_case c, cc_try_options how)
{
    c.once = cc_one_call_will_do(&c, cc_case_bytes(&c));
    return cc_is_allowed(&x->mutator, &c) &&
           cc_try_as_it_is(x, &(cc_scenario_case){.c = c, .scenario = CC_MATCHED}, how);
}
