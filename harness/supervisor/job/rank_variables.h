/* harness/supervisor/job/rank_variables.h - the library's variables, which all ranks must have alike. Local.
 *
 * A launcher may hold ours back, and a host's login files may add their own. */
#ifndef CC_HARNESS_SUPERVISOR_JOB_RANK_VARIABLES_H
#define CC_HARNESS_SUPERVISOR_JOB_RANK_VARIABLES_H

#include "harness/supervisor/config/run_config.h"

/* Adds NAME=VALUE for each of ours that must be handed to ranks on other hosts: to `defaults` if a rank's own
 * value wins, and otherwise to `settings`. */
void cc_add_inherited_settings(const cc_run_config *config, json_t *defaults, json_t *settings);

/* A new array: how the names start that a worker is to report. */
json_t *cc_compared_prefixes(const cc_run_config *config);

/* For the hellos of two ranks. Adds to `differing` the names that differ and may. */
cc_status cc_compare_variables(const cc_run_config *config, const json_t *first, const json_t *other,
                               json_t *differing, cc_error *err);

/* A new object: cc_relevant_environment, corrected by what that rank really had. */
json_t *cc_environment_of_rank(const cc_run_config *config, const json_t *hello);

#endif
