#include "harness/cli/commands.h"

#include "harness/cli/parser.h"
#include "harness/cli/setters.h"
#include "harness/cli/watched_cases.h"
#include "harness/supervisor/defects/known_defects.h"
#include "harness/supervisor/job/routes.h"
#include "harness/watch/monitor/watch.h"
#include "reports/record/fields.h"
#include "scenarios/cases/space.h"
#include "support/json.h"
#include "support/numbers.h"
#include "support/secrets.h"

#include <stdlib.h>

static cc_status set_capture(void *target, const char *value, cc_error *err)
{
    cc_watch_settings *settings = target;
    const char *colon = strrchr(value, ':');

    snprintf(settings->capture_channel, sizeof settings->capture_channel, "%.*s",
             colon ? (int)(colon - value) : 0, value);
    return cc_parse_whole(colon ? colon + 1 : value, 1, INT64_MAX, &settings->capture_call, err);
}

typedef struct {
    cc_watch_config config;
    json_t *defect_files;
    bool strict;
    cc_defects defects;
    json_t *setting; /* that those have been selected for; or NULL */
} arguments;

static json_t *find_defect(void *context, const json_t *setting, const json_t *call, json_t *traits,
                           const cc_finding *finding)
{
    arguments *a = context;
    cc_scenario_case s;

    if (cc_case_of_watched_call(call, &s))
        return NULL;
    if (!json_equal(a->setting, setting)) {
        json_decref(a->setting);
        a->setting = json_deep_copy(setting);
        cc_defects_select(&a->defects, json_object_get(setting, CC_KEY_LIBRARY),
                          json_object_get(setting, CC_KEY_ENVIRONMENT));
    }

    json_t *record = json_pack("{ss}", CC_KEY_SCENARIO, cc_scenario_at(CC_MATCHED)->syntax.label.name);
    cc_finding copy = *finding;
    cc_case_traits(&s.c, record);
    json_object_update(record, traits);

    const cc_defect *defect = cc_defects_explain(&a->defects, record, NULL, &(cc_finding_list){&copy, 1, 1});
    json_decref(record);
    return defect && !defect->corrupts_memory
               ? json_pack("{so so so*}", CC_KEY_DEFECT, cc_json_text(defect->id), CC_KEY_REASON,
                           cc_json_text(defect->reason), CC_KEY_REFERENCE,
                           defect->reference ? cc_json_text(defect->reference) : NULL)
               : NULL;
}

#define AT(field) offsetof(arguments, config.field)

// clang-format off
static const cc_option options[] = {
    {{"--timeout", "after so long without progress, show who waits for whom (default: 30)", NULL},
     "SECONDS", CC_RERUN, cc_set_seconds, AT(timeout)},
    {{"--give-up", "after so long without progress, end the job with no verdict (default: never)", NULL},
     "SECONDS", CC_RERUN, cc_set_seconds, AT(give_up)},
    {{"--keep-going", "collect findings without ending the job, unless it can no longer go on", NULL},
     NULL, CC_RERUN, cc_set_true, AT(keeps_going)},
    {{"--verify", "also judge the results of the collectives", NULL},
     NULL, CC_RERUN, cc_set_true, AT(settings.verifies)},
    {{"--strict", "with --verify: known defects of the library count as failures", NULL},
     NULL, CC_RERUN, cc_set_true, offsetof(arguments, strict)},
    {{"--known-defects", "with --verify: add the entries of this file to the shipped list", NULL},
     "FILE", CC_PATH | CC_RERUN | CC_ADDS, cc_add_word, offsetof(arguments, defect_files)},
    {{"--digests", "record digests of each call's input and output, for 'collcheck compare'", NULL},
     NULL, 0, cc_set_true, AT(settings.digests)},
    {{"--capture", "save the buffers of call N, on world or the first NCCL communicator by default", NULL},
     "[COMM:]N", 0, set_capture, AT(settings)},
    {{"--control-address", "for ranks on other hosts: the interface or address to listen on, or any", NULL},
     "NAME", CC_RERUN, cc_set_text, AT(control_address)},
    {{"--out", "the result folder (default: a new one in collcheck-results)", NULL},
     "DIR", 0, cc_set_text, AT(out)},
};
// clang-format on

static const cc_table option_table = CC_TABLE("option", options);

void cc_help_watch(FILE *out)
{
    cc_print_options(out, &option_table);
    fputs("\nThe report goes to standard error. The exit status is 1 on a finding, and 3 if the command "
          "failed\n"
          "for another reason, nothing was checked, or a process went unwatched.\n\nExamples:\n"
          "  collcheck watch -- mpirun -np 4 ./app\n"
          "  collcheck watch --verify -- mpirun -np 4 ./app\n"
          "  collcheck watch --digests --out first -- torchrun --nproc-per-node 8 train.py\n",
          out);
}

static cc_status load_defects(arguments *a, cc_error *err)
{
    if (!a->config.settings.verifies)
        return a->strict || json_array_size(a->defect_files)
                   ? cc_fail(err, CC_ERR_INPUT,
                             "--strict and --known-defects are about results, so they need --verify")
                   : CC_OK;
    a->config.find_defect = a->strict ? NULL : find_defect;
    a->config.defects = a;
    return cc_defects_load(&a->defects, a->defect_files, err);
}

cc_status cc_command_watch(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    arguments a = {.config = {.words = json_array(), .timeout = 30}, .defect_files = json_array()};
    cc_watch_config *config = &a.config;
    int dashes = 2;

    cc_text_add_own_command(&config->whole, argc, argv);
    cc_text_add_shell_word(&config->rerun, argv[0]);
    cc_text_add_shell_word(&config->rerun, "watch");
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;

    cc_status status =
        dashes + 1 >= argc
            ? cc_fail(err, CC_ERR_INPUT,
                      "watch needs '--' and then a command: collcheck watch -- mpirun -np 4 ./app")
            : cc_parse_words(&(cc_parser){.options = &option_table, .target = &a, .rerun = &config->rerun},
                             dashes - 2, argv + 2, err);
    for (int i = dashes; i < argc; i++)
        cc_text_add_shown_word(&config->rerun, argv[i]);
    for (int i = dashes + 1; i < argc; i++)
        json_array_append_new(config->words, json_string_nocheck(argv[i]));
    if (status == CC_OK)
        status = cc_check_control_address(config->control_address, err);
    if (status == CC_OK && !config->control_address && cc_allocation_reaches_out())
        status = cc_default_control_address(&(cc_hosts){0}, &config->control_address, err);
    if (status == CC_OK)
        status = load_defects(&a, err);
    if (status == CC_OK)
        status = cc_watch(config, verdict, err);
    json_decref(config->words);
    json_decref(a.defect_files);
    json_decref(a.setting);
    cc_defects_free(&a.defects);
    cc_text_free(&config->whole);
    cc_text_free(&config->rerun);
    free(config->out);
    free(config->control_address);
    return status;
}
