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
    CC_REMAINDER_RANGE
} cc_remainder_kind;

/* Counts that failed in a case that is otherwise the minimal one, which has these items and ranks. */
typedef struct {
    size_t at[4], count;
    uint64_t item_bytes;
    int ranks;
} cc_failing_counts;

/* Zeroed, it allows every size. */
typedef struct {
    bool is_measured;
    cc_threshold least, most;
    uint64_t largest_bytes; /* that failed */
    bool zero_fails, zero_passes;
    bool is_irregular; /* some counts between the thresholds pass, by no rule that was found */
    bool is_unchecked; /* there was no time to try the rule on fresh counts */
    bool is_refuted;   /* a fresh count broke the rule, which has been dropped */

    /* Few counts fail, and other items or ranks may have others. There are no thresholds, and a remainder
     * holds only for the items and ranks of the examples. */
    bool is_sparse;
    cc_failing_counts examples;

    cc_remainder_kind remainder;
    cc_size_unit modulus_unit;
    uint64_t modulus;  /* 0 for the number of ranks */
    cc_set remainders; /* of CC_SOME_REMAINDERS */

    /* Of CC_REMAINDER_RANGE, whose modulus is too large for a set. The range can wrap around. */
    uint64_t first_remainder, remainder_count;
} cc_sizes;

/* The size of one item of the case. The padding of a pair does not count. */
uint64_t cc_item_in(cc_size_unit unit, const cc_case *c);

/* A witness shows a mistake in any element. Other inputs of a reduction may need luck, or a longer block. */
static inline bool cc_has_drawn_inputs(const cc_case *c)
{
    return c->pattern.op && c->family != CC_WITNESS;
}

bool cc_is_like_examples(const cc_sizes *sizes, const cc_case *c);

bool cc_has_failing_remainder(const cc_sizes *sizes, const cc_case *c, size_t count);

/* The count nearest to `wanted`, from there in that direction, that has a failing remainder; or 0. */
size_t cc_next_failing_remainder(const cc_sizes *sizes, const cc_case *c, size_t wanted, bool upwards);

/* Gives the case a count near `wanted` that lies between sizes that failed. False if there is none. */
bool cc_choose_count(const cc_sizes *sizes, cc_case *c, size_t wanted);

/* Does no size that passed speak against this one? `ranks` are those of the minimal case. */
bool cc_sizes_allow(const cc_sizes *sizes, const cc_case *c, int ranks);

#endif
