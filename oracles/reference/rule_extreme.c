/* Minima and maxima of floats.
 *
 * Bound:   0: the result is the extreme term. With a NaN among the terms it may be any term, and with
 *          zeros of both signs either zero.
 * Assumes: any order of comparisons, each of which returns one of its operands.
 * Source:  a comparison does not round; see "Special values" in docs/oracles.md. */
#include "oracles/reference/float_rules.h"

#include <math.h>

cc_float_answer cc_rule_extreme(const cc_float_question *question)
{
    cc_real best = NAN;
    bool has_nan = false, result_is_a_term = false;

    for (int i = 0; i < question->terms.count; i++) {
        cc_real term = cc_real_load(question->format, cc_term(question->terms, i));

        has_nan |= isnan(term) != 0;
        result_is_a_term |= cc_real_same(term, question->result);
        if (isnan(best) || (question->arithmetic == CC_MAX ? term > best : term < best))
            best = term;
    }
    /* In `a > b ? a : b` a NaN can displace the extreme and then give way to any later term. */
    bool right = result_is_a_term && (has_nan || question->result == best);
    return (cc_float_answer){.ruling = right ? CC_RIGHT : CC_WRONG, .rounded = best};
}
