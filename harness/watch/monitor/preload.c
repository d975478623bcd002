/* Gets the shim, and the way to the monitor, into every rank's environment. */
#include "harness/watch/monitor/watch.h"

#include "harness/backends/manifest.h"
#include "harness/runtime/address.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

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

static bool matches_any(const json_t *patterns, const char *name)
{
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (fnmatch(cc_json_text_at(patterns, i), name, 0) == 0)
            return true;
    return false;
}

/* The file that the shell would run, without links; or else the name. The caller frees it. */
static char *file_of(const char *program)
{
    const char *path = strchr(program, '/') ? NULL : getenv("PATH");
    char *folders = path ? cc_copy_string(path) : NULL, *rest = folders, *file = NULL;

    for (const char *folder; !file && (folder = strsep(&rest, ":"));) {
        char *candidate = cc_format("%s/%s", *folder ? folder : ".", program);

        file = access(candidate, X_OK) == 0 ? cc_final_path(candidate) : NULL;
        free(candidate);
    }
    free(folders);
    return file ? file : cc_final_path(program);
}

static bool is_beside(const char *file, const char *companion)
{
    char *path = companion ? cc_format("%.*s%s", (int)(basename(file) - file), file, companion) : NULL;
    const bool is_there = path && cc_is_regular_file(path);

    free(path);
    return is_there;
}

/* Every MPI has an mpiexec. One whose folder does not tell, such as a site's wrapper, is taken for the
 * default library's. */
static bool may_be(const cc_manifests *manifests, const cc_launcher_manifest *launcher, const char *file)
{
    bool is_anothers = false;

    for (size_t i = 0; i < manifests->launcher_count; i++)
        is_anothers |= is_beside(file, manifests->launchers[i].companion);
    return is_beside(file, launcher->companion) ||
           (!is_anothers && launcher == manifests->default_backend->launcher);
}

/* The option that passes a variable to other hosts, if `program` is a launcher that holds variables back; or
 * NULL. */
static const char *forwarding_flag(const cc_manifests *manifests, const char *program)
{
    char *file = file_of(program);
    const char *flag = NULL;

    for (size_t i = 0; !flag && i < manifests->launcher_count; i++) {
        const cc_launcher_manifest *launcher = &manifests->launchers[i];

        if (matches_any(launcher->forwarding.programs, basename(program)) &&
            !matches_any(launcher->forwarding.except, basename(program)) &&
            !matches_any(launcher->forwarding.except, basename(file)) && may_be(manifests, launcher, file))
            flag = launcher->forwarding.flag;
    }
    free(file);
    return flag;
}

/* Each of the launcher's programs needs its own. Does nothing without a flag. */
static void forward(json_t *words, const char *flag, const char *variable)
{
    for (size_t i = 0; flag && i < json_array_size(words); i++) {
        if (i == 0 || strcmp(json_string_value(json_array_get(words, i)), ":") == 0) {
            json_array_insert_new(words, i + 1, json_string(flag));
            json_array_insert_new(words, i + 2, json_string(variable));
        }
    }
}

/* Returns whether it has. A backend that is absent from this build has no plugin. */
static bool name_profiler(const cc_profiler_search *search, json_t *environment)
{
    char *other = cc_other_profiler(search), *setting = cc_format("%s=%s", search->variable, search->file);
    const bool names = !other && cc_is_regular_file(search->file);

    if (names)
        json_array_append_new(environment, json_string_nocheck(setting));
    free(setting);
    free(other);
    return names;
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

    const char *flag =
        status == CC_OK && *secret ? forwarding_flag(manifests, cc_json_text_at(*words, 0)) : NULL;
    forward(*words, flag, "LD_PRELOAD");
    forward(*words, flag, "ASAN_OPTIONS");
    for (size_t i = 0; status == CC_OK && i < manifests->backend_count; i++) {
        const cc_profiler_search *search = &manifests->backends[i].profiler;

        if (search->variable && name_profiler(search, *environment))
            forward(*words, flag, search->variable);
    }
    free(shim);
    free(path);
    free(relative);
    return status;
}
