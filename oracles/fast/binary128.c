/* Settles the ordinary sums, minima and maxima of binary128 numbers in the compiler's own arithmetic.
 *
 * Bound:   that of rule_sum.c, less a margin of 2^-24 of it.
 * Assumes: the default floating-point environment.
 * Source:  "Binary128" in docs/oracles.md. */
#include "oracles/fast/binary128.h"

#include "oracles/model/real.h"
#include "oracles/reference/combine.h"

static cc_real term_at(cc_terms terms, int index)
{
    return cc_real_load(&cc_f128, cc_term(terms, index));
}

/* What the additions in rank order lose, by TwoSum. Returns whether any loses something. */
static bool find_loss(cc_terms terms, cc_real *loss)
{
    cc_real sum = term_at(terms, 0);
    bool rounds = false;

    *loss = 0;
    for (int i = 1; i < terms.count; i++) {
        const cc_real term = term_at(terms, i), next = sum + term, taken = next - sum;
        const cc_real lost = (sum - (next - taken)) + (term - taken);

        rounds |= lost != 0;
        *loss += lost;
        sum = next;
    }
    return rounds;
}

/* Does some term have bits below the last place of their magnitudes' sum? Then the rule allows its bound. */
static bool may_round(cc_terms terms, cc_real magnitude)
{
    const cc_real binade = cc_real_ldexp(1, cc_real_ilogb(magnitude));

    for (int i = 0; i < terms.count; i++) {
        const cc_real term = cc_real_abs(term_at(terms, i));

        if (term < binade && (binade + term) - binade != term)
            return true;
    }
    return false;
}

static bool is_right_sum(bool exact, cc_terms terms, cc_real result)
{
    cc_real sum = term_at(terms, 0), magnitude = cc_real_abs(sum), loss;

    for (int i = 1; i < terms.count; i++) {
        sum += term_at(terms, i);
        magnitude += cc_real_abs(term_at(terms, i));
    }
    /* Then no order overflows, and the bound does not underflow. */
    if (!(magnitude < 0x1p16382L) || (magnitude < 0x1p-16000L && magnitude != 0))
        return false;
    if (exact)
        return cc_real_same(result, sum) && (terms.count <= 2 || !find_loss(terms, &loss));

    const cc_real bound = magnitude * ((terms.count - 1) * 0x1p-113);
    if (cc_real_abs(sum) < 4 * bound) /* it may be too wide */
        return false;
    if (result == sum)
        return true;
    find_loss(terms, &loss);
    return magnitude != 0 && may_round(terms, magnitude) &&
           cc_real_abs((result - sum) - loss) <= bound * (1 - 0x1p-24);
}

bool cc_binary128_is_right(const cc_rule *rule, cc_terms terms, const char *result)
{
    const cc_arithmetic arithmetic = rule->op->arithmetic;
    char folded[sizeof(cc_real)];

    if (arithmetic == CC_SUM) {
        for (size_t at = 0; at < rule->type->size; at += sizeof(cc_real))
            if (!is_right_sum(rule->exact, (cc_terms){terms.first + at, terms.stride, terms.count},
                              cc_real_load(&cc_f128, result + at)))
                return false;
        return true;
    }
    if (arithmetic != CC_MIN && arithmetic != CC_MAX)
        return false;
    memcpy(folded, terms.first, sizeof folded);
    for (int i = 1; i < terms.count; i++)
        cc_combine(arithmetic, rule->type, cc_term(terms, i), folded, 1);
    return memcmp(folded, result, sizeof folded) == 0;
}
