/* reports/summary/exploration.h - what is said of the search that --explore made. Local. */
#ifndef CC_REPORTS_SUMMARY_EXPLORATION_H
#define CC_REPORTS_SUMMARY_EXPLORATION_H

#include "reports/summary/overview.h"

/* A text with the label TRIED for each entry. */
void cc_exploration_notes(const cc_overview *overview, json_t *blocks);

/* A heading, and a table of up to `most` thresholds; or nothing. */
void cc_threshold_blocks(const cc_overview *overview, size_t most, json_t *blocks);

#endif
