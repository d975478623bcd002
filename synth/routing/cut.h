/* synth/routing/cut.h - a plan's schedule for a call of any size. The result depends on nothing else, so all
 * ranks get the same. Local. */
#ifndef CC_SYNTH_ROUTING_CUT_H
#define CC_SYNTH_ROUTING_CUT_H

#include "synth/routing/plan.h"

/* For blocks of so many elements, which are not 0. The schedule pads a block to a multiple of its chunks.
 * False, with nothing to free, if even the coarsest is too large. It shares the routes' chunks anew. */
bool cc_cut_plan(const cc_synthesis *plan, int part, uint64_t elements, size_t element_bytes,
                 cc_schedule *schedule);

#endif
