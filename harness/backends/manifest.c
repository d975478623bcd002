#include "harness/backends/manifest.h"

#include "support/document.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/text.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>

enum { FORMAT = 1 };

typedef struct variant {
    cc_backend_manifest manifest;
    struct variant *next;
} variant;

static struct {
    cc_manifests manifests;
    variant *variants;
    size_t launcher_capacity, backend_capacity;
    json_t *kept; /* everything that the manifests point to */
} loaded;

/* Takes the text. */
static const char *keep(char *text)
{
    json_t *copy = json_string_nocheck(text);

    json_array_append_new(loaded.kept, copy);
    free(text);
    return json_string_value(copy);
}

static const char *optional_text(cc_document *d, const json_t *mapping, const char *key)
{
    return json_object_get(mapping, key) ? cc_document_text(d, json_object_get(mapping, key)) : NULL;
}

static const char *needed_text(cc_document *d, const json_t *mapping, const char *key)
{
    return cc_document_text(d, cc_document_need(d, mapping, key));
}

/* A relative one is taken from the manifest's folder. */
static const char *needed_path(cc_document *d, const json_t *mapping, const char *key)
{
    const char *path = needed_text(d, mapping, key);
    char *whole = cc_format("%.*s%s", *path == '/' ? 0 : (int)(basename(d->path) - d->path), d->path, path);
    const char *kept = keep(cc_final_path(whole));

    free(whole);
    return kept;
}

static bool flag(cc_document *d, const json_t *mapping, const char *key)
{
    return cc_document_truth(d, json_object_get(mapping, key), false);
}

static json_t *texts(cc_document *d, const json_t *mapping, const char *key)
{
    json_t *list = json_object_get(mapping, key);

    for (size_t i = 0; i < cc_document_length(d, list); i++)
        cc_document_text(d, json_array_get(list, i));
    return json_is_array(list) ? list : NULL;
}

static json_t *settings(cc_document *d, const json_t *mapping, const char *key)
{
    json_t *list = texts(d, mapping, key);

    for (size_t i = 0; i < json_array_size(list); i++)
        if (!strchr(cc_json_text_at(list, i), '='))
            cc_document_refuse(d, json_array_get(list, i), "expected NAME=VALUE");
    return list;
}

/* A mapping with no other keys than these; or NULL if it is left out. */
static const json_t *section(cc_document *d, const json_t *mapping, const char *key, const char *keys)
{
    const json_t *found = json_object_get(mapping, key);

    if (found)
        cc_document_keys(d, found, keys);
    return found;
}

/* The row of `table` that the key names. */
static int row(cc_document *d, const json_t *mapping, const char *key, const cc_table *table)
{
    const char *name = needed_text(d, mapping, key);
    int index = 0;

    if (d->status == CC_OK)
        cc_document_check(d, json_object_get(mapping, key), cc_table_find(table, name, &index, d->err));
    return index;
}

static cc_host_syntax read_host_syntax(cc_document *d)
{
    static const cc_label places[] = {[CC_ON_EACH_LINE] = {"each-line", "", NULL},
                                      [CC_ON_FIRST_LINE] = {"first-line", "", NULL},
                                      [CC_ON_LAST_LINES] = {"last-lines", "", NULL}};
    static const cc_table place_table = CC_TABLE("place for logins", places);
    const json_t *syntax = section(d, d->root, "hostfile",
                                   "user_key logins uses_own_name no_user no_unusual_user no_port no_ipv6");

    return (cc_host_syntax){.user_key = optional_text(d, syntax, "user_key"),
                            .logins = syntax ? (cc_login_place)row(d, syntax, "logins", &place_table)
                                             : CC_ON_EACH_LINE,
                            .uses_own_name = flag(d, syntax, "uses_own_name"),
                            .no_user = optional_text(d, syntax, "no_user"),
                            .no_unusual_user = optional_text(d, syntax, "no_unusual_user"),
                            .no_port = optional_text(d, syntax, "no_port"),
                            .no_ipv6 = optional_text(d, syntax, "no_ipv6")};
}

static void add_launcher(cc_document *d, const char *name)
{
    cc_manifests *all = &loaded.manifests;
    cc_launcher_manifest m = {.label = {name, "", NULL}};

    cc_document_keys(d, d->root,
                     "format across_hosts with_logins srun_option survival_advice companion hostfile "
                     "environment forwarding");
    m.across_hosts = needed_text(d, d->root, "across_hosts");
    m.with_logins = needed_text(d, d->root, "with_logins");
    m.srun_option = optional_text(d, d->root, "srun_option");
    m.survival_advice = optional_text(d, d->root, "survival_advice");
    m.companion = optional_text(d, d->root, "companion");
    m.syntax = read_host_syntax(d);

    const json_t *environment =
        section(d, d->root, "environment", "always own_launcher no_launcher survival scratch");
    m.environment.always = settings(d, environment, "always");
    m.environment.own_launcher = settings(d, environment, "own_launcher");
    m.environment.no_launcher = settings(d, environment, "no_launcher");
    m.environment.survival = settings(d, environment, "survival");
    m.environment.scratch = texts(d, environment, "scratch");

    const json_t *forwarding =
        section(d, d->root, "forwarding", "flag programs except parameter variable_prefix query files");
    m.forwarding.flag = forwarding ? needed_text(d, forwarding, "flag") : NULL;
    m.forwarding.programs = texts(d, forwarding, "programs");
    m.forwarding.except = texts(d, forwarding, "except");
    m.forwarding.parameter = optional_text(d, forwarding, "parameter");
    m.forwarding.variable_prefix =
        m.forwarding.parameter ? needed_text(d, forwarding, "variable_prefix") : NULL;
    m.forwarding.query = optional_text(d, forwarding, "query");
    m.forwarding.files = json_object_get(forwarding, "files");

    all->launchers = cc_reserve(all->launchers, &loaded.launcher_capacity, all->launcher_count + 1, sizeof m);
    all->launchers[all->launcher_count++] = m;
}

static void read_launcher_of(cc_document *d, const json_t *mapping, cc_backend_manifest *m)
{
    const cc_manifests *all = &loaded.manifests;
    const cc_table kinds = {"kind of launcher", all->launchers, all->launcher_count, sizeof *all->launchers};
    const json_t *launcher = section(d, mapping, "launcher", "kind program");

    if (!launcher)
        return;
    m->launcher = all->launchers + row(d, launcher, "kind", &kinds);
    m->launcher_program = needed_text(d, launcher, "program");
}

static const char *optional_path(cc_document *d, const json_t *mapping, const char *key)
{
    return json_object_get(mapping, key) ? needed_path(d, mapping, key) : NULL;
}

static cc_installation read_installation(cc_document *d, const json_t *mapping,
                                         const cc_backend_manifest *backend)
{
    cc_installation one = {.backend = *backend};

    cc_document_keys(d, mapping,
                     "name worker launcher library library_pattern launcher_pattern placeholder compiler "
                     "prefix_compilers");
    one.label = (cc_label){needed_text(d, mapping, "name"), "", NULL};
    one.backend.worker = optional_path(d, mapping, "worker");
    read_launcher_of(d, mapping, &one.backend);
    one.library = optional_text(d, mapping, "library");
    one.library_pattern = needed_text(d, mapping, "library_pattern");
    one.launcher_pattern = needed_text(d, mapping, "launcher_pattern");
    one.placeholder = optional_path(d, mapping, "placeholder");
    one.backend.reproducer.compiler = optional_text(d, mapping, "compiler");
    one.prefix_compilers = texts(d, mapping, "prefix_compilers");
    return one;
}

/* Comes last, since each installation starts as a copy of the backend. */
static void read_other_build(cc_document *d, cc_backend_manifest *m)
{
    const json_t *build =
                     section(d, d->root, "other_build", "library_pattern installations incompatible advice"),
                 *list = json_object_get(build, "installations");
    const size_t count = cc_document_length(d, list);

    if (!count) {
        m->other_build.library_pattern = build ? needed_text(d, build, "library_pattern") : NULL;
        return;
    }
    m->other_build.incompatible = needed_text(d, build, "incompatible");
    m->other_build.advice = needed_text(d, build, "advice");
    m->other_build.installations = cc_alloc(count, sizeof(cc_installation));
    m->other_build.installation_count = count;
    for (size_t i = 0; i < count; i++)
        m->other_build.installations[i] = read_installation(d, json_array_get(list, i), m);
}

static void read_profiler(cc_document *d, cc_profiler_search *search)
{
    const json_t *profiler = section(
        d, d->root, "profiler", "variable file default_file settings_variable user_settings system_settings");

    if (!profiler)
        return;
    search->variable = needed_text(d, profiler, "variable");
    search->file = needed_path(d, profiler, "file");
    search->default_file = needed_text(d, profiler, "default_file");
    search->settings_variable = needed_text(d, profiler, "settings_variable");
    search->user_settings = needed_text(d, profiler, "user_settings");
    search->system_settings = needed_text(d, profiler, "system_settings");
}

static void read_reproducer(cc_document *d, cc_reproducer_manifest *m)
{
    const json_t *reproducer = section(d, d->root, "reproducer",
                                       "interface compiler libraries launcher_options root_options forcing");

    if (!reproducer)
        return;
    m->interface = needed_text(d, reproducer, "interface");
    m->compiler = optional_text(d, reproducer, "compiler");
    m->libraries = optional_text(d, reproducer, "libraries");
    m->launcher_options = json_object_get(reproducer, "launcher_options");
    m->root_options = json_object_get(reproducer, "root_options");
    m->forcing = json_object_get(reproducer, "forcing");
    for (size_t i = 0; i < cc_document_length(d, m->forcing); i++) {
        const json_t *rule = json_array_get(m->forcing, i);

        cc_document_keys(d, rule, "libraries forms algorithms settings");
        texts(d, rule, "libraries");
        texts(d, rule, "forms");
        texts(d, rule, "algorithms");
        settings(d, rule, "settings");
    }
}

static void read_variants(cc_document *d, cc_backend_manifest *m)
{
    m->variants = section(d, d->root, "variants", "default with_devices launched");
    if (m->variants)
        needed_text(d, m->variants, "default");
    texts(d, m->variants, "with_devices");
    texts(d, m->variants, "launched");
}

static void add_backend(cc_document *d, const char *name)
{
    cc_manifests *all = &loaded.manifests;

    cc_document_keys(d, d->root,
                     "format library help default worker absent launcher needs_devices tagless recorded "
                     "other_build profiler reproducer interpreter variants usual_ranks compared per_host");

    const char *help = needed_text(d, d->root, "help"), *absent = optional_text(d, d->root, "absent");
    cc_backend_manifest m = {
        .label = {name, absent ? keep(cc_format("%s; absent from this build, %s", help, absent)) : help,
                  NULL}};
    m.library = needed_text(d, d->root, "library");
    m.worker = absent ? NULL : needed_path(d, d->root, "worker");
    m.is_default = flag(d, d->root, "default");
    m.needs_devices = flag(d, d->root, "needs_devices");
    m.tagless = flag(d, d->root, "tagless");
    m.recorded = texts(d, d->root, "recorded");
    m.compared = json_object_get(d->root, "compared") ? texts(d, d->root, "compared") : m.recorded;
    m.per_host = texts(d, d->root, "per_host");
    m.interpreter = optional_text(d, d->root, "interpreter");
    if (json_object_get(d->root, "usual_ranks"))
        m.usual_ranks = (size_t)cc_document_whole(d, json_object_get(d->root, "usual_ranks"), 1, INT_MAX);
    read_variants(d, &m);
    read_launcher_of(d, d->root, &m);
    read_profiler(d, &m.profiler);
    read_reproducer(d, &m.reproducer);
    read_other_build(d, &m);
    if (m.is_default && !m.launcher)
        cc_document_refuse(d, json_object_get(d->root, "default"),
                           "the default backend needs a launcher, which the others borrow");

    /* As with PATH, the first of a name hides the others. */
    if (cc_backend_named(all, name)) {
        free(m.other_build.installations);
        return;
    }
    all->backends = cc_reserve(all->backends, &loaded.backend_capacity, all->backend_count + 1, sizeof m);
    all->backends[all->backend_count++] = m;
}

typedef void manifest_adder(cc_document *d, const char *name);

static cc_status read_file(const char *path, manifest_adder *add, cc_error *err)
{
    cc_document d = cc_document_open(path, err);
    const json_t *format = cc_document_need(&d, d.root, "format");
    const int64_t number = cc_document_whole(&d, format, 1, INT_MAX);

    if (number != FORMAT)
        cc_document_refuse(&d, format, "the manifest has format %lld, and this collcheck reads format %d",
                           (long long)number, FORMAT);
    if (d.status == CC_OK) {
        json_array_append(loaded.kept, d.root);
        add(&d, keep(cc_format("%.*s", (int)(strlen(basename(path)) - strlen(".json")), basename(path))));
    }
    return cc_document_close(&d);
}

static cc_status read_folder(const char *folder, manifest_adder *add, cc_error *err)
{
    char *pattern = cc_pattern_under(folder, "*.json");
    glob_t found = {0};
    cc_status status = CC_OK;

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; status == CC_OK && i < found.gl_pathc; i++)
        status = read_file(found.gl_pathv[i], add, err);
    globfree(&found);
    free(pattern);
    return status;
}

static cc_status read_installed(const char *relative, manifest_adder *add, cc_error *err)
{
    char *folder = cc_path_beside_program(relative);
    const cc_status status =
        cc_is_folder(folder) ? read_folder(folder, add, err)
                             : cc_fail(err, CC_ERR_SYSTEM, "the folder %s is missing; install again", folder);

    free(folder);
    return status;
}

static cc_status read_users_backends(cc_error *err)
{
    const char *folders = getenv(CC_BACKENDS_VARIABLE);
    char *copy = cc_copy_string(folders ? folders : ""), *rest = copy;
    cc_status status = CC_OK;

    for (const char *folder; status == CC_OK && (folder = strsep(&rest, ":"));)
        if (*folder)
            status = cc_is_folder(folder)
                         ? read_folder(folder, add_backend, err)
                         : cc_fail(err, CC_ERR_INPUT, CC_BACKENDS_VARIABLE ": %s is no folder", folder);
    free(copy);
    return status;
}

static cc_status read_all(cc_manifests *all, cc_error *err)
{
    json_decref(loaded.kept); /* of an attempt that failed */
    loaded.kept = json_array();
    for (size_t i = 0; i < all->backend_count; i++)
        free(all->backends[i].other_build.installations);
    all->launcher_count = all->backend_count = 0;

    cc_status status = read_installed(CC_LIBEXEC_FROM_BIN "/launchers", add_launcher, err);
    if (status == CC_OK)
        status = read_users_backends(err);
    if (status == CC_OK)
        status = read_installed(CC_LIBEXEC_FROM_BIN "/backends", add_backend, err);
    for (size_t i = 0; status == CC_OK && !all->default_backend && i < all->backend_count; i++)
        all->default_backend = all->backends[i].is_default ? &all->backends[i] : NULL;
    if (status == CC_OK && !all->default_backend)
        return cc_fail(err, CC_ERR_SYSTEM,
                       "no backend's manifest says that it is the default; install again");
    return status;
}

cc_status cc_load_manifests(const cc_manifests **manifests, cc_error *err)
{
    *manifests = &loaded.manifests;
    return loaded.manifests.default_backend ? CC_OK : read_all(&loaded.manifests, err);
}

const cc_backend_manifest *cc_backend_named(const cc_manifests *manifests, const char *name)
{
    for (size_t i = 0; i < manifests->backend_count; i++)
        if (cc_same_name(manifests->backends[i].label.name, name))
            return &manifests->backends[i];
    return NULL;
}

const cc_backend_manifest *cc_backend_variant(const cc_manifests *manifests,
                                              const cc_backend_manifest *backend, const char *name,
                                              bool is_given_devices)
{
    variant *made = cc_alloc(1, sizeof *made);
    cc_backend_manifest *m = &made->manifest;

    *made = (variant){*backend, loaded.variants};
    loaded.variants = made;
    m->variant = keep(cc_copy_string(name ? name : cc_json_get_text(backend->variants, "default")));
    m->label.name = keep(cc_format("%s:%s", backend->label.name, m->variant));
    m->needs_devices |=
        is_given_devices || cc_json_lists(json_object_get(m->variants, "with_devices"), m->variant);
    if (cc_json_lists(json_object_get(m->variants, "launched"), m->variant)) {
        m->launcher = manifests->default_backend->launcher;
        m->launcher_program = manifests->default_backend->launcher_program;
    }
    return m;
}

char *cc_fill_placeholder(const char *text, const char *placeholder, const char *value)
{
    const char *place = strstr(text, placeholder);

    return place ? cc_format("%.*s%s%s", (int)(place - text), text, value, place + strlen(placeholder))
                 : cc_copy_string(text);
}
