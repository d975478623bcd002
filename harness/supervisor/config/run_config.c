#include "harness/supervisor/config/run_config.h"

#include "reports/record/fields.h"
#include "scenarios/audit/audit.h"
#include "support/assert.h"

#include <stdlib.h>

enum { USUAL_SEED = 1 };

bool cc_has_python_subject(const cc_run_config *config)
{
    return json_object_get(config->script.named, CC_KEY_FUNCTION) ||
           json_object_get(config->script.named, CC_KEY_HOOK);
}

const char *cc_interpreter_of(const cc_run_config *config)
{
    const char *usual = getenv(CC_INTERPRETER_VARIABLE);

    return config->script.interpreter ? config->script.interpreter
           : usual                    ? usual
                                      : config->backend->interpreter;
}

cc_status cc_check_forcing(const cc_run_config *config, cc_error *err)
{
    if (cc_has_adapter(config) && config->selection.algorithms)
        return cc_fail(err, CC_ERR_INPUT,
                       "--algorithm forces the library's own collectives, which a schedule, a plugin or the "
                       "reproducible backend replaces");
    return CC_OK;
}

void cc_add_rerun_option(cc_run_config *config, const char *option, const char *prefix, const char *value)
{
    char *word = cc_format("%s%s", prefix, value);

    cc_text_add_shell_word(&config->rerun_options, option);
    cc_text_add_shell_word(&config->rerun_options, word);
    free(word);
}

cc_status cc_check_backend_is_built(const cc_run_config *config, cc_error *err)
{
    CC_ASSERT(config->backend);
    return config->backend->worker
               ? CC_OK
               : cc_fail(err, CC_ERR_SYSTEM, "this collcheck was built without the %s backend",
                         config->backend->label.name);
}

void cc_build_free(cc_build *build)
{
    free(build->library);
    free(build->library_folder);
    free(build->launcher);
    free(build->prefix);
}

void cc_run_config_init(cc_run_config *config)
{
    /* Two calls, so that stale data and a restart show. */
    *config =
        (cc_run_config){.settings = {.seed = USUAL_SEED,
                                     .mode = CC_TOLERANCE,
                                     .repeat = 2,
                                     .patience = 1,
                                     .trials = CC_USUAL_TRIALS,
                                     .required = CC_USUALLY_REQUIRED},
                        .named_builds = json_object(),
                        .script = {.named = json_object(), .imports = json_array(), .paths = json_array()},
                        .shrink_seconds = -1,
                        .case_ids = json_array(),
                        .preloads = json_array(),
                        .tools = json_array(),
                        .environment = json_array(),
                        .may_differ = json_array(),
                        .defect_files = json_array()};
    config->selection.settings = &config->settings;
}

void cc_run_config_free(cc_run_config *config)
{
    free(config->selection.processes.at);
    free(config->selection.counts.at);
    free(config->selection.host_slots.at);
    free(config->selection.batch_sizes.at);
    free(config->selection.absent.at);
    cc_exclusions_free(&config->selection.without);
    json_decref(config->selection.algorithms);
    json_decref(config->case_ids);
    json_decref(config->preloads);
    json_decref(config->tools);
    json_decref(config->failed_proof);
    json_decref(config->environment);
    json_decref(config->may_differ);
    json_decref(config->defect_files);
    free(config->devices.at);
    free(config->launcher);
    free(config->out);
    cc_hosts_free(&config->hosts);
    free(config->ranks_per_host);
    free(config->control_address);
    json_decref(config->host_faults);
    json_decref(config->named_builds);
    cc_build_free(&config->build);
    json_decref(config->reruns);
    free(config->script.interpreter);
    free(config->script.variant);
    free(config->script.collective);
    json_decref(config->script.named);
    json_decref(config->script.imports);
    json_decref(config->script.paths);
    json_decref(config->explored_reruns);
    free(config->schedule);
    free(config->plugin);
    free(config->data_pattern);
    json_decref(config->data);
    cc_text_free(&config->command);
    cc_text_free(&config->program);
    cc_text_free(&config->rerun_options);
}

char *cc_command_with(const cc_run_config *config, const char *options)
{
    cc_text command = {0};

    cc_text_add(&command, "%s run %s", cc_text_string(&config->program), options);
    if (config->settings.seed != USUAL_SEED)
        cc_text_add(&command, " --seed %llu", (unsigned long long)config->settings.seed);
    if (config->rerun_options.length)
        cc_text_add(&command, " %s", cc_text_string(&config->rerun_options));
    cc_hosts_add_option(&config->hosts, &command);
    return command.bytes;
}

char *cc_rerun_command(const cc_run_config *config, const char *id)
{
    cc_text options = {0};

    cc_text_add(&options, "--case");
    cc_text_add_shell_word(&options, id);

    char *command = cc_command_with(config, options.bytes);
    cc_text_free(&options);
    return command;
}
