/* scenarios/scenario.h - the table of scenarios, and the way from a case's id to its value and back.
 *
 * Each scenario has a supervisor half and a rank half, and all that passes between them about a case is its
 * id. Nothing in the folders here includes this file. Local. */
#ifndef CC_SCENARIOS_SCENARIO_H
#define CC_SCENARIOS_SCENARIO_H

#include "reports/ids/case_id.h"
#include "scenarios/call/rank.h"
#include "scenarios/cases/hooks.h"

/* How a failing case is made simpler. */
typedef enum {
    CC_SHRINKS_PARAMETERS, /* those of its call */
    CC_SHRINKS_BY_STEPS,   /* those that its `simplify` offers */
    CC_NEVER_SHRINKS,
} cc_shrinking;

typedef struct {
    cc_id_syntax syntax;
    cc_scenario_cases *list;
    cc_scenario_flaw *flaw; /* NULL if it takes every valid call */
    cc_scenario_inspect *inspect;
    cc_scenario_run *run;
    cc_scenario_conclude *conclude; /* or NULL */
    bool only_when_named;           /* --scenario all leaves it out */
    cc_shrinking shrinking;
    cc_scenario_simplify *simplify;
} cc_scenario;

typedef enum {
    CC_MATCHED,
    CC_MISMATCH,
    CC_COMPLETION,
    CC_TRAINING,
    CC_MEMBERSHIP,
    CC_FAULTS,
    CC_AUDIT,
    CC_BANDWIDTH
} cc_scenario_row;

extern const cc_table cc_scenarios;

/* index < cc_scenarios.count. */
const cc_scenario *cc_scenario_at(size_t index);

/* NULL, or why no library could run the case. */
const char *cc_flaw_of(const cc_scenario_case *s);

/* A flawed case is an error. On success the caller ends with cc_scenario_case_free. */
cc_status cc_read_case(const char *id, cc_scenario_case *s, cc_error *err);

/* The caller frees it. */
char *cc_id_of(const cc_scenario_case *s);

/* The case has no flaw. Fills in zeroed requirements, and adds the case's traits to `record`. That may be
 * NULL, and so may `capabilities`. */
void cc_inspect_case(const cc_scenario_case *s, const cc_settings *settings,
                     const cc_capabilities *capabilities, cc_requirements *requirements, cc_facts *record);

#endif
