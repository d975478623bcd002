#include "oracles/reference/exact.h"

#include "support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
#define mpfr_get_float128 mpfr_get_ld
#else /* mpfr.h declares it with a name for the type that Clang lacks */
cc_real mpfr_get_float128(mpfr_srcptr number, mpfr_rnd_t rounding);
#endif

enum { CARRY_BITS = 32, TERM_LIMBS = (CC_MOST_PRECISION + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS };

typedef struct {
    mpfr_t number;
    mp_limb_t limbs[TERM_LIMBS];
} stored_term;

/* mpfr_set_float128 takes microseconds, since it finds the exponent by arithmetic. */
static void set_binary128(mpfr_ptr number, cc_real value)
{
    enum { HIGH_BITS = 48, FRACTION_BITS = 112, BIAS = 16383, ALL_ONES = 0x7fff };
    MPFR_DECL_INIT(low, 64);
    MPFR_DECL_INIT(high, 64);
    uint64_t words[2];

    memcpy(words, &value, sizeof words);

    const int field = (int)(words[1] >> HIGH_BITS) & ALL_ONES,
              last = (field ? field : 1) - BIAS - FRACTION_BITS;
    if (field == ALL_ONES || value == 0) {
        mpfr_set_d(number, (double)value, MPFR_RNDN);
        return;
    }
    mpfr_set_uj_2exp(low, words[0], last, MPFR_RNDN);
    mpfr_set_uj_2exp(high, (words[1] & ((1ULL << HIGH_BITS) - 1)) | (uint64_t)(field != 0) << HIGH_BITS,
                     last + 64, MPFR_RNDN);
    mpfr_add(number, high, low, MPFR_RNDN);
    mpfr_setsign(number, number, words[1] >> 63 != 0, MPFR_RNDN);
}

void cc_exact_set(mpfr_ptr number, const cc_float_format *format, cc_real value)
{
    if (format == &cc_f128)
        set_binary128(number, value);
    else if (format == &cc_long_double)
        mpfr_set_ld(number, (long double)value, MPFR_RNDN);
    else
        mpfr_set_d(number, (double)value, MPFR_RNDN);
}

cc_real cc_exact_get(const cc_float_format *format, mpfr_srcptr number, mpfr_rnd_t rounding)
{
    return format == &cc_f128 ? mpfr_get_float128(number, rounding) : mpfr_get_ld(number, rounding);
}

void cc_exact_terms_load(cc_exact_terms *exact, const cc_float_format *format, cc_terms terms)
{
    /* One allocation holds the pointers that mpfr_sum wants, then the numbers. */
    mpfr_ptr *at = cc_alloc((size_t)terms.count, sizeof(mpfr_ptr) + sizeof(stored_term));
    stored_term *stored = (stored_term *)(at + terms.count);
    mpfr_exp_t highest = 0;

    *exact = (cc_exact_terms){.count = terms.count, .at = at};
    for (int i = 0; i < terms.count; i++) {
        mpfr_ptr term = at[i] = stored[i].number;

        (mpfr_custom_init_set)(term, MPFR_ZERO_KIND, 0, format->precision, stored[i].limbs);
        if (format->size > sizeof(double))
            cc_exact_set(term, format, cc_real_load(format, cc_term(terms, i)));
        else
            mpfr_set_d(term, (double)cc_float_load(format, cc_term(terms, i)), MPFR_RNDN);
        if (!mpfr_regular_p(term))
            continue;

        mpfr_exp_t top = mpfr_get_exp(term), bottom = top - mpfr_min_prec(term);
        if (!exact->nonzero || top > highest)
            highest = top;
        if (!exact->nonzero || bottom < exact->lowest_bit)
            exact->lowest_bit = bottom;
        exact->nonzero++;
    }
    exact->sum_precision = highest - exact->lowest_bit + CARRY_BITS;
}

void cc_exact_terms_free(cc_exact_terms *exact)
{
    free(exact->at);
}

cc_real cc_exact_round(const cc_float_format *format, mpfr_srcptr value)
{
    if (!mpfr_regular_p(value))
        return cc_float_round(format, mpfr_get_d(value, MPFR_RNDN));

    mpfr_exp_t top = mpfr_get_exp(value), lowest_normal_top = format->min_exponent + 1;
    mpfr_exp_t last_place = (top > lowest_normal_top ? top : lowest_normal_top) - format->precision;
    mpfr_t units;

    mpfr_init2(units, mpfr_get_prec(value) + 1);
    mpfr_mul_2si(units, value, -last_place, MPFR_RNDN);
    mpfr_rint(units, units, MPFR_RNDN);
    mpfr_mul_2si(units, units, last_place, MPFR_RNDN);

    /* The wide formats overflow as they are converted. */
    if (format == &cc_long_double || format == &cc_f128) {
        const cc_real wide = cc_exact_get(format, units, MPFR_RNDN);

        mpfr_clear(units);
        return wide;
    }

    const double rounded = mpfr_get_d(units, MPFR_RNDN);
    mpfr_clear(units);
    return fabs(rounded) > format->largest ? cc_float_round(format, rounded * INFINITY) : rounded;
}

cc_real cc_exact_sum(const cc_float_format *format, cc_terms terms)
{
    cc_exact_terms exact;
    mpfr_t sum;

    cc_exact_terms_load(&exact, format, terms);
    mpfr_init2(sum, exact.sum_precision);
    mpfr_sum(sum, exact.at, (unsigned long)exact.count, MPFR_RNDN);

    const cc_real rounded = cc_exact_round(format, sum);
    mpfr_clear(sum);
    cc_exact_terms_free(&exact);
    return rounded;
}

void cc_exact_reciprocal(mpfr_ptr reciprocal, const cc_float_format *format, int n)
{
    mpfr_set_ui(reciprocal, 1, MPFR_RNDN);
    mpfr_div_si(reciprocal, reciprocal, n, MPFR_RNDN);
    cc_exact_set(reciprocal, format, cc_exact_round(format, reciprocal));
}

void cc_exact_reciprocal_error(mpfr_ptr error, mpfr_srcptr reciprocal, int n)
{
    mpfr_mul_si(error, reciprocal, n, MPFR_RNDN);
    mpfr_sub_ui(error, error, 1, MPFR_RNDN);
    mpfr_abs(error, error, MPFR_RNDN);
}

void cc_exact_compound(mpfr_ptr growth, mpfr_srcptr share, const cc_float_format *format, int steps)
{
    mpfr_mul_2si(growth, share, -format->precision, MPFR_RNDU);
    mpfr_add_ui(growth, growth, 1, MPFR_RNDU);
    mpfr_pow_ui(growth, growth, (unsigned long)steps, MPFR_RNDU);
    mpfr_sub_ui(growth, growth, 1, MPFR_RNDU);
}

bool cc_exact_exceeds(const cc_float_format *format, mpfr_srcptr number)
{
    MPFR_DECL_INIT(largest, CC_MOST_PRECISION);

    /* The test of the exponent only saves time. */
    if (!mpfr_regular_p(number) || mpfr_get_exp(number) <= format->max_exponent)
        return false;
    cc_exact_set(largest, format, cc_real_largest(format));
    return mpfr_cmpabs(number, largest) > 0;
}

bool cc_exact_within(const cc_float_format *format, cc_real result, mpfr_srcptr exact, mpfr_srcptr bound)
{
    mpfr_t error;

    /* Rounding away from zero to the bound's precision cannot carry the error across the bound. */
    mpfr_init2(error, mpfr_get_prec(bound) + format->precision);
    cc_exact_set(error, format, result);
    mpfr_sub(error, error, exact, MPFR_RNDA);

    bool within = mpfr_number_p(error) && mpfr_cmpabs(error, bound) <= 0;
    mpfr_clear(error);
    return within;
}
