/* harness/supervisor/explore/strength.h - runs the sweep at higher strengths, one collective at a time.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_STRENGTH_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_STRENGTH_H

#include "harness/supervisor/explore/explorer.h"

/* Until the search is over, or the next sweep would have too many cases. */
void cc_raise_strength(cc_explorer *x);

#endif
