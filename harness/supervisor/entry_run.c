/* Runs an entry's cases, and hands their records to the result writer. */
#include "harness/supervisor/entry_run.h"

#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"

#include <stdlib.h>

/* A case's id in the results. The caller frees it. */
static char *whole_id(const cc_entry_run *run, const char *id)
{
    return cc_id_in_entry(run->entry->name, run->round, id);
}

/* Workers get the seed when they start. */
static void use_seed(cc_entry_run *run, uint64_t seed)
{
    cc_run_config *config = &run->entry->config;

    if (seed == config->settings.seed)
        return;
    cc_job_cache_finish(&run->runner.jobs);
    config->settings.seed = seed;
}

cc_status cc_entry_run_next_round(cc_entry_run *run, cc_error *err)
{
    run->round = run->round ? run->round + 1 : 2;
    /* Short enough to be exact in any JSON reader. */
    use_seed(run, cc_mix(run->first_seed, (uint64_t)run->round) >> 16);
    return cc_entry_run_list_cases_again(run, err);
}

/* Takes the reference. */
static cc_status publish(cc_entry_run *run, json_t *record, cc_error *err)
{
    char *id = whole_id(run, cc_json_get_text(record, CC_KEY_ID));

    cc_json_set_text(record, CC_KEY_ID, id);
    free(id);
    if (run->entry->name)
        cc_json_set_text(record, CC_KEY_JOB, run->entry->name);
    if (run->round)
        cc_json_set_integer(record, CC_KEY_ROUND, run->round);
    if (run->entry->config.settings.seed != run->first_seed)
        cc_json_set_integer(record, CC_KEY_SEED, (json_int_t)run->entry->config.settings.seed);
    if (!run->round || cc_verdict_of(record) != CC_SKIP)
        return cc_result_writer_add(run->writer, record, err);
    json_decref(record);
    return CC_OK;
}

static cc_status explain(cc_entry_run *run, json_t *record, cc_error *err)
{
    const cc_failure_context context = {&run->runner, &run->writer->progress, run->entry->name, run->record,
                                        run->writer->results.folder};

    if (cc_verdict_of(record) != CC_FAIL || run->runner.is_cut_off)
        return CC_OK;
    cc_progress_announce(&run->writer->progress, record);
    return cc_explain_failure(&run->explainer, &context, record, err);
}

/* Explaining one ends the present job, which can add another. */
static cc_status publish_shutdowns(cc_entry_run *run, cc_error *err)
{
    cc_status status = CC_OK;
    cc_error later;

    for (size_t i = 0; status == CC_OK && i < json_array_size(run->runner.jobs.unclean); i++) {
        json_t *record = json_incref(json_array_get(run->runner.jobs.unclean, i));
        const cc_status explained = explain(run, record, err);

        status = publish(run, record, explained == CC_OK ? err : &later);
        status = explained == CC_OK ? status : explained;
    }
    json_array_clear(run->runner.jobs.unclean);
    return status;
}

/* Takes the reference. */
static cc_status account_for(cc_entry_run *run, json_t *record, cc_error *err)
{
    const char *id = cc_json_get_text(record, CC_KEY_ID);

    if (cc_case_list_avoids_defect(&run->case_list, id))
        json_object_set_new(record, CC_KEY_AVOIDS_DEFECT, json_true());
    if (json_object_get(run->entry->config.explored_reruns, id))
        json_object_set_new(record, CC_KEY_EXPLORED, json_true());
    cc_entry_run_cover(run, id, record);
    return publish(run, record, err);
}

/* Writing a record takes as long as a small case does, so a pass is written while the next case runs. */
typedef struct {
    cc_entry_run *run;
    json_t *record;   /* or NULL */
    cc_status status; /* of writing the earlier ones */
    cc_error err;
} backlog;

static void write_backlog(void *context)
{
    backlog *b = context;

    if (b->record)
        b->status = account_for(b->run, b->record, &b->err);
    b->record = NULL;
}

static cc_status clear_backlog(backlog *b, cc_status status, cc_error *err)
{
    write_backlog(b);
    if (status != CC_OK || b->status == CC_OK)
        return status;
    *err = b->err;
    return b->status;
}

/* Takes the reference, and gives it to `write` once any failure is explained. */
static cc_status conclude_case(cc_entry_run *run, json_t *record,
                               cc_status (*write)(cc_entry_run *, json_t *, cc_error *), cc_error *err)
{
    cc_error later;
    const cc_status status = explain(run, record, err),
                    written = write(run, record, status == CC_OK ? err : &later);

    if (status != CC_OK)
        return status;
    return written == CC_OK ? publish_shutdowns(run, err) : written;
}

static cc_status run_case(cc_entry_run *run, const char *id, backlog *b, cc_error *err)
{
    json_t *record = NULL;
    const cc_status status = clear_backlog(b, cc_run_case(&run->runner, id, &record, err), err);

    if (status != CC_OK) {
        json_decref(record);
        return status;
    }
    if (run->explorer && !run->round)
        cc_explorer_learn(run->explorer, id, record);
    /* A rerun's next case may have another seed. */
    if (cc_verdict_of(record) == CC_PASS && cc_json_is(record, CC_KEY_SCENARIO, "matched") &&
        !run->entry->config.reruns && !json_array_size(run->runner.jobs.unclean)) {
        b->record = record;
        return CC_OK;
    }
    return conclude_case(run, record, account_for, err);
}

static cc_status let_ranks_go(cc_entry_run *run, cc_status status, cc_error *err)
{
    if (status != CC_OK) {
        cc_job_kill(&run->runner.jobs.job);
        return status;
    }
    cc_job_cache_finish(&run->runner.jobs);
    return publish_shutdowns(run, err);
}

bool cc_entry_run_calls_halt(const cc_entry_run *run)
{
    return run->runner.is_cut_off || (run->suite->fail_fast && run->writer->overview.counts[CC_FAIL]);
}

/* How it ended, if it ran before the run was resumed; otherwise NULL. */
static const json_t *earlier_ending(const cc_entry_run *run, const char *id)
{
    char *whole = run->writer->done ? whole_id(run, id) : NULL;
    const json_t *ending = whole ? json_object_get(run->writer->done, whole) : NULL;

    free(whole);
    return ending;
}

void cc_entry_run_print_ids(const cc_entry_run *run)
{
    cc_case_list_reader reader = {.case_list = &run->case_list};

    for (const char *id; (id = cc_case_list_next(&reader));) {
        char *whole = whole_id(run, id);

        if (!earlier_ending(run, id))
            puts(whole);
        free(whole);
    }
    cc_case_list_reader_free(&reader);
}

cc_status cc_entry_run_cases(cc_entry_run *run, double end, cc_error *err)
{
    cc_case_list_reader reader = {.case_list = &run->case_list};
    json_t *proof = run->round || !run->record ? NULL : run->entry->config.failed_proof;
    cc_status status = proof && !earlier_ending(run, cc_json_get_text(proof, CC_KEY_ID))
                           ? publish(run, json_deep_copy(proof), err)
                           : CC_OK;
    backlog b = {.run = run};

    run->runner.meanwhile = (cc_side_work){write_backlog, &b};
    for (const char *id; status == CC_OK && (id = cc_case_list_next(&reader));) {
        const json_t *seed = json_object_get(run->entry->config.reruns, id),
                     *ending = earlier_ending(run, id);

        if (cc_entry_run_calls_halt(run) || (end > 0 && cc_now() > end))
            break;
        if (seed && !run->round)
            use_seed(run, json_is_integer(seed) ? (uint64_t)json_integer_value(seed) : run->first_seed);
        if (ending)
            cc_entry_run_cover(run, id, ending);
        else
            status = run_case(run, id, &b, err);
    }
    status = clear_backlog(&b, status, err);
    run->runner.meanwhile = (cc_side_work){0};
    cc_case_list_reader_free(&reader);
    return let_ranks_go(run, status, err);
}

static cc_status keep_explored(void *context, json_t *record, bool *halts, cc_error *err)
{
    const cc_status status = conclude_case(context, record, publish, err);

    *halts = cc_entry_run_calls_halt(context);
    return status;
}

cc_status cc_entry_run_explore(cc_entry_run *run, double end, cc_error *err)
{
    const cc_status status =
        cc_explore(run->explorer, &(cc_exploration){keep_explored, run, &run->writer->progress, end}, err);
    json_t *account = cc_explorer_account(run->explorer);

    if (run->entry->name)
        cc_json_set_text(account, CC_KEY_JOB, run->entry->name);
    json_array_append_new(run->writer->explored, account);
    return let_ranks_go(run, status, err);
}

void cc_entry_run_free(cc_entry_run *run)
{
    cc_job_kill(&run->runner.jobs.job);
    cc_case_list_free(&run->case_list);
    cc_coverage_free(run->coverage);
    cc_skip_policy_free(&run->runner.skip_policy);
    cc_map_free(&run->runner.forwarding);
    cc_defects_free(&run->runner.defects);
    json_decref(run->runner.jobs.unclean);
    cc_explorer_free(run->explorer);
    cc_explainer_free(&run->explainer);
    json_decref(run->runner.library);
    json_decref(run->record);
}
