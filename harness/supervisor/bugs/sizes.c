#include "harness/supervisor/bugs/sizes.h"

#include "support/memory.h"

enum { LONGEST_STEP = 1 << 16 };

/* Some libraries go by this, so a padded type is on either side of a threshold only if both sizes are. */
static uint64_t padded_item_in(cc_size_unit unit, const cc_case *c)
{
    if (unit == CC_IN_ITEMS)
        return 1;
    return cc_item_bytes(&c->pattern) * (unit == CC_IN_TOTAL_BYTES ? (uint64_t)cc_smallest_comm(c) : 1);
}

uint64_t cc_item_in(cc_size_unit unit, const cc_case *c)
{
    const cc_type *type = c->pattern.type;

    if (unit == CC_IN_ITEMS || type->group != CC_PAIR)
        return padded_item_in(unit, c);
    return padded_item_in(unit, c) / type->size * (type->scalar_size + cc_pair_index_size(type));
}

bool cc_is_like_examples(const cc_sizes *sizes, const cc_case *c)
{
    return cc_item_in(CC_IN_BYTES, c) == sizes->examples.item_bytes &&
           cc_smallest_comm(c) == sizes->examples.ranks;
}

bool cc_has_failing_remainder(const cc_sizes *sizes, const cc_case *c, size_t count)
{
    if (sizes->remainder == CC_ANY_REMAINDER)
        return true;

    const uint64_t modulus = sizes->modulus ? sizes->modulus : (uint64_t)cc_smallest_comm(c),
                   remainder = count * cc_item_in(sizes->modulus_unit, c) % modulus;
    if (sizes->remainder == CC_SOME_REMAINDERS)
        return sizes->remainders & CC_MEMBER(remainder);
    if (sizes->remainder == CC_REMAINDER_RANGE)
        return (remainder + modulus - sizes->first_remainder) % modulus < sizes->remainder_count;
    return (remainder == 0) == (sizes->remainder == CC_MULTIPLES);
}

size_t cc_next_failing_remainder(const cc_sizes *sizes, const cc_case *c, size_t wanted, bool upwards)
{
    for (size_t count = wanted, steps = 0; count && steps < LONGEST_STEP; steps++) {
        if (cc_has_failing_remainder(sizes, c, count))
            return count;
        count = upwards ? count + 1 : count - 1;
    }
    return 0;
}

bool cc_choose_count(const cc_sizes *sizes, cc_case *c, size_t wanted)
{
    const uint64_t item = cc_item_in(sizes->least.unit, c);
    const size_t least = sizes->least.exists ? (sizes->least.failing + item - 1) / item : 1,
                 most = sizes->most.exists ? sizes->most.failing / padded_item_in(sizes->most.unit, c)
                                           : CC_LARGEST_COUNT;

    if (!wanted && sizes->zero_fails) {
        c->pattern.count = 0;
        return true;
    }

    size_t count = cc_next_failing_remainder(sizes, c, cc_max_size(least, cc_min_size(wanted, most)), true);
    if (count > most)
        count = cc_next_failing_remainder(sizes, c, most, false);
    c->pattern.count = count;
    return count >= least;
}

static bool binds(const cc_threshold *threshold, const cc_case *c, int ranks)
{
    return threshold->exists && (!threshold->moves_with_ranks || cc_smallest_comm(c) == ranks);
}

bool cc_sizes_allow(const cc_sizes *sizes, const cc_case *c, int ranks)
{
    const size_t count = c->pattern.count;
    /* Uneven blocks have from a quarter of the count to two items more. */
    const bool is_even = c->pattern.layout == CC_EVEN;
    const size_t longest = is_even ? count : count + 2, shortest = is_even ? count : count / 4;

    if (!count)
        return !sizes->zero_passes;
    /* Where the values decide, a shorter block can fail too, by chance. */
    if (binds(&sizes->least, c, ranks) && !sizes->is_irregular &&
        longest * padded_item_in(sizes->least.unit, c) <= sizes->least.passing)
        return false;
    if (binds(&sizes->most, c, ranks) && shortest * cc_item_in(sizes->most.unit, c) >= sizes->most.passing)
        return c->pattern.layout == CC_EMPTY || c->pattern.layout == CC_SINGLE ? sizes->zero_fails : false;
    return !is_even || (sizes->is_sparse && !cc_is_like_examples(sizes, c)) ||
           cc_has_failing_remainder(sizes, c, count);
}
