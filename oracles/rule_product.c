/* Real and complex products. */
#include "oracles/exact.h"
#include "oracles/float_rules.h"

#include <float.h>
#include <math.h>

enum { BOUND_PRECISION = 256 };

/* (1 + share * u)^steps - 1, rounded up. */
static void compound(mpfr_ptr growth, mpfr_srcptr share, const cc_float_format *format, int steps)
{
    mpfr_mul_2si(growth, share, -format->precision, MPFR_RNDU);
    mpfr_add_ui(growth, growth, 1, MPFR_RNDU);
    mpfr_pow_ui(growth, growth, (unsigned long)steps, MPFR_RNDU);
    mpfr_sub_ui(growth, growth, 1, MPFR_RNDU);
}

/* The largest and smallest magnitudes that a partial product of the finite, nonzero terms can reach. */
static void find_reach(const cc_exact_terms *terms, const cc_float_format *format, bool *overflows,
                       bool *underflows)
{
    MPFR_DECL_INIT(high, BOUND_PRECISION);
    MPFR_DECL_INIT(low, BOUND_PRECISION);
    MPFR_DECL_INIT(slack, BOUND_PRECISION);

    mpfr_set_ui(high, 1, MPFR_RNDN);
    compound(slack, high, format, terms->count);
    mpfr_add_ui(high, slack, 1, MPFR_RNDU);
    mpfr_ui_div(low, 1, high, MPFR_RNDZ);
    for (int i = 0; i < terms->count; i++) {
        if (mpfr_regular_p(terms->at[i]) && mpfr_get_exp(terms->at[i]) > 0)
            mpfr_mul(high, high, terms->at[i], MPFR_RNDA);
        else if (mpfr_regular_p(terms->at[i]))
            mpfr_mul(low, low, terms->at[i], MPFR_RNDZ);
    }
    *overflows = fabsl(mpfr_get_ld(high, MPFR_RNDA)) > format->largest;
    *underflows = mpfr_get_exp(low) <= format->min_exponent;
}

static cc_float_answer rule_within_bound(const cc_float_question *question, const cc_exact_terms *terms,
                                         mpfr_srcptr product, long double rounded)
{
    MPFR_DECL_INIT(bound, BOUND_PRECISION);
    bool overflows, underflows;

    find_reach(terms, question->format, &overflows, &underflows);
    if (mpfr_zero_p(product) ? overflows : mpfr_inf_p(product) ? underflows : overflows || underflows)
        return (cc_float_answer){CC_UNJUDGED, rounded, INFINITY};
    /* The odd part of a partial product divides that of the whole, so it fits if the whole does. */
    if (mpfr_min_prec(product) <= question->format->precision)
        return cc_demand(question, rounded);

    mpfr_set_ui(bound, 1, MPFR_RNDN);
    compound(bound, bound, question->format, terms->count - 1);
    mpfr_mul(bound, bound, product, MPFR_RNDA);
    mpfr_abs(bound, bound, MPFR_RNDU);
    return (cc_float_answer){cc_exact_within(question->result, product, bound) ? CC_RIGHT : CC_WRONG, rounded,
                             mpfr_get_ld(bound, MPFR_RNDU)};
}

cc_float_answer cc_rule_product(const cc_float_question *question)
{
    cc_exact_terms terms;
    mpfr_t product;

    cc_exact_terms_load(&terms, question->format, question->terms);
    mpfr_init2(product, (mpfr_prec_t)terms.count * question->format->precision);
    mpfr_set_ui(product, 1, MPFR_RNDN);
    for (int i = 0; i < terms.count; i++)
        mpfr_mul(product, product, terms.at[i], MPFR_RNDN);

    long double rounded = cc_exact_round(question->format, product);
    /* With two terms there is one order and one rounding, whatever the range. */
    cc_float_answer answer = question->exact || mpfr_nan_p(product) || terms.count <= 2
                                 ? cc_demand(question, rounded)
                                 : rule_within_bound(question, &terms, product, rounded);
    mpfr_clear(product);
    cc_exact_terms_free(&terms);
    return answer;
}

typedef struct {
    mpfr_t real, imaginary;
    bool in_range;    /* no partial product comes near overflow or underflow */
    bool small_whole; /* every part of every partial product is an integer that the format holds */
} complex_product;

/* Within these limits a part of a term needs only this many bits beyond the format's. */
enum { PART_RANGE_BITS = 16 };

static void multiply_complex(complex_product *p, const cc_float_format *format, cc_terms terms)
{
    const mpfr_prec_t precision = (mpfr_prec_t)terms.count * (format->precision + PART_RANGE_BITS + 2);
    const long double part_limit = ldexpl(1, PART_RANGE_BITS / 2);
    long double high = 1, low = 1;
    MPFR_DECL_INIT(c, LDBL_MANT_DIG);
    MPFR_DECL_INIT(d, LDBL_MANT_DIG);
    mpfr_t next_real;

    mpfr_inits2(precision, p->real, p->imaginary, next_real, (mpfr_ptr)NULL);
    mpfr_set_ui(p->real, 1, MPFR_RNDN);
    mpfr_set_ui(p->imaginary, 0, MPFR_RNDN);
    p->in_range = p->small_whole = true;
    for (int i = 0; i < terms.count; i++) {
        long double parts[] = {cc_float_load(format, cc_term(terms, i)),
                               cc_float_load(format, cc_term(terms, i) + format->size)};

        for (int k = 0; k < 2; k++) {
            p->in_range &=
                parts[k] == 0 || (fabsl(parts[k]) < part_limit && fabsl(parts[k]) * part_limit >= 1);
            p->small_whole &= parts[k] == rintl(parts[k]);
        }
        high *= fmaxl(1, fabsl(parts[0]) + fabsl(parts[1]));
        low *= fminl(1, fmaxl(fabsl(parts[0]), fabsl(parts[1])));
        mpfr_set_ld(c, parts[0], MPFR_RNDN);
        mpfr_set_ld(d, parts[1], MPFR_RNDN);
        mpfr_fmms(next_real, p->real, c, p->imaginary, d, MPFR_RNDN);
        mpfr_fmma(p->imaginary, p->real, d, p->imaginary, c, MPFR_RNDN);
        mpfr_swap(p->real, next_real);
    }
    mpfr_clear(next_real);
    p->in_range &= high < sqrtl(format->largest) && low > ldexpl(1, format->min_exponent / 2);
    p->small_whole &= high < ldexpl(1, format->precision);
}

static bool near_complex(const complex_product *p, const cc_float_format *format, int steps,
                         const long double result[2], long double *shown_bound)
{
    MPFR_DECL_INIT(bound, BOUND_PRECISION);
    MPFR_DECL_INIT(x, BOUND_PRECISION);
    MPFR_DECL_INIT(y, BOUND_PRECISION);

    mpfr_sqrt_ui(x, 5, MPFR_RNDU);
    compound(bound, x, format, steps);
    mpfr_hypot(x, p->real, p->imaginary, MPFR_RNDU);
    mpfr_mul(bound, bound, x, MPFR_RNDU);
    *shown_bound = mpfr_get_ld(bound, MPFR_RNDU);

    mpfr_set_ld(x, result[0], MPFR_RNDN);
    mpfr_set_ld(y, result[1], MPFR_RNDN);
    mpfr_sub(x, x, p->real, MPFR_RNDA);
    mpfr_sub(y, y, p->imaginary, MPFR_RNDA);
    mpfr_hypot(x, x, y, MPFR_RNDU);
    return mpfr_lessequal_p(x, bound);
}

cc_ruling cc_rule_complex_product(const cc_float_format *format, bool exact, cc_terms terms,
                                  const char *result, cc_expectation *expected)
{
    const long double got[] = {cc_float_load(format, result), cc_float_load(format, result + format->size)};
    complex_product p;
    cc_ruling ruling = CC_UNJUDGED;

    multiply_complex(&p, format, terms);

    long double real = cc_exact_round(format, p.real), imaginary = cc_exact_round(format, p.imaginary);
    cc_float_store(format, expected->value, real);
    cc_float_store(format, expected->value + format->size, imaginary);
    if (p.in_range) { /* the sign of a zero part depends on the order, so == is the comparison */
        bool right = exact || p.small_whole
                         ? got[0] == real && got[1] == imaginary
                         : near_complex(&p, format, terms.count - 1, got, &expected->bound);
        ruling = right ? CC_RIGHT : CC_WRONG;
    }
    mpfr_clears(p.real, p.imaginary, (mpfr_ptr)NULL);
    return ruling;
}
