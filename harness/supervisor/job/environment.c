#include "harness/supervisor/job/environment.h"

#include "harness/backends/launcher_env.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/string_lists.h"

#include <stdlib.h>
#include <unistd.h>

/* Each setting is added unless the user's environment has that variable. */
static void add_defaults(json_t *environment, const json_t *settings)
{
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const char *setting = cc_json_text_at(settings, i);
        char *name = cc_name_of_setting(setting);

        if (!getenv(name))
            json_array_append_new(environment, json_string(setting));
        free(name);
    }
}

/* --launcher can name any of them, and each ignores the others' variables. So a job gets those of all
 * launchers, unless it has none. */
static size_t launchers_to_serve(const cc_run_config *config)
{
    return config->launcher || config->backend->launcher ? config->manifests->launcher_count : 0;
}

/* What lets a launcher start as root, or with more ranks than cores. */
static json_t *convenient_environment(const cc_run_config *config)
{
    json_t *environment = json_array();

    for (size_t i = 0; i < launchers_to_serve(config); i++) {
        add_defaults(environment, config->manifests->launchers[i].environment.always);
        if (!config->launcher || config->made_launcher)
            add_defaults(environment, config->manifests->launchers[i].environment.own_launcher);
    }
    return environment;
}

json_t *cc_launcher_environment(const cc_run_config *config, const char *folder, bool survives)
{
    json_t *environment = convenient_environment(config);

    /* After sbatch --export=NONE, srun would hand on none of it. */
    for (size_t i = 0; i < CC_COUNT_OF(cc_export_variables); i++)
        if (getenv(cc_export_variables[i]))
            cc_append_owned(environment, cc_format("%s=ALL", cc_export_variables[i]));
    /* A killed job cannot remove its files, so they go where the reaper will. */
    if (folder)
        cc_append_owned(environment, cc_format("TMPDIR=%s", folder));
    for (size_t i = 0; i < launchers_to_serve(config); i++) {
        const cc_launcher_manifest *launcher = &config->manifests->launchers[i];

        for (size_t k = 0; folder && k < json_array_size(launcher->environment.scratch); k++) {
            const char *name = cc_json_text_at(launcher->environment.scratch, k);

            if (!getenv(name))
                cc_append_owned(environment, cc_format("%s=%s", name, folder));
        }
        if (config->only_asks)
            json_array_extend(environment, launcher->environment.no_launcher);
        if (survives)
            json_array_extend(environment, launcher->environment.survival);
    }
    return environment;
}

/* The last value that --env gives the variable, or else ours, or else "". */
static const char *value_in_ranks(const cc_run_config *config, const char *name)
{
    const char *given = cc_value_in_settings(config->environment, name),
               *value = given ? given : getenv(name);

    return value ? value : "";
}

json_t *cc_preloads_of(const cc_run_config *config, const char *folder)
{
    json_t *preloads = json_array(), *named = json_array();

    json_array_extend(named, config->tools);
    json_array_extend(named, config->preloads);
    for (size_t i = 0; i < json_array_size(named); i++)
        cc_append_owned(preloads,
                        cc_plain_path(cc_json_text_at(named, i), folder, CC_FIRST_PRELOAD_LINK + i));
    json_decref(named);
    if (config->build.library)
        cc_append_owned(preloads, cc_plain_path(config->build.library, folder, CC_LIBRARY_LINK));
    return preloads;
}

void cc_add_preloads_of_settings(const cc_run_config *config, json_t *preloads)
{
    const char *given = cc_value_in_settings(config->environment, "LD_PRELOAD");
    char *copy = cc_copy_string(given ? given : ""), *rest = copy;

    for (const char *entry; (entry = strsep(&rest, ": "));)
        if (*entry)
            json_array_append_new(preloads, cc_json_text(entry));
    free(copy);
}

static void add_search_path(const cc_run_config *config, const char *name, const json_t *paths,
                            json_t *settings)
{
    const char *others = value_in_ranks(config, name);
    cc_text value = {0};

    for (size_t i = 0; i < json_array_size(paths); i++)
        cc_text_add_item(&value, ":", "%s", cc_json_text_at(paths, i));
    if (value.length)
        cc_append_owned(settings, cc_format("%s=%s%s%s", name, value.bytes, *others ? ":" : "", others));
    cc_text_free(&value);
}

void cc_add_loader_settings(const cc_run_config *config, const json_t *preloads, const char *folder,
                            json_t *settings)
{
    json_t *folders = json_array();

    if (config->build.library_folder)
        cc_append_owned(folders, cc_plain_path(config->build.library_folder, folder, CC_LIBRARY_FOLDER_LINK));
    if (config->build.placeholder)
        cc_append_owned(folders, cc_plain_path(config->build.placeholder, folder, CC_PLACEHOLDER_LINK));
    add_search_path(config, "LD_PRELOAD", preloads, settings);
    add_search_path(config, "LD_LIBRARY_PATH", folders, settings);
    json_decref(folders);
}

static void record_setting(json_t *object, const char *setting)
{
    const char *value = strchr(setting, '=');
    char *name = cc_name_of_setting(setting);

    cc_json_set_text(object, name, value ? value + 1 : "");
    free(name);
}

/* By any backend's manifest, since one library can run on another, or be started by its launcher. */
static bool is_recorded(const cc_manifests *manifests, const char *setting)
{
    for (size_t i = 0; i < manifests->backend_count; i++)
        if (cc_has_listed_prefix(manifests->backends[i].recorded, setting))
            return true;
    return cc_starts_with(setting, "LD_PRELOAD=") || cc_starts_with(setting, "LD_LIBRARY_PATH=");
}

json_t *cc_relevant_environment(const cc_run_config *config)
{
    json_t *object = json_object(), *ours = convenient_environment(config);

    for (char **setting = environ; *setting; setting++)
        if (is_recorded(config->manifests, *setting))
            record_setting(object, *setting);
    json_array_extend(ours, config->environment);
    for (size_t i = 0; i < json_array_size(ours); i++)
        record_setting(object, cc_json_text_at(ours, i));
    json_decref(ours);
    return object;
}
