/* harness/supervisor/explore/switch_points.h - finds the sizes at which code without instrumentation changes
 * its ways: by the algorithm that is seen, the order of additions, and the library's own list. Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_SWITCH_POINTS_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_SWITCH_POINTS_H

#include "harness/supervisor/explore/explorer.h"

/* Each collective has a survey of its small sizes, and later one of its large ones. */
enum { CC_SURVEY_COUNT = 2 * CC_COLLECTIVE_COUNT };

/* Makes the next of them on so many ranks. The counts on both sides of each point become seeds. */
void cc_survey_switch_points(cc_explorer *x, cc_rank_count *ranks);

#endif
