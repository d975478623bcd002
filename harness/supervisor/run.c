#include "harness/supervisor/run.h"

#include "harness/runtime/signals.h"
#include "harness/supervisor/entry_run.h"
#include "reports/compare/settings.h"
#include "reports/record/fields.h"
#include "reports/summary/subjects.h"
#include "reports/summary/tables.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    cc_suite *suite;
    cc_result_writer writer;
    cc_feedback feedback;
    cc_entry_run *entry_runs;
    size_t count;
} run;

static cc_status name_entry_in_error(const cc_entry_run *entry_run, cc_status status, cc_error *err)
{
    return status == CC_OK || status == CC_ERR_INTERRUPTED || !entry_run->entry->name
               ? status
               : cc_fail_at(err, status, "entry %s", entry_run->entry->name);
}

/* Every entry is asked first, so that one that cannot start shows at once, and the run record is whole. */
static cc_status list_all_cases(run *r, const char *log_folder, cc_error *err)
{
    cc_status status = CC_OK;
    bool any = false;

    for (cc_entry_run *entry_run = r->entry_runs; status == CC_OK && entry_run < r->entry_runs + r->count;
         entry_run++) {
        entry_run->runner.jobs.log_folder = log_folder;
        status = name_entry_in_error(entry_run, cc_entry_run_list_cases(entry_run, err), err);
        any |= entry_run->record != NULL;
        if (r->count > 1 || r->suite->dry_run)
            cc_job_cache_finish(&entry_run->runner.jobs);
    }
    return status == CC_OK && !any
               ? cc_fail(err, CC_ERR_INPUT, "the options leave no entry of the suite a case")
               : status;
}

static cc_status dry_run(run *r, cc_error *err)
{
    cc_status status = list_all_cases(r, NULL, err);

    if (status == CC_OK && r->suite->earlier)
        status = cc_result_writer_recall(&r->writer, r->suite->out, err);
    for (size_t i = 0; status == CC_OK && i < r->count; i++)
        cc_entry_run_print_ids(&r->entry_runs[i]);
    return status;
}

/* The first entry speaks for the run. */
static json_t *run_record(const run *r)
{
    json_t *record = cc_new_run_record(cc_text_string(&r->suite->entries->config.command), 0),
           *entries = json_array();
    json_int_t planned = 0;

    for (const cc_entry_run *entry_run = r->entry_runs; entry_run < r->entry_runs + r->count; entry_run++) {
        json_array_append(entries, entry_run->record);
        planned += cc_json_get_integer(entry_run->record, CC_KEY_PLANNED);
    }
    json_object_update(record, json_array_get(entries, 0));
    cc_json_set_integer(record, CC_KEY_PLANNED, planned);
    if (r->suite->name)
        cc_json_set_text(record, CC_KEY_SUITE, r->suite->name);
    if (r->suite->shards)
        json_object_set_new(record, CC_KEY_SHARD,
                            cc_json_format("%llu/%llu", (unsigned long long)r->suite->shard,
                                           (unsigned long long)r->suite->shards));
    if (r->suite->duration > 0)
        cc_json_set_seconds(record, CC_KEY_DURATION, r->suite->duration);
    if (r->suite->explore > 0)
        cc_json_set_seconds(record, CC_KEY_EXPLORE, r->suite->explore);
    if (json_object_del(record, CC_KEY_NAME) == 0) {
        json_object_del(record, CC_KEY_OPTIONS);
        json_object_del(record, CC_KEY_PLAN);
        json_object_set(record, CC_KEY_JOBS, entries);
    }
    json_decref(entries);
    return record;
}

/* Half a run on one build and half on another would be a verdict on neither. */
static cc_status check_unchanged(const json_t *earlier, const json_t *now, cc_error *err)
{
    /* A batch job that is queued again gets another machine, which matters where the hosts are what is
     * tested. */
    const bool tests_hosts = strstr(cc_json_get_text(now, CC_KEY_LAUNCHER), "{host");
    json_t *differences = cc_compare_settings_except(
        earlier, now, CC_SETTING_VISIBLE_DEVICES | (tests_hosts ? 0 : CC_SETTING_HOSTS));
    const json_t *first = json_array_get(differences, 0);
    cc_status status = CC_OK;

    if (first)
        status = cc_fail(err, CC_ERR_INPUT, "--resume: the %s was '%s', and is now '%s'",
                         cc_json_get_text(first, CC_KEY_WHAT), cc_json_get_text(first, CC_KEY_OLD),
                         cc_json_get_text(first, CC_KEY_NEW));
    else if (cc_json_get_integer(earlier, CC_KEY_PLANNED) != cc_json_get_integer(now, CC_KEY_PLANNED))
        status =
            cc_fail(err, CC_ERR_INPUT, "--resume: that run had %lld cases, and this one has %lld",
                    cc_json_get_integer(earlier, CC_KEY_PLANNED), cc_json_get_integer(now, CC_KEY_PLANNED));
    json_decref(differences);
    return status;
}

static cc_status begin(run *r, const char *log_folder, cc_error *err)
{
    const json_t *earlier = r->suite->earlier;
    cc_status status = earlier ? CC_OK : cc_results_create(&r->writer.results, r->suite->out, err);
    cc_error later;

    if (status != CC_OK)
        return status;
    status = list_all_cases(r, log_folder, err);

    json_t *record = run_record(r);
    if (!earlier) {
        if (status != CC_OK)
            cc_json_set_integer(record, CC_KEY_PLANNED, 0);

        const cc_status written = cc_result_writer_start(&r->writer, record, status == CC_OK ? err : &later);
        return status == CC_OK ? written : status;
    }
    if (status == CC_OK)
        status = check_unchanged(earlier, record, err);
    json_decref(record);
    return status == CC_OK ? cc_result_writer_resume(&r->writer, r->suite->out, err) : status;
}

static bool must_halt(const run *r)
{
    for (size_t i = 0; i < r->count; i++)
        if (cc_entry_run_calls_halt(&r->entry_runs[i]))
            return true;
    return false;
}

/* `end` is 0 for the first round, which always runs whole. */
static cc_status run_round(run *r, double end, cc_error *err)
{
    cc_status status = CC_OK;

    for (cc_entry_run *entry_run = r->entry_runs;
         status == CC_OK && entry_run < r->entry_runs + r->count && !must_halt(r); entry_run++) {
        status = end > 0 ? cc_entry_run_next_round(entry_run, err) : CC_OK;
        if (status == CC_OK)
            status = name_entry_in_error(entry_run, cc_entry_run_cases(entry_run, end, err), err);
    }
    return status;
}

/* Each entry gets an equal share of the time that is left. */
static cc_status explore(run *r, cc_error *err)
{
    const double end = cc_now() + r->suite->explore;
    cc_status status = CC_OK;
    size_t left = 0;

    for (size_t i = 0; i < r->count; i++)
        left += r->entry_runs[i].explorer != NULL;
    for (cc_entry_run *entry_run = r->entry_runs; status == CC_OK && left && !must_halt(r); entry_run++)
        if (entry_run->explorer)
            status = name_entry_in_error(
                entry_run, cc_entry_run_explore(entry_run, cc_now() + (end - cc_now()) / (double)left--, err),
                err);
    return status;
}

static cc_status check_can_explore(const run *r, cc_error *err)
{
    if (r->suite->shards)
        return cc_fail(err, CC_ERR_INPUT,
                       "--explore starts from the whole sweep, so it cannot go with --shard");
    for (size_t i = 0; i < r->count; i++)
        if (cc_can_explore(&r->entry_runs[i].entry->config))
            return CC_OK;
    return cc_fail(
        err, CC_ERR_INPUT,
        "--explore goes on from a sweep of the scenario matched, and this run has none; it cannot go "
        "with --case or --data");
}

static void state_reach(run *r)
{
    /* Half of the lines would pass for all of them. */
    if (r->writer.done && r->feedback.module_count)
        json_array_append_new(
            r->writer.notes,
            json_string("Which lines were reached is not known, since the run was resumed."));
    else
        r->writer.reach = cc_feedback_reach(&r->feedback);
}

static void doubt_idle_subjects(run *r)
{
    cc_overview *overview = &r->writer.overview;
    json_t *idle = cc_idle_subjects(overview->run, overview->entered, NULL), *here = json_array(),
           *elsewhere = json_array();

    for (size_t i = 0; json_array_size(idle) && i < r->count; i++)
        cc_entry_run_add_subjects_by_shard(&r->entry_runs[i], here, elsewhere);
    /* If this shard's own cases did not enter a subject, nothing says that the others' will. */
    for (size_t i = json_array_size(elsewhere); i-- > 0;)
        if (cc_json_lists(here, cc_json_text_at(elsewhere, i)))
            json_array_remove(elsewhere, i);
    json_decref(here);
    json_decref(idle);
    idle = cc_idle_subjects(overview->run, overview->entered, elsewhere);
    for (size_t i = 0; i < json_array_size(idle); i++)
        cc_overview_doubt(overview, json_incref(json_array_get(idle, i)));
    json_decref(idle);
    json_decref(elsewhere);
}

static void note_stale_defects(cc_result_writer *writer)
{
    enum { MOST_NAMED = 3 };
    cc_text ids = {0};

    cc_add_cell(writer->stale, MOST_NAMED, &ids);
    if (json_array_size(writer->stale))
        json_array_append_new(
            writer->notes, cc_json_format("Cases met the trigger of %s, and it did not reproduce: %s.",
                                          json_array_size(writer->stale) > 1 ? "each of these known defects"
                                                                             : "a known defect",
                                          cc_text_string(&ids)));
    cc_text_free(&ids);
}

static cc_status run_rounds(run *r, cc_error *err)
{
    const double end = r->writer.started + r->suite->duration;
    cc_status status = run_round(r, 0, err);
    int rounds = 1;

    if (status == CC_OK)
        status = explore(r, err);
    for (; status == CC_OK && cc_now() < end && r->writer.overview.judged.cases && !must_halt(r); rounds++)
        status = run_round(r, end, err);
    if (rounds > 1)
        json_array_append_new(
            r->writer.notes,
            cc_json_format("%d rounds ran, each with its own seed; the last ended when time was up.",
                           rounds));
    for (cc_entry_run *entry_run = r->entry_runs; status == CC_OK && entry_run < r->entry_runs + r->count;
         entry_run++)
        cc_entry_run_conclude(entry_run);
    note_stale_defects(&r->writer);
    if (status == CC_OK)
        state_reach(r);
    if (!must_halt(r))
        doubt_idle_subjects(r);
    if (!r->suite->shards)
        cc_doubt_idle_entries(&r->writer.overview);
    else if (!cc_json_get_integer(r->writer.overview.run, CC_KEY_PLANNED))
        json_array_append_new(r->writer.notes, json_string("No case falls in this shard; use fewer shards."));
    json_array_extend(r->writer.notes, r->suite->notes);
    return status;
}

static cc_status run_into_folder(run *r, cc_error *err)
{
    char *log_folder = cc_format("%s/logs", cc_suite_folder(r->suite));
    cc_status status = begin(r, log_folder, err);

    if (status == CC_OK)
        status = cc_result_writer_finish(&r->writer, run_rounds(r, err), err);
    for (size_t i = 0; i < r->count; i++)
        cc_job_kill(&r->entry_runs[i].runner.jobs.job);
    if (r->writer.results.fd >= 0)
        rmdir(log_folder); /* only if no job had anything to say */
    free(log_folder);
    return status;
}

cc_status cc_run(cc_suite *suite, cc_exit_status *verdict, cc_error *err)
{
    const int interrupt_fd = cc_signals_hold();
    run r = {.suite = suite, .writer = cc_new_result_writer()};
    cc_status status = CC_OK;

    for (const cc_suite_entry *entry = suite->entries; entry; entry = entry->next)
        r.count++;
    r.entry_runs = cc_alloc(r.count, sizeof *r.entry_runs);

    cc_entry_run *entry_run = r.entry_runs;
    for (cc_suite_entry *entry = suite->entries; status == CC_OK && entry; entry = entry->next, entry_run++) {
        *entry_run = (cc_entry_run){suite, entry, &r.writer,
                                    .runner.jobs = {.interrupt_fd = interrupt_fd, .feedback = &r.feedback}};
        status = name_entry_in_error(entry_run, cc_entry_run_check(entry_run, err), err);
    }
    if (status == CC_OK && suite->explore > 0)
        status = check_can_explore(&r, err);
    if (status == CC_OK && suite->entries)
        status = suite->dry_run ? dry_run(&r, err) : run_into_folder(&r, err);
    *verdict = suite->dry_run ? CC_EXIT_HELD : cc_overview_status(&r.writer.overview);
    for (size_t i = 0; i < r.count; i++)
        cc_entry_run_free(&r.entry_runs[i]);
    free(r.entry_runs);
    cc_feedback_free(&r.feedback);
    cc_result_writer_free(&r.writer);
    close(interrupt_fd);
    return status;
}

cc_status cc_ask_capabilities(const cc_run_config *config, cc_capabilities *capabilities, cc_error *err)
{
    cc_job_cache jobs = {.config = config, .interrupt_fd = -1};
    cc_status status = cc_job_cache_get(&jobs, (cc_job_spec){.processes = 1}, err);

    if (status == CC_OK) {
        *capabilities = jobs.job.capabilities;
        cc_job_cache_finish(&jobs);
    }
    return status;
}
