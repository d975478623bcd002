#include "harness/cli/subject.h"

#include "support/memory.h"
#include "synth/source.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REPRODUCIBLE, PLUGIN };

static const cc_label adapters[] = {
    [REPRODUCIBLE] = {"reproducible", "collcheck's correctly rounded sums, over another backend's messages",
                      NULL},
    [PLUGIN] = {"plugin", "plugin:LIB.so: your own collectives, over another backend", NULL},
};

cc_table cc_backend_values(const cc_manifests *manifests)
{
    const size_t count = manifests->backend_count + CC_COUNT_OF(adapters);
    cc_label *labels = cc_alloc(count, sizeof *labels);

    for (size_t i = 0; i < manifests->backend_count; i++)
        labels[i] = manifests->backends[i].label;
    memcpy(labels + manifests->backend_count, adapters, sizeof adapters);
    return (cc_table){"backend", labels, count, sizeof *labels};
}

static cc_status set_plugin(cc_run_config *config, const char *path, cc_error *err)
{
    if (!*path)
        return cc_fail(err, CC_ERR_INPUT, "name the plugin's file, as in plugin:./mine.so");
    free(config->plugin);
    config->plugin = cc_absolute_path(path);
    cc_add_rerun_option(config, "--backend", "plugin:", config->plugin);
    if (*config->plugin == '/' && access(path, R_OK) != 0)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    return CC_OK;
}

static cc_status set_variant(cc_run_config *config, const cc_backend_manifest *backend, const char *name,
                             cc_error *err)
{
    if (!backend || !backend->variants || !*name)
        return cc_fail(err, CC_ERR_INPUT, "%s",
                       *name ? "that backend takes nothing after a ':'" : "a name must follow the ':'");
    free(config->script.variant);
    config->script.variant = cc_copy_string(name);
    for (char *letter = config->script.variant; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return CC_OK;
}

cc_status cc_set_backend(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    const cc_manifests *manifests;
    int index = 0;

    if (cc_starts_with(value, "plugin:"))
        return set_plugin(config, value + strlen("plugin:"), err);

    cc_status status = cc_load_manifests(&manifests, err);
    if (status != CC_OK)
        return status;

    const cc_table values = cc_backend_values(manifests);
    const char *colon = strchr(value, ':');
    char *name = cc_format("%.*s", (int)strcspn(value, ":"), value);
    status = cc_table_find(&values, name, &index, err);
    free((void *)values.rows);
    free(name);
    if (status == CC_OK && colon)
        status =
            set_variant(config, (size_t)index < manifests->backend_count ? &manifests->backends[index] : NULL,
                        colon + 1, err);
    if (status != CC_OK)
        return status;
    if ((size_t)index == manifests->backend_count + PLUGIN)
        return set_plugin(config, "", err);
    if ((size_t)index == manifests->backend_count + REPRODUCIBLE)
        config->reproducible = true;
    else
        config->backend = &manifests->backends[index];
    cc_add_rerun_option(config, "--backend", "", value);
    return CC_OK;
}

cc_status cc_set_schedule(void *target, const char *value, cc_error *err)
{
    cc_run_config *config = target;
    const cc_generator *generator;
    const cc_status status = cc_schedule_source(value, &generator, err);

    if (config->schedule)
        return cc_fail(err, CC_ERR_INPUT, "a run takes one schedule");
    config->schedule =
        generator ? cc_copy_string(cc_generator_label(generator)->name) : cc_absolute_path(value);
    cc_add_rerun_option(config, "--schedule", "", config->schedule);
    return status;
}
