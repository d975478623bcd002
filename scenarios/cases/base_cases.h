/* scenarios/cases/base_cases.h - the plain calls that a scenario starts from: the product of what the user
 * named, with the scenario's defaults for the rest. Local. */
#ifndef CC_SCENARIOS_CASES_BASE_CASES_H
#define CC_SCENARIOS_CASES_BASE_CASES_H

#include "scenarios/cases/selection.h"

/* The caller frees `at`. */
typedef struct {
    cc_case *at;
    size_t count, capacity;
} cc_cases;

void cc_cases_add(cc_cases *list, const cc_case *c);

enum { CC_USUAL_PROCESSES = 4 };

/* Each rank count, collective, form, type, op and count. The defaults are CC_USUAL_PROCESSES, all
 * collectives, `usual_forms`, an f32 sum, and a small and a large count. A case of one rank is left out. */
cc_cases cc_base_cases(const cc_selection *selection, const cc_capabilities *capabilities,
                       cc_set usual_forms);

/* Adds the case with each algorithm that is selected, or as it is if none is. Until the library has been
 * asked, the unforced case stands for its algorithms. */
void cc_add_algorithms(cc_cases *list, const cc_selection *selection, const cc_capabilities *capabilities,
                       cc_case c);

/* Each rank count, reducing collective, form, type, op and algorithm. The defaults are those of `usual`,
 * a reduction, which gives the count and the inputs too. */
cc_cases cc_list_reductions(const cc_selection *selection, const cc_capabilities *capabilities,
                            const cc_case *usual);

/* The count with which the ranks' results together have at least `elements`. */
size_t cc_count_for(const cc_pattern *pattern, size_t elements);

#endif
