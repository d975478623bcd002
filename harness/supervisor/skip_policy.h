/* harness/supervisor/skip_policy.h - keeps a run finite when a collective hangs or crashes again and again.
 *
 * Each such failure costs a deadline or a relaunch. Once those of one collective have cost enough, cases
 * that resemble them are skipped, and in the end the whole collective. The run has failed by then. The
 * costs are nominal, and not measured, so that two runs skip the same cases. Local. */
#ifndef CC_HARNESS_SUPERVISOR_SKIP_POLICY_H
#define CC_HARNESS_SUPERVISOR_SKIP_POLICY_H

#include "oracles/model/collectives.h"
#include "reports/summary/profile.h"

/* Starts as {0}; ends with cc_skip_policy_free. */
typedef struct {
    double seconds[CC_COLLECTIVE_COUNT];
    cc_profile cases[CC_COLLECTIVE_COUNT];
} cc_skip_policy;

void cc_skip_policy_add(cc_skip_policy *skip_policy, const json_t *record, double deadline,
                        double relaunch_seconds);

/* Why the case should not run, or NULL. The caller frees it. */
char *cc_skip_policy_advise(const cc_skip_policy *skip_policy, const json_t *record);

void cc_skip_policy_free(cc_skip_policy *skip_policy);

#endif
