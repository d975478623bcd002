/* harness/cli/watched_cases.h - the cases that stand for the calls of a watched program. Local. */
#ifndef CC_HARNESS_CLI_WATCHED_CASES_H
#define CC_HARNESS_CLI_WATCHED_CASES_H

#include "harness/supervisor/config/suite.h"

/* `call` is as in a record's workload. NULL, or why no case is like it. The case may be flawed. */
const char *cc_case_of_watched_call(const json_t *call, cc_scenario_case *s);

/* Gives them to the suite's entries. If it has none, each library that the program used gets one. `watched`
 * is the run's record, and `typed` the choices on the command line. */
cc_status cc_take_watched_cases(cc_suite *suite, const json_t *watched, const json_t *typed, cc_error *err);

#endif
