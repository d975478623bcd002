/* Which cases an entry has, given what its library and devices allow. */
#include "harness/supervisor/entry_run.h"

#include "harness/supervisor/job/devices.h"
#include "harness/supervisor/job/rank_variables.h"
#include "harness/supervisor/job/survival.h"
#include "harness/supervisor/run_record.h"
#include "reports/record/fields.h"
#include "reports/record/redact.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/picture.h"

static bool is_optional(const cc_entry_run *run)
{
    return run->entry->name && run->entry->config.is_optional;
}

static void note_left_out(const cc_entry_run *run, const cc_error *why)
{
    json_array_append_new(run->writer->notes,
                          cc_json_format("The entry %s was left out: %s.", run->entry->name, why->message));
}

static cc_status make_case_list(cc_entry_run *run, const cc_capabilities *capabilities, cc_error *err)
{
    cc_case_list_free(&run->case_list);

    const cc_status status =
        cc_case_list_make(&run->case_list, &run->entry->config, capabilities, &run->runner.defects, err);
    if (status == CC_OK || run->case_list.offered)
        return status;
    /* What is wrong before the library is known is wrong on every backend. */
    if (capabilities && is_optional(run))
        note_left_out(run, err);
    else if (run->entry->may_be_empty)
        json_array_append_new(run->writer->notes,
                              cc_json_format("The options leave the entry %s no case.", run->entry->name));
    else
        return status;
    return CC_OK;
}

cc_status cc_entry_run_check(cc_entry_run *run, cc_error *err)
{
    cc_run_config *config = &run->entry->config;
    const cc_status status = cc_defects_load(&run->runner.defects, config->defect_files, err);

    run->runner.config = run->runner.jobs.config = config;
    run->first_seed = config->settings.seed;
    return status == CC_OK ? make_case_list(run, NULL, err) : status;
}

static int largest_job(const cc_entry_run *run)
{
    const int most = cc_most_processes(&run->entry->config, &run->runner.capabilities);
    int largest = 1;

    for (size_t i = 0; i < run->case_list.group_count; i++) {
        const int processes = run->case_list.groups[i].processes;

        if (processes > largest && (!most || processes <= most))
            largest = processes;
    }
    return largest;
}

static cc_status fit_to_devices(cc_run_config *config, const cc_capabilities *capabilities, cc_error *err)
{
    const uint64_t most = (uint64_t)cc_most_processes(config, capabilities);
    cc_numbers *processes = &config->selection.processes;

    for (size_t i = 0; most && i < processes->count; i++)
        if (processes->at[i] > most)
            return cc_fail(err, CC_ERR_INPUT,
                           "%llu ranks would share %llu device%s. Lower --np, or allow it as a functional "
                           "test with --share-device",
                           (unsigned long long)processes->at[i], (unsigned long long)most, cc_plural(most));
    if (most && !processes->count) {
        config->selection.ranks_fit_machine = true;
        cc_numbers_add(processes, most);
        if (config->selection.scenarios == CC_MEMBER(CC_MATCHED))
            cc_numbers_add(processes, cc_min_size(most, 2));
        /* On one rank, NCCL runs other code altogether. */
        if (config->selection.scenarios & CC_MEMBER(CC_MATCHED))
            cc_numbers_add(processes, 1);
    }
    return CC_OK;
}

static bool has_fault_cases(const cc_entry_run *run)
{
    return run->case_list.count && run->case_list.groups[run->case_list.group_count - 1].is_fault_case;
}

static void describe(cc_entry_run *run)
{
    const cc_run_config *config = &run->entry->config;

    run->record = cc_job_record(config, &run->runner.jobs.job, run->case_list.count);
    if (run->entry->name)
        cc_json_set_text(run->record, CC_KEY_NAME, run->entry->name);
    json_object_set_new(run->record, CC_KEY_OPTIONS, cc_json_valid_copy(run->entry->choices));
    if (config->schedule)
        json_object_set_new(run->record, CC_KEY_PLAN, cc_plan_picture(config->schedule));
    cc_redact_record(run->record);
}

static cc_status have_ranks(cc_entry_run *run, int processes, cc_error *err)
{
    return cc_job_cache_get(&run->runner.jobs, (cc_job_spec){.processes = processes}, err);
}

/* The ranks are those of the first case if they can be, to save a launch. */
static cc_status ask_library(cc_entry_run *run, cc_error *err)
{
    cc_run_config *config = &run->entry->config;
    cc_case_runner *runner = &run->runner;
    const cc_launch_group *first = &run->case_list.groups[0];
    const bool may_lack_devices =
        config->backend->needs_devices && !config->launcher && !json_array_size(config->case_ids);
    const cc_status status = have_ranks(
        run, first->is_fault_case || may_lack_devices || config->only_asks ? 1 : first->processes, err);

    if (status != CC_OK)
        return status;
    runner->capabilities = runner->jobs.job.capabilities;
    runner->library = json_incref(json_object_get(runner->jobs.job.hello, CC_KEY_LIBRARY));
    /* The library's defects excuse nothing that is built on top of it. */
    if (!cc_has_adapter(config)) {
        json_t *environment = cc_environment_of_rank(config, runner->jobs.job.hello);

        cc_defects_select(&runner->defects, runner->library, environment);
        json_decref(environment);
    }
    return fit_to_devices(config, &runner->capabilities, err);
}

/* Finding out whether ranks outlive a peer ends the job, so another starts: the entry's record describes one.
 */
static cc_status try_survival(cc_entry_run *run, cc_error *err)
{
    cc_case_runner *runner = &run->runner;
    const cc_status status = cc_check_survival(&runner->jobs, &runner->capabilities, run->writer->notes, err);

    return status == CC_OK && !runner->jobs.job.processes ? have_ranks(run, largest_job(run), err) : status;
}

cc_status cc_entry_run_list_cases(cc_entry_run *run, cc_error *err)
{
    const cc_run_config *config = &run->entry->config;

    if (!run->case_list.count)
        return CC_OK;

    cc_status status = cc_check_forcing(config, err);
    if (status == CC_OK)
        status = ask_library(run, err);
    if (status == CC_ERR_INPUT && is_optional(run)) {
        note_left_out(run, err);
        cc_case_list_free(&run->case_list);
        return CC_OK;
    }
    if (status == CC_OK)
        status = make_case_list(run, &run->runner.capabilities, err);
    if (status == CC_OK && has_fault_cases(run) && !run->suite->dry_run)
        status = try_survival(run, err);
    if (status == CC_OK && run->case_list.count && !config->reruns)
        cc_entry_run_note_gaps(run);

    const bool is_left_out = status == CC_OK && !run->case_list.count;
    cc_case_list_keep_shard(&run->case_list, run->suite->shard, run->suite->shards);
    /* So that the record has every host and device. */
    if (status == CC_OK && !config->only_asks &&
        (run->runner.capabilities.device_count || config->hosts.count))
        status = have_ranks(run, largest_job(run), err);
    if (status != CC_OK)
        cc_case_list_free(&run->case_list);
    if (run->case_list.count)
        cc_entry_run_note_hosts(run);
    if (!is_left_out)
        describe(run);
    if (status == CC_OK && !run->suite->dry_run)
        cc_entry_run_start_coverage(run);
    if (status == CC_OK && run->record && run->suite->explore > 0 && cc_can_explore(config))
        run->explorer = cc_explorer_new(&run->entry->config, &run->runner, &run->explainer);
    return status;
}

cc_status cc_entry_run_list_cases_again(cc_entry_run *run, cc_error *err)
{
    const cc_status status = run->record ? make_case_list(run, &run->runner.capabilities, err) : CC_OK;

    cc_case_list_keep_shard(&run->case_list, run->suite->shard, run->suite->shards);
    return status;
}
