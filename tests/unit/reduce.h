/* tests/unit/reduce.h - a reduction in a random one of the orders that a library may take. */
#ifndef CC_TESTS_UNIT_REDUCE_H
#define CC_TESTS_UNIT_REDUCE_H

#include "tests/unit/unit.h"

#include "oracles/model/real.h"
#include "oracles/reference/combine.h"
#include "oracles/reference/ruling.h"

enum { MOST_TERMS = 40 };

static inline void scale(const cc_type *type, void *element, cc_real factor)
{
    if (type->format == &cc_f128)
        cc_real_store(&cc_f128, element, cc_real_load(&cc_f128, element) * factor);
    else
        cc_float_store(type->format, element,
                       cc_float_load(type->format, element) *
                           cc_float_round(type->format, (long double)factor));
}

static inline void divide(const cc_type *type, void *element, int divisor)
{
    if (type->format == &cc_f128)
        cc_real_store(&cc_f128, element, cc_real_load(&cc_f128, element) / divisor);
    else
        cc_float_store(type->format, element, cc_float_load(type->format, element) / divisor);
}

/* Combines neighbours at random, after a shuffle if the op commutes. */
static inline void reduce_somehow(const cc_rule *rule, cc_terms terms, uint64_t *seed, void *result)
{
    const cc_type *type = rule->type;
    const cc_arithmetic arithmetic = rule->op->arithmetic;
    const bool scaled = type->format && (arithmetic == CC_AVG || arithmetic == CC_PREMUL_SUM);
    const bool scale_first = next_random(seed) & 1, divides = arithmetic == CC_AVG && next_random(seed) & 1;
    const cc_real factor = arithmetic == CC_AVG ? (cc_real)1 / terms.count : cc_premul_scalar(type);
    char values[MOST_TERMS][CC_LARGEST_ELEMENT];

    memset(values, 0, (size_t)terms.count * sizeof *values);
    for (int i = 0; i < terms.count; i++) {
        int place = arithmetic == CC_COMPOSE ? i : (int)(next_random(seed) % (uint64_t)(i + 1));

        memmove(values[i], values[place], type->size);
        memcpy(values[place], cc_term(terms, i), type->size);
        if (scaled && scale_first)
            scale(type, values[place], factor);
    }
    for (size_t left = (size_t)terms.count; left > 1; left--) {
        size_t at = next_random(seed) % (left - 1);

        if (rule->saturates)
            cc_combine_saturating(arithmetic, type->format, values[at], values[at + 1], 1);
        else
            cc_combine(arithmetic, type, values[at], values[at + 1], 1);
        memmove(values[at], values[at + 1], (left - 1 - at) * sizeof values[0]);
    }
    if (scaled && !scale_first && divides)
        divide(type, values[0], terms.count);
    else if (scaled && !scale_first)
        scale(type, values[0], factor);
    if (!type->format)
        cc_scale_integer_sums(arithmetic, type, terms.count, values[0], 1);
    memcpy(result, values[0], type->size);
    cc_type_clear_padding(type, result, 1);
}

#endif
