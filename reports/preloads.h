/* reports/preloads.h - the user's preloads in a job, and whether its cases reached them. Local. */
#ifndef CC_REPORTS_PRELOADS_H
#define CC_REPORTS_PRELOADS_H

#include "reports/profile.h"

/* Adds " with a.so, b.so", or nothing. */
void cc_name_preloads(const json_t *job, cc_text *text);

/* Adds a sentence for each preload that the collectives of the judged cases passed by. */
void cc_note_idle_preloads(const json_t *job, const cc_profile *judged, json_t *notes);

#endif
