#include "harness/cli/assemble.h"

#include "harness/cli/choices.h"
#include "harness/cli/earlier_run.h"
#include "harness/cli/options.h"
#include "harness/cli/subject.h"
#include "harness/cli/suite_file.h"
#include "harness/cli/synth.h"
#include "harness/supervisor/settle/settle.h"
#include "oracles/judge/digest.h"
#include "reports/ids/case_id.h"
#include "reports/record/fields.h"
#include "reports/record/own_files.h"
#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"
#include "support/secret_names.h"
#include "synth/source.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const cc_command_line *line;
    cc_suite suite;
    json_t *typed; /* the choices on the command line that are for entries */
    char *path;    /* of the suite file; or NULL */
    cc_document file;
    char scratch[32]; /* a dry run's folder for plans; or "" */
} assembly;

static cc_status take_whole(assembly *a, json_t *choices, cc_error *err)
{
    json_t *own = cc_choices_with(&cc_run_options, choices, CC_WHOLE_RUN, true);
    const cc_status status =
        cc_apply_choices(&(cc_parser){.options = &cc_run_options, .target = &a->suite}, own, &a->file, err);

    json_decref(own);
    return status;
}

/* After a slip such as --env HF_TOKEN VALUE, the word that an error is about is the secret. */
static void hide_stray_word(const cc_command_line *line, cc_error *err)
{
    bool follows_secret = false;

    for (int i = line->first; i < line->argc; i++) {
        const char *word = line->argv[i] + (cc_starts_with(line->argv[i], "--env=") ? strlen("--env=") : 0);

        if (word != line->argv[i] || cc_same_name(line->argv[i - 1], "--env"))
            follows_secret = cc_is_secret_name(word, strcspn(word, "="));
        else if (*word == '-')
            follows_secret = false;
        else if (follows_secret && strstr(err->message, word) && access(word, F_OK) != 0)
            cc_fail(err, CC_ERR_INPUT,
                    "--env takes NAME=VALUE as one word, and what follows it is no suite; quote any spaces");
    }
}

static cc_status collect_id(void *ids, const char *id, cc_error *err)
{
    (void)err;
    json_array_append_new(ids, json_string_nocheck(id));
    return CC_OK;
}

static bool names_entries(const json_t *ids)
{
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (cc_id_without_entry(cc_json_text_at(ids, i)) != cc_json_text_at(ids, i))
            return true;
    return false;
}

/* A file of ids that name entries, as a suite's dry run prints them, stands for those ids. Each entry reads
 * any other file itself, and reports what is wrong with it. */
static void expand_case_lists(json_t *typed)
{
    const json_t *words = json_object_get(typed, CC_KEY_CASE);
    json_t *all = json_array();
    cc_error ignored;

    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = cc_json_text_at(words, i);
        json_t *ids = json_array();

        if (*word == '@' && cc_is_regular_file(word + 1) &&
            cc_read_list(word + 1, collect_id, ids, &ignored) == CC_OK && names_entries(ids))
            json_array_extend(all, ids);
        else
            json_array_append(all, json_array_get(words, i));
        json_decref(ids);
    }
    if (words)
        json_object_set(typed, CC_KEY_CASE, all);
    json_decref(all);
}

static cc_status read_sources(assembly *a, cc_error *err)
{
    const cc_command_line *line = a->line;
    json_t *typed = json_object(), *whole = json_object();
    const char *word = NULL;
    cc_status status = cc_collect_options(typed, line->is_audit, line->is_audit ? NULL : &word,
                                          line->argc - line->first, line->argv + line->first, err);

    if (status == CC_OK && word && (status = cc_find_suite(word, &a->path, err)) == CC_OK) {
        a->file = cc_document_open(a->path, err);
        if (a->file.status == CC_OK)
            cc_read_suite(&a->file, &a->suite, whole);
        status = a->file.status;
    }
    if (status != CC_OK)
        hide_stray_word(line, err);
    expand_case_lists(typed);
    /* The folder of a resumed run is the one named. */
    if (json_object_get(typed, CC_KEY_RESUME))
        json_object_del(whole, CC_KEY_OUT);
    json_object_update(whole, typed);
    if (status == CC_OK)
        status = take_whole(a, whole, err);
    a->suite.dry_run |= line->only_lists;
    a->typed = cc_choices_with(&cc_run_options, typed, CC_WHOLE_RUN, false);
    json_decref(typed);
    json_decref(whole);
    return status;
}

static cc_status check_entry_name(const cc_suite *suite, const char *name, cc_error *err)
{
    cc_text names = {0};
    bool found = false;

    for (const cc_suite_entry *entry = suite->entries; entry && entry->name; entry = entry->next) {
        cc_text_add_item(&names, ", ", "%s", entry->name);
        found |= cc_same_name(entry->name, name);
    }

    if (!found && names.length)
        cc_fail(err, CC_ERR_INPUT, "the suite has no entry '%s'; it has %s", name, names.bytes);
    else if (!found)
        cc_fail(err, CC_ERR_INPUT,
                "'%s' would be an entry of a suite; name the suite too, or use the failure's rerun command",
                name);
    cc_text_free(&names);
    return found ? CC_OK : CC_ERR_INPUT;
}

static cc_status check_entry_names(const assembly *a, cc_error *err)
{
    const json_t *ids = json_object_get(a->typed, CC_KEY_CASE);
    cc_status status = CC_OK;

    for (size_t i = 0; status == CC_OK && i < json_array_size(a->suite.chosen_entries); i++)
        status = check_entry_name(&a->suite, cc_json_text_at(a->suite.chosen_entries, i), err);
    for (size_t i = 0; status == CC_OK && i < json_array_size(ids); i++) {
        char *name = cc_entry_of_id(cc_json_text_at(ids, i));

        status = *name ? check_entry_name(&a->suite, name, err) : CC_OK;
        free(name);
    }
    return status;
}

static bool is_chosen(const cc_suite *suite, const cc_suite_entry *entry)
{
    for (size_t i = 0; entry->name && i < json_array_size(suite->chosen_entries); i++)
        if (cc_same_name(cc_json_text_at(suite->chosen_entries, i), entry->name))
            return true;
    return !suite->chosen_entries;
}

/* A new array: the ids that name this entry or none, without the entry's name. */
static json_t *ids_for(const cc_suite_entry *entry, const json_t *ids)
{
    json_t *own = json_array();

    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = cc_json_text_at(ids, i);
        char *name = cc_entry_of_id(cc_json_text_at(ids, i));

        if (!*name || (entry->name && cc_same_name(name, entry->name)))
            json_array_append_new(own, json_string_nocheck(cc_id_without_entry(id)));
        free(name);
    }
    return own;
}

/* A rerun takes its ids from the records, so the file that first listed them may be gone. */
static void drop_lost_case_files(json_t *choices)
{
    json_t *ids = json_object_get(choices, CC_KEY_CASE);

    for (size_t i = json_array_size(ids); i--;)
        if (*cc_json_text_at(ids, i) == '@' && !cc_is_regular_file(cc_json_text_at(ids, i) + 1))
            json_array_remove(ids, i);
    if (!json_array_size(ids))
        json_object_del(choices, CC_KEY_CASE);
}

/* Puts the command line on top of the entry's own choices. Returns whether the entry is wanted. */
static bool overlay(const assembly *a, cc_suite_entry *entry)
{
    const json_t *ids = json_object_get(a->typed, CC_KEY_CASE), *reruns = entry->config.reruns;

    if (reruns)
        drop_lost_case_files(entry->choices);
    if (ids)
        cc_drop_choices_with(&cc_run_options, entry->choices, CC_NARROWS);
    cc_merge_choices(&cc_run_options, entry->choices, a->typed);
    if (ids)
        json_object_set_new(entry->choices, CC_KEY_CASE, ids_for(entry, ids));
    entry->may_be_empty = entry->name && (cc_has_choice_with(&cc_run_options, a->typed, CC_NARROWS) ||
                                          json_object_get(a->typed, CC_KEY_SCHEDULE) ||
                                          json_object_get(a->typed, CC_KEY_BACKEND));
    return is_chosen(&a->suite, entry) &&
           (!ids || json_array_size(json_object_get(entry->choices, CC_KEY_CASE))) &&
           (!reruns || json_object_size(reruns));
}

static cc_status make_plan_folder(assembly *a, char **folder, cc_error *err)
{
    if (a->suite.dry_run && !*a->scratch &&
        !mkdtemp(strcpy(a->scratch, "/tmp/collcheck.XXXXXX"))) { // NOLINT(clang-analyzer-security.*)
        *a->scratch = '\0';
        return cc_fail(err, CC_ERR_SYSTEM, "cannot make a folder in /tmp");
    }
    *folder = cc_format("%s/plans", a->suite.dry_run ? a->scratch : cc_suite_folder(&a->suite));
    return cc_make_folders(*folder, err);
}

/* An entry can run the plan that an earlier run left in the folder. */
static cc_status check_plan_path(const assembly *a, const char *path, cc_error *err)
{
    json_t *inputs = json_array(), *outputs = json_array();

    for (const cc_suite_entry *entry = a->suite.entries; entry; entry = entry->next) {
        const char *word = cc_json_text_at(json_object_get(entry->choices, CC_KEY_SCHEDULE), 0);

        json_array_append_new(inputs, json_stringn_nocheck(word, (size_t)(cc_schedule_part(word) - word)));
    }
    cc_add_path(outputs, path);

    const cc_status status = cc_check_apart(inputs, outputs, err);
    json_decref(inputs);
    json_decref(outputs);
    return status == CC_OK ? cc_check_own_file(path, CC_OWN_PLAN, err) : status;
}

/* Another problem gets another file, which leaves the plans of earlier results alone. */
static cc_status synthesize(assembly *a, cc_suite_entry *entry, json_t *choices, cc_error *err)
{
    cc_synth_arguments synth = {.config = cc_new_synth_config()};
    json_t *report = json_object();
    char *folder = NULL, *problem = json_dumps(choices, JSON_SORT_KEYS);
    cc_status status = cc_apply_choices(&(cc_parser){.options = &cc_synth_options, .target = &synth}, choices,
                                        &a->file, err);

    if (status == CC_OK && entry->config.schedule)
        status = cc_fail(err, CC_ERR_INPUT, "'synth' makes the entry's schedule, so it takes no other");
    if (status == CC_OK && (status = make_plan_folder(a, &folder, err)) == CC_OK) {
        synth.config.out = cc_format("%s/%08x.json", folder, (unsigned)cc_key_of(problem ? problem : ""));
        status = check_plan_path(a, synth.config.out, err);
    }
    if (status == CC_OK)
        status = cc_run_synth(&synth.config, report, err);
    if (status == CC_OK)
        status = cc_set_schedule(&entry->config, synth.config.out, err);
    cc_synth_config_free(&synth.config);
    json_decref(report);
    free(folder);
    free(problem);
    return status;
}

static cc_status prepare(assembly *a, cc_suite_entry *entry, cc_error *err)
{
    json_t *problem = json_object_get(entry->choices, CC_KEY_SYNTH);
    const uint32_t line = cc_document_line(&a->file, entry->choices);
    cc_status status = cc_take_choices(&entry->config, entry->choices, &a->file, err);

    cc_remember_command(&entry->config, a->line->argc, a->line->argv);
    if (status == CC_OK && problem)
        status = synthesize(a, entry, problem, err);
    entry->config.only_asks = a->suite.dry_run;
    if (status == CC_OK)
        status = cc_settle_config(&entry->config, err);
    if (status == CC_OK || (a->path && cc_starts_with(err->message, a->path)))
        return status;
    if (entry->name)
        cc_fail_at(err, status, "entry %s", entry->name);
    return line ? cc_fail_at(err, status, "%s:%u", a->path, line) : status;
}

/* A schedule that the command line names has its own ranks and collective, which an entry's may contradict.
 */
static cc_status prepare_entries(assembly *a, cc_error *err)
{
    for (cc_suite_entry **link = &a->suite.entries; *link;) {
        const cc_suite_entry *entry = *link;
        const cc_status status = prepare(a, *link, err);

        if (status == CC_OK) {
            link = &(*link)->next;
            continue;
        }
        if (status != CC_ERR_INPUT || !entry->config.is_optional || !a->suite.entries->next ||
            !json_object_get(a->typed, CC_KEY_SCHEDULE))
            return status;
        cc_suite_note(&a->suite, cc_json_format("An entry was left out: %s.", err->message));
        cc_suite_drop(link);
    }
    return CC_OK;
}

static cc_status assemble(assembly *a, cc_error *err)
{
    cc_suite *suite = &a->suite;
    cc_status status = read_sources(a, err);

    if (status == CC_OK)
        status = suite->resume         ? cc_prepare_resume(suite, a->typed, err)
                 : suite->cases_of     ? cc_prepare_same_cases(suite, a->typed, err)
                 : suite->rerun_failed ? cc_prepare_rerun(suite, a->typed, err)
                                       : CC_OK;
    if (!suite->entries)
        cc_suite_add(suite, NULL,
                     a->line->is_audit && !json_object_get(a->typed, CC_KEY_CASE)
                         ? json_pack("{s[s]}", CC_KEY_SCENARIO, "audit")
                         : json_object());
    if (status == CC_OK)
        status = check_entry_names(a, err);
    for (cc_suite_entry **link = &suite->entries; status == CC_OK && *link;)
        if (overlay(a, *link))
            link = &(*link)->next;
        else
            cc_suite_drop(link);
    if (status == CC_OK && !suite->entries)
        return cc_fail(err, CC_ERR_INPUT, "the chosen entries have none of the chosen cases");
    if (status == CC_OK && suite->earlier)
        status = cc_check_same_options(suite, err);
    /* Before a plan is written there. */
    if (status == CC_OK && suite->out && !suite->dry_run)
        status = cc_check_result_folder(suite->out, NULL, err);
    return status == CC_OK ? prepare_entries(a, err) : status;
}

cc_status cc_run_command_line(const cc_command_line *line, cc_exit_status *verdict, cc_error *err)
{
    assembly a = {.line = line};
    cc_status status = assemble(&a, err);

    if (status == CC_OK)
        status = cc_run(&a.suite, verdict, err);
    if (status == CC_OK && a.suite.dry_run && fflush(stdout) != 0)
        status = cc_fail(err, CC_ERR_SYSTEM, "cannot write the output");
    if (*a.scratch)
        cc_remove_tree(a.scratch);
    cc_suite_free(&a.suite);
    cc_document_close(&a.file);
    json_decref(a.typed);
    free(a.path);
    return status;
}
