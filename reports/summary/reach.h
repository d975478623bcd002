/* reports/summary/reach.h - what is said of the instrumented code that a run reached. Local. */
#ifndef CC_REPORTS_SUMMARY_REACH_H
#define CC_REPORTS_SUMMARY_REACH_H

#include "reports/summary/overview.h"

/* The summary's source files, or NULL. */
const json_t *cc_files_reached(const cc_overview *overview);

static inline bool cc_reach_has_lines(const cc_overview *overview)
{
    return json_array_size(cc_files_reached(overview));
}

/* Texts with the label REACH. */
void cc_reach_notes(const cc_overview *overview, json_t *blocks);

/* A heading, and a row for each of up to `most` files with lines that were not reached; or nothing. */
void cc_unreached_blocks(const cc_overview *overview, size_t most, json_t *blocks);

#endif
