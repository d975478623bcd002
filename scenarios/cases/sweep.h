/* scenarios/cases/sweep.h - the cases of the matched scenario. */
#ifndef CC_SCENARIOS_CASES_SWEEP_H
#define CC_SCENARIOS_CASES_SWEEP_H

#include "scenarios/cases/hooks.h"
#include "scenarios/cases/sweep_space.h"

cc_scenario_cases cc_sweep_cases;

/* The sweep covers every valid combination of the levels of so many parameters, in that space of each
 * collective. The caller ends with cc_sweep_space_free. */
int cc_strength_of(const cc_selection *selection);
cc_sweep_space cc_main_space(const cc_selection *selection, const cc_capabilities *capabilities,
                             cc_collective collective);

/* Goes up when the same options list other cases. `compare` then forgives those that are gone. */
enum { CC_PLAN_VERSION = 5 };

#endif
