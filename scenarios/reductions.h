/* scenarios/reductions.h - plain reductions, as the audit and the user's data need them. Local. */
#ifndef CC_SCENARIOS_REDUCTIONS_H
#define CC_SCENARIOS_REDUCTIONS_H

#include "scenarios/plan.h"

typedef struct {
    cc_case *at;
    size_t count, capacity;
} cc_cases;

/* Each rank count, collective, form, type, op and algorithm that the user named, and for the others
 * `usual`'s, which gives the count and the inputs too. The caller frees `at`. */
cc_cases cc_list_reductions(const cc_selection *selection, const cc_backend_contract *contract,
                            const cc_case *usual);

/* The count with which the ranks' results together have at least `elements`. */
size_t cc_count_for(const cc_pattern *pattern, size_t elements);

/* The matched cases of --data. */
void cc_plan_user_data(const cc_selection *selection, const cc_backend_contract *contract, cc_plan *plan);

#endif
