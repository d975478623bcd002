/* harness/symbols/lines_reached.h - from the basic blocks of a library that ran, to its lines and functions.
 * Local.
 */
#ifndef CC_HARNESS_SYMBOLS_LINES_REACHED_H
#define CC_HARNESS_SYMBOLS_LINES_REACHED_H

#include "harness/symbols/debug_info.h"
#include "reports/record/reach.h"
#include "support/map.h"

/* Adds those of each instrumented function. `blocks` is as for cc_mark_what_ran, and `info` may be NULL.
 * Returns NULL, or why the lines are not known. */
const char *cc_add_lines_reached(const cc_debug_info *info, const cc_map *blocks, cc_line_set *reach);

#endif
