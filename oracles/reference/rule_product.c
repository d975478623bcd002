/* Real products, whose exact value is P. float_rules.h defines u.
 *
 * Bound:   |result - P| <= ((1 + u)^(m - 1) - 1) |P|, where m terms are no powers of two. No error is
 *          allowed where P fits the type, and two terms must give the correctly rounded product.
 * Assumes: any order of multiplications, each rounded to nearest. Where a partial product could leave the
 *          normal range, the element is unjudged.
 * Source:  each of at most m - 1 roundings is a factor between 1 / (1 + u) and 1 + u; see "Products" in
 *          docs/oracles.md. */
#include "oracles/reference/exact.h"
#include "oracles/reference/float_rules.h"

#include <math.h>

/* The most steps of any order that can round, while all stay in the normal range. */
static int count_roundings(const cc_exact_terms *terms, const cc_float_format *format, mpfr_srcptr product)
{
    int not_powers_of_two = 0;

    /* The odd part of a partial product divides that of the whole, so it fits if the whole does. */
    if (mpfr_regular_p(product) && mpfr_min_prec(product) <= format->precision)
        return 0;
    for (int i = 0; i < terms->count; i++)
        not_powers_of_two += mpfr_min_prec(terms->at[i]) > 1;
    return not_powers_of_two ? not_powers_of_two - 1 : 0;
}

typedef struct {
    bool overflows, underflows;
} reach;

/* Can a partial product of the finite, nonzero terms leave the normal range, if rounding changes it by a
 * factor of up to 1 + `growth`? */
static reach find_reach(const cc_exact_terms *terms, const cc_float_format *format, mpfr_srcptr growth)
{
    MPFR_DECL_INIT(high, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(low, CC_BOUND_PRECISION);

    mpfr_add_ui(high, growth, 1, MPFR_RNDU);
    mpfr_ui_div(low, 1, high, MPFR_RNDZ);
    for (int i = 0; i < terms->count; i++) {
        if (mpfr_regular_p(terms->at[i]) && mpfr_get_exp(terms->at[i]) > 0)
            mpfr_mul(high, high, terms->at[i], MPFR_RNDA);
        else if (mpfr_regular_p(terms->at[i]))
            mpfr_mul(low, low, terms->at[i], MPFR_RNDZ);
    }
    return (reach){.overflows = cc_exact_exceeds(format, high),
                   .underflows = mpfr_get_exp(low) <= format->min_exponent};
}

/* A zero term is spoilt only by an infinity, and an infinite one only by a zero. */
static bool depends_on_order(mpfr_srcptr product, reach partial)
{
    if (mpfr_zero_p(product))
        return partial.overflows;
    if (mpfr_inf_p(product))
        return partial.underflows;
    return partial.overflows || partial.underflows;
}

/* Rounding changes a product by a factor of at most 1 + `growth` either way, so it never reaches zero. */
static cc_range find_range(mpfr_srcptr product, mpfr_srcptr growth)
{
    MPFR_DECL_INIT(factor, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(end, CC_BOUND_PRECISION);

    mpfr_add_ui(factor, growth, 1, MPFR_RNDU);
    mpfr_div(end, product, factor, MPFR_RNDZ);

    const long double inner = mpfr_get_ld(end, MPFR_RNDZ);
    mpfr_mul(end, product, factor, MPFR_RNDA);

    const long double outer = mpfr_get_ld(end, MPFR_RNDA);
    return (cc_range){fminl(inner, outer), fmaxl(inner, outer)};
}

static cc_float_answer rule_within_bound(const cc_float_question *question, const cc_exact_terms *terms,
                                         mpfr_srcptr product, cc_real rounded)
{
    const cc_float_format *format = question->format;
    const int roundings = count_roundings(terms, format, product);
    MPFR_DECL_INIT(growth, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(bound, CC_BOUND_PRECISION);

    mpfr_set_ui(growth, 1, MPFR_RNDN);
    cc_exact_compound(growth, growth, format, roundings);
    if (depends_on_order(product, find_reach(terms, format, growth)))
        return (cc_float_answer){.ruling = CC_UNJUDGED, .rounded = rounded, .bound = INFINITY};
    if (!roundings || !mpfr_regular_p(product))
        return cc_require_value(question, rounded);

    mpfr_mul(bound, growth, product, MPFR_RNDA);
    mpfr_abs(bound, bound, MPFR_RNDU);

    const cc_float_answer answer = {
        .ruling = cc_exact_within(format, question->result, product, bound) ? CC_RIGHT : CC_WRONG,
        .rounded = rounded,
        .bound = mpfr_get_ld(bound, MPFR_RNDU)};
    if (mpfr_cmp_ui(growth, 1) < 0)
        return answer;
    return cc_demand_range(question, answer, find_range(product, growth), CC_TOO_WIDE);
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

    cc_real rounded = cc_exact_round(question->format, product);
    /* With two terms there is one order and one rounding, whatever the range. */
    cc_float_answer answer = question->exact || mpfr_nan_p(product) || terms.count <= 2
                                 ? cc_require_value(question, rounded)
                                 : rule_within_bound(question, &terms, product, rounded);
    mpfr_clear(product);
    cc_exact_terms_free(&terms);
    return answer;
}
