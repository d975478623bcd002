/* harness/supervisor/bugs/find_bug.h - from one failure to the bug that explains it. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_FIND_BUG_H
#define CC_HARNESS_SUPERVISOR_BUGS_FIND_BUG_H

#include "harness/supervisor/bugs/search.h"

/* `record` is the failure of the bug's minimal case, which has just been confirmed in a fresh job. */
typedef void cc_new_bug_visitor(void *context, cc_bug *bug, const cc_search *search, const json_t *record);

/* The search has been set up by cc_make_recur, and its `known` are `*bugs`. Returns a new bug of that list
 * that explains the case, or NULL if none was found in time. Shrinking may first come upon other bugs; each
 * new one is added to the list and visited. A share of the search's time is left for the visitor. */
cc_bug *cc_find_bug(cc_search *search, cc_bug **bugs, const cc_scenario_case *failed,
                    cc_new_bug_visitor *visit, void *context);

void cc_bugs_free(cc_bug *bugs);

#endif
