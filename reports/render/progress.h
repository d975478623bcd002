/* reports/render/progress.h - how far a run has come: one line that changes on a terminal, plain lines in a
 * log. Local. */
#ifndef CC_REPORTS_RENDER_PROGRESS_H
#define CC_REPORTS_RENDER_PROGRESS_H

#include "reports/summary/overview.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    bool on_terminal;
    double started, shown;
    json_t *announced;
} cc_progress;

/* The caller ends with cc_progress_end, which clears the line. */
void cc_progress_start(cc_progress *progress, FILE *out);
void cc_progress_end(cc_progress *progress);

/* The first failure of each sort gets a line at once. */
void cc_progress_announce(cc_progress *progress, const json_t *record);

/* What is being done in place of cases, if a line is due. */
void cc_progress_note(cc_progress *progress, const char *format, ...) CC_PRINTF(2, 3);

/* After `record` has been added to the overview. It announces a failure too. */
void cc_progress_step(cc_progress *progress, const cc_overview *overview, const json_t *record);

#endif
