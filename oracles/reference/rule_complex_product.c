/* Complex products of n terms, whose exact value is P. float_rules.h defines u.
 *
 * Bound:   |result - P| <= ((1 + sqrt(5) u)^(n - 1) - 1) |P|, in the complex plane. No error is allowed
 *          for Gaussian integers whose products all fit the type.
 * Assumes: any order of multiplications by the usual formula, rounded to nearest. An element is judged
 *          only if its terms keep every partial product far from overflow and underflow.
 * Source:  Brent, Percival and Zimmermann, "Error bounds on complex floating-point multiplication",
 *          Math. Comp. 76 (2007), 1469-1481, for one step; see "Products" in docs/oracles.md. */
#include "oracles/reference/exact.h"
#include "oracles/reference/float_rules.h"

#include <math.h>

typedef struct {
    mpfr_t real, imaginary;
    bool in_range;    /* no partial product comes near overflow or underflow */
    bool small_whole; /* every part of every partial product is an integer that the format holds */
} complex_product;

/* Only terms whose parts are 0, or from 2^-8 up to 2^8, are judged. Such a part is a whole number of
 * units that needs this many bits beyond the format's, so the product can be held exactly. */
enum { PART_RANGE_BITS = 16 };

static bool is_in_range(mpfr_srcptr part)
{
    return mpfr_zero_p(part) || (mpfr_regular_p(part) && mpfr_get_exp(part) > -PART_RANGE_BITS / 2 &&
                                 mpfr_get_exp(part) <= PART_RANGE_BITS / 2);
}

static void multiply_complex(complex_product *p, const cc_float_format *format, cc_terms terms)
{
    const mpfr_prec_t precision = (mpfr_prec_t)terms.count * (format->precision + PART_RANGE_BITS + 2);
    cc_real high = 1, low = 1; /* limits on the modulus of any partial product */
    MPFR_DECL_INIT(c, CC_MOST_PRECISION);
    MPFR_DECL_INIT(d, CC_MOST_PRECISION);
    mpfr_t next_real;

    mpfr_inits2(precision, p->real, p->imaginary, next_real, (mpfr_ptr)NULL);
    mpfr_set_ui(p->real, 1, MPFR_RNDN);
    mpfr_set_ui(p->imaginary, 0, MPFR_RNDN);
    p->in_range = p->small_whole = true;
    for (int i = 0; i < terms.count; i++) {
        const cc_real parts[] = {cc_real_load(format, cc_term(terms, i)),
                                 cc_real_load(format, cc_term(terms, i) + format->size)};
        const cc_real x = cc_real_abs(parts[0]), y = cc_real_abs(parts[1]);
        const cc_real most = x + y, least = x > y ? x : y; /* that the modulus can be */

        if (most > 1)
            high *= most;
        if (least < 1)
            low *= least;
        cc_exact_set(c, format, parts[0]);
        cc_exact_set(d, format, parts[1]);
        p->in_range &= is_in_range(c) && is_in_range(d);
        p->small_whole &= mpfr_integer_p(c) && mpfr_integer_p(d);
        mpfr_fmms(next_real, p->real, c, p->imaginary, d, MPFR_RNDN);
        mpfr_fmma(p->imaginary, p->real, d, p->imaginary, c, MPFR_RNDN);
        mpfr_swap(p->real, next_real);
    }
    mpfr_clear(next_real);
    p->in_range &= high < sqrtl(format->largest) && low > ldexpl(1, format->min_exponent / 2);
    p->small_whole &= high < ldexpl(1, format->precision);
}

static bool near_complex(const complex_product *p, const cc_float_format *format, int steps,
                         const cc_real result[2], long double *shown_bound)
{
    MPFR_DECL_INIT(bound, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(x, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(y, CC_BOUND_PRECISION);

    mpfr_sqrt_ui(x, 5, MPFR_RNDU);
    cc_exact_compound(bound, x, format, steps);
    mpfr_hypot(x, p->real, p->imaginary, MPFR_RNDU);
    mpfr_mul(bound, bound, x, MPFR_RNDU);
    *shown_bound = mpfr_get_ld(bound, MPFR_RNDU);

    cc_exact_set(x, format, result[0]);
    cc_exact_set(y, format, result[1]);
    mpfr_sub(x, x, p->real, MPFR_RNDA);
    mpfr_sub(y, y, p->imaginary, MPFR_RNDA);
    mpfr_hypot(x, x, y, MPFR_RNDU);
    return mpfr_lessequal_p(x, bound);
}

cc_ruling cc_rule_complex_product(const cc_float_format *format, bool exact, cc_terms terms,
                                  const char *result, cc_expectation *expected)
{
    const cc_real got[] = {cc_real_load(format, result), cc_real_load(format, result + format->size)};
    complex_product p;
    cc_ruling ruling = CC_UNJUDGED;

    multiply_complex(&p, format, terms);

    cc_real real = cc_exact_round(format, p.real), imaginary = cc_exact_round(format, p.imaginary);
    cc_real_store(format, expected->value, real);
    cc_real_store(format, expected->value + format->size, imaginary);
    if (p.in_range) { /* the sign of a zero part depends on the order, so == is the comparison */
        bool right = exact || p.small_whole
                         ? got[0] == real && got[1] == imaginary
                         : near_complex(&p, format, terms.count - 1, got, &expected->bound);
        ruling = right ? CC_RIGHT : CC_WRONG;
    }
    mpfr_clears(p.real, p.imaginary, (mpfr_ptr)NULL);
    return ruling;
}
