/* Reductions in a library that turns whatever is beyond the largest finite value M into M.
 *
 * Bound:   a sum that can overflow must lie in the range of its orders (sum_range.c). With too many terms
 *          to search, the least is min(T, M) (1 - w)^(m - 1) - N (1 + w)^(m - 1), and the greatest
 *          likewise. T and N are the magnitudes of the positive and negative terms, m of which are
 *          nonzero, and w = 3u/2. Finite terms must give a finite result, unless an f16 accumulator can
 *          overflow on both sides.
 * Assumes: fp8; any order; any step may saturate, and the last one does. A step may round twice.
 * Source:  NCCL's fp8 kernels behave so. "fp8 that saturates" in docs/oracles.md has the proofs. */
#include "oracles/reference/float_rules.h"
#include "oracles/reference/sum_range.h"

#include <math.h>

/* The terms of one sign. */
typedef struct {
    long double total; /* of their magnitudes, with an infinity as the largest value; exact for fp8 */
    bool has_infinity;
} side;

typedef struct {
    side positive, negative;
    int nonzero;
    bool has_nan;
} census;

static census take_census(const cc_float_question *question)
{
    census c = {0};

    for (int i = 0; i < question->terms.count; i++) {
        const long double term = cc_float_load(question->format, cc_term(question->terms, i));
        side *own = term < 0 ? &c.negative : &c.positive;

        own->total += fminl(fabsl(term), question->format->largest);
        own->has_infinity |= isinf(term) != 0;
        c.nonzero += term != 0;
        c.has_nan |= isnan(term) != 0;
    }
    return c;
}

/* The most that one addition changes a value by, as a share of it, if it rounds twice. */
static long double step_share(const cc_float_format *format)
{
    return ldexpl(1.5L, -format->precision);
}

static long double greatest_reach(const cc_float_format *format, const census *c, side one)
{
    return one.total * powl(1 + step_share(format), c->nonzero - 1);
}

/* No order gives less, if `with` is the positive side. A scaling is only known to keep the sign. */
static long double least_without_search(const cc_float_question *question, const census *c, side with,
                                        side against)
{
    const cc_float_format *format = question->format;

    if (question->arithmetic != CC_SUM)
        return against.total > 0 ? -format->largest : 0;

    const long double kept =
        fminl(with.total, format->largest) * powl(1 - step_share(format), c->nonzero - 1);
    return fmaxl(kept - greatest_reach(format, c, against), -format->largest);
}

/* An infinity stays in an f16 accumulator until the sum is narrowed, whatever is added to it. */
static bool can_become_infinite(const cc_float_format *format, const census *c, side one)
{
    return one.has_infinity || greatest_reach(format, c, one) > cc_f16.largest;
}

static cc_float_answer rule_sum(const cc_float_question *question, const census *c, cc_float_answer answer)
{
    const cc_float_format *format = question->format;
    const bool up = can_become_infinite(format, c, c->positive),
               down = can_become_infinite(format, c, c->negative);
    cc_range range = question->may_search || c->nonzero <= CC_ALWAYS_SEARCHED_TERMS
                         ? cc_sum_range(question)
                         : (cc_range){least_without_search(question, c, c->positive, c->negative),
                                      0 - least_without_search(question, c, c->negative, c->positive)};

    if (up && down && isnan(question->result))
        return answer;
    range.most = up ? format->largest : range.most;
    range.least = down ? -format->largest : range.least;
    return cc_demand_orders(question, answer, range);
}

/* An infinite term may come back as the largest value. */
static cc_float_answer rule_extreme(cc_float_question question, cc_float_answer plain)
{
    if (plain.ruling == CC_WRONG && cc_real_abs(question.result) == question.format->largest) {
        question.result *= INFINITY;
        plain.ruling = cc_rule_extreme(&question).ruling;
    }
    return plain;
}

cc_float_answer cc_rule_saturating(const cc_float_question *question, cc_float_answer plain)
{
    if (question->arithmetic == CC_MIN || question->arithmetic == CC_MAX)
        return rule_extreme(*question, plain);

    const long double largest = question->format->largest;
    const census c = take_census(question);
    const bool has_infinity = c.positive.has_infinity || c.negative.has_infinity,
               multiplies = question->arithmetic == CC_PROD;
    /* Where overflow gives NaN, that NaN has the sign of the result. */
    const cc_float_answer unjudged = {
        .ruling = CC_UNJUDGED,
        .rounded = isfinite(plain.rounded) ? plain.rounded : copysignl(largest, (long double)plain.rounded),
        .bound = INFINITY};

    if (c.has_nan || (has_infinity && plain.ruling == CC_RIGHT))
        return plain;
    /* An infinity that has saturated no longer makes NaN of a zero, or of its opposite. */
    if (has_infinity && isnan(plain.rounded))
        return unjudged;
    if (question->exact || (multiplies && question->terms.count <= 2))
        return cc_require_value(question, unjudged.rounded);
    if (has_infinity && (multiplies || cc_real_same(question->result, plain.rounded)))
        return unjudged;
    if (!has_infinity && plain.ruling != CC_UNJUDGED)
        return plain;
    return multiplies ? cc_demand_range(question, unjudged, (cc_range){-largest, largest}, CC_UNJUDGED)
                      : rule_sum(question, &c, unjudged);
}
