/* harness/supervisor/bugs/sizes.h - the sizes at which a bug shows. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_SIZES_H
#define CC_HARNESS_SUPERVISOR_BUGS_SIZES_H

#include "scenarios/cases/case.h"

/* Of one block, but for the last, which is its bytes times the ranks. */
typedef enum { CC_IN_BYTES, CC_IN_ITEMS, CC_IN_TOTAL_BYTES } cc_size_unit;

/* The sizes on the two sides of a threshold, both of which were run. */
typedef struct {
    bool exists;
    bool moves_with_ranks; /* in no simple way, so it holds only for the minimal case's */
    cc_size_unit unit;
    uint64_t failing, passing;
} cc_threshold;

typedef enum {
    CC_ANY_REMAINDER,
    CC_MULTIPLES,
    CC_NO_MULTIPLES,
    CC_SOME_REMAINDERS,
    CC_ONE_REMAINDER
} cc_remainder_kind;

/* Zeroed, it allows every size. */
typedef struct {
    bool is_measured;
    cc_threshold least, most;
    uint64_t largest_bytes; /* that failed */
    bool zero_fails, zero_passes;
    bool is_irregular; /* some counts between the thresholds pass, by no rule that was found */

    cc_remainder_kind remainder;
    cc_size_unit modulus_unit;
    uint64_t modulus;        /* 0 for the number of ranks */
    cc_set remainders;       /* of CC_SOME_REMAINDERS */
    uint64_t only_remainder; /* of CC_ONE_REMAINDER, whose modulus is too large for a set */
} cc_sizes;

/* The size of one item of the case. The padding of a pair does not count. */
uint64_t cc_item_in(cc_size_unit unit, const cc_case *c);

/* A witness shows a mistake in any element. Other inputs of a reduction may need luck, or a longer block. */
static inline bool cc_has_drawn_inputs(const cc_case *c)
{
    return c->pattern.op && c->family != CC_WITNESS;
}

bool cc_has_failing_remainder(const cc_sizes *sizes, const cc_case *c, size_t count);

/* The count nearest to `wanted`, from there in that direction, that has a failing remainder; or 0. */
size_t cc_next_failing_remainder(const cc_sizes *sizes, const cc_case *c, size_t wanted, bool upwards);

/* Gives the case a count near `wanted` that lies between sizes that failed. False if there is none. */
bool cc_choose_count(const cc_sizes *sizes, cc_case *c, size_t wanted);

/* Does no size that passed speak against this one? `ranks` are those of the minimal case. */
bool cc_sizes_allow(const cc_sizes *sizes, const cc_case *c, int ranks);

#endif
