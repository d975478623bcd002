#include "harness/supervisor/job/job_cache.h"

#include "harness/supervisor/job/history.h"
#include "harness/supervisor/job/shutdown.h"
#include "harness/supervisor/job/start.h"
#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "reports/record/results.h"
#include "support/json.h"

#include <stdlib.h>
#include <unistd.h>

char *cc_job_cache_save_cases(cc_job_cache *jobs, json_t *record)
{
    const char *path = cc_job_save_history(&jobs->job);
    char *list = path ? cc_format("@%s", path) : NULL,
         *rerun = list ? cc_rerun_command(jobs->config, list) : NULL;

    if (path)
        cc_json_set_text(record, CC_KEY_JOB_CASES, path);
    free(list);
    return rerun;
}

/* Damage to the heap often shows only when the library frees its memory. */
static json_t *shutdown_record(cc_job_cache *jobs, cc_shutdown shutdown)
{
    const cc_job *job = &jobs->job;
    cc_spool_reader history = {.spool = &job->history};
    const char *first = cc_spool_next(&history);
    char *id = cc_shutdown_id(job->processes, first);
    json_t *record = json_pack("{ss so ss ss si}", CC_KEY_RECORD, "case", CC_KEY_ID, json_string(id),
                               CC_KEY_VERDICT, "", CC_KEY_SCENARIO, "shutdown", CC_KEY_NP, job->processes);

    char function[CC_FUNCTION_NAME_SIZE] = "";

    for (int i = 0; shutdown == CC_SHUTDOWN_HUNG && !*function && i < job->processes; i++)
        cc_status_page_function(job->status_page, i, function);
    free(id);
    cc_set_verdict(record, CC_FAIL);
    json_object_update_new(record,
                           cc_finding_to_json(cc_finding_new(
                               shutdown == CC_SHUTDOWN_HUNG ? CC_KIND_HANG : CC_KIND_CRASH, -1,
                               "after its last case, the %d-rank job %s%s%s while the library shut down. Any "
                               "of its cases may have done the damage",
                               job->processes, shutdown == CC_SHUTDOWN_HUNG ? "hung" : "died",
                               *function ? " in " : "", function)));
    if (*function)
        cc_json_set_text(record, CC_KEY_FUNCTION, function);

    char *rerun = cc_job_cache_save_cases(jobs, record);
    if (!rerun || job->history.lines == 1) {
        free(rerun);
        rerun = cc_rerun_command(jobs->config, first);
    }
    cc_json_set_text(record, CC_KEY_RERUN, rerun);
    if (job->log && lseek(job->log_fd, 0, SEEK_END) > 0)
        cc_json_set_text(record, CC_KEY_LOG, job->log);
    free(rerun);
    cc_spool_reader_free(&history);
    return record;
}

void cc_job_cache_finish(cc_job_cache *jobs)
{
    const cc_shutdown shutdown = cc_job_shut_down(&jobs->job, jobs->shutdown_seconds);

    if (shutdown != CC_SHUTDOWN_CLEAN && jobs->job.history.lines) {
        jobs->unclean = jobs->unclean ? jobs->unclean : json_array();
        json_array_append_new(jobs->unclean, shutdown_record(jobs, shutdown));
    }
    cc_job_kill(&jobs->job);
}

/* Placements that differ only in the order of the ranks share a job. */
static bool has_spread(const cc_job_cache *jobs, cc_job_spec spec)
{
    cc_hosts spread = cc_hosts_of_job(&jobs->config->hosts, spec.processes, spec.placement);
    const bool has = cc_hosts_equal(&spread, &jobs->job.spread);

    cc_hosts_free(&spread);
    return has;
}

cc_status cc_job_cache_get(cc_job_cache *jobs, cc_job_spec spec, cc_error *err)
{
    if (jobs->job.processes == spec.processes && jobs->job.survives == spec.survives &&
        jobs->job.forces == spec.forces && jobs->job.has_threads == spec.has_threads &&
        has_spread(jobs, spec))
        return CC_OK;
    cc_job_cache_finish(jobs);

    const cc_status status =
        cc_job_start(&jobs->job, jobs->config, spec, jobs->log_folder, jobs->interrupt_fd, err);
    jobs->job.feedback = jobs->feedback;
    return status;
}
