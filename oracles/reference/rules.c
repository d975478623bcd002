/* Picks the rule for an element, and is itself the rule for all that is no float reduction.
 *
 * Bound:   0 for integers, truths, pairs and moved data: the result is the terms folded in rank order.
 * Assumes: integers wrap around, which is collcheck's convention, as MPI sets no rule for overflow.
 * Source:  MPI's definitions of its operations; see "Bounds" in docs/oracles.md. */
#include "oracles/reference/rules.h"

#include "oracles/reference/combine.h"
#include "oracles/reference/float_rules.h"
#include "oracles/reference/sum_range.h"
#include "support/assert.h"

#include <string.h>

static const cc_label modes[] = {
    [CC_TOLERANCE] = {"tolerance", "within the derived bound; the same bits on all ranks where promised",
                      NULL},
    [CC_BITWISE] = {"bitwise", "that, and the same bits on every rank and on every repeat", NULL},
    [CC_EXACT] = {"exact", "the correctly rounded result", NULL},
};

const cc_table cc_modes = CC_TABLE("mode", modes);

void cc_fold_terms(const cc_rule *rule, cc_terms terms, size_t count, void *out)
{
    memcpy(out, cc_term(terms, terms.count - 1), count * rule->type->size);
    if (!rule->op)
        return;
    for (int i = terms.count - 2; i >= 0; i--)
        cc_combine(rule->op->arithmetic, rule->type, cc_term(terms, i), out, count);
    if (!rule->type->format)
        cc_scale_integer_sums(rule->op->arithmetic, rule->type, terms.count, out, count);
}

static cc_float_answer rule_scalar(const cc_float_question *question)
{
    if (cc_arithmetic_adds(question->arithmetic))
        return cc_rule_sum(question);
    return question->arithmetic == CC_PROD ? cc_rule_product(question) : cc_rule_extreme(question);
}

/* The halves of a complex sum are ruled on apart, and the worse ruling counts. */
static cc_ruling rule_floats(const cc_rule *rule, cc_terms terms, size_t place, const char *result,
                             cc_expectation *expected)
{
    static const int gravity[] = {[CC_RIGHT] = 0, [CC_TOO_WIDE] = 1, [CC_UNJUDGED] = 2, [CC_WRONG] = 3};
    const cc_float_format *format = rule->type->format;
    cc_ruling worst = CC_RIGHT;

    if (rule->type->group == CC_COMPLEX && rule->op->arithmetic == CC_PROD)
        return cc_rule_complex_product(format, rule->exact, terms, result, expected);
    for (size_t at = 0; at < rule->type->size; at += format->size) {
        const cc_float_question question = {.format = format,
                                            .arithmetic = rule->op->arithmetic,
                                            .exact = rule->exact,
                                            .saturates = rule->saturates,
                                            .terms = {terms.first + at, terms.stride, terms.count},
                                            .result = cc_real_load(format, result + at),
                                            .scalar = cc_premul_scalar(rule->type),
                                            .may_search = place < cc_searched_elements(format, terms.count),
                                            .loss = rule->loss};
        const cc_float_answer plain = cc_is_lossy_rule(rule) ? cc_rule_lossy_sum(&question)
                                                             : rule_scalar(&question),
                              answer = rule->saturates ? cc_rule_saturating(&question, plain) : plain;

        cc_real_store(format, expected->value + at, answer.rounded);
        if (gravity[answer.ruling] > gravity[worst] || at == 0) {
            expected->bound = answer.bound;
            expected->has_range = answer.has_range;
            expected->range = answer.range;
        }
        if (gravity[answer.ruling] > gravity[worst])
            worst = answer.ruling;
    }
    return worst;
}

cc_ruling cc_rule_element(const cc_rule *rule, cc_terms terms, const void *result, cc_expectation *expected)
{
    return cc_rule_element_at(rule, terms, SIZE_MAX, result, expected);
}

cc_ruling cc_rule_element_at(const cc_rule *rule, cc_terms terms, size_t place, const void *result,
                             cc_expectation *expected)
{
    const cc_type *type = rule->type;

    CC_DEBUG_ASSERT(terms.count >= 1);
    *expected = (cc_expectation){0};
    if (rule->op && type->group & (CC_FLOAT | CC_COMPLEX))
        return rule_floats(rule, terms, place, result, expected);

    cc_fold_terms(rule, terms, 1, expected->value);
    if (memcmp(expected->value, result, type->size) == 0)
        return CC_RIGHT;

    if (!rule->op || !(rule->op->groups & CC_LOGICAL) || !cc_integer_load(type, expected->value))
        return CC_WRONG;

    /* A lone truth may come back as it was, or as 1. Some Fortran compilers set every bit of theirs. */
    const uint64_t truth = cc_integer_load(type, result);
    return truth == 1 || (type->is_fortran && truth == cc_integer_largest(type)) ? CC_RIGHT : CC_WRONG;
}
