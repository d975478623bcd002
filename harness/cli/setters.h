/* harness/cli/setters.h - how the values of the options of `run` are read, grouped by their targets. Local.
 */
#ifndef CC_HARNESS_CLI_SETTERS_H
#define CC_HARNESS_CLI_SETTERS_H

#include "harness/cli/parser.h"

/* A cc_numbers. */
cc_setter cc_add_np, cc_add_count, cc_add_absent, cc_add_batch_size, cc_add_device_index;

/* A cc_set. */
cc_setter cc_add_scenario, cc_add_type, cc_add_op, cc_add_form, cc_add_family, cc_add_idiom, cc_add_comm,
    cc_add_process_topology, cc_add_study, cc_set_wire_type;

/* A cc_exclusions. */
cc_setter cc_add_exclusions;

/* A JSON array, which may still be NULL. A repeat is dropped. */
cc_setter cc_add_word;

/* A string, which may still be NULL. Commas go between the values. */
cc_setter cc_add_to_list;

/* A double. */
cc_setter cc_set_seconds_or_zero, cc_set_wire_error;

/* A cc_run_config. */
cc_setter cc_add_collective, cc_set_mode, cc_set_recovery, cc_set_repeat, cc_set_trials, cc_set_seed,
    cc_set_campaign, cc_set_strength, cc_set_largest, cc_set_patience, cc_add_required, cc_add_faults,
    cc_add_variable, cc_add_cases, cc_set_hosts, cc_set_hostfile;

/* A cc_suite. */
cc_setter cc_set_shard;

#endif
