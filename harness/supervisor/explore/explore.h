/* harness/supervisor/explore/explore.h - after an entry's sweep, makes further cases from what the code under
 * test shows of itself. docs/exploring.md says how. Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_EXPLORE_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_EXPLORE_H

#include "harness/supervisor/explore/trial.h"

/* Only a sweep of generated inputs has a space to explore. */
bool cc_can_explore(const cc_run_config *config);

/* It borrows all three. The runner knows its library, and has feedback. The caller ends with
 * cc_explorer_free, which takes NULL too. */
cc_explorer *cc_explorer_new(cc_run_config *config, cc_case_runner *runner, const cc_explainer *explainer);
void cc_explorer_free(cc_explorer *x);

cc_status cc_explore(cc_explorer *x, const cc_exploration *exploration, cc_error *err);

/* A new object, for `explored` in the summary. */
json_t *cc_explorer_account(const cc_explorer *x);

#endif
