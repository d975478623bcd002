/* Folds integers, truths and pairs in rank order, as combine.c does one element at a time. */
#include "oracles/fast/kernels.h"
#include "oracles/reference/combine.h"

#include <string.h>

/* Sets each `b` of `right` to an expression of it and of the `a` of `left`. */
#define COMBINE(number, expression)                         \
    for (size_t at = 0; at < bytes; at += sizeof(number)) { \
        number a, b;                                        \
                                                            \
        memcpy(&a, left + at, sizeof a);                    \
        memcpy(&b, right + at, sizeof b);                   \
        b = (number)(expression);                           \
        memcpy(right + at, &b, sizeof b);                   \
    }

/* The same for the integer type of `size` bytes, whose names start with `prefix`. */
#define COMBINE_SIZED(prefix, expression)     \
    do {                                      \
        if (size == 1)                        \
            COMBINE(prefix##8_t, expression)  \
        else if (size == 2)                   \
            COMBINE(prefix##16_t, expression) \
        else if (size == 4)                   \
            COMBINE(prefix##32_t, expression) \
        else                                  \
            COMBINE(prefix##64_t, expression) \
    } while (0)

static void combine_extremes(bool is_minimum, const cc_type *type, const char *restrict left,
                             char *restrict right, size_t bytes)
{
    const size_t size = type->size;

    if (type->format == &cc_f32 && is_minimum)
        COMBINE(float, a < b ? a : b)
    else if (type->format == &cc_f32)
        COMBINE(float, a > b ? a : b)
    else if (type->format && is_minimum)
        COMBINE(double, a < b ? a : b)
    else if (type->format)
        COMBINE(double, a > b ? a : b)
    else if (type->is_signed && is_minimum)
        COMBINE_SIZED(int, a < b ? a : b);
    else if (type->is_signed)
        COMBINE_SIZED(int, a > b ? a : b);
    else if (is_minimum)
        COMBINE_SIZED(uint, a < b ? a : b);
    else
        COMBINE_SIZED(uint, a > b ? a : b);
}

static void combine_numbers(cc_arithmetic arithmetic, const cc_type *type, const char *restrict left,
                            char *restrict right, size_t bytes)
{
    const size_t size = type->size;

    // clang-format off
    switch (arithmetic) {
    case CC_MIN:
    case CC_MAX:  combine_extremes(arithmetic == CC_MIN, type, left, right, bytes); break;
    case CC_PROD: COMBINE_SIZED(uint, 1U * a * b); break;
    case CC_LAND: COMBINE_SIZED(uint, (a != 0) & (b != 0)); break;
    case CC_LOR:  COMBINE_SIZED(uint, (a | b) != 0); break;
    case CC_LXOR: COMBINE_SIZED(uint, (a != 0) ^ (b != 0)); break;
    case CC_BAND: COMBINE(uint8_t, a & b) break;
    case CC_BOR:  COMBINE(uint8_t, a | b) break;
    case CC_BXOR: COMBINE(uint8_t, a ^ b) break;
    case CC_COMPOSE: cc_combine(arithmetic, type, left, right, bytes / size); break;
    default:      COMBINE_SIZED(uint, a + b);
    }
    // clang-format on
}

/* A quotient in a float with more bits than the integers have is cut off to the right one. */
static void scale_sums(cc_arithmetic arithmetic, const cc_type *type, int terms, char *right, size_t bytes)
{
    const char *left = right;
    const size_t size = type->size;
    const unsigned scalar = (unsigned)cc_premul_scalar(type);

    if (arithmetic == CC_PREMUL_SUM)
        COMBINE_SIZED(uint, a * scalar);
    else if (size == 8)
        cc_scale_integer_sums(arithmetic, type, terms, right, bytes / size);
    else if (type->is_signed)
        COMBINE_SIZED(int, sizeof a < 4 ? (float)a / (float)terms : (double)a / terms);
    else
        COMBINE_SIZED(uint, sizeof a < 4 ? (float)a / (float)terms : (double)a / terms);
}

/* The winner is picked word by word, which needs no branch. */
#define COMBINE_PAIRS(number, index)                                                                         \
    for (size_t at = 0, words = (sizeof(number) + sizeof(index) + 7) / 8; at < bytes; at += 8 * words) {     \
        number a, b;                                                                                         \
        index i, j;                                                                                          \
                                                                                                             \
        memcpy(&a, left + at, sizeof a);                                                                     \
        memcpy(&b, right + at, sizeof b);                                                                    \
        memcpy(&i, left + at + (words == 1 ? sizeof(int) : sizeof a), sizeof i);                             \
        memcpy(&j, right + at + (words == 1 ? sizeof(int) : sizeof b), sizeof j);                            \
                                                                                                             \
        const uint64_t left_wins = -(uint64_t)(((a == b) & (i < j)) | ((a != b) & ((a < b) == is_minimum))); \
        for (size_t word = 0; word < words; word++) {                                                        \
            loose_u64 *into = (loose_u64 *)(right + at) + word;                                              \
                                                                                                             \
            *into ^= (*into ^ ((const loose_u64 *)(left + at))[word]) & left_wins;                           \
        }                                                                                                    \
    }

static void combine_pairs(bool is_minimum, const cc_type *type, const char *restrict left,
                          char *restrict right, size_t bytes)
{
    if (type->format == &cc_long_double)
        cc_combine(is_minimum ? CC_MINLOC : CC_MAXLOC, type, left, right, bytes / type->size);
    else if (cc_pair_has_float_index(type) && type->format == &cc_f64)
        COMBINE_PAIRS(double, double)
    else if (cc_pair_has_float_index(type))
        COMBINE_PAIRS(float, float)
    else if (type->format == &cc_f64)
        COMBINE_PAIRS(double, int)
    else if (type->format)
        COMBINE_PAIRS(float, int)
    else if (type->scalar_size == sizeof(short))
        COMBINE_PAIRS(short, int)
    else if (type->scalar_size == sizeof(int))
        COMBINE_PAIRS(int, int)
    else
        COMBINE_PAIRS(long, int)
}

void CC_TWIN(cc_fold_rows)(const cc_rule *rule, cc_terms terms, size_t count, void *out)
{
    const cc_arithmetic arithmetic = rule->op->arithmetic;
    const size_t bytes = count * rule->type->size;

    memcpy(out, cc_term(terms, terms.count - 1), bytes);
    for (int i = terms.count - 2; i >= 0; i--) {
        if (rule->type->group == CC_PAIR)
            combine_pairs(arithmetic == CC_MINLOC, rule->type, cc_term(terms, i), out, bytes);
        else
            combine_numbers(arithmetic, rule->type, cc_term(terms, i), out, bytes);
    }
    if (arithmetic == CC_AVG || arithmetic == CC_PREMUL_SUM)
        scale_sums(arithmetic, rule->type, terms.count, out, bytes);
}
