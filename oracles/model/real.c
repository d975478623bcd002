#include "oracles/model/real.h"

#include <stdlib.h>

#if LDBL_MANT_DIG == 113
#define ldexpf128 ldexpl
#define ilogbf128 ilogbl
#define strfromf128 strfroml
#elif !__HAVE_FLOAT128 /* glibc has these, but hides them from Clang */
cc_real ldexpf128(cc_real value, int exponent);
int ilogbf128(cc_real value);
int strfromf128(char *text, size_t size, const char *format, cc_real value);
#endif

cc_real cc_real_load(const cc_float_format *format, const void *bits)
{
    /* Widening ignores x87's leading bit. A product does not: it makes NaN of bits that are no number. */
    static const volatile long double one = 1;
    cc_real value;

    if (format == &cc_long_double)
        return cc_float_load(format, bits) * one;
    if (format != &cc_f128)
        return cc_float_load(format, bits);
    memcpy(&value, bits, sizeof value);
    return value;
}

void cc_real_store(const cc_float_format *format, void *bits, cc_real value)
{
    if (format == &cc_f128)
        memcpy(bits, &value, sizeof value);
    else
        cc_float_store(format, bits, (long double)value);
}

cc_real cc_real_largest(const cc_float_format *format)
{
    return format == &cc_f128 ? (2 - (cc_real)0x1p-112) * 0x1p16383L : format->largest;
}

cc_real cc_real_tiniest(const cc_float_format *format)
{
    return cc_real_ldexp(1, format->min_exponent - format->precision + 1);
}

cc_real cc_real_ldexp(cc_real value, int exponent)
{
    return ldexpf128(value, exponent);
}

int cc_real_ilogb(cc_real value)
{
    return ilogbf128(value);
}

void cc_real_print(char *text, size_t size, cc_real value)
{
    strfromf128(text, size, "%.36g", value);
}
