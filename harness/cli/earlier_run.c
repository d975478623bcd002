#include "harness/cli/earlier_run.h"

#include "harness/cli/choices.h"
#include "harness/cli/options.h"
#include "harness/cli/setters.h"
#include "harness/cli/watched_cases.h"
#include "reports/compare/archive.h"
#include "reports/compare/plans.h"
#include "reports/ids/case_id.h"
#include "reports/record/fields.h"
#include "reports/record/redact.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secrets.h"

#include <stdlib.h>
#include <sys/stat.h>

/* `*run` is a new reference. */
static cc_status read_run_record(const char *place, json_t **run, cc_error *err)
{
    cc_archive archive = {0};
    const cc_status status = cc_archive_read(&archive, place, err);

    *run = status == CC_OK ? json_incref(archive.run) : NULL;
    cc_archive_free(&archive);
    return status;
}

/* Into an entry's own options. */
static cc_status put_secrets_back(json_t *options, const json_t *names, cc_error *err)
{
    const char *option, *missing = NULL;
    json_t *values;

    json_object_foreach (options, option, values) {
        for (size_t i = 0; json_array_size(names) && i < json_array_size(values); i++) {
            char *value = cc_unredacted(cc_json_text_at(values, i), names, &missing);

            if (!value)
                return cc_fail(err, CC_ERR_INPUT,
                               "that run's --%s had a secret, which is not stored; set the variable %s to it",
                               option, missing);
            json_array_set_new(values, i, json_string_nocheck(value));
            free(value);
        }
    }
    return CC_OK;
}

static cc_status recall_entries(const json_t *run, cc_suite *suite, cc_error *err)
{
    json_t *entries = cc_entries_of(run);
    cc_status status = CC_OK;

    if (json_object_get(run, CC_KEY_SUITE))
        suite->name = cc_copy_string(cc_json_get_text(run, CC_KEY_SUITE));
    for (size_t i = 0; status == CC_OK && i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i), *options = json_object_get(entry, CC_KEY_OPTIONS);

        if (json_is_object(options))
            status =
                put_secrets_back(cc_suite_add(suite, json_string_value(json_object_get(entry, CC_KEY_NAME)),
                                              json_deep_copy(options))
                                     ->choices,
                                 json_object_get(entry, CC_KEY_SECRETS), err);
        else
            status = cc_fail(err, CC_ERR_INPUT,
                             "those results are not from 'run' or 'audit', so they have no options to go by");
    }
    json_decref(entries);
    return status;
}

cc_status cc_prepare_resume(cc_suite *suite, const json_t *typed, cc_error *err)
{
    const bool has_options = suite->entries || json_object_size(typed);
    char *file = cc_format("%s/" CC_RESULTS_FILE, suite->resume);
    struct stat about;
    const bool exists = stat(file, &about) == 0 && about.st_size;
    cc_status status = exists || !has_options ? read_run_record(file, &suite->earlier, err) : CC_OK;

    free(file);
    if (suite->rerun_failed || suite->cases_of || (suite->out && strcmp(suite->out, suite->resume) != 0))
        return cc_fail(err, CC_ERR_INPUT, "--resume writes to the folder that it names, and takes no other");
    if (suite->duration > 0 || json_object_get(suite->earlier, CC_KEY_DURATION))
        return cc_fail(err, CC_ERR_INPUT, "a run with --duration cannot be resumed; start another");
    if (suite->explore > 0 || json_object_get(suite->earlier, CC_KEY_EXPLORE))
        return cc_fail(err, CC_ERR_INPUT, "a run with --explore cannot be resumed; start another");
    cc_set_text(&suite->out, suite->resume, err);
    if (status == CC_OK && suite->earlier && !has_options)
        status = recall_entries(suite->earlier, suite, err);
    if (status == CC_OK && !suite->shards && json_object_get(suite->earlier, CC_KEY_SHARD))
        status = cc_set_shard(suite, cc_json_get_text(suite->earlier, CC_KEY_SHARD), err);
    /* A run that could not start has nothing to go on with. */
    if (!cc_json_get_integer(suite->earlier, CC_KEY_PLANNED)) {
        json_decref(suite->earlier);
        suite->earlier = NULL;
    }
    return status;
}

cc_status cc_check_same_options(const cc_suite *suite, cc_error *err)
{
    json_t *entries = cc_entries_of(suite->earlier);
    bool same = true;

    for (size_t i = 0; same && i < json_array_size(entries); i++) {
        const json_t *earlier = json_array_get(entries, i);
        const cc_suite_entry *entry = suite->entries;

        while (entry && entry->name && !cc_json_is(earlier, CC_KEY_NAME, entry->name))
            entry = entry->next;

        json_t *now = json_pack("{so*}", CC_KEY_OPTIONS, entry ? cc_json_valid_copy(entry->choices) : NULL);
        cc_redact_record(now);
        same = json_equal(json_object_get(now, CC_KEY_OPTIONS), json_object_get(earlier, CC_KEY_OPTIONS));
        json_decref(now);
    }
    json_decref(entries);
    return same ? CC_OK
                : cc_fail(err, CC_ERR_INPUT,
                          "--resume: that run had other options; give the same ones, or none");
}

typedef struct case_collector case_collector;

/* What an option takes from a stored run. */
typedef struct {
    const char *option, *noun;
    /* Gives the suite its entries and its note, after the first pass. */
    cc_status (*take_entries)(case_collector *c, const cc_archive *stored, cc_error *err);
    bool (*wants)(const case_collector *c, const json_t *record);
} rerun_rule;

struct case_collector {
    cc_suite *suite;
    const rerun_rule *rule;
    json_t *typed;
    json_t *unclean; /* "ENTRY NP" of each launch that failed as a whole */
    size_t found, wanted, skipped;
    bool is_watched;
};

static json_t *launch_of(const json_t *record)
{
    return cc_json_format("%s %lld", cc_json_get_text(record, CC_KEY_JOB),
                          cc_json_get_integer(record, CC_KEY_NP));
}

/* A failed shutdown or proof is no case that can be run, and stands for all those of its launch. */
static bool is_of_whole_launch(const json_t *record)
{
    return cc_json_is(record, CC_KEY_SCENARIO, "shutdown") || cc_json_is(record, CC_KEY_SCENARIO, "prove");
}

static void survey(void *context, json_t *record)
{
    case_collector *c = context;

    c->skipped += cc_verdict_of(record) == CC_SKIP;
    if (is_of_whole_launch(record))
        json_array_append_new(c->unclean, launch_of(record));
}

/* Returns whether some entry takes it. */
static bool give_to_entry(cc_suite *suite, json_t *record)
{
    json_t *seed = json_object_get(record, CC_KEY_SEED);
    const char *plain = cc_id_without_entry(cc_json_get_text(record, CC_KEY_ID));

    for (cc_suite_entry *entry = suite->entries; entry; entry = entry->next) {
        if (entry->name ? !cc_json_is(record, CC_KEY_JOB, entry->name)
                        : json_object_get(record, CC_KEY_JOB) != NULL)
            continue;
        if (!json_object_get(entry->config.reruns, plain))
            json_object_set(entry->config.reruns, plain, seed ? seed : json_null());
        if (json_is_true(json_object_get(record, CC_KEY_EXPLORED)))
            json_object_set_new(entry->config.explored_reruns, plain, json_null());
        return true;
    }
    return false;
}

static void note_case(void *context, json_t *record)
{
    case_collector *c = context;
    const bool wanted = !is_of_whole_launch(record) && c->rule->wants(c, record);

    c->wanted += wanted;
    c->found += wanted && give_to_entry(c->suite, record);
}

static cc_status have_entries(cc_suite *suite, const json_t *run, cc_error *err)
{
    const cc_status status = suite->entries ? CC_OK : recall_entries(run, suite, err);

    for (cc_suite_entry *entry = suite->entries; entry; entry = entry->next) {
        entry->config.reruns = json_object();
        entry->config.explored_reruns = json_object();
    }
    return status;
}

/* The first pass finds the launches that ended badly, and the entries; the second needs both. */
static cc_status gather(case_collector *c, const char *place, cc_error *err)
{
    if (cc_has_choice_with(&cc_run_options, c->typed, CC_NARROWS) || json_object_get(c->typed, CC_KEY_CASE) ||
        (c->suite->rerun_failed && c->suite->cases_of))
        return cc_fail(err, CC_ERR_INPUT, "%s chooses the cases, so no other option can", c->rule->option);

    cc_archive first = {.visit = survey, .context = c}, second = {.visit = note_case, .context = c};
    c->unclean = json_array();

    cc_status status = cc_archive_read(&first, place, err);
    c->is_watched = first.watched && c->suite->cases_of;
    if (status == CC_OK)
        status = c->is_watched ? cc_take_watched_cases(c->suite, first.watched, c->typed, err)
                               : c->rule->take_entries(c, &first, err);
    cc_archive_free(&first);
    if (status == CC_OK && !c->is_watched)
        status = cc_archive_read(&second, place, err);
    cc_archive_free(&second);
    json_decref(c->unclean);
    if (status == CC_OK && c->found < c->wanted)
        return cc_fail(err, CC_ERR_INPUT,
                       "%zu of the %s in %s belong to no entry of this suite; without a suite, they run "
                       "with their own options",
                       c->wanted - c->found, c->rule->noun, place);
    return status;
}

static bool has_failed(const case_collector *c, const json_t *record)
{
    json_t *launch = launch_of(record);
    const bool failed =
        cc_verdict_of(record) == CC_FAIL ||
        (cc_verdict_of(record) != CC_SKIP && cc_json_lists(c->unclean, json_string_value(launch)));

    json_decref(launch);
    return failed;
}

static cc_status take_entries_whole(case_collector *c, const cc_archive *stored, cc_error *err)
{
    cc_suite_note(
        c->suite,
        cc_json_format("Only failures were run again, and not the %zu skipped case%s%s.", c->skipped,
                       cc_plural(c->skipped),
                       stored->incomplete.length ? ", or those that the earlier run never came to" : ""));
    return have_entries(c->suite, stored->run, err);
}

cc_status cc_prepare_rerun(cc_suite *suite, json_t *typed, cc_error *err)
{
    static const rerun_rule failures = {"--rerun-failed", "failures", take_entries_whole, has_failed};
    case_collector c = {.suite = suite, .rule = &failures, .typed = typed};
    const cc_status status = gather(&c, suite->rerun_failed, err);

    if (status == CC_OK && !c.found)
        return cc_fail(err, CC_ERR_SYSTEM, "no case of these entries failed in %s, so nothing was checked",
                       suite->rerun_failed);
    return status;
}

/* Later rounds of --duration only repeat the cases. */
static bool is_of_first_round(const case_collector *c, const json_t *record)
{
    (void)c;
    return !json_object_get(record, CC_KEY_ROUND);
}

static json_t *options_at(const json_t *entries, size_t index)
{
    return json_object_get(json_array_get(entries, index), CC_KEY_OPTIONS);
}

/* What sets one entry apart from another always stays. */
static bool is_common(const json_t *entries, const char *option)
{
    bool common = true;

    for (size_t i = 0; i < json_array_size(entries); i++)
        common &= json_equal(json_object_get(options_at(entries, 0), option),
                             json_object_get(options_at(entries, i), option));
    return common;
}

static void drop_if_common(json_t *entries, const char *option)
{
    for (size_t i = is_common(entries, option) ? json_array_size(entries) : 0; i--;)
        json_object_del(options_at(entries, i), option);
}

static bool all_have(const json_t *entries, const char *option, const char *value)
{
    bool have = true;

    for (size_t i = 0; i < json_array_size(entries); i++)
        have &= cc_json_lists(json_object_get(options_at(entries, i), option), value);
    return have;
}

/* Of an option whose values add up, an entry keeps only those that some other entry lacks. */
static void drop_common_values(json_t *entries, const char *option)
{
    json_t *own = json_array();

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *values = json_object_get(options_at(entries, i), option);

        json_array_append_new(own, json_array());
        for (size_t k = 0; k < json_array_size(values); k++)
            if (!all_have(entries, option, cc_json_text_at(values, k)))
                json_array_append(json_array_get(own, i), json_array_get(values, k));
    }
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (json_array_size(json_array_get(own, i)))
            json_object_set(options_at(entries, i), option, json_array_get(own, i));
        else
            json_object_del(options_at(entries, i), option);
    json_decref(own);
}

/* The library's build and the hosts are this run's own. */
static void drop_setup(json_t *entries)
{
    json_t *setup = cc_choices_with(&cc_run_options, options_at(entries, 0), CC_SETUP, true), *values;
    json_t *adding = cc_choices_with(&cc_run_options, setup, CC_ADDS, true);
    const char *option;

    json_object_foreach (setup, option, values)
        (json_object_get(adding, option) ? drop_common_values : drop_if_common)(entries, option);
    json_decref(adding);
    json_decref(setup);
}

/* A schedule, a plugin or the reproducible backend; the backend beneath stays. */
static void drop_adapter(json_t *entries)
{
    drop_if_common(entries, CC_KEY_SCHEDULE);
    drop_if_common(entries, CC_KEY_ROUNDS);
    for (size_t i = is_common(entries, CC_KEY_BACKEND) ? json_array_size(entries) : 0; i--;) {
        json_t *names = json_object_get(options_at(entries, i), CC_KEY_BACKEND);

        for (size_t k = json_array_size(names); k--;)
            if (cc_starts_with(cc_json_text_at(names, k), "plugin:") ||
                cc_same_name(cc_json_text_at(names, k), CC_KEY_REPRODUCIBLE))
                json_array_remove(names, k);
        if (!json_array_size(names))
            json_object_del(options_at(entries, i), CC_KEY_BACKEND);
    }
}

static cc_status take_entries_without_setup(case_collector *c, const cc_archive *stored, cc_error *err)
{
    cc_suite *suite = c->suite;
    json_t *entries = cc_entries_of(stored->run);

    drop_setup(entries);
    if (json_object_get(c->typed, CC_KEY_BACKEND) || json_object_get(c->typed, CC_KEY_SCHEDULE))
        drop_adapter(entries);
    json_decref(entries);

    const cc_status status = have_entries(suite, stored->run, err);
    for (cc_suite_entry *entry = suite->entries; entry; entry = entry->next)
        entry->config.plan_version = cc_plan_version_of(stored->run);
    if (stored->incomplete.length)
        cc_suite_note(suite, cc_json_format("The cases are those of a run that is incomplete: %s.",
                                            stored->incomplete.bytes));
    return status;
}

cc_status cc_prepare_same_cases(cc_suite *suite, json_t *typed, cc_error *err)
{
    static const rerun_rule cases = {"--cases-of", "cases", take_entries_without_setup, is_of_first_round};
    case_collector c = {.suite = suite, .rule = &cases, .typed = typed};
    const cc_status status = gather(&c, suite->cases_of, err);

    return status == CC_OK && !c.found && !c.is_watched
               ? cc_fail(err, CC_ERR_INPUT, "%s has no case", suite->cases_of)
               : status;
}
