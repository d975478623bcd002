/* oracles/fast/parts.h - floats of any format with significand and exponent apart, so that no kernel's own
 * arithmetic overflows or underflows; and the test for correct rounding.
 *
 * Assumes: doubles round to nearest, and no operations are fused. Every test is written so that a NaN
 *          fails it.
 * Source:  "The tuned path" in docs/oracles.md. */
#ifndef CC_ORACLES_FAST_PARTS_H
#define CC_ORACLES_FAST_PARTS_H

#include "oracles/fast/lanes.h"
#include "oracles/fast/margins.h"

/* Below that of any number. */
#define NO_EXPONENT (-0x1p40)

/* Scaling goes so many binades either way, and no further. A product of two such numbers is still normal. */
#define REACH 400
#define LEAST_SCALE 0x1p-400

/* (high + low) 2^exponent. The magnitude of `high` is in [1, 2), and `low` has a long double's last bits,
 * with the same sign. Zero, an infinity or NaN is in `high` as itself, with NO_EXPONENT. */
typedef struct {
    lanes high, low, exponent;
} parts;

CC_INLINED lane_bits is_regular(parts x)
{
    return x.exponent > NO_EXPONENT;
}

CC_INLINED parts load_parts(const cc_term_block *block, const char *row, size_t column, cc_storage storage)
{
    const lanes x = lanes_load(row, column, storage != CC_AS_FLOATS);

    if (storage == CC_AS_PARTS)
        return (parts){x, lanes_load(row + block->row_bytes / 3, column, true),
                       lanes_load(row + block->row_bytes / 3 * 2, column, true)};

    const lane_bits regular = (x != 0) & (lanes_abs(x) < INFINITY);
    lanes exponent;
    const lanes significand = lanes_split(x, storage == CC_AS_DOUBLES, &exponent);

    return (parts){lanes_choose(regular, significand, x), lanes_of(0),
                   lanes_choose(regular, exponent, lanes_of(NO_EXPONENT))};
}

/* Of the significand. */
CC_INLINED lanes lowest_bit_of(parts x, cc_storage storage)
{
    return storage == CC_AS_PARTS ? lanes_min(lanes_lowest_bit(x.high), lanes_lowest_bit(x.low))
                                  : lanes_lowest_bit(x.high);
}

/* Of a whole exponent, which is first brought within REACH. */
CC_INLINED lanes power_of_two(lanes exponent)
{
    const lanes near = lanes_min(lanes_max(exponent, lanes_of(-REACH)), lanes_of(REACH));

    return (lanes)((lane_words)(near + (0x1p52 + 1023)) << 52);
}

/* high + low, which is at most `doubt` from the true value. */
typedef struct {
    lanes high, low, doubt;
} estimate;

/* In units of 2^unit. Floats are in range as they are, and their unit must be 0. What is too small to scale
 * is in doubt, and what is too large is still far larger than the terms. */
CC_INLINED estimate load_scaled(const cc_term_block *block, const char *row, size_t column, lanes unit,
                                cc_storage storage)
{
    if (storage == CC_AS_FLOATS)
        return (estimate){lanes_load(row, column, false), lanes_of(0), lanes_of(0)};

    const parts x = load_parts(block, row, column, storage);
    const lanes scale = power_of_two(x.exponent - unit);

    return (estimate){x.high * scale, x.low * scale,
                      lanes_where(is_regular(x) & (scale == LEAST_SCALE), lanes_of(2 * LEAST_SCALE))};
}

/* The doubt is a rounded sum, so whoever uses it doubles it. */
CC_INLINED void estimate_add(estimate *sum, lanes x)
{
    sum->doubt += lanes_abs(lanes_add_exactly(&sum->low, lanes_add_exactly(&sum->high, x)));
}

CC_INLINED void estimate_add_product(estimate *sum, lanes a, lanes b)
{
    estimate_add(sum, a * b);
    estimate_add(sum, lanes_product_error(a, b));
}

/* Leaves `low` at 0. */
CC_INLINED estimate estimate_rounded(estimate x)
{
    x.doubt += lanes_abs(lanes_add_exactly(&x.high, x.low));
    x.low = lanes_of(0);
    return x;
}

CC_INLINED lane_bits estimate_is_zero(estimate rounded)
{
    return (rounded.high == 0) & (rounded.doubt == 0);
}

/* Is a finite result the number of its format that is nearest to the true value, with ties to even?
 * `shortfall` is `times` the true value less the result, rounded and in units of 2^unit. The sign of a zero
 * is left to the caller. */
CC_INLINED lane_bits is_nearest(const cc_term_block *block, parts result, lanes unit, estimate shortfall,
                                double times, cc_storage storage)
{
    const cc_float_format *format = block->format;
    const lanes binade = lanes_max(result.exponent, lanes_of(format->min_exponent));
    const lanes last_place = binade - (format->precision - 1), scale = power_of_two(last_place - unit);
    /* The numbers just below a power of two lie twice as close together. */
    const lane_bits is_closer = (lanes_abs(result.high) == 1) & (result.low == 0) &
                                (result.exponent > format->min_exponent) &
                                lanes_signs_differ(result.high, shortfall.high);
    const lanes half = lanes_where(scale > LEAST_SCALE, scale) *
                       lanes_choose(is_closer, lanes_of(times / 4), lanes_of(times / 2));
    const lanes distance = lanes_abs(shortfall.high);
    const lane_bits is_nearer =
        estimate_is_zero(shortfall) | ((distance + 2 * shortfall.doubt) * (1 + 0x1p-50) < half);

    if (!lanes_set(distance == half))
        return is_nearer;

    const lane_bits is_even = lowest_bit_of(result, storage) > power_of_two(last_place - result.exponent);
    return is_nearer | ((distance == half) & (shortfall.doubt == 0) & is_even & (scale < 1 / LEAST_SCALE));
}

/* Is the result what a value rounds to that lies beyond the largest? `value` is close to it, and
 * `largest` in the same units. */
CC_INLINED lane_bits is_overflow_of(const cc_term_block *block, parts result, lanes value, lanes largest)
{
    const double half_place = 1 / (cc_places(block->format->precision) * block->largest_significand);
    const lane_bits is_beyond = lanes_abs(value) >= largest * (1 + half_place + 0x1p-20);
    const lane_bits has_sign = ~lanes_signs_differ(result.high, value);

    if (block->saturates)
        return is_beyond & has_sign & (lanes_abs(result.high) == block->largest_significand) &
               (result.exponent == block->format->max_exponent);
    return is_beyond & (block->format->has_infinity ? has_sign & (lanes_abs(result.high) == INFINITY)
                                                    : lanes_are_nan(result.high));
}

/* Runs a kernel's loop with its storage as a constant. */
#define FOR_STORAGE(loop, block, marks)                                      \
    ((block)->storage == CC_AS_FLOATS    ? loop(block, marks, CC_AS_FLOATS)  \
     : (block)->storage == CC_AS_DOUBLES ? loop(block, marks, CC_AS_DOUBLES) \
                                         : loop(block, marks, CC_AS_PARTS))

#endif
