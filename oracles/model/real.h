/* oracles/model/real.h - IEEE binary128, which holds every value of every format exactly.
 *
 * Where a long double is narrower, its arithmetic is done in software. So loops over the other formats keep
 * to float_format.h. All functions are Local, and take pointers of any alignment. */
#ifndef CC_ORACLES_MODEL_REAL_H
#define CC_ORACLES_MODEL_REAL_H

#include "oracles/model/float_format.h"

#include <math.h>

cc_real cc_real_load(const cc_float_format *format, const void *bits);

/* As cc_float_store, but a value that is not the format's own may be rounded to a long double first. */
void cc_real_store(const cc_float_format *format, void *bits, cc_real value);

/* The largest finite value, and the smallest positive one. */
cc_real cc_real_largest(const cc_float_format *format);
cc_real cc_real_tiniest(const cc_float_format *format);

/* As C's ldexp and ilogb. */
cc_real cc_real_ldexp(cc_real value, int exponent);
int cc_real_ilogb(cc_real value);

/* As "%.36g", which tells any two apart. */
void cc_real_print(char *text, size_t size, cc_real value);

static inline cc_real cc_real_abs(cc_real value)
{
    return signbit(value) ? -value : value;
}

/* Equal values of equal sign, or both NaN. */
static inline bool cc_real_same(cc_real a, cc_real b)
{
    return a == b ? !signbit(a) == !signbit(b) : isnan(a) && isnan(b);
}

#endif
