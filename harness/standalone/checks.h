/* harness/standalone/checks.h - what a program does around the call that fails. Local. */
#ifndef CC_HARNESS_STANDALONE_CHECKS_H
#define CC_HARNESS_STANDALONE_CHECKS_H

#include "harness/standalone/interface.h"

/* Statements around each call of the last step. */
typedef struct {
    cc_text before, after;
} cc_check_lines;

/* Fills the buffers, and looks for the outline's kind of failure. False if the outline's inputs cannot show
 * that. The caller frees the lines. */
bool cc_write_check(const cc_program_call *call, const cc_program_interface *interface,
                    cc_check_lines *lines);

/* Is there a check for it? */
bool cc_program_can_show(cc_kind kind);

#endif
