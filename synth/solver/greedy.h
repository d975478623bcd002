/* synth/solver/greedy.h - routes that go round the busiest links, one after another. For use inside
 * synth/solver only. Local.
 *
 * A budget's price grows exponentially with its load, also while one tree grows. Problems have no layers. */
#ifndef CC_SYNTH_SOLVER_GREEDY_H
#define CC_SYNTH_SOLVER_GREEDY_H

#include "synth/routing/problem.h"

typedef struct cc_greedy cc_greedy;

/* Borrows the problem. Each commodity is to get `pieces` routes with equal shares. The caller ends with
 * cc_greedy_free. */
cc_greedy *cc_greedy_new(const cc_problem *p, int pieces);
void cc_greedy_free(cc_greedy *g);

/* How long the busiest budget is in use, for all routes that were added. */
double cc_greedy_seconds(const cc_greedy *g);

/* A budget that is busy for `scale` seconds longer costs e times as much. False if some member cannot be
 * reached. The caller frees the route in either case. */
bool cc_greedy_add(cc_greedy *g, int commodity, double scale, cc_route *route);

/* Frees it. */
void cc_greedy_remove(cc_greedy *g, cc_route *route);

/* That of the slower links, but not of the few slowest. */
double cc_typical_bandwidth(const cc_topology *t);

#endif
