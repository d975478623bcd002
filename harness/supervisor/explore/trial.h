/* harness/supervisor/explore/trial.h - runs one case of the search, and keeps it if it shows something new.
 * Local.
 */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_TRIAL_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_TRIAL_H

#include "harness/supervisor/explore/explorer.h"

/* All zero runs a case unless it has run. */
typedef struct {
    bool runs_again;
    bool is_listed;  /* by a sweep, which needs it however long it takes */
    bool traces;     /* the runner's feedback then has its operands */
    bool is_kept;    /* whatever it shows */
    size_t stride;   /* as in cc_seed; 0 for 1 */
    int side;        /* likewise */
    json_t **record; /* or NULL; gets a new reference if the case was judged */
} cc_try_options;

/* Returns whether the case ran, and was judged with all its ranks alive. One that is not allowed, or is not
 * worth its time, does not run. */
bool cc_try(cc_explorer *x, cc_case c, cc_try_options how);

/* The same for a case of any scenario, which is taken as it is. */
bool cc_try_as_it_is(cc_explorer *x, const cc_scenario_case *s, cc_try_options how);

/* By time, an error, an interruption or too many failures. */
bool cc_is_over(cc_explorer *x);

void cc_add_seed(cc_explorer *x, cc_seed seed);

/* After each listed case, before the runner has another. */
void cc_explorer_learn(cc_explorer *x, const char *id, const json_t *record);

#endif
