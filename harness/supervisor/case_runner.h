/* harness/supervisor/case_runner.h - from one case's id to its record. Local. */
#ifndef CC_HARNESS_SUPERVISOR_CASE_RUNNER_H
#define CC_HARNESS_SUPERVISOR_CASE_RUNNER_H

#include "harness/supervisor/defects/known_defects.h"
#include "harness/supervisor/forwarding.h"
#include "harness/supervisor/job/job_cache.h"
#include "harness/supervisor/job/serve_case.h"
#include "harness/supervisor/skip_policy.h"

/* What lasts from case to case. */
typedef struct {
    const cc_run_config *config;
    cc_capabilities capabilities;
    json_t *library; /* as the ranks describe it */
    cc_job_cache jobs;
    cc_defects defects;
    cc_skip_policy skip_policy;
    cc_forwarding forwarding;
    bool schedule_is_stuck;
    bool is_cut_off;         /* a host is out of reach, so no further job could start */
    bool is_trying;          /* the case is only a variant of one that failed */
    double variant_deadline; /* if not 0, it takes the place of the usual one, before the case's own work */
    double variant_end;      /* if not 0, no deadline lies beyond it, by cc_now */
    cc_side_work meanwhile;
} cc_case_runner;

/* Runs the case, or says why not. On success `*record` is a new reference. */
cc_status cc_run_case(cc_case_runner *runner, const char *id, json_t **record, cc_error *err);

#endif
