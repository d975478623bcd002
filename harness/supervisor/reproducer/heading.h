/* harness/supervisor/reproducer/heading.h - the comment at the top of a reproducer. Local. */
#ifndef CC_HARNESS_SUPERVISOR_REPRODUCER_HEADING_H
#define CC_HARNESS_SUPERVISOR_REPRODUCER_HEADING_H

#include "harness/supervisor/reproducer/account.h"

/* Nothing in the account can end the comment. A command stays on one line, so that it can be pasted. */
void cc_add_heading(const cc_account *account, cc_text *out);

#endif
