/* scenarios/matched.h - every rank makes the same, legal call. See scenario.h for the functions. */
#ifndef CC_SCENARIOS_MATCHED_H
#define CC_SCENARIOS_MATCHED_H

#include "scenarios/scenario.h"

void cc_matched_plan(const cc_selection *selection, const cc_backend_contract *contract, cc_plan *plan);
cc_status cc_matched_inspect(const char *id, const cc_settings *settings, const cc_backend_contract *contract,
                             cc_outline *outline, json_t *record, cc_error *err);
void cc_matched_conclude(const cc_settings *settings, const cc_backend_contract *contract, json_t *record);
cc_status cc_matched_run(cc_rank *rank, const char *id, cc_error *err);

/* Local. The outline of `calls` checked calls of a case. */
void cc_outline_case(const cc_case *c, double calls, const cc_backend_contract *contract,
                     cc_outline *outline);

#endif
