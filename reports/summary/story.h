/* reports/summary/story.h - what is said of a run, in words and blocks that every format shares. Local. */
#ifndef CC_REPORTS_SUMMARY_STORY_H
#define CC_REPORTS_SUMMARY_STORY_H

#include "reports/summary/overview.h"
#include "reports/text/blocks.h"

/* The caller frees these four. The heading says what is tested, and is "" if no library was asked. */
char *cc_run_heading(const json_t *run);
char *cc_group_heading(const cc_group *group);
char *cc_count_line(const cc_overview *overview);   /* "3 passed, 1 failed, ..." */
char *cc_closing_line(const cc_overview *overview); /* the verdict, and the counts */

/* PASSED, FAILED or NO VERDICT. */
const char *cc_status_word(cc_exit_status status);

/* One of those, or INCOMPLETE. */
const char *cc_verdict_word(const cc_overview *overview);

/* What one case found, and how to see it again. */
void cc_case_blocks(const json_t *record, json_t *blocks);

/* Without the heading. */
void cc_group_blocks(const cc_group *group, const cc_overview *overview, json_t *blocks);

/* The counts of each entry of a suite. */
void cc_entry_blocks(const cc_overview *overview, json_t *blocks);

/* What the cases measured or observed, with the audit. */
void cc_table_blocks(const cc_overview *overview, json_t *blocks);

/* Texts with the label COVER for each sweep, TRIED for each exploration, REACH for instrumented code, RAN for
 * the calls into each subject, NOTE, or BUT for what rules out a pass. */
void cc_note_blocks(const cc_overview *overview, json_t *blocks);

#endif
