/* harness/supervisor/bugs/levels.h - changes one parameter of a case, and mends what that makes invalid.
 * Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_LEVELS_H
#define CC_HARNESS_SUPERVISOR_BUGS_LEVELS_H

#include "scenarios/scenario.h"

/* The parameters of a call, and the situation that a scenario puts it in. */
#define CC_SITUATION CC_PARAMETER_COUNT
enum { CC_VARIABLE_COUNT = CC_PARAMETER_COUNT + 1 };

/* The values that variants may have. All is borrowed. */
typedef struct {
    const cc_capabilities *capabilities;
    const cc_settings *settings;
    const cc_exclusions *without;
    cc_set fixed; /* parameters */
    int most_processes;
} cc_variant_space;

bool cc_has_variable(const cc_scenario_case *s, cc_parameter_row parameter);

/* A number is its own level. An algorithm has one level for its name, and 0 stands for none. */
size_t cc_variable_level(const cc_variant_space *space, const cc_scenario_case *s,
                         cc_parameter_row parameter);
void cc_set_variable(const cc_variant_space *space, cc_scenario_case *s, cc_parameter_row parameter,
                     size_t level);

/* A new value, as a record has it. */
json_t *cc_level_value(const cc_variant_space *space, const cc_scenario_case *s, cc_parameter_row parameter,
                       size_t level);

/* The simplest first, and the case's own among them. Not for the count. The caller frees `at`. */
cc_numbers cc_levels_to_try(const cc_variant_space *space, const cc_scenario_case *s,
                            cc_parameter_row parameter);

/* Can it be named by an id, does the library have it, and does the user allow it? */
bool cc_is_in_space(const cc_variant_space *space, const cc_scenario_case *s);

/* What is known of one parameter. */
typedef struct {
    cc_numbers failing, passing;
    cc_numbers masked; /* those of the passing ones that really fail, but through another bug */
    size_t untried;    /* levels that are valid, and were not judged */
} cc_levels_seen;

void cc_levels_seen_free(cc_levels_seen *seen);

/* Gives the parameter that level, and changes others only where the case would be invalid. If `seen` is NULL,
 * only later parameters change, each to its simplest valid level. Otherwise earlier ones can too; levels that
 * failed are preferred, and none that passed is taken. False if there is no such case. */
bool cc_vary(const cc_variant_space *space, cc_scenario_case *s, cc_parameter_row parameter, size_t level,
             const cc_levels_seen seen[CC_VARIABLE_COUNT]);

#endif
