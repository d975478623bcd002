#include "harness/supervisor/bugs/replay.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/record/results.h"
#include "support/clock.h"
#include "support/json.h"

#include <math.h>

/* A small case takes a thousandth of the first on one host. What a variant shows with it is confirmed with
 * the second. */
#define QUICK_DEADLINE 0.4
#define DEADLINE 2.0

void cc_begin_replays(cc_replays *replays)
{
    cc_case_runner *runner = replays->runner;

    cc_job_cache_finish(&runner->jobs);
    replays->unclean = runner->jobs.unclean;
    replays->log_folder = runner->jobs.log_folder;
    replays->usual_config = runner->config;
    replays->config = *runner->config;
    runner->jobs.unclean = NULL;
    replays->feedback = runner->jobs.feedback;
    runner->jobs.log_folder = NULL;
    runner->jobs.feedback = NULL;
    runner->config = runner->jobs.config = &replays->config;
    runner->is_trying = true;
}

void cc_end_replays(cc_replays *replays)
{
    cc_case_runner *runner = replays->runner;

    cc_job_kill(&runner->jobs.job);
    json_decref(runner->jobs.unclean);
    runner->jobs.unclean = replays->unclean;
    runner->jobs.log_folder = replays->log_folder;
    runner->jobs.feedback = replays->feedback;
    runner->jobs.shutdown_seconds = 0;
    runner->config = runner->jobs.config = replays->usual_config;
    runner->is_trying = false;
    runner->variant_deadline = runner->variant_end = 0;
}

/* Workers get the number of calls when they start. */
static void set_tries(cc_replays *replays, unsigned tries)
{
    const cc_settings *usual = &replays->usual_config->settings;
    cc_settings *settings = &replays->config.settings;

    if (settings->repeat != usual->repeat * tries)
        cc_job_kill(&replays->runner->jobs.job);
    settings->repeat = usual->repeat * tries;
    settings->repeat_is_named = usual->repeat_is_named || tries > 1;
}

static void set_deadlines(const cc_replays *replays, const cc_replay *replay)
{
    cc_case_runner *runner = replays->runner;
    /* There, the first call also makes connections. */
    const bool is_slow = replays->config.backend->needs_devices || replays->config.control_address;
    const double deadline = replay->expects_hang && !is_slow ? QUICK_DEADLINE : DEADLINE;

    runner->variant_deadline = replay->is_about_time ? 0 : deadline;
    runner->variant_end = replay->end;
    runner->jobs.shutdown_seconds = deadline + QUICK_DEADLINE;
}

/* Killing the old job is quicker than letting it shut down. */
static bool has_job_for(const cc_replays *replays, const char *id)
{
    cc_scenario_case s;
    cc_error flaw;

    if (cc_read_case(id, &s, &flaw) != CC_OK)
        return false;

    const cc_job *job = &replays->runner->jobs.job;
    const bool has = job->processes == s.c.pattern.size && job->has_threads == (s.c.idiom == CC_THREADS);
    cc_scenario_case_free(&s);
    return has;
}

static json_t *run_case(cc_replays *replays, const cc_replay *replay, const char *id)
{
    const bool launches = !replays->runner->jobs.job.processes;
    const double start = cc_now();
    json_t *record = NULL;
    cc_error refusal;

    if (replays->is_interrupted || start + (launches ? replays->launch_seconds : 0) >= replay->end)
        return NULL;
    cc_progress_note(replays->progress, "%s, run %zu: %s", replay->purpose, ++replays->runs, replays->about);
    replays->is_interrupted = cc_run_case(replays->runner, id, &record, &refusal) == CC_ERR_INTERRUPTED;
    if (launches)
        replays->launch_seconds =
            fmax(replays->launch_seconds, cc_now() - start - cc_json_get_number(record, CC_KEY_SECONDS));
    /* Its deadline was cut short. */
    if (cc_now() >= replay->end &&
        (cc_kind_of(record) == CC_KIND_HANG || cc_kind_of(record) == CC_KIND_TIMEOUT)) {
        json_decref(record);
        return NULL;
    }
    return record;
}

/* Takes the reference to the record of the last case. */
static json_t *shut_down(cc_job_cache *jobs, json_t *last, double end)
{
    if (cc_verdict_of(last) != CC_PASS || cc_now() + jobs->shutdown_seconds > end) {
        json_decref(last);
        return NULL;
    }
    json_array_clear(jobs->unclean);
    cc_job_cache_finish(jobs);
    if (!json_array_size(jobs->unclean))
        return last;
    json_decref(last);
    return json_incref(json_array_get(jobs->unclean, 0));
}

json_t *cc_replay_on_ranks(void *context, const cc_replay *replay)
{
    cc_replays *replays = context;
    cc_job_cache *jobs = &replays->runner->jobs;
    json_t *record = NULL;

    set_tries(replays, replay->tries);
    set_deadlines(replays, replay);
    if (replay->in_fresh_job || !has_job_for(replays, cc_json_text_at(replay->ids, 0)))
        cc_job_kill(&jobs->job);
    for (size_t i = 0; i < json_array_size(replay->ids); i++) {
        const char *id = cc_json_text_at(replay->ids, i);

        json_decref(record);
        record = !i || has_job_for(replays, id) ? run_case(replays, replay, id) : NULL;
        if (!record)
            return NULL;
    }
    return replay->with_shutdown ? shut_down(jobs, record, replay->end) : record;
}
