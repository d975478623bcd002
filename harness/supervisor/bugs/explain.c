#include "harness/supervisor/bugs/explain.h"

#include "harness/supervisor/bugs/find_bug.h"
#include "harness/supervisor/bugs/replay.h"
#include "harness/supervisor/bugs/write_up.h"
#include "harness/supervisor/job/devices.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/generators/generators.h"

#include <stdlib.h>

#define USUAL_SECONDS 30

enum {
    USUAL_RANKS = 8,
    MOST_IN_VAIN = 3, /* how many failures of one sort are looked into, if none comes back */
};

typedef struct {
    cc_explainer *explainer;
    const cc_failure_context *context;
    json_t *record;
    cc_scenario_case failed; /* for a shutdown, the job's last case */
    bool at_shutdown;
    json_t *history; /* the ids before that one, once they are read */
} failure;

static double seconds_left(const failure *f)
{
    const cc_run_config *config = f->context->runner->config;
    const double budget = config->shrink_seconds >= 0         ? config->shrink_seconds
                          : json_array_size(config->case_ids) ? 0
                                                              : USUAL_SECONDS;

    return f->context->runner->schedule_is_stuck ? 0 : budget - f->explainer->seconds;
}

/* Variants start no more ranks than the run does, or than a bare one would on this host. */
static int most_processes(const cc_case_runner *runner, int of_failure)
{
    const cc_run_config *config = runner->config;
    const int devices = cc_most_processes(config, &runner->capabilities);
    int most =
        config->launcher || config->hosts.count > 1 || config->backend->needs_devices ? 0 : USUAL_RANKS;

    most = most && config->selection.usual_ranks ? (int)config->selection.usual_ranks : most;
    most = devices && devices < USUAL_RANKS ? devices : most;
    for (size_t i = 0; i < config->selection.processes.count; i++)
        most = (int)cc_max_size((size_t)most, config->selection.processes.at[i]);
    return most > of_failure ? most : of_failure;
}

static void set_space(const failure *f)
{
    const cc_case_runner *runner = f->context->runner;
    const cc_run_config *config = runner->config;
    cc_variant_space *space = &f->explainer->space;
    const int most = most_processes(runner, f->failed.c.pattern.size);

    *space =
        (cc_variant_space){&runner->capabilities, &config->settings, &config->selection.without,
                           .most_processes = most > space->most_processes ? most : space->most_processes};
    if (config->data)
        space->fixed |= CC_MEMBER(CC_PARAMETER_NP) | CC_MEMBER(CC_PARAMETER_TYPE) |
                        CC_MEMBER(CC_PARAMETER_FAMILY) | CC_MEMBER(CC_PARAMETER_SIZE) |
                        CC_MEMBER(CC_PARAMETER_COLLECTIVE) | CC_MEMBER(CC_PARAMETER_DATATYPE);
    if (config->schedule && !cc_generator_named(config->schedule))
        space->fixed |= CC_MEMBER(CC_PARAMETER_NP);
    if (config->hosts.count < 2)
        space->fixed |= CC_MEMBER(CC_PARAMETER_PLACEMENT);
}

static cc_status add_id(void *ids, const char *id, cc_error *err)
{
    (void)err;
    json_array_append_new(ids, json_string(id));
    return CC_OK;
}

/* The job's file of cases ends with the one that failed, or that was last. Returns that as a new string. */
static json_t *read_history(failure *f)
{
    cc_error unread;

    f->history = json_array();
    cc_read_list(cc_json_get_text(f->record, CC_KEY_JOB_CASES), add_id, f->history, &unread);

    const size_t cases = json_array_size(f->history);
    json_t *last = cases ? json_incref(json_array_get(f->history, cases - 1)) : NULL;
    json_array_remove(f->history, cases - 1);
    return last;
}

static bool read_case(failure *f)
{
    json_t *id = f->at_shutdown ? read_history(f) : json_incref(json_object_get(f->record, CC_KEY_ID));
    cc_error flaw;
    const bool is_read = id && cc_read_case(json_string_value(id), &f->failed, &flaw) == CC_OK;

    json_decref(id);
    return is_read;
}

/* Any case of a job can have done the damage that shows at its end. */
static cc_bug *known_bug(const failure *f, bool by_symptom)
{
    const cc_bug *bug = cc_bug_explaining(f->explainer->bugs, &f->failed, f->record, by_symptom);

    for (size_t i = 0; !bug && f->at_shutdown && f->explainer->bugs && i < json_array_size(f->history); i++) {
        cc_scenario_case s;
        cc_error flaw;

        if (cc_read_case(cc_json_text_at(f->history, i), &s, &flaw) != CC_OK)
            continue;
        bug = cc_bug_explaining(f->explainer->bugs, &s, f->record, by_symptom);
        cc_scenario_case_free(&s);
    }
    return (cc_bug *)bug;
}

/* Adds to a count of the failure's sort, and returns what that was before. */
static json_int_t count_among_sort(const failure *f, const char *what, json_int_t more)
{
    char *sort =
        cc_format("%s %s %s %s %s", what, cc_json_get_text(f->record, CC_KEY_SCENARIO),
                  cc_json_get_text(f->record, CC_KEY_COLLECTIVE), cc_json_get_text(f->record, CC_KEY_KIND),
                  cc_json_get_text(f->record, CC_KEY_CAUSE));
    json_t *sorts = f->explainer->sorts = f->explainer->sorts ? f->explainer->sorts : json_object();
    const json_int_t before = cc_json_get_integer(sorts, sort);

    cc_json_add(sorts, sort, more);
    free(sort);
    return before;
}

static void write_up_new_bug(void *context, cc_bug *bug, const cc_search *search, const json_t *record)
{
    const failure *f = context;

    /* The program needs the ranks' cores, and perhaps their devices. */
    cc_job_kill(&f->context->runner->jobs.job);
    cc_write_up_bug(f->context, ((const cc_replays *)search->context)->usual_config, bug, search, record);
    if (!cc_trigger_explains(&bug->trigger, &f->failed))
        cc_note_other_bug(bug, f->record);
}

static cc_bug *search_for_bug(failure *f, cc_replays *replays, double end)
{
    cc_search search = {.replay = cc_replay_on_ranks,
                        .context = replays,
                        .space = &f->explainer->space,
                        .known = f->explainer->bugs,
                        .original = f->record,
                        .at_shutdown = f->at_shutdown,
                        .end = end};
    cc_bug *bug = NULL;

    if (!f->history)
        json_decref(read_history(f));

    const cc_recurrence recurrence = cc_make_recur(&search, &f->failed, f->history);
    if (!replays->is_interrupted)
        cc_note_recurrence(replays->usual_config, &search, &f->failed, recurrence, f->record);
    if (recurrence.recurs)
        bug = cc_find_bug(&search, &f->explainer->bugs, &f->failed, write_up_new_bug, f);
    cc_search_free(&search);
    return bug;
}

/* Returns whether it was interrupted. */
static bool run_variants(failure *f, bool isolates, bool searches, cc_bug **bug)
{
    cc_replays replays = {.runner = f->context->runner,
                          .progress = f->context->progress,
                          .about = cc_json_get_text(f->record, CC_KEY_ID)};

    cc_begin_replays(&replays);
    if (isolates)
        cc_isolate(&replays, &f->failed, f->record);

    const double start = cc_now(), end = start + seconds_left(f);
    if (searches && cc_scenario_at(f->failed.scenario)->shrinking == CC_SHRINKS_BY_STEPS)
        cc_shrink_faults(&replays, &f->failed, f->record, end);
    else if (searches)
        *bug = search_for_bug(f, &replays, end);
    cc_end_replays(&replays);
    /* What is left would not do for a launch. */
    f->explainer->seconds +=
        searches && cc_now() + 2 * replays.launch_seconds > end ? seconds_left(f) : cc_now() - start;
    return replays.is_interrupted;
}

static bool is_worth_a_search(const failure *f)
{
    const cc_shrinking shrinking = cc_scenario_at(f->failed.scenario)->shrinking;

    if (seconds_left(f) <= 0 || shrinking == CC_NEVER_SHRINKS)
        return false;
    if (shrinking == CC_SHRINKS_BY_STEPS)
        return !f->at_shutdown;
    return count_among_sort(f, "unexplained", 0) < MOST_IN_VAIN;
}

/* Only after a search are the ranks' cores free for its program. */
static void write_up_unexplained(const failure *f, bool was_searched)
{
    const double start = cc_now();

    cc_write_up_failure(f->context, &f->failed, f->record, was_searched ? start + seconds_left(f) : 0);
    f->explainer->seconds += was_searched ? cc_now() - start : 0;
}

static cc_status explain(failure *f, cc_error *err)
{
    cc_bug *alike = known_bug(f, true), *bug = alike ? alike : known_bug(f, false);
    const bool isolates =
                   f->context->runner->config->isolate && !f->at_shutdown && !count_among_sort(f, "all", 1),
               searches = !bug && is_worth_a_search(f);

    set_space(f);

    const bool is_interrupted = (isolates || searches) && run_variants(f, isolates, searches, &bug);
    if (bug)
        cc_join_bug(bug, f->record);
    else if (!count_among_sort(f, "unexplained", 1))
        write_up_unexplained(f, searches && !is_interrupted);
    return is_interrupted ? cc_fail(err, CC_ERR_INTERRUPTED, "interrupted") : CC_OK;
}

cc_status cc_explain_failure(cc_explainer *explainer, const cc_failure_context *context, json_t *record,
                             cc_error *err)
{
    failure f = {explainer, context, record, .at_shutdown = cc_json_is(record, CC_KEY_SCENARIO, "shutdown")};
    cc_status status = CC_OK;

    if (read_case(&f)) {
        status = explain(&f, err);
        cc_scenario_case_free(&f.failed);
    }
    json_decref(f.history);
    return status;
}

void cc_explainer_free(cc_explainer *explainer)
{
    cc_bugs_free(explainer->bugs);
    json_decref(explainer->sorts);
}
