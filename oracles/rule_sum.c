/* Sums, averages and pre-multiplied sums. Bounds are rounded up, at 256 bits. */
#include "oracles/exact.h"
#include "oracles/float_rules.h"

#include <math.h>

enum { BOUND_PRECISION = 256 };

typedef struct {
    const cc_float_question *question;
    cc_exact_terms terms;
    mpfr_t exact;              /* the sum, scaled as the operation says */
    mpfr_t positive, negative; /* the magnitudes of the finite terms of each sign, summed */
    mpfr_t magnitude;          /* and of both */
} summation;

static void start(summation *s, const cc_float_question *question)
{
    s->question = question;
    cc_exact_terms_load(&s->terms, question->format, question->terms);
    mpfr_inits2(s->terms.sum_precision, s->positive, s->negative, s->magnitude, (mpfr_ptr)NULL);
    /* With the extra bits a rounded quotient cannot be taken for a tie. */
    mpfr_init2(s->exact, s->terms.sum_precision + (question->arithmetic == CC_SUM ? 0 : BOUND_PRECISION));
    mpfr_sum(s->exact, s->terms.at, (unsigned long)s->terms.count, MPFR_RNDN);
    if (question->arithmetic == CC_AVG)
        mpfr_div_si(s->exact, s->exact, s->terms.count, MPFR_RNDN);
    if (question->arithmetic == CC_PREMUL_SUM)
        mpfr_mul_d(s->exact, s->exact, (double)question->scalar, MPFR_RNDN);

    mpfr_set_zero(s->positive, 1);
    mpfr_set_zero(s->negative, 1);
    for (int i = 0; i < s->terms.count; i++) {
        mpfr_srcptr term = s->terms.at[i];

        if (mpfr_regular_p(term) && mpfr_signbit(term))
            mpfr_sub(s->negative, s->negative, term, MPFR_RNDN);
        else if (mpfr_regular_p(term))
            mpfr_add(s->positive, s->positive, term, MPFR_RNDN);
    }
    mpfr_add(s->magnitude, s->positive, s->negative, MPFR_RNDN);
}

static void finish(summation *s)
{
    mpfr_clears(s->exact, s->positive, s->negative, s->magnitude, (mpfr_ptr)NULL);
    cc_exact_terms_free(&s->terms);
}

/* x becomes times * v * x, with v = 1 / (2^p + 1). */
static void scale_by_v(mpfr_ptr x, int times, const cc_float_format *format)
{
    MPFR_DECL_INIT(divisor, BOUND_PRECISION);

    mpfr_set_ui_2exp(divisor, 1, format->precision, MPFR_RNDN);
    mpfr_add_ui(divisor, divisor, 1, MPFR_RNDN);
    mpfr_mul_si(x, x, times, MPFR_RNDU);
    mpfr_div(x, x, divisor, MPFR_RNDU);
}

/* Every partial sum is then a multiple of the lowest bit that fits the precision. */
static bool every_order_is_exact(const summation *s)
{
    return s->terms.nonzero < 2 ||
           mpfr_get_exp(s->magnitude) <= s->terms.lowest_bit + s->question->format->precision;
}

static void bound_sum(const summation *s, mpfr_ptr bound)
{
    mpfr_set(bound, s->magnitude, MPFR_RNDU);
    scale_by_v(bound, every_order_is_exact(s) ? 0 : s->terms.count - 1, s->question->format);
}

/* Covers scaling each term first by the rounded factor, and scaling or dividing the sum last. */
static void bound_scaled_sum(const summation *s, mpfr_ptr bound)
{
    const cc_float_format *format = s->question->format;
    const int count = s->terms.count, tiniest_bit = format->min_exponent - format->precision + 1;
    MPFR_DECL_INIT(factor, BOUND_PRECISION);
    MPFR_DECL_INIT(scaled, BOUND_PRECISION);
    MPFR_DECL_INIT(error, BOUND_PRECISION);
    MPFR_DECL_INIT(total, BOUND_PRECISION);

    mpfr_set_ld(factor, s->question->scalar, MPFR_RNDN);
    if (s->question->arithmetic == CC_AVG) {
        mpfr_set_ui(factor, 1, MPFR_RNDN);
        mpfr_div_si(factor, factor, count, MPFR_RNDN);
        mpfr_set_ld(factor, cc_exact_round(format, factor), MPFR_RNDN);
    }
    mpfr_set_zero(bound, 1);
    if (mpfr_min_prec(factor) == 1 && (s->question->arithmetic != CC_AVG || !(count & (count - 1))) &&
        every_order_is_exact(s) && s->terms.lowest_bit + mpfr_get_exp(factor) - 1 >= tiniest_bit)
        return;

    mpfr_set_zero(total, 1);
    for (int i = 0; i < count; i++) {
        if (!mpfr_regular_p(s->terms.at[i]))
            continue;
        mpfr_mul(scaled, s->terms.at[i], factor, MPFR_RNDA);
        mpfr_abs(scaled, scaled, MPFR_RNDU);
        mpfr_set(error, scaled, MPFR_RNDU);
        scale_by_v(error, 1, format);
        if (mpfr_cmp_ui_2exp(error, 1, tiniest_bit - 1) < 0)
            mpfr_set_ui_2exp(error, 1, tiniest_bit - 1, MPFR_RNDN);
        mpfr_add(bound, bound, error, MPFR_RNDU);
        mpfr_add(total, total, scaled, MPFR_RNDU);
    }
    mpfr_add(total, total, bound, MPFR_RNDU);
    scale_by_v(total, s->terms.nonzero ? s->terms.nonzero - 1 : 0, format); /* adding zero is exact */
    mpfr_add(bound, bound, total, MPFR_RNDU);

    if (s->question->arithmetic == CC_AVG) { /* |c - 1/n| |S| is |c n - 1| |S/n| */
        mpfr_mul_si(error, factor, count, MPFR_RNDN);
        mpfr_sub_ui(error, error, 1, MPFR_RNDN);
        mpfr_mul(error, error, s->exact, MPFR_RNDA);
        mpfr_abs(error, error, MPFR_RNDU);
        mpfr_add(bound, bound, error, MPFR_RNDU);
    }
}

/* Could a partial sum of the terms of one sign, `side` in all, pass the largest finite value? */
static bool can_overflow(const summation *s, mpfr_srcptr side, mpfr_srcptr sum_bound)
{
    MPFR_DECL_INIT(reach, BOUND_PRECISION);

    mpfr_add(reach, side, sum_bound, MPFR_RNDU);
    return mpfr_regular_p(reach) && mpfr_get_exp(reach) > 1 - s->question->format->min_exponent &&
           mpfr_cmp_ld(reach, s->question->format->largest) > 0;
}

static cc_float_answer rule_within_bound(const summation *s, long double rounded)
{
    const cc_float_question *question = s->question;
    MPFR_DECL_INIT(bound, BOUND_PRECISION);

    bound_sum(s, bound);

    bool up = can_overflow(s, s->positive, bound), down = can_overflow(s, s->negative, bound);
    if (mpfr_inf_p(s->exact) && !(mpfr_signbit(s->exact) ? up : down))
        return cc_demand(question, rounded);
    if (up || down)
        return (cc_float_answer){CC_UNJUDGED, rounded, INFINITY};
    if (question->arithmetic != CC_SUM)
        bound_scaled_sum(s, bound);

    /* A sum is -0 exactly when all of its terms are. A scaling may also underflow to it. */
    bool zero_sign_holds = question->arithmetic != CC_SUM ||
                           cc_float_same(question->result, -0.0L) == cc_float_same(rounded, -0.0L);
    bool right = zero_sign_holds && cc_exact_within(question->result, s->exact, bound);
    return (cc_float_answer){right ? CC_RIGHT : CC_WRONG, rounded, mpfr_get_ld(bound, MPFR_RNDU)};
}

cc_float_answer cc_rule_sum(const cc_float_question *question)
{
    summation s;

    start(&s, question);

    long double rounded = cc_exact_round(question->format, s.exact);
    cc_float_answer answer = question->exact || mpfr_nan_p(s.exact) ? cc_demand(question, rounded)
                                                                    : rule_within_bound(&s, rounded);
    finish(&s);
    return answer;
}
