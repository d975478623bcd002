/* oracles/reference/float_rules.h - the rules for floats, behind rules.h. Each has a file, which opens
 * with its bound.
 *
 * With p bits of precision, u = 2^-p and v = u / (1 + u); eta is half the smallest subnormal. A rule
 * returns CC_UNJUDGED where overflow or underflow makes the result depend on the order, and CC_TOO_WIDE
 * for a result within a bound that is as large as the exact one. Local. */
#ifndef CC_ORACLES_REFERENCE_FLOAT_RULES_H
#define CC_ORACLES_REFERENCE_FLOAT_RULES_H

#include "oracles/model/real.h"
#include "oracles/reference/ruling.h"

typedef struct {
    const cc_float_format *format;
    cc_arithmetic arithmetic;
    bool exact, saturates;
    cc_terms terms;
    cc_real result;
    long double scalar; /* of a pre-multiplied sum */
    bool may_search;    /* through the orders of a sum, where its bound is too wide */
    cc_loss loss;
} cc_float_question;

typedef struct {
    cc_ruling ruling;
    cc_real rounded; /* the exact result, rounded once */
    long double bound;
    bool has_range;
    cc_range range;
} cc_float_answer;

cc_float_answer cc_rule_sum(const cc_float_question *question);
cc_float_answer cc_rule_product(const cc_float_question *question);
cc_float_answer cc_rule_extreme(const cc_float_question *question);
cc_ruling cc_rule_complex_product(const cc_float_format *format, bool exact, cc_terms terms,
                                  const char *result, cc_expectation *expected);

cc_float_answer cc_rule_lossy_sum(const cc_float_question *question);

/* Its bound is of_magnitude * sum|x| + fixed, while sum|x| is at most most_magnitude. */
typedef struct {
    double of_magnitude, fixed, most_magnitude;
} cc_lossy_bound;

cc_lossy_bound cc_lossy_bound_of(const cc_loss *loss, const cc_float_format *format, cc_arithmetic arithmetic,
                                 int terms);

/* Corrects the answer of one of the real rules for a library that saturates. */
cc_float_answer cc_rule_saturating(const cc_float_question *question, cc_float_answer plain);

/* The answer when only `rounded` is right. */
static inline cc_float_answer cc_require_value(const cc_float_question *question, cc_real rounded)
{
    return (cc_float_answer){.ruling = cc_real_same(question->result, rounded) ? CC_RIGHT : CC_WRONG,
                             .rounded = rounded};
}

/* Holds the result to a range, in place of the answer's bound. `inside` is the ruling if it lies there. */
static inline cc_float_answer cc_demand_range(const cc_float_question *question, cc_float_answer answer,
                                              cc_range range, cc_ruling inside)
{
    answer.ruling = question->result >= range.least && question->result <= range.most ? inside : CC_WRONG;
    answer.has_range = true;
    answer.range = range;
    return answer;
}

/* For the range that the orders of a sum give. It judges only if it has one sign, or one value. */
static inline cc_float_answer cc_demand_orders(const cc_float_question *question, cc_float_answer answer,
                                               cc_range range)
{
    const bool is_narrow = range.least > 0 || range.most < 0 || range.least == range.most;

    return cc_demand_range(question, answer, range, is_narrow ? CC_RIGHT : CC_TOO_WIDE);
}

#endif
