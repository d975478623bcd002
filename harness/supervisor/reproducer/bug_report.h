/* harness/supervisor/reproducer/bug_report.h - a draft of a bug report, in Markdown. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_BUG_REPORT_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_BUG_REPORT_H

#include "harness/supervisor/reproducer/account.h"

/* `program` is the whole of NAME.c or NAME.py, or "". Nothing that came from a user or a library is taken for
 * markup. */
void cc_add_bug_report(const cc_finding_to_report *finding, const cc_account *account,
                       const cc_program_trial *trial, const char *program, const char *name, cc_text *out);

#endif
