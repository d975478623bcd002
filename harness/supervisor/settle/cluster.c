#include "harness/supervisor/settle/steps.h"

#include "harness/supervisor/job/hostfile.h"
#include "harness/supervisor/job/launch.h"
#include "harness/supervisor/job/routes.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

static cc_status take_allocation(cc_run_config *config, cc_error *err)
{
    const char *names = getenv("SLURM_JOB_NODELIST"),
               *tasks = getenv("SLURM_NTASKS") ? getenv("SLURM_TASKS_PER_NODE") : NULL;
    cc_status status = names ? cc_hosts_parse(&config->hosts, names, err) : CC_OK;

    if (status == CC_OK && names && tasks && !config->ranks_per_host)
        status = cc_hosts_set_slots(&config->hosts, tasks, err);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "the Slurm allocation");
}

static char *srun_for(const cc_run_config *config)
{
    const cc_launcher_manifest *replaced = config->backend->launcher;
    const char *option = replaced && !getenv("SLURM_MPI_TYPE") ? replaced->srun_option : NULL;

    /* srun takes these for its options. They are for the whole allocation, and a step may have other numbers
     * of ranks and hosts. */
    static const char *const inherited[] = {
        "SLURM_NNODES",          "SLURM_JOB_NUM_NODES", "SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_GPU",
        "SLURM_NTASKS_PER_TRES", "SLURM_GPUS",          "SLURM_GPUS_PER_TASK",   "SLURM_TRES_PER_TASK",
        "SLURM_CPUS_PER_TASK",   "SLURM_CPUS_PER_GPU",  "SLURM_DISTRIBUTION"};
    const char *per_task = getenv("SLURM_TRES_PER_TASK");
    cc_text command = {0};

    cc_text_add(&command, "env");
    for (size_t i = 0; i < CC_COUNT_OF(inherited); i++)
        if (getenv(inherited[i]))
            cc_text_add(&command, " -u %s", inherited[i]);
    /* From Slurm 23.11, -N may not go with -m arbitrary. */
    cc_text_add(&command,
                " %ssrun%s%s --overlap --overcommit --cpu-bind=none --kill-on-bad-exit=0 --wait=0 --no-kill "
                "-n {np} %s",
                config->hosts.count ? "SLURM_HOSTFILE={hostfile} " : "", option ? " " : "",
                option ? option : "", config->hosts.count ? "-m arbitrary" : "-N 1");
    /* A step that names no GPUs inherits the job's request, such as all of them on one host, and its
     * binding. Newer releases state --gpus-per-task only in SLURM_TRES_PER_TASK. */
    if (getenv("SLURM_GPUS") || (per_task && strstr(per_task, "gpu")) || getenv("SLURM_GPUS_PER_TASK") ||
        getenv("SLURM_NTASKS_PER_GPU"))
        cc_text_add(&command, " %s --gpu-bind=none",
                    config->backend->needs_devices && !config->share_device ? "--gpus-per-task=1"
                                                                            : "--gpus-per-node=1");
    return command.bytes;
}

/* A backend that needs no launcher on one host borrows one to reach others. */
static const cc_backend_manifest *owner_of_launcher(const cc_run_config *config)
{
    return config->backend->launcher ? config->backend : config->manifests->default_backend;
}

static char *launcher_across_hosts(const cc_run_config *config)
{
    const cc_backend_manifest *owner = owner_of_launcher(config);
    const char *command =
        cc_hosts_have_logins(&config->hosts) ? owner->launcher->with_logins : owner->launcher->across_hosts;
    char *plain = cc_own_launcher(owner, &config->build),
         *whole = cc_fill_placeholder(command, "{launcher}", plain);

    free(plain);
    return whole;
}

static bool places_ranks(const char *launcher)
{
    return strstr(launcher, "{hosts}") || strstr(launcher, "{hostfile}");
}

static const cc_host_syntax *syntax_for(const cc_run_config *config, int allocated)
{
    static const cc_host_syntax any_hostfile = {.logins = CC_ON_EACH_LINE};
    static const cc_host_syntax host_list = {.no_port =
                                                 "{hosts} cannot carry a port; give --launcher {hostfile}"};
    static const char no_login[] = "srun takes no user or port; leave them out";
    static const cc_host_syntax for_srun = {.no_user = no_login, .no_port = no_login};

    if (config->launcher)
        return strstr(config->launcher, "{hostfile}") ? &any_hostfile : &host_list;
    return allocated ? &for_srun : &owner_of_launcher(config)->launcher->syntax;
}

static cc_status settle_slots(cc_run_config *config, cc_error *err)
{
    cc_hosts *hosts = &config->hosts;
    const bool any = cc_hosts_slots(hosts);

    if (config->ranks_per_host && cc_hosts_set_slots(hosts, config->ranks_per_host, err) != CC_OK)
        return cc_fail_at(err, CC_ERR_INPUT, "--ranks-per-host");
    for (size_t i = 0; any && i < hosts->count; i++)
        hosts->at[i].slots += !hosts->at[i].slots;
    return CC_OK;
}

static cc_status choose_rank_count(cc_run_config *config, cc_error *err)
{
    const int slots = cc_hosts_slots(&config->hosts),
              processes = slots ? slots : CC_USUAL_SLOTS * (int)config->hosts.count;

    if (config->selection.processes.count || config->selection.batch_sizes.count ||
        json_array_size(config->case_ids))
        return CC_OK;
    if (processes > CC_MOST_PROCESSES)
        return cc_fail(err, CC_ERR_INPUT,
                       "the hosts have %d slots, and a job has at most %d ranks; lower --ranks-per-host",
                       processes, CC_MOST_PROCESSES);
    cc_numbers_add(&config->selection.processes, (uint64_t)processes);
    config->selection.ranks_fit_machine = true;
    return CC_OK;
}

cc_status cc_settle_hosts(cc_run_config *config, cc_error *err)
{
    const bool named = config->hosts.count, chooses = !config->launcher || places_ranks(config->launcher);
    const int allocated = cc_allocated_hosts();
    cc_status status = !named && chooses && (allocated > 1 || (allocated && config->ranks_per_host))
                           ? take_allocation(config, err)
                           : CC_OK;

    if (status == CC_OK && !config->hosts.count &&
        (config->ranks_per_host || config->isolate || config->host_faults || (config->launcher && chooses)))
        return cc_fail(err, CC_ERR_INPUT, "%s needs --hosts or --hostfile",
                       config->ranks_per_host ? "--ranks-per-host"
                       : config->isolate      ? "--isolate"
                       : config->host_faults  ? "a fault on a host"
                                              : "that --launcher");
    if (named && !chooses)
        return cc_fail(err, CC_ERR_INPUT, "--launcher must pass the hosts on, with {hosts} or {hostfile}");
    if (status == CC_OK && config->hosts.count && (status = settle_slots(config, err)) == CC_OK)
        status = choose_rank_count(config, err);
    /* Elsewhere, further ranks only share the cores. */
    config->hosts.has_limits = (allocated && cc_hosts_slots(&config->hosts)) ||
                               (config->backend->needs_devices && !config->share_device);
    config->selection.host_slots = cc_hosts_limits(&config->hosts);
    config->hosts.syntax = syntax_for(config, allocated);
    if (status == CC_OK)
        status = cc_hostfile_check(&config->hosts, err);
    if (!config->launcher &&
        (config->hosts.count || (allocated && config->backend->launcher) || cc_allocation_reaches_out())) {
        config->launcher = allocated ? srun_for(config) : launcher_across_hosts(config);
        config->made_launcher = true;
    }
    if (status == CC_OK && !config->only_asks)
        status = cc_check_control_address(config->control_address, err);
    if (status == CC_OK && !config->control_address && !config->only_asks &&
        (named || cc_allocation_reaches_out()))
        status = cc_default_control_address(&config->hosts, &config->control_address, err);
    return status;
}

/* `fault` has "host=NAME" at `setting`. */
static cc_status add_host_fault(cc_run_config *config, const char *fault, const char *setting, cc_error *err)
{
    const cc_numbers *counts = &config->selection.processes;
    const int processes = counts->count == 1 ? (int)counts->at[0] : 0, length = (int)strcspn(setting, ",+");
    char *name = cc_format("%.*s", length - (int)strlen("host="), setting + strlen("host="));
    const int host = cc_host_named(&config->hosts, name);
    cc_status status = host < 0     ? cc_fail(err, CC_ERR_INPUT, "%s is not among the hosts", name)
                       : !processes ? cc_fail(err, CC_ERR_INPUT, "a fault on a host takes one --np")
                       : config->selection.replace
                           ? cc_fail(err, CC_ERR_INPUT, "a host that is lost cannot be replaced")
                       : !cc_ranks_on(&config->hosts, (size_t)host, processes)
                           ? cc_fail(err, CC_ERR_INPUT, "%s gets none of the %d ranks", name, processes)
                           : CC_OK;

    for (int process = 0; status == CC_OK && process < processes; process++) {
        char *own = cc_format("%.*sprocess=%d%s", (int)(setting - fault), fault, process, setting + length);

        if (cc_host_of(&config->hosts, process, processes) == host)
            status = cc_faults_parse(&config->selection.injected, own, err);
        free(own);
    }
    free(name);
    return status;
}

cc_status cc_settle_host_faults(cc_run_config *config, cc_error *err)
{
    for (size_t i = 0; i < json_array_size(config->host_faults); i++) {
        const char *fault = cc_json_text_at(config->host_faults, i);
        const cc_status status = add_host_fault(config, fault, strcasestr(fault, "host="), err);

        if (status != CC_OK)
            return cc_fail_at(err, status, "--inject %.200s", fault);
    }
    return CC_OK;
}
