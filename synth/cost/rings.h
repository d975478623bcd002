/* synth/cost/rings.h - several rings that together use a topology well, as NCCL's do. Local. */
#ifndef CC_SYNTH_COST_RINGS_H
#define CC_SYNTH_COST_RINGS_H

#include "synth/cost/cost.h"

/* Rings that each carry an equal share. They are found by a seeded search, which may miss better ones.
 * Returns their number, and sets `*orders` to the ranks of each in turn. The caller frees those. */
int cc_find_rings(const cc_cost_model *model, const int *devices, int ranks, int **orders);

#endif
