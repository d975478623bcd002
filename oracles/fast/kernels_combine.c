/* One step of a reduction of floats, for user ops. A small float goes through a float, which has over twice
 * its precision, so rounding twice is harmless. A NaN is left to cc_combine, which decides its bits. */
#include "oracles/fast/parts.h"
#include "oracles/reference/combine.h"

enum { BLOCK = 256 };

/* As integers, these keys are in the order of the numbers, with -0 below +0. */
#define COMBINE_AS(name, number, word)                                                                \
    CC_INLINED bool name(cc_arithmetic arithmetic, const void *left, const void *right, size_t count, \
                         number out[restrict])                                                        \
    {                                                                                                 \
        const word magnitude = (word)(UINT64_MAX >> (65 - 8 * sizeof(word)));                         \
        word any_nan = 0;                                                                             \
                                                                                                      \
        for (size_t i = 0; i < count; i++) {                                                          \
            number a, b;                                                                              \
            word x, y;                                                                                \
                                                                                                      \
            memcpy(&a, (const char *)left + i * sizeof a, sizeof a);                                  \
            memcpy(&b, (const char *)right + i * sizeof b, sizeof b);                                 \
            memcpy(&x, &a, sizeof x);                                                                 \
            memcpy(&y, &b, sizeof y);                                                                 \
                                                                                                      \
            const bool is_below = (x < 0 ? x ^ magnitude : x) < (y < 0 ? y ^ magnitude : y);          \
            const number extreme = is_below == (arithmetic == CC_MIN) ? a : b;                        \
            out[i] = arithmetic == CC_SUM    ? a + b                                                  \
                     : arithmetic == CC_PROD ? a * b                                                  \
                     : isunordered(a, b)     ? (number)NAN                                            \
                                             : extreme;                                                   \
            any_nan |= isunordered(out[i], out[i]);                                                   \
        }                                                                                             \
        return any_nan;                                                                               \
    }

COMBINE_AS(combine_floats, float, int32_t)
COMBINE_AS(combine_doubles, double, int64_t)

/* To the nearest, with ties to even. Of a NaN it makes some other value. */
CC_INLINED void narrow(const cc_float_format *format, size_t size, const float *values, size_t count,
                       void *restrict out)
{
    const int shift = FLT_MANT_DIG - format->precision, sign_shift = 32 - 8 * (int)size;
    const uint32_t finite_end =
        (UINT32_C(0x80000000) >> sign_shift) - (format->has_infinity ? 1U << (format->precision - 1) : 1);
    const uint32_t rebias = (uint32_t)(format->min_exponent - (FLT_MIN_EXP - 1)) << (FLT_MANT_DIG - 1);
    /* Its last place is that of the subnormals, so adding it rounds to one of them. */
    const float magic = ldexpf(1, format->min_exponent + shift);
    uint32_t magic_bits;

    memcpy(&magic_bits, &magic, sizeof magic_bits);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits, subnormal;

        memcpy(&bits, &values[i], sizeof bits);
        memcpy(&subnormal, &(float){fabsf(values[i]) + magic}, sizeof subnormal);

        const uint32_t magnitude = bits & UINT32_C(0x7FFFFFFF);
        const uint32_t normal =
            (magnitude - rebias + (1U << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift;
        const uint32_t rounded =
            magnitude < rebias + (1U << (FLT_MANT_DIG - 1)) ? subnormal - magic_bits : normal;
        const uint32_t result =
            (bits ^ magnitude) >> sign_shift | (rounded < finite_end ? rounded : finite_end);

        if (size == 1)
            ((uint8_t *)out)[i] = (uint8_t)result;
        else
            ((loose_u16 *)out)[i] = (uint16_t)result;
    }
}

CC_INLINED void combine_block(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right,
                              size_t count)
{
    const size_t size = type->size;
    float a[BLOCK], b[BLOCK], floats[BLOCK];
    double results[BLOCK]; /* of the type itself */
    bool any_nan;

    if (size == sizeof(double)) {
        any_nan = combine_doubles(arithmetic, left, right, count, results);
    } else if (size == sizeof(float)) {
        any_nan = combine_floats(arithmetic, left, right, count, floats);
        memcpy(results, floats, count * size);
    } else {
        CC_TWIN(cc_widen_row)(type->format, left, count, a, sizeof a);
        CC_TWIN(cc_widen_row)(type->format, right, count, b, sizeof b);
        any_nan = combine_floats(arithmetic, a, b, count, floats);
        if (size == 1)
            narrow(type->format, 1, floats, count, results);
        else
            narrow(type->format, 2, floats, count, results);
    }
    for (size_t i = 0; any_nan && i < count; i++) {
        if (size == sizeof(double) ? isnan(results[i]) : isnan(floats[i])) {
            cc_combine(arithmetic, type, left + i * size, right + i * size, 1);
            memcpy((char *)results + i * size, right + i * size, size);
        }
    }
    memcpy(right, results, count * size);
}

void CC_TWIN(cc_combine_rows)(cc_arithmetic arithmetic, const cc_type *type, const void *left, void *right,
                              size_t count)
{
    if (type->group != CC_FLOAT || type->format == &cc_long_double || type->format == &cc_f128 ||
        !cc_arithmetic_is_basic(arithmetic)) {
        cc_combine(arithmetic, type, left, right, count);
        return;
    }
    for (size_t at = 0; at < count; at += BLOCK) {
        const size_t some = count - at < BLOCK ? count - at : BLOCK;
        const char *from = (const char *)left + at * type->size;
        char *into = (char *)right + at * type->size;

        if (arithmetic == CC_SUM)
            combine_block(CC_SUM, type, from, into, some);
        else if (arithmetic == CC_PROD)
            combine_block(CC_PROD, type, from, into, some);
        else if (arithmetic == CC_MIN)
            combine_block(CC_MIN, type, from, into, some);
        else
            combine_block(CC_MAX, type, from, into, some);
    }
}
