#include "harness/supervisor/job/launch.h"

#include "harness/supervisor/job/hostfile.h"
#include "harness/supervisor/job/rank_variables.h"
#include "reports/record/fields.h"
#include "support/assert.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/string_lists.h"
#include "synth/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *cc_own_launcher(const cc_backend_manifest *backend, const cc_build *build)
{
    const char *program = build->launcher ? build->launcher : backend->launcher_program;
    cc_text launcher = {0};

    CC_ASSERT(backend->launcher);
    cc_text_add_shell_word(&launcher, access(program, X_OK) == 0 ? program : basename(program));
    cc_text_add(&launcher, " -n {np}");
    return launcher.bytes;
}

char *cc_launcher_of(const cc_run_config *config)
{
    /* So that the library starts as a singleton, and looks for no scheduler. */
    if (config->only_asks)
        return cc_copy_string(
            "env -u SLURM_JOBID -u SLURM_JOB_ID -u SLURM_NODELIST -u SLURM_STEP_ID -u PBS_JOBID "
            "COLLCHECK_RANK=0 COLLCHECK_SIZE=1");
    if (config->launcher)
        return cc_copy_string(config->launcher);
    if (config->backend->launcher)
        return cc_own_launcher(config->backend, &config->build);
    if (config->backend->interpreter)
        return cc_copy_string("env COLLCHECK_FORK={np}");
    return cc_copy_string(
        "start() { i=0; while [ $i -lt {np} ]; do COLLCHECK_RANK=$i COLLCHECK_SIZE={np} \"$@\" & "
        "i=$((i + 1)); done; wait; }; start");
}

char *cc_fill_launcher(const char *launcher, int processes, const cc_hosts *used, const char *hostfile)
{
    cc_text script = {0};

    for (const char *rest = launcher; *rest;) {
        size_t length = strcspn(rest, "}") + 1;

        if (cc_starts_with(rest, "{np}"))
            cc_text_add(&script, "%d", processes);
        else if (cc_starts_with(rest, "{nodes}"))
            cc_text_add(&script, "%zu", used->count);
        else if (cc_starts_with(rest, "{hosts}"))
            cc_hosts_write(used, &script);
        else if (cc_starts_with(rest, "{hostfile}"))
            cc_text_add(&script, "%s", hostfile);
        else
            cc_text_append(&script, rest, length = 1);
        rest += length;
    }
    return script.bytes ? script.bytes : cc_copy_string("");
}

/* The launcher is shell text; the words after it reach it as arguments, unread by the shell. */
static cc_status add_script(cc_launch *launch, const cc_run_config *config, cc_job_spec spec,
                            const char *folder, cc_error *err)
{
    char *launcher = cc_launcher_of(config), *hostfile = cc_format("%s/hosts", folder);
    cc_hosts used = cc_hosts_of_job(&config->hosts, spec.processes, spec.placement);
    const cc_status status = used.count ? cc_replace_file(hostfile, cc_hostfile_write, &used, err) : CC_OK;

    char *script = cc_fill_launcher(launcher, spec.processes, &used, hostfile);
    cc_append_owned(launch->words, cc_format("%s \"$@\"", script));
    json_array_append_new(launch->words, json_string("launcher")); /* the script's $0 */
    cc_hosts_free(&used);
    free(script);
    free(hostfile);
    free(launcher);
    return status;
}

static void add_rank_environment(cc_launch *launch, const cc_run_config *config, const char *folder)
{
    json_t *defaults = json_array(), *settings = json_array();

    cc_add_inherited_settings(config, defaults, settings);
    if (json_array_size(defaults)) {
        json_array_append_new(launch->words, json_string("sh"));
        cc_append_owned(launch->words,
                        cc_path_beside_program(CC_LIBEXEC_FROM_BIN "/launchers/with-defaults"));
        json_array_extend(launch->words, defaults);
        json_array_append_new(launch->words, json_string("--"));
    }
    json_array_extend(settings, config->environment);
    cc_add_loader_settings(config, launch->preloads, folder, settings);
    if (json_array_size(settings))
        json_array_append_new(launch->words, json_string("env"));
    json_array_extend(launch->words, settings);
    json_array_extend(settings, defaults);
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const char *setting = cc_json_text_at(settings, i);

        json_array_append_new(launch->forwarded, json_stringn(setting, strcspn(setting, "=")));
    }
    json_decref(defaults);
    json_decref(settings);
}

/* For hosts that may not have the file. It goes in hexadecimal, since XML need not be UTF-8. */
static void enclose_schedule(const char *word, json_t *adapter)
{
    static const char digits[] = "0123456789abcdef";
    const char *part = cc_schedule_part(word);
    char *path = cc_format("%.*s", (int)(part - word), word);
    FILE *file = fopen(path, "re");
    cc_text hex = {0};

    for (int byte; file && (byte = getc_unlocked(file)) != EOF;)
        cc_text_append(&hex, (const char[]){digits[byte >> 4], digits[byte & 0xF]}, 2);
    if (hex.length && !ferror(file))
        json_object_update_new(
            adapter, json_pack("{ss ss}", CC_KEY_SCHEDULE_HEX, hex.bytes, CC_KEY_SCHEDULE_PART, part));
    if (file)
        fclose(file);
    cc_text_free(&hex);
    free(path);
}

json_t *cc_describe_script(const cc_run_config *config)
{
    json_t *script = json_pack("{ss* sO sO sb}", CC_KEY_BACKEND, config->backend->variant, "import",
                               config->script.imports, "python-path", config->script.paths, CC_KEY_IS_LOSSY,
                               cc_is_lossy(&config->settings));

    json_object_update(script, config->script.named);

    json_t *valid = cc_json_valid_copy(script);
    json_decref(script);
    return valid;
}

static json_t *describe_adapter(const cc_run_config *config, const char *folder)
{
    const char *word = config->schedule ? config->schedule : config->plugin;
    json_t *adapter = json_pack("{sb sb sO*}", CC_KEY_ROUNDS, config->rounds, CC_KEY_REPRODUCIBLE,
                                config->reproducible, CC_KEY_DATA, config->data),
           *text = word ? json_string(word) : NULL;

    json_t *devices = json_array();
    for (size_t i = 0; i < config->devices.count; i++)
        json_array_append_new(devices, json_integer((json_int_t)config->devices.at[i]));
    json_object_update_new(
        adapter, json_pack("{so sb}", CC_KEY_DEVICES, devices, CC_KEY_SHARE_DEVICE, config->share_device));
    if (config->backend->interpreter)
        json_object_set_new(adapter, CC_KEY_PYTHON, cc_describe_script(config));
    /* A path that is not UTF-8 cannot travel as JSON. */
    if (word && !text) {
        char *link = cc_plain_path(word, folder, CC_ADAPTER_LINK);

        text = json_string(link);
        free(link);
    }
    json_object_set_new(adapter, config->schedule ? CC_KEY_SCHEDULE : CC_KEY_PLUGIN, text);
    if (!folder && config->schedule && *config->schedule == '/')
        enclose_schedule(config->schedule, adapter);
    return adapter;
}

/* Other hosts do not have the job's folder. */
static const char *shared_folder(const cc_run_config *config, const char *folder)
{
    return config->control_address ? NULL : folder;
}

cc_status cc_launch_prepare_program(cc_launch *launch, const cc_run_config *config, cc_job_spec spec,
                                    const char *folder, const char *program, cc_error *err)
{
    const char *shared = shared_folder(config, folder);

    *launch = (cc_launch){.words = json_pack("[ss]", "/bin/sh", "-c"),
                          .environment = cc_launcher_environment(config, shared, spec.survives),
                          .preloads = cc_preloads_of(config, shared),
                          .forwarded = json_pack("[s]", "LD_PRELOAD")};

    const cc_status status = add_script(launch, config, spec, folder, err);
    add_rank_environment(launch, config, shared);
    if (!config->backend->interpreter) {
        cc_append_owned(launch->words, cc_plain_path(program, shared, CC_WORKER_LINK));
        return status;
    }
    /* The worker runs a reproducer too. An interpreter finds its packages by its own path, so it gets no
     * link. */
    cc_append_owned(launch->words, cc_copy_string(cc_interpreter_of(config)));
    cc_append_owned(launch->words, cc_copy_string(config->backend->worker));
    if (program != config->backend->worker)
        cc_append_owned(launch->words, cc_copy_string(program));
    return status;
}

cc_status cc_launch_prepare(cc_launch *launch, const cc_run_config *config, cc_job_spec spec,
                            const char *folder, const char *address, cc_error *err)
{
    const char *worker = config->backend->worker;
    cc_status status = cc_check_backend_is_built(config, err);

    *launch = (cc_launch){0};
    if (status == CC_OK && access(worker, config->backend->interpreter ? R_OK : X_OK) != 0)
        status = cc_fail(err, CC_ERR_SYSTEM, "cannot run the worker %s: %s", worker, strerror(errno));
    if (status == CC_OK)
        status = cc_launch_prepare_program(launch, config, spec, folder, worker, err);
    if (status != CC_OK)
        return status;
    launch->adapter = describe_adapter(config, shared_folder(config, folder));
    cc_append_owned(launch->words, cc_copy_string(address));
    return CC_OK;
}

void cc_launch_free(cc_launch *launch)
{
    json_decref(launch->words);
    json_decref(launch->environment);
    json_decref(launch->preloads);
    json_decref(launch->forwarded);
    json_decref(launch->adapter);
}
