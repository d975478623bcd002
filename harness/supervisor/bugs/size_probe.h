/* harness/supervisor/bugs/size_probe.h - runs one case with other counts. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_SIZE_PROBE_H
#define CC_HARNESS_SUPERVISOR_BUGS_SIZE_PROBE_H

#include "harness/supervisor/bugs/search.h"

typedef struct {
    cc_search *search;
    cc_sizes *sizes; /* as far as they are known */
    cc_scenario_case base;
} cc_size_probe;

cc_variant_result cc_probe_count(const cc_size_probe *m, size_t count);

/* A lone count can pass for a reason of its own, so here the next one below `end` must pass too. */
cc_variant_result cc_probe_from(const cc_size_probe *m, size_t count, size_t end);

/* Does the count fail with other values? Each id has inputs of its own, so this varies the id alone. */
bool cc_passes_by_chance(const cc_size_probe *m, size_t count);

/* cc_next_failing_remainder, for the base. */
size_t cc_fitting_count(const cc_size_probe *m, size_t count, bool upwards);

/* Narrows the gap between a count that fails and one that does not, on either side of it. */
cc_threshold cc_bisect_counts(const cc_size_probe *m, size_t failing, size_t passing, cc_size_unit unit);

/* Tries the rule on counts that had no part in finding it, and drops what they speak against. The thresholds
 * must still be in bytes. */
void cc_check_size_rule(const cc_size_probe *m);

/* Finds what the thresholds and the modulus are counted in, with other types and ranks. */
void cc_find_size_units(const cc_size_probe *m, const cc_trigger *trigger);

#endif
