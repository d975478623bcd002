/* oracles/elementwise.h - what a GPU thread does to one element: draw it, combine it, or prove it right.
 *
 * C and CUDA compile this same source, so the host's tests cover the arithmetic. An element is its bits, of
 * at most 8 bytes. Assumes that no operations are fused. Local. */
#ifndef CC_ORACLES_ELEMENTWISE_H
#define CC_ORACLES_ELEMENTWISE_H

#include "oracles/draw.h"
#include "oracles/ops.h"

#include <math.h>

/* The keys of inputs change this often, which keeps word indices within 32 bits. */
enum {
    CC_EPOCH_BITS = 24,
    CC_RARE_PERIOD = 1024,
    CC_FIRST_RARE = 5,
    CC_RARE_COUNT = 4,
    CC_MOST_DOUBTS = 1024
};

/* A cc_type without pointers. The precision is 0 for an integer. */
typedef struct {
    int32_t size, precision, min_exponent;
    bool is_signed, has_infinity;
    double largest;
} cc_plain_type;

/* One contributor's inputs within one epoch. */
typedef struct {
    cc_plain_type type;
    bool is_moved; /* then only the own key counts, and floats have some `rare` values */
    cc_float_recipe floats;
    uint64_t rare[CC_RARE_COUNT];
} cc_element_recipe;

/* What screening a stretch gives. `doubts` can be more than are listed. */
typedef struct {
    unsigned long long digest;
    unsigned doubts;
    struct {
        uint32_t place;
        uint64_t bits;
    } listed[CC_MOST_DOUBTS];
} cc_screening;

/* The pointers must be aligned. */
CC_ANYWHERE uint64_t cc_bits_at(const void *elements, int32_t size, size_t i)
{
    return size == 1   ? ((const uint8_t *)elements)[i]
           : size == 2 ? ((const uint16_t *)elements)[i]
           : size == 4 ? ((const uint32_t *)elements)[i]
                       : ((const uint64_t *)elements)[i];
}

CC_ANYWHERE void cc_set_bits_at(void *elements, int32_t size, size_t i, uint64_t bits)
{
    if (size == 1)
        ((uint8_t *)elements)[i] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)elements)[i] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)elements)[i] = (uint32_t)bits;
    else
        ((uint64_t *)elements)[i] = bits;
}

CC_ANYWHERE uint64_t cc_sign_bit(const cc_plain_type *type)
{
    return UINT64_C(1) << (8 * type->size - 1);
}

/* The sum of these over a buffer is its digest, in whatever order they are added. Frozen. */
CC_ANYWHERE uint64_t cc_element_digest(uint64_t place, uint64_t bits)
{
    return cc_mix(bits, place);
}

CC_ANYWHERE uint64_t cc_draw_moved(const cc_element_recipe *r, uint32_t index)
{
    const uint32_t rare = index % CC_RARE_PERIOD - CC_FIRST_RARE, byte = index * (uint32_t)r->type.size;
    const uint64_t words =
        (uint64_t)cc_word(r->floats.own_key, byte / 4 + 1) << 32 | cc_word(r->floats.own_key, byte / 4);

    return r->type.precision && rare < CC_RARE_COUNT
               ? r->rare[rare]
               : words >> 8 * (byte % 4) & (2 * cc_sign_bit(&r->type) - 1);
}

CC_ANYWHERE uint64_t cc_draw_element(const cc_element_recipe *r, uint32_t index)
{
    const cc_float_recipe *f = &r->floats;

    if (r->is_moved)
        return cc_draw_moved(r, index);

    const uint32_t top = f->draw == CC_DRAW_RANDOM       ? cc_random_word(f, index)
                         : f->draw == CC_DRAW_WIDE       ? cc_wide_word(f, index)
                         : f->draw == CC_DRAW_CANCELLING ? cc_cancelling_word(f, index)
                         : f->draw == CC_DRAW_GRADIENT
                             ? cc_gradient_word(f, index)
                             : cc_witness_word(f, index, (f->turn + (int32_t)index) % f->period);
    return f->size == 8 ? (uint64_t)top << 32 | cc_low_word(f, index) : top;
}

CC_ANYWHERE double cc_double_of(uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The lowest magnitude that is not a number. */
CC_ANYWHERE uint64_t cc_overflow_bits(const cc_plain_type *type)
{
    return cc_sign_bit(type) - (type->has_infinity ? UINT64_C(1) << (type->precision - 1) : 1);
}

CC_ANYWHERE double cc_widen(const cc_plain_type *type, uint64_t bits)
{
    const uint64_t magnitude = bits & (cc_sign_bit(type) - 1);

    if (type->size == 8)
        return cc_double_of(bits);

    const double value = magnitude < cc_overflow_bits(type)
                             ? cc_double_of(magnitude << (53 - type->precision)) *
                                   cc_double_of((uint64_t)(type->min_exponent + 2045) << 52)
                         : magnitude == cc_overflow_bits(type) && type->has_infinity ? (double)INFINITY
                                                                                     : (double)NAN;
    return bits == magnitude ? value : -value;
}

/* Rounds to nearest. A NaN gets one fixed pattern. */
CC_ANYWHERE uint64_t cc_narrow(const cc_plain_type *type, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    if (isnan(value))
        return type->size < 4 ? cc_sign_bit(type) - 1
                              : cc_overflow_bits(type) | UINT64_C(1) << (type->precision - 2);
    if (type->size == 8)
        return bits;

    const int found = (int)(bits >> 52 & 0x7ff) - 1023,
              exponent = found < type->min_exponent ? type->min_exponent : found;
    const uint64_t magnitude = isinf(value)
                                   ? UINT64_MAX
                                   : ((uint64_t)(exponent - type->min_exponent) << (type->precision - 1)) +
                                         (uint64_t)rint(ldexp(fabs(value), type->precision - 1 - exponent));
    if (magnitude >= cc_overflow_bits(type) && !type->has_infinity)
        return cc_overflow_bits(type);
    return (bits >> 63 ? cc_sign_bit(type) : 0) |
           (magnitude < cc_overflow_bits(type) ? magnitude : cc_overflow_bits(type));
}

/* A sum, product, minimum or maximum, as cc_combine_into gives it. */
CC_ANYWHERE uint64_t cc_combine_bits(cc_arithmetic arithmetic, const cc_plain_type *type, uint64_t a,
                                     uint64_t b)
{
    const uint64_t flip = type->is_signed ? cc_sign_bit(type) : 0;
    const bool picks = arithmetic == CC_MIN || arithmetic == CC_MAX;

    if (!type->precision)
        return picks                   ? (((a ^ flip) < (b ^ flip)) == (arithmetic == CC_MIN) ? a : b)
               : arithmetic == CC_PROD ? a * b
                                       : a + b;

    const double x = cc_widen(type, a), y = cc_widen(type, b);
    if (picks && !isnan(x) && !isnan(y))
        return (x < y || (x == y && a > b)) == (arithmetic == CC_MIN) ? a : b;
    return cc_narrow(type, arithmetic == CC_PROD ? x * y : x + y);
}

/* The value of the lowest bit that is set, of a finite number that is not zero. */
CC_ANYWHERE double cc_lowest_bit(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return fabs(bits << 12 ? value - cc_double_of(bits & (bits - 1)) : value);
}

/* Accepts only what rules.h accepts: the one term itself, or a sum within its bound that is exact if every
 * order is. docs/oracles.md has the argument. Every test is written so that a NaN fails it. */
CC_ANYWHERE bool cc_prove_element(const cc_element_recipe *terms, int count, uint32_t index, uint64_t result)
{
    const cc_plain_type *type = &terms->type;
    double sum = -0.0, lost = 0, magnitude = 0, grain = INFINITY;
    int nonzero = 0;

    if (count == 1)
        return result == cc_draw_element(terms, index);
    for (int i = 0; i < count; i++) {
        const double term = cc_widen(type, cc_draw_element(&terms[i], index)), before = sum,
                     part = (sum += term) - before;

        lost += (before - (sum - part)) + (term - part);
        magnitude += fabs(term);
        nonzero += term != 0;
        grain = term != 0 ? fmin(grain, cc_lowest_bit(term)) : grain;
    }

    const double places = (double)(INT64_C(1) << type->precision), share = (count - 1) / (places + 1);
    const double lift = magnitude < 0x1p-900 ? 0x1p200 : 1; /* or its share would itself be rounded */
    const double error = fabs((cc_widen(type, result) - sum) - lost) * lift;
    const bool some_order_rounds = nonzero > 1 && magnitude * lift * (1 - 0x1p-24) >= grain * lift * places;
    return error <= (some_order_rounds ? magnitude * lift * share * (1 - 0x1p-24 - count * 0x1p-48) : 0) &&
           magnitude <= type->largest / (1 + share) * (1 - 0x1p-24) &&
           (result == cc_sign_bit(type)) == (sum == 0 && copysign(1.0, sum) < 0);
}

#endif
