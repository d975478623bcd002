/* harness/supervisor/reproducer/defect_entry.h - a file for --known-defects that has one finding. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_DEFECT_ENTRY_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_DEFECT_ENTRY_H

#include "harness/supervisor/reproducer/account.h"

/* `last` is the finding's last case, and `name` is that of the files. */
void cc_add_defect_entry(const cc_finding_to_report *finding, const cc_scenario_case *last,
                         const cc_account *account, const char *name, cc_text *out);

#endif
