#include "harness/supervisor/launch.h"

#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORKER_LINK, LAYER_LINK, LIBRARY_LINK, LIBRARY_FOLDER_LINK, FIRST_PRELOAD_LINK };

/* So that Open MPI 4 and 5 start as root, and with more ranks than cores. Other libraries ignore them, and
 * a value of the user's is left alone. */
static const struct {
    const char *name, *value;
    bool any_launcher;
} conveniences[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1", true},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", true},
    {"OMPI_MCA_mpi_yield_when_idle", "1", true},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1", true},
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", true},
    {"OMPI_MCA_hwloc_base_binding_policy", "none", false},
};

/* Open MPI 4's --enable-recovery, and Open MPI 5's --with-ft ulfm, in a form that any launcher passes on.
 * Without the last, MPI_Finalize waits for the dead. */
static const char *const survival[] = {
    "OMPI_MCA_orte_enable_recovery=1", "OMPI_MCA_mpi_ft_enable=1", "PRTE_MCA_state_base_recoverable=1",
    "PRTE_MCA_state_base_notify_errors=1", "OMPI_MCA_async_mpi_finalize=1"};

/* A killed job cannot remove its files, so they go where the keeper will. */
static const char *const folder_variables[] = {"TMPDIR", "OMPI_MCA_btl_vader_backing_directory",
                                               "OMPI_MCA_btl_sm_backing_directory"};

static void add_owned(json_t *array, char *text)
{
    json_array_append_new(array, json_string_nocheck(text));
    free(text);
}

static const char *text_at(const json_t *array, size_t index)
{
    return json_string_value(json_array_get(array, index));
}

char *cc_launcher_of(const cc_run_request *request)
{
    const char *built_with = request->own_launcher        ? request->own_launcher
                             : request->backend->launcher ? request->backend->launcher
                                                          : "mpiexec";
    cc_text launcher = {0};

    if (request->launcher)
        return cc_copy_string(request->launcher);
    if (!*built_with)
        return cc_copy_string(
            "start() { i=0; while [ $i -lt {np} ]; do COLLCHECK_RANK=$i COLLCHECK_SIZE={np} \"$@\" & "
            "i=$((i + 1)); done; wait; }; start");
    cc_text_add_shell_word(&launcher, access(built_with, X_OK) == 0 ? built_with : basename(built_with));
    cc_text_add(&launcher, " -n {np}");
    return launcher.bytes;
}

/* A line for each rank, which every launcher reads alike. */
static void write_hostfile(const void *context, FILE *out)
{
    const cc_hosts *hosts = context;

    for (size_t i = 0; i < hosts->count; i++)
        for (int rank = 0; rank < hosts->at[i].slots; rank++)
            fprintf(out, "%s\n", hosts->at[i].name);
}

/* The launcher is shell text; the words after it reach it as arguments, unread by the shell. */
static cc_status add_script(json_t *words, const cc_run_request *request, int processes, const char *folder,
                            cc_error *err)
{
    char *launcher = cc_launcher_of(request), *hostfile = cc_format("%s/hosts", folder);
    cc_text script = {0}, list = {0};
    cc_hosts used = {0};

    cc_hosts_write(&request->hosts, processes, &list);

    cc_status status = list.length ? cc_hosts_parse(&used, list.bytes, err) : CC_OK;
    if (status == CC_OK && used.count)
        status = cc_replace_file(hostfile, write_hostfile, &used, err);
    for (const char *rest = launcher; *rest; rest++) {
        const size_t length = script.length;

        if (cc_starts_with(rest, "{np}") || cc_starts_with(rest, "{nodes}"))
            cc_text_add(&script, "%d", rest[2] == 'p' ? processes : (int)used.count);
        else if (cc_starts_with(rest, "{hosts}") || cc_starts_with(rest, "{hostfile}"))
            cc_text_add(&script, "%s", rest[5] == 's' ? cc_text_string(&list) : hostfile);
        if (script.length > length)
            rest += strcspn(rest, "}");
        else
            cc_text_append(&script, rest, 1);
    }
    add_owned(words, cc_format("%s \"$@\"", cc_text_string(&script)));
    cc_text_free(&script);
    cc_text_free(&list);
    cc_hosts_free(&used);
    free(hostfile);
    free(launcher);
    return status;
}

static json_t *convenient_environment(const cc_run_request *request)
{
    json_t *environment = json_array();

    for (size_t i = 0; (request->launcher || !request->backend->launcher || *request->backend->launcher) &&
                       i < CC_COUNT_OF(conveniences);
         i++)
        if (!getenv(conveniences[i].name) &&
            (conveniences[i].any_launcher || !request->launcher || request->made_launcher))
            add_owned(environment, cc_format("%s=%s", conveniences[i].name, conveniences[i].value));
    return environment;
}

char *cc_plain_path(const char *path, const char *folder, size_t number)
{
    if (!folder || !path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-")])
        return cc_copy_string(path);

    char *link = cc_format("%s/link%zu", folder, number);
    if (symlink(path, link) != 0)
        link[0] = '\0';
    return link;
}

/* The last that --env gives the variable, or else ours; or NULL. */
static const char *value_in_ranks(const cc_run_request *request, const char *name)
{
    for (size_t i = json_array_size(request->environment); i-- > 0;) {
        const char *setting = text_at(request->environment, i);

        if (cc_starts_with(setting, name) && setting[strlen(name)] == '=')
            return setting + strlen(name) + 1;
    }
    return getenv(name);
}

/* A new array: the user's preloads, and after them the build under test. */
static json_t *preloads_of(const cc_run_request *request, const char *folder)
{
    json_t *preloads = json_array();

    for (size_t i = 0; i < json_array_size(request->preloads); i++)
        add_owned(preloads, cc_plain_path(text_at(request->preloads, i), folder, FIRST_PRELOAD_LINK + i));
    if (request->library)
        add_owned(preloads, cc_plain_path(request->library, folder, LIBRARY_LINK));
    return preloads;
}

static void add_search_path(const cc_run_request *request, const char *name, const json_t *paths,
                            json_t *settings)
{
    const char *others = value_in_ranks(request, name);
    cc_text value = {0};

    for (size_t i = 0; i < json_array_size(paths); i++)
        cc_text_add_item(&value, ":", "%s", text_at(paths, i));
    if (value.length)
        add_owned(settings, cc_format("%s=%s%s%s", name, value.bytes, others && *others ? ":" : "",
                                      others ? others : ""));
    cc_text_free(&value);
}

static void add_loader_settings(const cc_run_request *request, const json_t *preloads, const char *folder,
                                json_t *settings)
{
    json_t *folders = json_array();

    if (request->library_folder)
        add_owned(folders, cc_plain_path(request->library_folder, folder, LIBRARY_FOLDER_LINK));
    add_search_path(request, "LD_PRELOAD", preloads, settings);
    add_search_path(request, "LD_LIBRARY_PATH", folders, settings);
    json_decref(folders);
}

void cc_add_build_environment(const cc_run_request *request, const char *folder, json_t *settings)
{
    json_t *preloads = json_array();

    if (request->library)
        add_owned(preloads, cc_plain_path(request->library, folder, LIBRARY_LINK));
    add_loader_settings(request, preloads, folder, settings);
    json_decref(preloads);
}

static void add_rank_environment(cc_launch *launch, const cc_run_request *request, const char *folder)
{
    json_t *settings = json_copy(request->environment);

    add_loader_settings(request, launch->preloads, folder, settings);
    if (json_array_size(settings))
        json_array_append_new(launch->words, json_string("env"));
    json_array_extend(launch->words, settings);
    for (size_t i = 0; i < json_array_size(settings); i++)
        json_array_append_new(launch->forwarded,
                              json_stringn(text_at(settings, i), strcspn(text_at(settings, i), "=")));
    json_decref(settings);
}

char *cc_worker_path(const cc_run_request *request)
{
    char *relative = cc_format("%s/%s", CC_LIBEXEC_FROM_BIN, request->backend->worker),
         *worker = cc_path_beside_program(relative);

    free(relative);
    return worker;
}

static void enclose_schedule(const char *word, json_t *layer)
{
    const char *part = access(word, F_OK) == 0 || !strchr(word, '#') ? "" : strrchr(word, '#');
    char *path = cc_format("%.*s", (int)(strlen(word) - strlen(part)), word), *text = NULL;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;

    if (file && getdelim(&text, &capacity, '\0', file) > 0 && getc(file) == EOF)
        json_object_update_new(layer, json_pack("{ss ss}", "schedule_text", text, "schedule_part", part));
    if (file)
        fclose(file);
    free(text);
    free(path);
}

static json_t *describe_layer(const cc_run_request *request, const char *folder)
{
    const char *word = request->schedule ? request->schedule : request->plugin;
    json_t *layer = json_pack("{sb sb sO*}", "rounds", request->rounds, "reproducible", request->reproducible,
                              "data", request->data),
           *text = word ? json_string(word) : NULL;

    json_t *devices = json_array();
    for (size_t i = 0; i < request->devices.count; i++)
        json_array_append_new(devices, json_integer((json_int_t)request->devices.at[i]));
    json_object_update_new(layer,
                           json_pack("{so sb}", "devices", devices, "share_device", request->share_device));
    /* A path that is not UTF-8 cannot travel as JSON. */
    if (word && !text) {
        char *link = cc_plain_path(word, folder, LAYER_LINK);

        text = json_string(link);
        free(link);
    }
    json_object_set_new(layer, request->schedule ? "schedule" : "plugin", text);
    if (!folder && request->schedule && *request->schedule == '/')
        enclose_schedule(request->schedule, layer);
    return layer;
}

cc_status cc_launch_prepare(cc_launch *launch, const cc_run_request *request, cc_job_shape shape,
                            const char *folder, const char *address, cc_error *err)
{
    char *worker = cc_worker_path(request);
    /* Other hosts do not have the job's folder. */
    const char *shared = request->control_address ? NULL : folder;
    cc_status status = CC_OK;

    *launch = (cc_launch){json_pack("[ss]", "/bin/sh", "-c"), convenient_environment(request),
                          preloads_of(request, shared), describe_layer(request, shared),
                          json_pack("[s]", "LD_PRELOAD")};
    if (!request->backend->launcher)
        status = cc_fail(err, CC_ERR_SYSTEM, "this collcheck was built without the %s backend",
                         request->backend->label.name);
    else if (access(worker, X_OK) != 0)
        status = cc_fail(err, CC_ERR_SYSTEM, "cannot run the worker %s: %s", worker, strerror(errno));
    for (size_t i = 0; shared && i < CC_COUNT_OF(folder_variables); i++)
        if (i == 0 || !getenv(folder_variables[i]))
            add_owned(launch->environment, cc_format("%s=%s", folder_variables[i], folder));
    for (size_t i = 0; shape.survives && i < CC_COUNT_OF(survival); i++)
        add_owned(launch->environment, cc_copy_string(survival[i]));
    if (status == CC_OK)
        status = add_script(launch->words, request, shape.processes, folder, err);
    json_array_append_new(launch->words, json_string("launcher"));
    add_rank_environment(launch, request, shared);
    add_owned(launch->words, cc_plain_path(worker, shared, WORKER_LINK));
    add_owned(launch->words, cc_copy_string(address));
    free(worker);
    return status;
}

void cc_launch_free(cc_launch *launch)
{
    json_decref(launch->words);
    json_decref(launch->environment);
    json_decref(launch->preloads);
    json_decref(launch->forwarded);
    json_decref(launch->layer);
}

static void record_setting(json_t *object, const char *setting)
{
    const char *value = strchr(setting, '=');
    char *name = cc_format("%.*s", (int)strcspn(setting, "="), setting);

    cc_json_set_text(object, name, value ? value + 1 : "");
    free(name);
}

json_t *cc_relevant_environment(const cc_run_request *request)
{
    static const char *const prefixes[] = {"OMPI_",  "PRTE_MCA_", "MPIR_CVAR_",  "MPICH_",
                                           "I_MPI_", "UCX_",      "UCC_",        "FI_",
                                           "NCCL_",  "CUDA_",     "LD_PRELOAD=", "LD_LIBRARY_PATH="};
    json_t *object = json_object(), *ours = convenient_environment(request);

    for (char **setting = environ; *setting; setting++)
        for (size_t i = 0; i < CC_COUNT_OF(prefixes); i++)
            if (strncmp(*setting, prefixes[i], strlen(prefixes[i])) == 0)
                record_setting(object, *setting);
    json_array_extend(ours, request->environment);
    for (size_t i = 0; i < json_array_size(ours); i++)
        record_setting(object, text_at(ours, i));
    json_decref(ours);
    return object;
}
