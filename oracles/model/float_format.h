/* oracles/model/float_format.h - binary floating-point formats, from 8 bits to binary128.
 *
 * The functions here pass values as long doubles, which hold every format exactly but binary128. Whatever
 * decides a verdict on that one uses real.h.
 * All functions are Local, and take pointers of any alignment. */
#ifndef CC_ORACLES_MODEL_FLOAT_FORMAT_H
#define CC_ORACLES_MODEL_FLOAT_FORMAT_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* x87's 80 bits sit in 12 or 16 bytes. */
#define CC_LONG_DOUBLE_VALUE_SIZE (LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))

#if LDBL_MANT_DIG == 113
typedef long double cc_real;
#else
__extension__ typedef __float128 cc_real;
#endif

typedef struct {
    const char *name; /* also that of its real type */
    size_t size;
    size_t value_size;   /* the rest of `size` is padding */
    int precision;       /* significand bits, the hidden one included */
    int min_exponent;    /* of normal numbers: the smallest is 2^min_exponent */
    int max_exponent;    /* of the largest */
    long double largest; /* of binary128, the largest long double */
    bool has_infinity;   /* without it, overflow gives NaN */
} cc_float_format;

extern const cc_float_format cc_e5m2, cc_e4m3, cc_bf16, cc_f16, cc_f32, cc_f64, cc_long_double, cc_f128;

/* A binary128 is rounded. */
long double cc_float_load(const cc_float_format *format, const void *bits);

/* Rounds to nearest, ties to even. Padding becomes zero. */
void cc_float_store(const cc_float_format *format, void *bits, long double value);

static inline void cc_long_double_store(void *bits, long double value)
{
    typedef long double loose __attribute__((aligned(1), may_alias));

    *(loose *)bits = value;
    memset((char *)bits + CC_LONG_DOUBLE_VALUE_SIZE, 0, sizeof value - CC_LONG_DOUBLE_VALUE_SIZE);
}

/* The value that cc_float_store would store. */
long double cc_float_round(const cc_float_format *format, long double value);

/* The value, or the finite one of the format that is nearest if it lies beyond them. NaN stays. */
long double cc_float_saturate(const cc_float_format *format, long double value);

/* The smallest positive value. */
long double cc_float_tiniest(const cc_float_format *format);

/* Equal values of equal sign, or both NaN. */
bool cc_float_same(long double a, long double b);

#endif
