/* scenarios/matched/matched.h - every rank makes the same, legal call. */
#ifndef CC_SCENARIOS_MATCHED_MATCHED_H
#define CC_SCENARIOS_MATCHED_MATCHED_H

#include "scenarios/call/rank.h"
#include "scenarios/cases/hooks.h"

/* cases/sweep.h lists its cases. */
cc_scenario_inspect cc_matched_inspect;
cc_scenario_conclude cc_matched_conclude;
cc_scenario_run cc_matched_run;

/* Local. How many calls a case makes, before any follow-up. */
uint32_t cc_matched_call_count(const cc_case *c, const cc_settings *settings);

/* A case in which nothing could be judged goes on in batches of calls, which double from this. */
enum { CC_FIRST_FURTHER_CALLS = 8 };

#endif
