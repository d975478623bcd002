/* oracles/reference/exact.h - exact arithmetic on floats, through MPFR. Local. */
#ifndef CC_ORACLES_REFERENCE_EXACT_H
#define CC_ORACLES_REFERENCE_EXACT_H

#include "oracles/model/real.h"
#include "oracles/reference/ruling.h"

#include <mpfr.h>

/* Bounds are rounded up to this many bits. */
enum { CC_BOUND_PRECISION = 256 };

enum { CC_MOST_PRECISION = 113 }; /* of any format */

/* The terms of one element, as MPFR numbers. */
typedef struct {
    int count;
    mpfr_ptr *at;
    mpfr_prec_t sum_precision; /* holds any sum of the finite terms exactly */
    mpfr_exp_t lowest_bit;     /* every finite term is a multiple of 2^lowest_bit */
    int nonzero;               /* how many terms are finite and not zero */
} cc_exact_terms;

/* The caller ends with cc_exact_terms_free. */
void cc_exact_terms_load(cc_exact_terms *exact, const cc_float_format *format, cc_terms terms);
void cc_exact_terms_free(cc_exact_terms *exact);

/* Sets a number that is wide enough to a value of the format. */
void cc_exact_set(mpfr_ptr number, const cc_float_format *format, cc_real value);

/* Rounds to a precision and a range that are at least the format's. */
cc_real cc_exact_get(const cc_float_format *format, mpfr_srcptr number, mpfr_rnd_t rounding);

/* `value` rounded once to the format, with its subnormals and its overflow. */
cc_real cc_exact_round(const cc_float_format *format, mpfr_srcptr value);

/* The correctly rounded sum. */
cc_real cc_exact_sum(const cc_float_format *format, cc_terms terms);

/* 1/n, rounded to the format. */
void cc_exact_reciprocal(mpfr_ptr reciprocal, const cc_float_format *format, int n);

/* |c n - 1|: the relative error of such a reciprocal c. It may be c itself. */
void cc_exact_reciprocal_error(mpfr_ptr error, mpfr_srcptr reciprocal, int n);

/* growth = (1 + share * 2^-p)^steps - 1, rounded up. It may be `share` itself. */
void cc_exact_compound(mpfr_ptr growth, mpfr_srcptr share, const cc_float_format *format, int steps);

/* Is the magnitude of a number above the largest finite value of the format? */
bool cc_exact_exceeds(const cc_float_format *format, mpfr_srcptr number);

/* Is |result - exact| <= bound? False for a result that is not finite. */
bool cc_exact_within(const cc_float_format *format, cc_real result, mpfr_srcptr exact, mpfr_srcptr bound);

#endif
