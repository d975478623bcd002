/* Was a binary128 taken for C's long double, which has the same size? */
#include "oracles/judge/causes.h"

#include <string.h>

/* x87 stores ten bytes. The other six stay as they were in an operand. */
static bool keeps_upper_bytes(const cc_evidence *evidence, size_t scalar)
{
    const size_t at = scalar + cc_long_double.value_size, bytes = cc_f128.size - cc_long_double.value_size;

    for (int i = 0; i < evidence->terms.count; i++)
        if (memcmp(evidence->observed + at, cc_term(evidence->terms, i) + at, bytes) == 0)
            return true;
    return false;
}

bool cc_predicts_x87(const cc_inquiry *inquiry, cc_guess guess)
{
    const cc_evidence *evidence = inquiry->evidence;
    const cc_rule *rule = &inquiry->trial->rule;
    const cc_type *mistaken =
        cc_type_named(rule->type->group == CC_COMPLEX ? "complex_long_double" : "long_double");

    (void)guess;
    if (!rule->op || rule->type->format != &cc_f128 || LDBL_MANT_DIG != 64 ||
        mistaken->size != rule->type->size)
        return false;
    for (size_t at = 0; at < rule->type->size; at += cc_f128.size)
        if (!keeps_upper_bytes(evidence, at))
            return false;
    return cc_rule_element(&(cc_rule){.type = mistaken, .op = rule->op}, evidence->terms, evidence->observed,
                           &(cc_expectation){0}) != CC_WRONG;
}
