/* scenarios/matched/mixed_forms.h - a blocking call while another is pending on the same communicator.
 *
 * Calls come in pairs, the pending one first. One is the case's own, and its companion has the other form. */
#ifndef CC_SCENARIOS_MATCHED_MIXED_FORMS_H
#define CC_SCENARIOS_MATCHED_MIXED_FORMS_H

#include "scenarios/matched/series.h"

cc_series_check cc_check_mixed_forms;

/* Local. Where the backend lacks the plain companion, it is a short call like the case's own. */
cc_case cc_supported_companion(const cc_case *own, const cc_capabilities *capabilities, uint32_t pair);

/* Local. Calls count from 0. */
static inline bool cc_is_companion(const cc_case *c, uint32_t call)
{
    return (call % 2 == 0) == (c->pattern.form == CC_BLOCKING);
}

#endif
