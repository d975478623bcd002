/* scenarios/audit/audit.h - what changes the bits, and in which order does the library add? */
#ifndef CC_SCENARIOS_AUDIT_AUDIT_H
#define CC_SCENARIOS_AUDIT_AUDIT_H

#include "reports/record/factors.h"
#include "scenarios/call/rank.h"
#include "scenarios/cases/hooks.h"

#define CC_USUALLY_REQUIRED \
    (CC_MEMBER(CC_FACTOR_RANKS) | CC_MEMBER(CC_FACTOR_REPEAT) | CC_MEMBER(CC_FACTOR_RELAUNCH))

enum { CC_USUAL_TRIALS = 64, CC_MOST_PROBED_RANKS = 128 };

/* Local. The studies of a sum skip an average, which is all that a DDP hook computes. Such a case is listed
 * only if the user names the study, so that the report says why it did not run. */
static inline bool cc_studies_an_average(cc_study study, const cc_case *c)
{
    return !cc_is_factor(study) && c->pattern.op->arithmetic == CC_AVG;
}

cc_scenario_cases cc_audit_cases;
cc_scenario_flaw cc_audit_flaw;
cc_scenario_inspect cc_audit_inspect;
cc_scenario_conclude cc_audit_conclude;
cc_scenario_run cc_audit_run;

#endif
