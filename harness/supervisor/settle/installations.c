#include "harness/supervisor/settle/installations.h"

#include "support/files.h"
#include "support/memory.h"
#include "support/paths.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEEPEST_LIBRARY = 3 }; /* below its prefix, as in lib/release/FILE */

static bool is_same_file(const char *a, const char *b)
{
    char *left = cc_final_path(a), *right = cc_final_path(b);
    const bool same = strcmp(left, right) == 0;

    free(left);
    free(right);
    return same;
}

char *cc_find_under(const char *prefix, const char *pattern, const char *same_as)
{
    char *whole = cc_pattern_under(prefix, pattern), *first = NULL;
    glob_t found = {0};

    glob(whole, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; !first && i < found.gl_pathc; i++)
        if (!same_as || is_same_file(found.gl_pathv[i], same_as))
            first = cc_copy_string(found.gl_pathv[i]);
    globfree(&found);
    free(whole);
    return first;
}

/* The library's neighbours come from its folder too. */
static void use_library(cc_run_config *config, const cc_installation *installation, const char *library)
{
    config->backend = &installation->backend;
    if (!library)
        return;
    config->build.library = cc_final_path(library);
    config->build.library_folder = cc_format("%.*s", (int)(basename(library) - library - 1), library);
    config->build.placeholder = installation->placeholder;
}

void cc_use_installation(cc_run_config *config, const cc_installation *installation)
{
    use_library(config, installation, installation->library);
}

static cc_table table_of(const cc_backend_manifest *backend)
{
    return (cc_table){"name", backend->other_build.installations, backend->other_build.installation_count,
                      sizeof(cc_installation)};
}

static cc_status refuse_absent(const cc_backend_manifest *backend, const char *what, const char *name,
                               const char *prefix, cc_error *err)
{
    char *advice = cc_fill_placeholder(backend->other_build.advice, "{prefix}", prefix);

    cc_fail(err, CC_ERR_INPUT, "%s needs the %s worker, which this collcheck was built without; %s", what,
            name, advice);
    free(advice);
    return CC_ERR_INPUT;
}

static cc_status choose_by_name(cc_run_config *config, const char *name, cc_error *err)
{
    const cc_backend_manifest *backend = config->backend;
    const cc_installation *all = backend->other_build.installations;
    const cc_table table = table_of(backend);
    const int index = cc_table_index(&table, name);
    cc_text names = {0};

    if (index >= 0 && !all[index].backend.worker)
        return refuse_absent(backend, name, all[index].label.name, "PREFIX", err);
    if (index >= 0) {
        cc_use_installation(config, &all[index]);
        return CC_OK;
    }
    for (size_t i = 0; i < table.count; i++)
        if (all[i].backend.worker)
            cc_text_add_item(&names, ", ", "%s", all[i].label.name);
    cc_fail(err, CC_ERR_INPUT,
            "'%s' is no folder, and no name that this collcheck has (%s); give another %s by its prefix",
            name, cc_text_string(&names), backend->library);
    cc_text_free(&names);
    return CC_ERR_INPUT;
}

/* CC_ERR_UNSUPPORTED, with no message, if no installation's pattern fits. `file` may be NULL. */
static cc_status choose_in_prefix(cc_run_config *config, const char *prefix, const char *file, cc_error *err)
{
    const cc_backend_manifest *backend = config->backend;
    cc_status status = CC_ERR_UNSUPPORTED;

    for (size_t i = 0; status == CC_ERR_UNSUPPORTED && i < backend->other_build.installation_count; i++) {
        const cc_installation *installation = &backend->other_build.installations[i];
        char *library = cc_find_under(prefix, installation->library_pattern, file);

        if (library && !installation->backend.worker) {
            status = refuse_absent(backend, library, installation->label.name, prefix, err);
        } else if (library) {
            use_library(config, installation, library);
            config->build.launcher = cc_find_under(prefix, installation->launcher_pattern, NULL);
            config->build.prefix = cc_copy_string(prefix);
            config->build.prefix_compilers = installation->prefix_compilers;
            status = CC_OK;
        }
        free(library);
    }
    return status;
}

static cc_status choose_by_file(cc_run_config *config, const char *file, cc_error *err)
{
    char *prefix = cc_copy_string(file);
    cc_status status = CC_ERR_UNSUPPORTED;

    for (int up = 0; status == CC_ERR_UNSUPPORTED && up < DEEPEST_LIBRARY && strrchr(prefix, '/'); up++) {
        *strrchr(prefix, '/') = '\0';
        status = choose_in_prefix(config, prefix, file, err);
    }
    free(prefix);
    if (status == CC_ERR_UNSUPPORTED)
        return cc_fail(err, CC_ERR_INPUT,
                       "%s is not the library of an installation that a worker fits; give the prefix, or the "
                       "file in its lib folder that is named as the library's soname",
                       file);
    return status;
}

static cc_status refuse_prefix(const cc_backend_manifest *backend, const char *prefix, cc_error *err)
{
    const cc_table table = table_of(backend);
    char *other = cc_find_under(prefix, backend->other_build.incompatible, NULL);

    if (other)
        cc_fail(err, CC_ERR_INPUT,
                "%s has another binary interface than any worker of this collcheck; build one with it as the "
                "default %s",
                other, backend->library);
    else
        cc_fail(err, CC_ERR_INPUT, "%s is no installation of %s: it has no such library in lib%s", prefix,
                backend->library,
                cc_table_index(&table, basename(prefix)) < 0
                    ? ""
                    : ". A folder wins over a name; to mean the name, write it in capitals");
    free(other);
    return CC_ERR_INPUT;
}

cc_status cc_choose_installation(cc_run_config *config, const char *value, cc_error *err)
{
    if (*value != '/')
        return choose_by_name(config, value, err);
    if (access(value, R_OK) != 0)
        return cc_fail(err, CC_ERR_INPUT, "%s is no installation of %s: %s", value, config->backend->library,
                       strerror(errno));
    if (!cc_is_folder(value))
        return choose_by_file(config, value, err);

    const cc_status status = choose_in_prefix(config, value, NULL, err);
    return status == CC_ERR_UNSUPPORTED ? refuse_prefix(config->backend, value, err) : status;
}
