/* harness/supervisor/explore/seeds.h - the cases that are made from seeds, on one of the rank counts. Local.
 */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_SEEDS_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_SEEDS_H

#include "harness/supervisor/explore/explorer.h"

/* `ranks` is an index into the rank counts. */
bool cc_has_seed_to_work_on(const cc_explorer *x, size_t ranks);

/* Takes one of those to this rank count, and solves its comparisons. On its own rank count, it also tries
 * each other value of each parameter. */
void cc_work_on_seed(cc_explorer *x, size_t ranks);

/* Runs a random change of a seed, or a case that is drawn anew. False if it finds none that has not run. */
bool cc_draw_case(cc_explorer *x, size_t ranks);

#endif
