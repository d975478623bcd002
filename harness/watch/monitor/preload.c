/* Gets the shim, and the way to the monitor, into every rank's environment. */
#include "harness/watch/monitor/watch.h"

#include "harness/backends/manifest.h"
#include "harness/runtime/address.h"
#include "harness/watch/monitor/forwarding.h"
#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"

#include <errno.h>
#include <stdlib.h>

/* Ours goes first. */
static void prepend(json_t *environment, const char *name, const char *value)
{
    const char *others = getenv(name);
    char *setting = cc_format("%s=%s%s%s", name, value, others && *others ? ":" : "", others ? others : "");

    json_array_append_new(environment, json_string_nocheck(setting));
    free(setting);
}

/* A setting on the command line, as with env or mpirun -x, would hide ours. */
static void join_own_preloads(json_t *words, const char *shim)
{
    for (size_t i = 1; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));

        if (cc_starts_with(word, "LD_PRELOAD=")) {
            char *both = cc_format("LD_PRELOAD=%s:%s", shim, word + strlen("LD_PRELOAD="));

            json_array_set_new(words, i, json_string_nocheck(both));
            free(both);
        }
    }
}

/* A backend that is absent from this build has no plugin. */
static void name_profiler(const cc_profiler_search *search, json_t *environment)
{
    char *other = cc_other_profiler(search), *setting = cc_format("%s=%s", search->variable, search->file);

    if (!other && cc_is_regular_file(search->file))
        json_array_append_new(environment, json_string_nocheck(setting));
    free(setting);
    free(other);
}

cc_status cc_watch_launch(const cc_watch_config *config, const char *folder, const char *address,
                          const char *secret, json_t **words, json_t **environment, cc_error *err)
{
    char *relative = cc_path_beside_program(CC_LIBEXEC_FROM_BIN "/" CC_SHIM_FILE),
         *path = realpath(relative, NULL);
    const cc_manifests *manifests = NULL;
    const cc_status status =
        path ? cc_load_manifests(&manifests, err)
             : cc_fail(err, CC_ERR_SYSTEM, "cannot find %s: %s", relative, strerror(errno));
    char *shim = cc_plain_path(path ? path : "", folder, 0);

    *words = json_copy(config->words);
    *environment = json_pack("[o]", json_sprintf(CC_WATCH_VARIABLE "=%s", address));
    if (*secret)
        json_array_append_new(*environment, json_sprintf(CC_SECRET_VARIABLE "=%s", secret));
    prepend(*environment, "LD_PRELOAD", shim);
    /* Otherwise a program built with ASan refuses any preload. */
    prepend(*environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    join_own_preloads(*words, shim);
    for (size_t i = 0; status == CC_OK && i < manifests->backend_count; i++)
        if (manifests->backends[i].profiler.variable)
            name_profiler(&manifests->backends[i].profiler, *environment);
    if (status == CC_OK)
        cc_forward_settings(manifests, *secret, *words, *environment);
    free(shim);
    free(path);
    free(relative);
    return status;
}
