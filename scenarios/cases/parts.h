/* scenarios/cases/parts.h - the parts of a collective's sweep, each with covering arrays of its own.
 *
 * Libraries differ in their communicators, large-count calls and Fortran types. Each of those is a part, so
 * the cases of the other parts are the same with and without it, and two libraries can be compared. Local. */
#ifndef CC_SCENARIOS_CASES_PARTS_H
#define CC_SCENARIOS_CASES_PARTS_H

#include "scenarios/cases/sweep_space.h"

typedef struct {
    enum { CC_USUAL_CALLS, CC_OTHER_COMM, CC_LARGE_COUNTS, CC_SECONDARY_TYPE } kind;
    cc_set comms, large_counts, types; /* the levels that it has */
    int strength;
    uint64_t key; /* tells its choices from those of other parts */
} cc_sweep_part;

typedef struct {
    cc_sweep_part at[1 + CC_COMM_KIND_COUNT + 8 * sizeof(cc_set)];
    size_t count;
} cc_sweep_parts;

/* The usual calls come first. `space` has every type. */
cc_sweep_parts cc_parts_of(const cc_sweep_space *space, int strength);

void cc_keep_part(cc_sweep_space *space, const cc_sweep_part *part);

/* Leaves what the parts cover at the full strength. That is all but the secondary types and
 * communicators, which have one less. */
void cc_keep_full_strength(cc_sweep_space *space);

#endif
