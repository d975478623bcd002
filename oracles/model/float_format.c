#include "oracles/model/float_format.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "narrow values are the first bytes of wide ones");

/* The two 8-bit formats are those of the OCP specification. */
const cc_float_format cc_e5m2 = {"e5m2", 1, 1, 3, -14, 15, 57344, true};
const cc_float_format cc_e4m3 = {"e4m3", 1, 1, 4, -6, 8, 448, false};
const cc_float_format cc_bf16 = {"bf16", 2, 2, 8, -126, 127, 0x1.FEp127L, true};
const cc_float_format cc_f16 = {"f16", 2, 2, 11, -14, 15, 65504, true};
const cc_float_format cc_f32 = {"f32", 4, 4, FLT_MANT_DIG, FLT_MIN_EXP - 1, FLT_MAX_EXP - 1, FLT_MAX, true};
const cc_float_format cc_f64 = {"f64", 8, 8, DBL_MANT_DIG, DBL_MIN_EXP - 1, DBL_MAX_EXP - 1, DBL_MAX, true};
const cc_float_format cc_long_double = {"long_double",
                                        sizeof(long double),
                                        CC_LONG_DOUBLE_VALUE_SIZE,
                                        LDBL_MANT_DIG,
                                        LDBL_MIN_EXP - 1,
                                        LDBL_MAX_EXP - 1,
                                        LDBL_MAX,
                                        true};
const cc_float_format cc_f128 = {"real16", 16, 16, 113, -16382, 16383, LDBL_MAX, true};

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power;

    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Of a number that is not negative. Below that of every normal one for the rest. */
static int exponent_of(double magnitude)
{
    uint64_t bits;

    memcpy(&bits, &magnitude, sizeof bits);
    return (int)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
}

static uint32_t sign_bit(const cc_float_format *format)
{
    return format->size == 1 ? 0x80 : 0x8000;
}

/* The first bit pattern above the finite ones: infinity, or NaN where there is none. */
static uint32_t beyond_finite(const cc_float_format *format)
{
    return sign_bit(format) - (format->has_infinity ? 1U << (format->precision - 1) : 1);
}

static double load_small(const cc_float_format *format, uint32_t bits)
{
    uint32_t magnitude = bits & (sign_bit(format) - 1);
    int fraction_bits = format->precision - 1;
    double value;

    if (magnitude >= beyond_finite(format)) {
        value = format->has_infinity && magnitude == beyond_finite(format) ? INFINITY : NAN;
    } else {
        uint32_t field = magnitude >> fraction_bits, binade = field ? field - 1 : 0;

        value = (magnitude - (binade << fraction_bits)) *
                power_of_two(format->min_exponent + (int)binade - fraction_bits);
    }
    return bits & sign_bit(format) ? -value : value;
}

static uint32_t small_bits(const cc_float_format *format, long double value)
{
    uint32_t sign = signbit(value) ? sign_bit(format) : 0;
    long double magnitude = fabsl(value);
    int fraction_bits = format->precision - 1;

    if (isnan(value))
        return sign | (sign_bit(format) - 1);
    if (magnitude >= 2 * format->largest)
        return sign | beyond_finite(format);

    /* If the cast rounds up to a power of two, so does the coarser rounding below. */
    const int binade = exponent_of((double)magnitude);
    const int exponent = binade < format->min_exponent ? format->min_exponent : binade;
    uint32_t units = (uint32_t)lrintl(magnitude * power_of_two(fraction_bits - exponent));
    uint32_t bits = ((uint32_t)(exponent - format->min_exponent) << fraction_bits) + units;

    return sign | (bits < beyond_finite(format) ? bits : beyond_finite(format));
}

long double cc_float_load(const cc_float_format *format, const void *bits)
{
    union {
        uint16_t half;
        float single;
        double wide;
        long double widest;
        cc_real quadruple;
    } value;

    switch (format->size) {
    case 1:
        return load_small(format, *(const uint8_t *)bits);
    case 2:
        memcpy(&value.half, bits, sizeof value.half);
        return load_small(format, value.half);
    case 4:
        memcpy(&value.single, bits, sizeof value.single);
        return value.single;
    case 8:
        memcpy(&value.wide, bits, sizeof value.wide);
        return value.wide;
    default:
        if (format == &cc_f128) {
            memcpy(&value.quadruple, bits, sizeof value.quadruple);
            return (long double)value.quadruple;
        }
        memcpy(&value.widest, bits, sizeof value.widest);
        return value.widest;
    }
}

void cc_float_store(const cc_float_format *format, void *bits, long double value)
{
    switch (format->size) {
    case 1:
        *(uint8_t *)bits = (uint8_t)small_bits(format, value);
        break;
    case 2:
        memcpy(bits, &(uint16_t){(uint16_t)small_bits(format, value)}, sizeof(uint16_t));
        break;
    case 4:
        memcpy(bits, &(float){(float)value}, sizeof(float));
        break;
    case 8:
        memcpy(bits, &(double){(double)value}, sizeof(double));
        break;
    default:
        if (format == &cc_f128)
            memcpy(bits, &(cc_real){value}, sizeof(cc_real));
        else
            cc_long_double_store(bits, value);
    }
}

long double cc_float_round(const cc_float_format *format, long double value)
{
    unsigned char bits[sizeof(cc_real)];

    cc_float_store(format, bits, value);
    return cc_float_load(format, bits);
}

long double cc_float_saturate(const cc_float_format *format, long double value)
{
    return fabsl(value) > format->largest ? copysignl(format->largest, value) : value;
}

long double cc_float_tiniest(const cc_float_format *format)
{
    return ldexpl(1, format->min_exponent - format->precision + 1);
}

bool cc_float_same(long double a, long double b)
{
    return isnan(a) ? isnan(b) != 0 : a == b && !signbit(a) == !signbit(b);
}
