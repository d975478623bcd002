#include "harness/supervisor/job/rank_variables.h"

#include "harness/supervisor/job/environment.h"
#include "harness/supervisor/job/routes.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/secrets.h"
#include "support/string_lists.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_per_host(const cc_manifests *manifests, const char *name)
{
    for (size_t i = 0; i < manifests->backend_count; i++)
        if (cc_has_listed_prefix(manifests->backends[i].compared, name) &&
            cc_has_listed_pattern(manifests->backends[i].per_host, name))
            return true;
    return false;
}

/* They go on the launcher's command line, which is no place for a secret. A scheduler sets each host's
 * devices itself. */
static bool is_handed_on(const cc_run_config *config, const char *name, const char *setting)
{
    bool is_wanted = strcmp(name, "LD_LIBRARY_PATH") == 0 || strcmp(name, "LD_PRELOAD") == 0;

    for (size_t i = 0; i < config->manifests->backend_count; i++)
        is_wanted |= cc_has_listed_prefix(config->manifests->backends[i].compared, name);
    return is_wanted && !name[strspn(name, CC_ALPHANUMERIC "_")] && !cc_holds_secret(setting) &&
           !cc_has_listed_pattern(config->may_differ, name) &&
           !(cc_allocated_hosts() && is_per_host(config->manifests, name));
}

/* The user's own launcher may set any variable on purpose, and a host knows its own devices and folders. */
static bool is_only_default(const cc_run_config *config, const char *name)
{
    return !config->made_launcher || strcmp(name, "LD_LIBRARY_PATH") == 0 ||
           is_per_host(config->manifests, name);
}

void cc_add_inherited_settings(const cc_run_config *config, json_t *defaults, json_t *settings)
{
    const bool holds_back = config->control_address && config->launcher && !strstr(config->launcher, "srun");

    for (char **setting = environ; holds_back && *setting; setting++) {
        char *name = cc_name_of_setting(*setting);

        if (strchr(*setting, '=') && is_handed_on(config, name, *setting))
            json_array_append_new(is_only_default(config, name) ? defaults : settings,
                                  json_string_nocheck(*setting));
        free(name);
    }
}

/* A backend that needs a launcher runs on the default one's library. */
json_t *cc_compared_prefixes(const cc_run_config *config)
{
    json_t *prefixes = json_array();

    json_array_extend(prefixes, config->backend->compared);
    if (config->backend->launcher &&
        config->backend->compared != config->manifests->default_backend->compared)
        json_array_extend(prefixes, config->manifests->default_backend->compared);
    /* On one host they are ours, with links in a folder that is new in every run. */
    if (config->control_address) {
        json_array_append_new(prefixes, json_string("LD_PRELOAD"));
        json_array_append_new(prefixes, json_string("LD_LIBRARY_PATH"));
    }
    return prefixes;
}

static void describe_rank(const json_t *hello, const char *name, cc_text *text)
{
    const json_t *value = json_object_get(json_object_get(hello, CC_KEY_ENVIRONMENT), name);

    cc_text_add_item(text, ", and ", "%s%.200s%s on rank %lld on %s", json_is_string(value) ? "'" : "",
                     json_is_string(value) ? json_string_value(value)
                     : value               ? "set"
                                           : "not set",
                     json_is_string(value) ? "'" : "", cc_json_get_integer(hello, CC_KEY_PROCESS),
                     cc_json_get_text(hello, CC_KEY_HOST));
}

static cc_status refuse(const json_t *first, const json_t *other, const char *name, cc_error *err)
{
    const bool in_order =
        cc_json_get_integer(first, CC_KEY_PROCESS) < cc_json_get_integer(other, CC_KEY_PROCESS);
    cc_text text = {0};

    describe_rank(in_order ? first : other, name, &text);
    describe_rank(in_order ? other : first, name, &text);

    char *own = cc_format("%s=%s", name, getenv(name) ? getenv(name) : "");
    cc_fail(err, CC_ERR_SYSTEM, "%s is %s. %s, or allow it with --may-differ %s", name, text.bytes,
            cc_holds_secret(own)
                ? "collcheck puts no secret on a command line. Set it in each host's profile, pass it by "
                  "name in --launcher"
                : "Give every rank one value with --env",
            name);
    free(own);
    cc_text_free(&text);
    return CC_ERR_SYSTEM;
}

/* Whether the ranks loaded one library, such as libucp, from two files. */
static bool load_apart(const json_t *first, const json_t *other)
{
    const json_t *ours = json_object_get(first, CC_KEY_LIBRARIES),
                 *theirs = json_object_get(other, CC_KEY_LIBRARIES);

    for (size_t i = 0; i < json_array_size(ours); i++) {
        const char *path = cc_json_get_text(json_array_get(ours, i), CC_KEY_PATH);
        bool has_namesake = false, has_it = false;

        for (size_t k = 0; k < json_array_size(theirs); k++) {
            const char *their = cc_json_get_text(json_array_get(theirs, k), CC_KEY_PATH);

            has_it |= strcmp(path, their) == 0;
            has_namesake |= strncmp(basename(path), basename(their), strcspn(basename(path), ".") + 1) == 0;
        }
        if (has_namesake && !has_it)
            return true;
    }
    return false;
}

/* Launchers add their own folders to the search path on other hosts, so only its effect counts. */
static bool may_differ(const cc_run_config *config, const json_t *first, const json_t *other,
                       const char *name)
{
    return cc_has_listed_pattern(config->may_differ, name) || is_per_host(config->manifests, name) ||
           (strcmp(name, "LD_LIBRARY_PATH") == 0 && !load_apart(first, other));
}

cc_status cc_compare_variables(const cc_run_config *config, const json_t *first, const json_t *other,
                               json_t *differing, cc_error *err)
{
    json_t *const sides[] = {json_object_get(first, CC_KEY_ENVIRONMENT),
                             json_object_get(other, CC_KEY_ENVIRONMENT)};
    const char *name;
    json_t *value;

    for (int side = 0; side < 2; side++) {
        json_object_foreach (sides[side], name, value) {
            if (json_equal(value, json_object_get(sides[!side], name)))
                continue;
            if (!may_differ(config, first, other, name))
                return refuse(first, other, name, err);
            cc_json_add_once(differing, json_string(name));
        }
    }
    return CC_OK;
}

json_t *cc_environment_of_rank(const cc_run_config *config, const json_t *hello)
{
    json_t *environment = cc_relevant_environment(config), *prefixes = cc_compared_prefixes(config),
           *had = json_object_get(hello, CC_KEY_ENVIRONMENT), *value;
    const char *name;
    void *next;

    json_object_foreach_safe (environment, next, name, value) {
        if (had && cc_has_listed_prefix(prefixes, name) && !json_object_get(had, name))
            json_object_del(environment, name);
    }
    /* A host's own devices and the job's own folders would differ in every run. */
    json_object_foreach (had, name, value) {
        if (json_is_string(value) &&
            (json_object_get(environment, name) || !is_per_host(config->manifests, name)))
            json_object_set(environment, name, value);
    }
    json_decref(prefixes);
    return environment;
}
