#include "oracles/reference/ulps.h"

#include "oracles/reference/exact.h"

#include <math.h>

static int binade_of(const cc_float_format *format, long double value)
{
    return value == 0 || ilogbl(value) < format->min_exponent ? format->min_exponent : ilogbl(value);
}

static long double in_ulps_of(const cc_float_format *format, long double value, int binade)
{
    return ldexpl(value, format->precision - 1 - binade);
}

/* From one magnitude up to another. */
static long double steps_up(const cc_float_format *format, long double low, long double high)
{
    const int first = binade_of(format, low), last = binade_of(format, high);

    return ldexpl(last - first, format->precision - 1) +
           (in_ulps_of(format, high, last) - in_ulps_of(format, low, first));
}

/* Steps from zero, which the bits of a binary128 count. */
__extension__ static __int128 ordinal_of(cc_real value)
{
    __int128 steps;

    memcpy(&steps, &(cc_real){cc_real_abs(value)}, sizeof steps);
    return value < 0 ? -steps : steps;
}

double cc_ulps_between(const cc_float_format *format, cc_real first, cc_real second)
{
    const long double a = (long double)first, b = (long double)second;

    if (format == &cc_f128 && isfinite(first) && isfinite(second))
        return (first < 0) != (second < 0) ? fabs((double)ordinal_of(first) - (double)ordinal_of(second))
                                           : fabs((double)(ordinal_of(first) - ordinal_of(second)));
    if (!isfinite(a) || !isfinite(b))
        return 0;
    return (double)((a < 0) != (b < 0)
                        ? steps_up(format, 0, fabsl(a)) + steps_up(format, 0, fabsl(b))
                        : steps_up(format, fminl(fabsl(a), fabsl(b)), fmaxl(fabsl(a), fabsl(b))));
}

/* Keeps a measure finite as a double. */
static double capped(cc_real measure)
{
    return fmin((double)measure, 1e300);
}

bool cc_measure_sum(const cc_float_format *format, cc_terms terms, const void *result, cc_sum_error *error)
{
    const cc_real observed = cc_real_load(format, result);
    cc_real magnitude = 0;
    cc_exact_terms exact;
    mpfr_t sum, difference;

    for (int i = 0; i < terms.count; i++)
        magnitude += cc_real_abs(cc_real_load(format, cc_term(terms, i)));
    if (!isfinite(magnitude) || !isfinite(observed))
        return false;
    cc_exact_terms_load(&exact, format, terms);
    mpfr_inits2(exact.sum_precision + format->precision, sum, difference, (mpfr_ptr)NULL);
    mpfr_sum(sum, exact.at, (unsigned long)exact.count, MPFR_RNDN);
    cc_exact_set(difference, format, observed);
    mpfr_sub(difference, difference, sum, MPFR_RNDN);

    const cc_real value = cc_real_abs(cc_exact_get(format, sum, MPFR_RNDZ));
    const cc_real off = cc_real_abs(cc_exact_get(format, difference, MPFR_RNDN));
    const cc_real bound = (terms.count - 1) * magnitude / (cc_real_ldexp(1, format->precision) + 1);
    const cc_real size = value > 0       ? value
                         : exact.nonzero ? cc_real_ldexp(1, (int)exact.lowest_bit)
                                         : cc_real_tiniest(format);
    const int binade =
        cc_real_ilogb(size) < format->min_exponent ? format->min_exponent : cc_real_ilogb(size);

    *error = (cc_sum_error){.ulps = capped(cc_real_ldexp(off, format->precision - 1 - binade)),
                            .of_bound = bound > 0 ? capped(off / bound) : 0,
                            .condition = capped(magnitude / size)};
    mpfr_clears(sum, difference, (mpfr_ptr)NULL);
    cc_exact_terms_free(&exact);
    return true;
}
