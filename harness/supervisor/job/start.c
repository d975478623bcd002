#include "harness/supervisor/job/start.h"
#include "harness/supervisor/job/rank_variables.h"

#include "harness/supervisor/job/handshake.h"
#include "reports/record/fields.h"
#include "support/assert.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static cc_status open_log(cc_job *job, const char *folder, cc_error *err)
{
    cc_status status = folder ? cc_make_folders(folder, err) : CC_OK;

    for (int number = 1; status == CC_OK && job->log_fd < 0; number++) {
        char *path =
            cc_format("%s/np%d-%d.log", folder ? folder : job->reaper.folder, job->processes, number);

        job->log_fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (job->log_fd < 0 && errno != EEXIST)
            status = cc_fail(err, CC_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
        if (job->log_fd >= 0 && folder)
            job->log = path;
        else
            free(path);
    }
    return status;
}

static bool forces_algorithms(const cc_run_config *config)
{
    for (size_t i = 0; i < json_array_size(config->case_ids); i++)
        if (cc_id_is_forced(cc_json_text_at(config->case_ids, i)))
            return true;
    return config->selection.algorithms != NULL;
}

static json_t *describe_spread(const cc_hosts *spread)
{
    json_t *ranks = json_array();

    for (size_t i = 0; i < spread->count; i++)
        json_array_append_new(ranks, json_integer(spread->at[i].slots));
    return ranks;
}

static cc_status launch_workers(cc_job *job, const cc_run_config *config, cc_job_spec spec, cc_error *err)
{
    const char *address = job->listener.address;
    cc_launch launch;
    cc_status status = cc_launch_prepare(&launch, config, spec, job->reaper.folder, address, err);

    if (status != CC_OK) {
        cc_launch_free(&launch);
        return status;
    }
    job->setup = json_pack("{ss ss sO sb so sO}", CC_KEY_VERSION, CC_VERSION, CC_KEY_BACKEND,
                           config->backend->label.name, CC_KEY_PRELOAD, launch.preloads,
                           CC_KEY_FORCES_ALGORITHMS, job->forces || forces_algorithms(config), CC_KEY_ADDRESS,
                           cc_json_text(address), CC_KEY_FORWARD, launch.forwarded);
    json_object_update(job->setup, launch.adapter);
    json_object_set_new(job->setup, CC_KEY_COMPARED, cc_compared_prefixes(config));
    cc_add_preloads_of_settings(config, json_object_get(job->setup, CC_KEY_PRELOAD));
    cc_json_set_integer(job->setup, CC_KEY_TOOLS, (json_int_t)json_array_size(config->tools));
    json_object_set_new(job->setup, CC_KEY_SURVIVES, json_boolean(job->survives));
    json_object_set_new(job->setup, CC_KEY_SPREAD, describe_spread(&job->spread));
    json_object_set_new(job->setup, CC_KEY_HAS_THREADS, json_boolean(job->has_threads));
    json_object_set_new(job->setup, CC_KEY_LISTS_THRESHOLDS, json_boolean(config->lists_thresholds));
    json_object_set_new(job->setup, CC_KEY_WATCHES_ALGORITHMS, json_boolean(config->watches_algorithms));
    if (*job->listener.secret)
        json_array_append_new(launch.environment,
                              json_sprintf(CC_SECRET_VARIABLE "=%s", job->listener.secret));
    status = *job->listener.secret ? cc_status_page_open_private(&job->status_page, err)
                                   : cc_status_page_open(&job->status_page, address, true, err);
    if (status == CC_OK)
        status = cc_reaper_start(&job->reaper, launch.words, launch.environment, job->log_fd, err);
    job->loop.command_fd = job->reaper.fd;
    job->loop.listener_fd = job->listener.fd;
    if (status == CC_OK)
        status = cc_gather_workers(job, config, err);
    for (int slot = 0; status == CC_OK && slot < job->slots; slot++)
        cc_event_loop_add(&job->loop, job->connections[slot].fd, slot);
    cc_launch_free(&launch);
    return status;
}

cc_status cc_job_start(cc_job *job, const cc_run_config *config, cc_job_spec spec, const char *log_folder,
                       int interrupt_fd, cc_error *err)
{
    const int processes = spec.processes;

    CC_ASSERT(processes > 0);
    *job = (cc_job){.processes = processes,
                    .survives = spec.survives,
                    .forces = spec.forces,
                    .has_threads = spec.has_threads,
                    .slots = processes,
                    .connections = cc_alloc((size_t)processes + CC_MOST_FAULTS, sizeof(cc_connection)),
                    .spread = cc_hosts_of_job(&config->hosts, processes, spec.placement),
                    .places = cc_alloc((size_t)processes, sizeof(cc_place_of_worker)),
                    .listener = {.fd = -1},
                    .reaper = {.fd = -1},
                    .is_adopted =
                        config->control_address || (config->launcher && strstr(config->launcher, "srun")),
                    .log_fd = -1,
                    .hosts = json_array(),
                    .devices = json_array(),
                    .differing_variables = json_array()};
    for (int i = 0; i < processes; i++)
        job->connections[i].fd = -1;
    cc_allow_descriptors();

    cc_status status = cc_event_loop_open(&job->loop, err);
    job->loop.interrupt_fd = interrupt_fd;
    if (status == CC_OK)
        status = cc_reaper_prepare(&job->reaper, err);
    job->reaper.redacts = true;
    if (status == CC_OK)
        status = open_log(job, log_folder, err);
    if (status == CC_OK)
        status = cc_listener_open(&job->listener, job->reaper.folder, config->control_address, err);
    if (status == CC_OK)
        status = launch_workers(job, config, spec, err);
    if (status != CC_OK)
        cc_job_kill(job);
    return status;
}
