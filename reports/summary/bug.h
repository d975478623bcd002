/* reports/summary/bug.h - what is said of a bug that a failure was put down to. Local. */
#ifndef CC_REPORTS_SUMMARY_BUG_H
#define CC_REPORTS_SUMMARY_BUG_H

#include "reports/text/blocks.h"

/* Its trigger, rate, minimal case and files, as far as the record has them. */
void cc_bug_blocks(const json_t *record, json_t *blocks);

#endif
