/* harness/standalone/layout.h - indents C, and breaks its long lines. Local. */
#ifndef CC_HARNESS_STANDALONE_LAYOUT_H
#define CC_HARNESS_STANDALONE_LAYOUT_H

#include "support/text.h"

enum { CC_PROGRAM_COLUMNS = 110 };

/* `lines` has a statement, or the head of one, on each line. It has no `switch`, no `else` inside a statement
 * without braces, and no comment after a head. */
void cc_lay_out(const char *lines, cc_text *out);

#endif
