/* scenarios/cases/space.h - the parameters of a call, their levels, and which combinations are valid.
 *
 * Valid means that some library could run the case. What the user wants and the library offers is in
 * sweep_space.h. Local. */
#ifndef CC_SCENARIOS_CASES_SPACE_H
#define CC_SCENARIOS_CASES_SPACE_H

#include "reports/record/facts.h"
#include "scenarios/cases/idioms.h"

bool cc_numbers_have(cc_numbers numbers, uint64_t value);

/* A repeat is dropped. */
void cc_numbers_add(cc_numbers *numbers, uint64_t value);

/* Adds each rank count of a range such as "4-8". `dash` points at the text's dash. */
cc_status cc_numbers_add_rank_range(cc_numbers *numbers, const char *text, const char *dash, cc_error *err);

/* The levels that no table fixes. All is borrowed. Where a list of numbers is empty, each number is its own
 * level. */
typedef struct {
    cc_numbers processes, segments, roots, counts;
    const cc_capabilities *forcing; /* the library whose algorithms are the levels; NULL forces none */
} cc_space;

/* Every number, and no forced algorithm. */
extern const cc_space cc_whole_space;

typedef struct {
    const char *name; /* of its trait in a record */
    enum { CC_NAMED_LEVELS, CC_TRUTH_LEVELS, CC_NUMBER_LEVELS, CC_ALGORITHM_LEVELS } kind;
    bool is_rare;          /* a record has the trait only if it is not at level 0 */
    const cc_table *names; /* of CC_NAMED_LEVELS */

    bool (*applies)(const cc_case *c);                         /* NULL if every call has the parameter */
    size_t (*levels)(const cc_space *space, const cc_case *c); /* NULL for all names, or both truths */
    void (*set)(const cc_space *space, cc_case *c, size_t level);
    size_t (*get)(const cc_space *space, const cc_case *c);
    const char *(*flaw)(const cc_case *c); /* NULL if it has no constraint */
    cc_set depends_on; /* the parameters that the constraint reads, but for the collective */
} cc_parameter;

extern const cc_parameter cc_parameters[CC_PARAMETER_COUNT];

static inline bool cc_has_parameter(const cc_case *c, cc_parameter_row parameter)
{
    return !cc_parameters[parameter].applies || cc_parameters[parameter].applies(c);
}

/* A parameter that the call does not have has one level, and setting it does nothing. */
size_t cc_level_count(const cc_space *space, const cc_case *c, cc_parameter_row parameter);

/* level < cc_level_count, unless the case lacks the parameter and so stays as it is. With fewer ranks, a root
 * beyond them becomes the last. */
void cc_set_level(const cc_space *space, cc_case *c, cc_parameter_row parameter, size_t level);

/* cc_level_count if the case's value is not in the space. */
size_t cc_level_of(const cc_space *space, const cc_case *c, cc_parameter_row parameter);

/* NULL, or why the parameter's level does not go with the earlier parameters. */
static inline const char *cc_parameter_flaw(const cc_case *c, cc_parameter_row parameter)
{
    const char *flaw = cc_parameters[parameter].flaw ? cc_parameters[parameter].flaw(c) : NULL;

    return flaw || !c->idiom ? flaw : cc_idiom_flaw(c, parameter);
}

/* NULL if the case is valid; otherwise the first such flaw. */
const char *cc_case_flaw(const cc_case *c);

/* The case with these sizes. A root or an actor beyond the ranks becomes the last. It may be flawed, and it
 * borrows what `s` owns. 0 <= processes <= CC_MOST_PROCESSES. */
cc_scenario_case cc_resized(const cc_scenario_case *s, int processes, size_t count);

/* Is it one of the collective and form of the call? */
bool cc_algorithm_fits(const cc_algorithm *algorithm, const cc_case *c);

/* Adds the call's fields among those that reports/record/traits.h lists. */
void cc_case_traits(const cc_case *c, cc_facts *record);

#endif
