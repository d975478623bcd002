#include "harness/supervisor/reproducer/commands.h"

#include "harness/supervisor/job/rank_variables.h"
#include "harness/supervisor/reproducer/forcing.h"
#include "harness/symbols/debug_info.h"
#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/secrets.h"
#include "support/string_lists.h"

#include <stdlib.h>
#include <unistd.h>

#define PREFIX "{prefix}"

/* A new array. A plain program lacks the callbacks of an instrumented preload, which a worker has. */
static json_t *tools_for_program(const cc_run_config *config)
{
    json_t *tools = json_copy(config->tools), *preloads = cc_preloads_of(config, NULL);
    bool is_instrumented = false;

    cc_add_preloads_of_settings(config, preloads);
    for (size_t i = 0; i < json_array_size(preloads); i++) {
        cc_debug_info *info = cc_debug_info_open(cc_json_text_at(preloads, i));

        is_instrumented |= cc_imports(info, "__sanitizer_cov_trace_");
        cc_debug_info_close(info);
    }
    if (is_instrumented) {
        char *folder = cc_path_beside_program("../lib"), *final = cc_final_path(folder),
             *stub = cc_format("%s/libcollcheck_coverage.so.1", final);

        cc_add_path(tools, stub);
        free(stub);
        free(final);
        free(folder);
    }
    json_decref(preloads);
    return tools;
}

cc_program_launch cc_program_launch_of(const cc_finding_to_report *finding, const cc_case *c)
{
    static char no_launcher[] = "";
    const cc_run_config *config = finding->config;
    const cc_program_interface *interface = cc_program_interface_named(config->backend->reproducer.interface);
    cc_program_launch launch = {*config,
                                {.processes = c->pattern.size, .placement = c->placement},
                                cc_hosts_of_job(&config->hosts, c->pattern.size, c->placement)};

    launch.config.environment = json_copy(config->environment);
    launch.config.tools = tools_for_program(config);
    cc_add_forcing_settings(&config->backend->reproducer,
                            cc_json_get_text(json_object_get(finding->run, CC_KEY_LIBRARY), CC_KEY_NAME), c,
                            launch.config.environment);
    if (interface && interface->starts_ranks)
        launch.config.launcher = no_launcher;
    if (interface && interface->write_script && !config->backend->launcher)
        launch.config.launcher = NULL;
    return launch;
}

void cc_program_launch_free(cc_program_launch *launch)
{
    json_decref(launch->config.environment);
    json_decref(launch->config.tools);
    cc_hosts_free(&launch->hosts);
}

/* Is the program that the command names below the prefix there? */
static bool is_installed(const char *command, const char *prefix)
{
    const char *mark = strstr(command, PREFIX "/"), *below = mark ? mark + strlen(PREFIX) : "";
    char *path = cc_format("%s%.*s", prefix, (int)strcspn(below, " "), below);
    const bool is_there = access(path, X_OK) == 0;

    free(path);
    return is_there;
}

static json_t *with_prefix(const char *command, const char *prefix)
{
    cc_text word = {0}, whole = {0};

    cc_text_add_shell_word(&word, prefix);
    for (const char *mark; (mark = strstr(command, PREFIX)); command = mark + strlen(PREFIX))
        cc_text_add(&whole, "%.*s%s", (int)(mark - command), command, word.bytes);
    cc_text_add(&whole, "%s", command);

    json_t *text = json_string_nocheck(cc_text_string(&whole));
    cc_text_free(&word);
    cc_text_free(&whole);
    return text;
}

json_t *cc_compilers_for(const cc_run_config *config)
{
    const char *own = config->backend->reproducer.compiler;
    json_t *compilers = json_array();

    for (size_t i = 0; i < json_array_size(config->build.prefix_compilers); i++) {
        const char *command = cc_json_text_at(config->build.prefix_compilers, i);

        if (is_installed(command, config->build.prefix))
            json_array_append_new(compilers, with_prefix(command, config->build.prefix));
    }
    /* The worker was built by this one, and fits the prefix too. */
    json_array_append_new(compilers, json_string(own ? own : "cc"));
    return compilers;
}

char *cc_build_command(const cc_run_config *config, const char *compiler, const cc_program *program,
                       const char *name)
{
    const char *libraries = config->backend->reproducer.libraries;

    return cc_format("%s %s.c -o %s%s%s%s%s", compiler, name, name, program->has_threads ? " -pthread" : "",
                     libraries ? " " : "", libraries ? libraries : "", program->needs_libm ? " -lm" : "");
}

static bool is_read_by(const cc_backend_manifest *backend, const char *name)
{
    return cc_starts_with(name, "LD_") || cc_has_listed_prefix(backend->recorded, name) ||
           cc_has_listed_prefix(backend->compared, name);
}

/* Those of the user's variables that the library reads, which the launcher got too. */
static json_t *inherited_settings(const cc_backend_manifest *backend, const json_t *run, const json_t *own)
{
    json_t *recorded = json_object_get(run, CC_KEY_ENVIRONMENT), *settings = json_array();

    for (void *at = json_object_iter(recorded); at; at = json_object_iter_next(recorded, at)) {
        const char *name = json_object_iter_key(at), *value = getenv(name);

        if (value && is_read_by(backend, name) && !cc_value_in_settings(own, name))
            cc_append_owned(settings, cc_format("%s=%s", name, value));
    }
    return settings;
}

static void add_settings(cc_text *command, const json_t *settings)
{
    if (json_array_size(settings))
        cc_text_add_item(command, " ", "env");
    for (size_t i = 0; i < json_array_size(settings); i++) {
        cc_note_setting(cc_json_text_at(settings, i));
        cc_text_add_shown_word(command, cc_json_text_at(settings, i));
    }
}

/* Those that collcheck handed to other hosts, where the ranks really had them all alike. */
static json_t *handed_on(const cc_run_config *config, const json_t *run)
{
    json_t *ours = json_array(), *settings = json_array();

    cc_add_inherited_settings(config, ours, ours);
    for (size_t i = 0; i < json_array_size(ours); i++) {
        const char *setting = cc_json_text_at(ours, i);
        char *name = cc_name_of_setting(setting);

        if (cc_starts_with(name, "LD_") ||
            (is_read_by(config->backend, name) &&
             !cc_json_lists(json_object_get(run, CC_KEY_DIFFERING_VARIABLES), name) &&
             cc_json_is(json_object_get(run, CC_KEY_ENVIRONMENT), name, getenv(name))))
            json_array_append(settings, json_array_get(ours, i));
        free(name);
    }
    json_decref(ours);
    return settings;
}

/* A program that was built for an installation loads its library by itself. */
static json_t *settings_of_ranks(const cc_program_launch *launch, const json_t *run, const char *compiler)
{
    cc_run_config config = launch->config;
    const bool is_built_for_it = config.build.prefix ? strstr(compiler, config.build.prefix) != NULL
                                                     : config.build.library_folder != NULL;
    json_t *settings = handed_on(&config, run);

    json_array_extend(settings, config.environment);
    if (is_built_for_it) {
        config.build.placeholder = NULL;
        config.build.library = NULL;
    }

    json_t *preloads = cc_preloads_of(&config, NULL);
    cc_add_loader_settings(&config, preloads, NULL, settings);
    json_decref(preloads);
    return settings;
}

/* What collcheck's own launches have as variables. */
static void add_launcher_options(const cc_run_config *config, const json_t *run, cc_text *command)
{
    const cc_reproducer_manifest *manifest = &config->backend->reproducer;
    const char *library = cc_json_get_text(json_object_get(run, CC_KEY_LIBRARY), CC_KEY_NAME);
    const char *options[] = {cc_json_get_text(manifest->launcher_options, library),
                             geteuid() ? "" : cc_json_get_text(manifest->root_options, library)};

    for (size_t i = 0; (!config->launcher || config->made_launcher) && i < CC_COUNT_OF(options); i++)
        if (*options[i])
            cc_text_add_item(command, " ", "%s", options[i]);
}

/* Empty for a program that starts its own ranks. The caller frees it. */
static char *launcher_for(const cc_program_launch *launch, const cc_program *program)
{
    if (program->is_script && !launch->config.backend->launcher)
        return cc_format("torchrun --standalone --nproc-per-node %d", launch->spec.processes);

    char *pattern = cc_launcher_of(&launch->config),
         *launcher = cc_fill_launcher(pattern, launch->spec.processes, &launch->hosts, "HOSTFILE");
    free(pattern);
    return launcher;
}

char *cc_run_command(const cc_program_launch *launch, const json_t *run, const char *compiler,
                     const cc_program *program, const char *name)
{
    const cc_backend_manifest *backend = launch->config.backend;
    char *launcher = launcher_for(launch, program);
    const bool sets_after_launcher = *launcher && !program->is_script;
    json_t *own = settings_of_ranks(launch, run, program->is_script ? "" : compiler),
           *inherited = inherited_settings(backend, run, own);
    cc_text command = {0};

    if (!sets_after_launcher)
        json_array_extend(inherited, own);
    add_settings(&command, inherited);
    if (*launcher)
        cc_text_add_item(&command, " ", "%s", launcher);
    if (sets_after_launcher) {
        add_launcher_options(&launch->config, run, &command);
        add_settings(&command, own);
    }
    if (program->is_script)
        cc_text_add_item(&command, " ", "%s%s.py", backend->launcher ? "python3 " : "", name);
    else
        cc_text_add_item(&command, " ", "./%s", name);

    char *safe = cc_safe_message(command.bytes);
    cc_text_free(&command);
    json_decref(own);
    json_decref(inherited);
    free(launcher);
    return safe;
}
