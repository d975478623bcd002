/* scenarios/cases/idioms.h - the calls that each idiom can be used with. Local. */
#ifndef CC_SCENARIOS_CASES_IDIOMS_H
#define CC_SCENARIOS_CASES_IDIOMS_H

#include "scenarios/cases/parameters.h"

/* NULL, or why the case's idiom does not go with its value of this parameter. Nothing else is read but the
 * collective, so that the planner can tell which value is at fault. Of the count, only whether it is 0. */
const char *cc_idiom_flaw(const cc_case *c, cc_parameter_row parameter);

/* Does the library get derived types, whatever the shape? And other counts, for the same data? */
bool cc_idiom_derives_types(cc_idiom idiom);
bool cc_idiom_changes_items(cc_idiom idiom);

#endif
