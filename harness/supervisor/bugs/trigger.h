/* harness/supervisor/bugs/trigger.h - what a case needs to show a bug, as it was measured. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_TRIGGER_H
#define CC_HARNESS_SUPERVISOR_BUGS_TRIGGER_H

#include "harness/supervisor/bugs/levels.h"
#include "harness/supervisor/bugs/sizes.h"

/* Ends with cc_trigger_free. */
typedef struct {
    const cc_variant_space *space;
    cc_scenario_case minimal;
    cc_levels_seen seen[CC_VARIABLE_COUNT]; /* but for the count */
    int last_root;                          /* of the communicator on which the roots were tried */
    int first_group;                        /* its size, if that was an intercommunicator */
    cc_sizes sizes;
} cc_trigger;

/* With nothing known but that `minimal` fails. It copies the case, and borrows the space. */
void cc_trigger_init(cc_trigger *trigger, const cc_variant_space *space, const cc_scenario_case *minimal);
void cc_trigger_free(cc_trigger *trigger);

typedef enum {
    CC_ANY_LEVEL,
    CC_ONLY_FAILING_LEVELS,
    CC_ALL_BUT_PASSING_LEVELS,
} cc_condition;

/* Not for the ranks, the root or the count. */
cc_condition cc_condition_on(const cc_trigger *trigger, cc_parameter_row parameter);

/* Is the condition stated by the levels that pass? Otherwise it names the few that were seen to fail. */
bool cc_is_stated_by_passing(const cc_trigger *trigger, cc_parameter_row parameter);

typedef enum {
    CC_ANY_ROOT,
    CC_FIRST_ROOT,
    CC_NOT_FIRST_ROOT,
    CC_LAST_ROOT,
    CC_SOME_ROOTS,

    /* Of an intercommunicator. */
    CC_ROOT_IN_FIRST_GROUP,
    CC_ROOT_IN_SECOND_GROUP,
    CC_ROOT_NOT_FIRST_IN_GROUP,
} cc_root_condition;

cc_root_condition cc_root_condition_of(const cc_trigger *trigger);

/* A number of ranks that was not tried goes by its neighbours. */
bool cc_trigger_allows_ranks(const cc_trigger *trigger, int processes);

/* Does one of the case's calls meet every condition? */
bool cc_trigger_explains(const cc_trigger *trigger, const cc_scenario_case *s);

/* A new object for a record, as docs/results.md describes it. */
json_t *cc_trigger_to_json(const cc_trigger *trigger);

/* The `text` of that object. The caller frees it. */
char *cc_trigger_sentence(const cc_trigger *trigger);

#endif
