#include "harness/supervisor/job/survival.h"

#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

/* A launcher may wait a second before it kills, and perhaps another. */
#define SECONDS_TO_SURVIVE 2.5

static bool first_survives(cc_job *job)
{
    const unsigned wanted = CC_ON_INTERRUPT | CC_ON_COMMAND_END | CC_ON_INPUT;
    const double deadline = cc_deadline_in(SECONDS_TO_SURVIVE);
    unsigned events;

    cc_connection_send(&job->connections[job->processes - 1], CC_MESSAGE_DIE, NULL, 0, NULL, 0);
    while ((events = cc_event_loop_wait(&job->loop, wanted, deadline)) == CC_ON_INPUT)
        for (int slot; (slot = cc_event_loop_next_input(&job->loop)) >= 0;)
            if (!cc_job_read(job, slot) && slot == 0)
                return false;
    return !events || events & CC_ON_INTERRUPT;
}

/* The caller frees it. */
static char *remedy_for(const cc_run_config *config)
{
    cc_text advice = {0};

    if (strstr(config->launcher, "srun"))
        return cc_copy_string("srun needs --kill-on-bad-exit=0, and under PMIx it may still end the step; "
                              "the library's own launcher can start the ranks instead");
    for (size_t i = 0; i < config->manifests->launcher_count; i++)
        if (config->manifests->launchers[i].survival_advice)
            cc_text_add_item(&advice, "; ", "%s", config->manifests->launchers[i].survival_advice);
    return advice.length ? advice.bytes : cc_copy_string("use another launcher");
}

static cc_status do_without_survivors(const cc_run_config *config, cc_capabilities *capabilities,
                                      json_t *notes, cc_error *err)
{
    const cc_recovery asked = config->settings.recovery;
    char *remedy = remedy_for(config);

    if (asked) {
        cc_fail(err, CC_ERR_SYSTEM,
                "--recovery %s needs survivors, but the launcher ends all ranks when one dies: %s",
                cc_table_label(&cc_recoveries, asked)->name, remedy);
    } else {
        capabilities->recoveries = 0;
        json_array_append_new(notes,
                              cc_json_format("The launcher ends all ranks when one dies, so faults are "
                                             "recovered from by a relaunch. To keep survivors, %s.",
                                             remedy));
    }
    free(remedy);
    return asked ? CC_ERR_SYSTEM : CC_OK;
}

cc_status cc_check_survival(cc_job_cache *jobs, cc_capabilities *capabilities, json_t *notes, cc_error *err)
{
    const cc_run_config *config = jobs->config;
    const cc_recovery asked = config->settings.recovery;

    if (!config->launcher || asked == CC_RECOVER_RELAUNCH ||
        !(capabilities->recoveries & ~CC_MEMBER(CC_RECOVER_RELAUNCH)) || capabilities->only_size == 1)
        return CC_OK;

    /* One more than the first host takes, so that the death is on another. */
    const int processes =
        config->hosts.count > 1 ? config->hosts.at[0].slots + 1 + !config->hosts.at[0].slots : 2;
    const cc_status status = cc_job_cache_get(jobs, (cc_job_spec){processes, .survives = true}, err);
    if (status != CC_OK)
        return status;

    const bool survives = first_survives(&jobs->job);
    cc_job_kill(&jobs->job);
    return survives ? CC_OK : do_without_survivors(config, capabilities, notes, err);
}
