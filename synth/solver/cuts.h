/* synth/solver/cuts.h - a lower bound from the links that are busiest under some routes. For use inside
 * synth/solver only. Local. */
#ifndef CC_SYNTH_SOLVER_CUTS_H
#define CC_SYNTH_SOLVER_CUTS_H

#include "synth/routing/problem.h"

/* Looks for a set of devices that only busy links enter, and for which the data that must enter takes
 * longest. Returns that time, and sets `prices` to a certificate for it. Both arrays are by budget. */
double cc_find_cut(const cc_problem *p, const double *busy, int64_t *prices);

#endif
