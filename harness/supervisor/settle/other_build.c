#include "harness/supervisor/settle/steps.h"

#include "harness/supervisor/job/probe.h"
#include "harness/supervisor/settle/installations.h"
#include "support/json.h"

#include <errno.h>
#include <stdlib.h>

/* `path` is the library, or a folder above it. */
static cc_status find_library(const cc_backend_manifest *backend, const char *path, cc_build *build,
                              cc_error *err)
{
    char *inside = cc_find_under(path, backend->other_build.library_pattern, NULL);

    build->library = realpath(inside ? inside : path, NULL);
    free(inside);
    return build->library ? CC_OK : cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
}

/* Naming a build of a library chooses its backend, but the default one's overrides no choice. */
static cc_status choose_backend(cc_run_config *config, cc_error *err)
{
    const char *name;
    json_t *path;

    json_object_foreach (config->named_builds, name, path) {
        const cc_backend_manifest *named = cc_backend_named(config->manifests, name);

        if (!named || !(named->other_build.library_pattern || named->other_build.installations))
            return cc_fail(err, CC_ERR_INPUT, "--%s: no manifest says how to find another build", name);
        if (!named->is_default && named != config->backend) {
            config->backend = named;
            cc_add_rerun_option(config, "--backend", "", name);
        }
    }
    json_object_foreach (config->named_builds, name, path) {
        const cc_backend_manifest *named = cc_backend_named(config->manifests, name);

        if (named != config->backend)
            return cc_fail(err, CC_ERR_INPUT,
                           "the %s backend uses no %s, so it takes no --%s; --launcher names a launcher",
                           config->backend->label.name, named->library, name);
    }
    return CC_OK;
}

cc_status cc_settle_build(cc_run_config *config, cc_error *err)
{
    cc_status status = choose_backend(config, err);
    const cc_backend_manifest *backend = config->backend;
    const char *path = cc_json_get_text(config->named_builds, backend->label.name);

    if (status != CC_OK || !*path || (status = cc_check_backend_is_built(config, err)) != CC_OK)
        return status;
    status = backend->other_build.installations ? cc_choose_installation(config, path, err)
                                                : find_library(backend, path, &config->build, err);
    if (status == CC_OK)
        status = cc_check_library(config, NULL, err);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "--%s", backend->label.name);
}
