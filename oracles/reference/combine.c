#include "oracles/reference/combine.h"

#include "support/memory.h"

#include <math.h>
#include <string.h>

/* `a` and `b` are zero-extended. XOR with `sign` turns the signed order into the unsigned one. */
static inline uint64_t combine_words(cc_arithmetic arithmetic, uint64_t a, uint64_t b, uint64_t sign,
                                     size_t size)
{
    unsigned half = 4 * (unsigned)size;
    uint64_t low = (UINT64_C(1) << half) - 1;

    switch (arithmetic) {
    case CC_PROD:
        return a * b;
    case CC_MIN:
        return (a ^ sign) < (b ^ sign) ? a : b;
    case CC_MAX:
        return (a ^ sign) > (b ^ sign) ? a : b;
    case CC_LAND:
        return a && b;
    case CC_LOR:
        return a || b;
    case CC_LXOR:
        return !a != !b;
    case CC_BAND:
        return a & b;
    case CC_BOR:
        return a | b;
    case CC_BXOR:
        return a ^ b;
    case CC_COMPOSE:
        return ((a >> half) * (b >> half)) << half | (((b >> half) * (a & low) + b) & low);
    default:
        return a + b;
    }
}

static inline __attribute__((always_inline)) void combine_integers(cc_arithmetic arithmetic, bool is_signed,
                                                                   size_t size, const char *left, char *right,
                                                                   size_t count)
{
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);

    for (size_t at = 0; at < count * size; at += size) {
        uint64_t a = 0, b = 0;

        memcpy(&a, left + at, size);
        memcpy(&b, right + at, size);
        b = combine_words(arithmetic, a, b, sign, size);
        memcpy(right + at, &b, size);
    }
}

/* With a constant size and arithmetic, the compiler vectorises the loop. */
static inline __attribute__((always_inline)) void combine_sized(cc_arithmetic arithmetic, bool is_signed,
                                                                size_t size, const char *left, char *right,
                                                                size_t count)
{
    if (arithmetic == CC_SUM)
        combine_integers(CC_SUM, is_signed, size, left, right, count);
    else if (arithmetic == CC_COMPOSE)
        combine_integers(CC_COMPOSE, is_signed, size, left, right, count);
    else
        combine_integers(arithmetic, is_signed, size, left, right, count);
}

/* Narrower formats pass through long double, whose extra rounding is harmless at more than twice their
 * precision. binary64 is too wide for that. */
static long double combine_floats(cc_arithmetic arithmetic, const cc_float_format *format, long double a,
                                  long double b)
{
    switch (arithmetic) {
    case CC_PROD:
        return format == &cc_f64 ? (double)a * (double)b : a * b;
    case CC_MIN:
    case CC_MAX:
        /* NaN wins and -0 is below +0, so the answer does not depend on the order. */
        if (isnan(a) || isnan(b))
            return NAN;
        return (a < b || (a == b && signbit(a))) == (arithmetic == CC_MIN) ? a : b;
    default:
        return format == &cc_f64 ? (double)a + (double)b : a + b;
    }
}

static void multiply_complex(const cc_float_format *format, const char *left, char *right)
{
    long double a = cc_float_load(format, left), b = cc_float_load(format, left + format->size);
    long double c = cc_float_load(format, right), d = cc_float_load(format, right + format->size);

    cc_float_store(format, right, a * c - b * d);
    cc_float_store(format, right + format->size, a * d + b * c);
}

static cc_real combine_reals(cc_arithmetic arithmetic, cc_real a, cc_real b)
{
    if (arithmetic != CC_MIN && arithmetic != CC_MAX)
        return arithmetic == CC_PROD ? a * b : a + b;
    if (isnan(a) || isnan(b))
        return NAN;
    return (a < b || (a == b && signbit(a))) == (arithmetic == CC_MIN) ? a : b;
}

/* Apart from the other formats, which its arithmetic in software would slow. */
static void combine_binary128(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right)
{
    cc_real a[2] = {0}, b[2] = {0}, result[2] = {0};

    memcpy(a, left, type->size);
    memcpy(b, right, type->size);
    if (type->group == CC_COMPLEX && arithmetic == CC_PROD) {
        result[0] = a[0] * b[0] - a[1] * b[1];
        result[1] = a[0] * b[1] + a[1] * b[0];
    } else {
        for (size_t i = 0; i < cc_type_scalars(type); i++)
            result[i] = combine_reals(arithmetic, a[i], b[i]);
    }
    memcpy(right, result, type->size);
}

static void combine_pairs(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right)
{
    long double a = cc_pair_value(type, left), b = cc_pair_value(type, right);
    bool left_wins = a == b ? cc_pair_index(type, left) < cc_pair_index(type, right)
                            : (a < b) == (arithmetic == CC_MINLOC);

    if (left_wins)
        memcpy(right, left, type->size);
}

void cc_combine(cc_arithmetic arithmetic, const cc_type *type, const void *left, void *right, size_t count)
{
    const cc_float_format *format = type->format;
    const char *from = left;
    char *into = right;
    size_t bytes = count * type->size;

    if (type->group == CC_PAIR) {
        for (size_t at = 0; at < bytes; at += type->size)
            combine_pairs(arithmetic, type, from + at, into + at);
    } else if (format == &cc_f128) {
        for (size_t at = 0; at < bytes; at += type->size)
            combine_binary128(arithmetic, type, from + at, into + at);
    } else if (type->group == CC_COMPLEX && arithmetic == CC_PROD) {
        for (size_t at = 0; at < bytes; at += type->size)
            multiply_complex(format, from + at, into + at);
    } else if (format) {
        for (size_t at = 0; at < bytes; at += format->size)
            cc_float_store(format, into + at,
                           combine_floats(arithmetic, format, cc_float_load(format, from + at),
                                          cc_float_load(format, into + at)));
    } else if (type->size == 1) {
        combine_sized(arithmetic, type->is_signed, 1, from, into, count);
    } else if (type->size == 2) {
        combine_sized(arithmetic, type->is_signed, 2, from, into, count);
    } else if (type->size == 4) {
        combine_sized(arithmetic, type->is_signed, 4, from, into, count);
    } else {
        combine_sized(arithmetic, type->is_signed, 8, from, into, count);
    }
}

#define ADD_ALL(number)                                     \
    for (size_t at = 0; at < bytes; at += sizeof(number)) { \
        number a, b;                                        \
                                                            \
        memcpy(&a, left + at, sizeof a);                    \
        memcpy(&b, right + at, sizeof b);                   \
        a += b;                                             \
        a = a == a ? a : (number)NAN;                       \
        memcpy(out + at, &a, sizeof a);                     \
    }

static void add_floats(const cc_float_format *format, const char *left, const char *right, char *restrict out,
                       size_t bytes)
{
    // NOLINTBEGIN(misc-redundant-expression): a test for NaN that vectorises
    if (format == &cc_f32)
        ADD_ALL(float)
    else
        ADD_ALL(double)
    // NOLINTEND(misc-redundant-expression)
}

static void make_nans_alike(const cc_float_format *format, char *scalars, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += format->size)
        if (isnan(cc_float_load(format, scalars + at)))
            cc_float_store(format, scalars + at, NAN);
}

void cc_combine_into(cc_arithmetic arithmetic, const cc_type *type, const void *left, const void *right,
                     void *out, size_t count)
{
    char block[4096];
    const cc_float_format *format = type->group == CC_PAIR ? NULL : type->format;
    const size_t step = sizeof block / type->size * type->size, total = count * type->size;

    for (size_t at = 0; at < total; at += step) {
        const size_t bytes = cc_min_size(step, total - at);

        if (cc_arithmetic_adds(arithmetic) && (format == &cc_f32 || format == &cc_f64)) {
            add_floats(format, (const char *)left + at, (const char *)right + at, block, bytes);
        } else {
            memcpy(block, (const char *)right + at, bytes);
            cc_combine(arithmetic, type, (const char *)left + at, block, bytes / type->size);
            if (format)
                make_nans_alike(format, block, bytes);
        }
        memcpy((char *)out + at, block, bytes);
    }
}

void cc_combine_saturating(cc_arithmetic arithmetic, const cc_float_format *format, const void *left,
                           void *right, size_t count)
{
    for (size_t at = 0; at < count * format->size; at += format->size) {
        const long double combined =
            combine_floats(arithmetic, format, cc_float_load(format, (const char *)left + at),
                           cc_float_load(format, (char *)right + at));

        cc_float_store(format, (char *)right + at, cc_float_saturate(format, combined));
    }
}

void cc_scale_integer_sums(cc_arithmetic arithmetic, const cc_type *type, int terms, void *sums, size_t count)
{
    if (arithmetic != CC_AVG && arithmetic != CC_PREMUL_SUM)
        return;
    for (size_t i = 0; i < count; i++) {
        void *element = (char *)sums + i * type->size;
        uint64_t sum = cc_integer_load(type, element);

        if (arithmetic == CC_PREMUL_SUM)
            sum *= (uint64_t)cc_premul_scalar(type);
        else
            sum = type->is_signed ? (uint64_t)((int64_t)sum / terms) : sum / (uint64_t)terms;
        cc_integer_store(type, element, sum);
    }
}
