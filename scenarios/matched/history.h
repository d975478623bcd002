/* scenarios/matched/history.h - series of calls that show what a library keeps from one call to the next. */
#ifndef CC_SCENARIOS_MATCHED_HISTORY_H
#define CC_SCENARIOS_MATCHED_HISTORY_H

#include "scenarios/matched/different_calls.h"
#include "scenarios/matched/series.h"

/* The calls that each needs. The last goes well past the end of a 16-bit counter. */
enum { CC_SAME_INPUTS_CALLS = 4, CC_LONG_RUN_CALLS = (1 << 16) + 512 };

cc_series_check cc_check_remapped, cc_check_changing_counts, cc_check_new_comms, cc_check_same_inputs,
    cc_check_long_run;

/* Local. Of cc_check_new_comms. A handle that comes back with other ranks shows what was cached by it. */
static inline bool cc_reverses_ranks(uint32_t call)
{
    return call % 2;
}

#endif
