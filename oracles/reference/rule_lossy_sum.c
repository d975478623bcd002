/* Sums and averages of n terms x that pass through a narrower format on their way, or are quantised.
 *
 * Bound:   c g sum|x| + (1 + g) (c Q + 2 k eta), with g = (1 + w)^k - 1. Here c is 1, or 1/n for an average;
 *          Q is the declared error; and k is n, or n + 2 for an average. w is the relative error of rounding
 *          to the type and then to the wire's format, and eta is half the larger of their smallest
 *          subnormals.
 * Assumes: each term is rounded once before it is added, and an average scales once, by a factor that may be
 *          rounded. The additions come in any order, and each rounds to nearest, in one of the two formats
 *          or a wider one. Where some order could overflow, the element is unjudged.
 * Source:  Higham, "Accuracy and Stability of Numerical Algorithms", 2nd ed. (2002), section 4.2.
 *          docs/oracles.md has the steps. */
#include "oracles/reference/exact.h"
#include "oracles/reference/float_rules.h"
#include "oracles/reference/slack.h"

#include <math.h>

cc_lossy_bound cc_lossy_bound_of(const cc_loss *loss, const cc_float_format *format, cc_arithmetic arithmetic,
                                 int terms)
{
    /* Far more than these few operations in double can lose. */
    const double up = 1 + 0x1p-40;
    const cc_float_format *wire = loss->wire ? loss->wire : format;
    const double own = ldexp(1, -format->precision), narrow = wire == format ? 0 : ldexp(1, -wire->precision);
    const double steps = terms + (arithmetic == CC_AVG ? 2 : 0),
                 scale = arithmetic == CC_AVG ? 1.0 / terms : 1;
    const double growth = expm1(steps * log1p(own + narrow + own * narrow)) * up;
    const double eta = fmax(fmax(ldexp(1, wire->min_exponent - wire->precision),
                                 ldexp(1, format->min_exponent - format->precision)),
                            DBL_TRUE_MIN);

    return (cc_lossy_bound){.of_magnitude = scale * growth * up,
                            .fixed = (scale * loss->declared_error + 2 * steps * eta) * (1 + growth) * up,
                            .most_magnitude = (double)fminl(fminl(wire->largest, format->largest), DBL_MAX) /
                                              ((1 + growth) * up)};
}

static cc_float_answer rule_finite(const cc_float_question *question, mpfr_srcptr exact,
                                   mpfr_srcptr magnitude, cc_lossy_bound parts, cc_float_answer answer)
{
    MPFR_DECL_INIT(bound, CC_BOUND_PRECISION);

    mpfr_mul_d(bound, magnitude, parts.of_magnitude, MPFR_RNDU);
    mpfr_add_d(bound, bound, parts.fixed, MPFR_RNDU);
    answer.bound = mpfr_get_ld(bound, MPFR_RNDU);
    answer.ruling = cc_exact_within(question->format, question->result, exact, bound) ? CC_RIGHT : CC_WRONG;
    mpfr_mul_d(bound, bound, 1 + CC_WIDE_SLACK, MPFR_RNDU);
    if (answer.ruling == CC_RIGHT && mpfr_cmpabs(exact, bound) <= 0)
        answer.ruling = CC_TOO_WIDE;
    return answer;
}

cc_float_answer cc_rule_lossy_sum(const cc_float_question *question)
{
    const cc_lossy_bound parts =
        cc_lossy_bound_of(&question->loss, question->format, question->arithmetic, question->terms.count);
    MPFR_DECL_INIT(magnitude, CC_BOUND_PRECISION);
    cc_exact_terms terms;
    mpfr_t exact;

    cc_exact_terms_load(&terms, question->format, question->terms);
    mpfr_init2(exact, terms.sum_precision + CC_BOUND_PRECISION);
    mpfr_sum(exact, terms.at, (unsigned long)terms.count, MPFR_RNDN);
    if (question->arithmetic == CC_AVG)
        mpfr_div_si(exact, exact, terms.count, MPFR_RNDN);
    mpfr_set_zero(magnitude, 1);
    for (int i = 0; i < terms.count; i++)
        if (mpfr_regular_p(terms.at[i]))
            (mpfr_signbit(terms.at[i]) ? mpfr_sub : mpfr_add)(magnitude, magnitude, terms.at[i], MPFR_RNDU);

    cc_float_answer answer = {CC_UNJUDGED, cc_exact_round(question->format, exact), .bound = INFINITY};
    const bool keeps_specials =
        question->loss.declared_error == 0 && (!question->loss.wire || question->loss.wire->has_infinity);
    if (mpfr_cmp_d(magnitude, parts.most_magnitude) <= 0 && isfinite(parts.fixed)) {
        if (mpfr_number_p(exact))
            answer = rule_finite(question, exact, magnitude, parts, answer);
        else if (keeps_specials)
            answer = cc_require_value(question, answer.rounded);
    }
    mpfr_clear(exact);
    cc_exact_terms_free(&terms);
    return answer;
}
