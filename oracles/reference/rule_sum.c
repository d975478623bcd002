/* Sums, averages and pre-multiplied sums of n terms x, whose exact sum is S. float_rules.h defines u, v,
 * eta.
 *
 * Bound:   a sum has |result - S| <= (n - 1) v sum|x|, and no error where every order is exact. Scaled by
 *          c, the m nonzero terms give sum(e) + (m - 1) v sum(|c x| + e), with e = max(v |c x|, eta). An
 *          average has c = 1/n rounded to the type, and adds |c - 1/n| |S|. A zero may have either sign,
 *          unless the result must be correctly rounded.
 * Assumes: any order of additions; each rounds to nearest, in the type or a wider one, and keeps
 *          subnormals. Where some order could overflow, the element is unjudged.
 * Source:  Jeannerod and Rump, "On relative errors of floating-point operations: optimal bounds and
 *          applications", Math. Comp. 87 (2018), 803-819. docs/oracles.md proves it, and the scaled forms. */
#include "oracles/reference/exact.h"
#include "oracles/reference/float_rules.h"
#include "oracles/reference/slack.h"
#include "oracles/reference/sum_range.h"

#include <math.h>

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
    mpfr_init2(s->exact, s->terms.sum_precision + (question->arithmetic == CC_SUM ? 0 : CC_BOUND_PRECISION));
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
    MPFR_DECL_INIT(divisor, CC_BOUND_PRECISION);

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

/* The smallest subnormal is 2 to this power. */
static int tiniest_bit(const cc_float_format *format)
{
    return format->min_exponent - format->precision + 1;
}

/* c: the scalar, or 1/n rounded to the format. */
static void find_factor(const summation *s, mpfr_ptr factor)
{
    if (s->question->arithmetic == CC_AVG)
        cc_exact_reciprocal(factor, s->question->format, s->terms.count);
    else
        mpfr_set_ld(factor, s->question->scalar, MPFR_RNDN);
}

/* Is the true factor a power of two, which moves no bit of any term below the subnormals? */
static bool scaling_is_exact(const summation *s, mpfr_srcptr factor)
{
    const int count = s->terms.count;
    const bool factor_is_rounded = s->question->arithmetic == CC_AVG && (count & (count - 1));

    return !factor_is_rounded && mpfr_min_prec(factor) == 1 &&
           s->terms.lowest_bit + mpfr_get_exp(factor) - 1 >= tiniest_bit(s->question->format);
}

/* Scaling each term costs e = max(v |c x|, half the smallest subnormal), and adding the results costs what
 * any sum does. That also covers scaling or dividing the sum last. */
static void add_cost_of_rounding(const summation *s, mpfr_srcptr factor, mpfr_ptr bound)
{
    const cc_float_format *format = s->question->format;
    MPFR_DECL_INIT(scaled, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(error, CC_BOUND_PRECISION);
    MPFR_DECL_INIT(total, CC_BOUND_PRECISION);

    mpfr_set_zero(total, 1);
    for (int i = 0; i < s->terms.count; i++) {
        if (!mpfr_regular_p(s->terms.at[i]))
            continue;
        mpfr_mul(scaled, s->terms.at[i], factor, MPFR_RNDA);
        mpfr_abs(scaled, scaled, MPFR_RNDU);
        mpfr_set(error, scaled, MPFR_RNDU);
        scale_by_v(error, 1, format);
        if (mpfr_cmp_ui_2exp(error, 1, tiniest_bit(format) - 1) < 0)
            mpfr_set_ui_2exp(error, 1, tiniest_bit(format) - 1, MPFR_RNDN);
        mpfr_add(bound, bound, error, MPFR_RNDU);
        mpfr_add(total, total, scaled, MPFR_RNDU);
        mpfr_add(total, total, error, MPFR_RNDU);
    }
    scale_by_v(total, s->terms.nonzero ? s->terms.nonzero - 1 : 0, format); /* adding zero is exact */
    mpfr_add(bound, bound, total, MPFR_RNDU);
}

/* |c - 1/n| |S|, which is |c n - 1| |S/n|. */
static void add_bias_of_average(const summation *s, mpfr_srcptr factor, mpfr_ptr bound)
{
    MPFR_DECL_INIT(bias, CC_BOUND_PRECISION);

    cc_exact_reciprocal_error(bias, factor, s->terms.count);
    mpfr_mul(bias, bias, s->exact, MPFR_RNDA);
    mpfr_abs(bias, bias, MPFR_RNDU);
    mpfr_add(bound, bound, bias, MPFR_RNDU);
}

static void bound_scaled_sum(const summation *s, mpfr_ptr bound)
{
    MPFR_DECL_INIT(factor, CC_BOUND_PRECISION);

    find_factor(s, factor);
    mpfr_set_zero(bound, 1);
    if (scaling_is_exact(s, factor) && every_order_is_exact(s))
        return;
    add_cost_of_rounding(s, factor, bound);
    if (s->question->arithmetic == CC_AVG)
        add_bias_of_average(s, factor, bound);
}

/* Could a partial sum of the terms of one sign, `side` in all, pass the largest finite value? */
static bool can_overflow(const summation *s, mpfr_srcptr side, mpfr_srcptr sum_bound)
{
    MPFR_DECL_INIT(reach, CC_BOUND_PRECISION);

    mpfr_add(reach, side, sum_bound, MPFR_RNDU);
    return cc_exact_exceeds(s->question->format, reach);
}

/* Would the bound accept zero, as well as the result? */
static bool is_too_wide(const summation *s, mpfr_srcptr bound)
{
    MPFR_DECL_INIT(reach, CC_BOUND_PRECISION);

    mpfr_mul_d(reach, bound, 1 + CC_WIDE_SLACK, MPFR_RNDU);
    return !mpfr_zero_p(bound) && mpfr_cmpabs(s->exact, reach) <= 0;
}

/* For a result within a bound that is too wide. */
static cc_float_answer rule_by_orders(const cc_float_question *question, cc_float_answer answer)
{
    answer.ruling = CC_TOO_WIDE;
    return question->may_search ? cc_demand_orders(question, answer, cc_sum_range(question)) : answer;
}

static cc_float_answer rule_within_bound(const summation *s, cc_real rounded)
{
    const cc_float_question *question = s->question;
    MPFR_DECL_INIT(bound, CC_BOUND_PRECISION);

    bound_sum(s, bound);

    bool up = can_overflow(s, s->positive, bound), down = can_overflow(s, s->negative, bound);
    /* An infinite term decides the result, unless an overflow can make the opposite infinity. */
    if (mpfr_inf_p(s->exact) && !(mpfr_signbit(s->exact) ? up : down))
        return cc_require_value(question, rounded);
    if (up || down)
        return (cc_float_answer){.ruling = CC_UNJUDGED, .rounded = rounded, .bound = INFINITY};
    if (question->arithmetic != CC_SUM)
        bound_scaled_sum(s, bound);

    const cc_float_answer answer = {
        .ruling = cc_exact_within(question->format, question->result, s->exact, bound) ? CC_RIGHT : CC_WRONG,
        .rounded = rounded,
        .bound = mpfr_get_ld(bound, MPFR_RNDU)};
    if (answer.ruling != CC_RIGHT)
        return answer;
    if (is_too_wide(s, bound))
        return rule_by_orders(question, answer);
    return question->may_search && cc_always_searches(question->format) && question->result != rounded
               ? cc_demand_range(question, answer, cc_sum_range(question), CC_RIGHT)
               : answer;
}

cc_float_answer cc_rule_sum(const cc_float_question *question)
{
    summation s;

    start(&s, question);

    cc_real rounded = cc_exact_round(question->format, s.exact);
    cc_float_answer answer = question->exact || mpfr_nan_p(s.exact) ? cc_require_value(question, rounded)
                                                                    : rule_within_bound(&s, rounded);
    finish(&s);
    return answer;
}
