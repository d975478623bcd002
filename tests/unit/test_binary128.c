/* Binary128 is drawn, rounded, shown and judged with all its bits, and narrower arithmetic is caught. */
#include "tests/unit/reduce.h"

#include "oracles/fast/filter.h"
#include "oracles/reference/exact.h"
#include "oracles/reference/ulps.h"

enum { COUNT = 64, MOST_RANKS = 5 };

static const cc_real ulp = 0x1p-112;

static cc_ruling rule_on(const char *op, bool exact, const cc_real *terms, int count, cc_real result)
{
    const cc_rule rule = {cc_type_named("real16"), cc_op_named(op), .exact = exact};

    return cc_rule_element(&rule, (cc_terms){(const char *)terms, sizeof *terms, count}, &result,
                           &(cc_expectation){0});
}

TEST(the_bounds_are_those_of_113_bits)
{
    const cc_real terms[] = {1, ulp / 2, ulp / 2}, factors[] = {1 + ulp, 1 + ulp, 1 + ulp};

    assert_int_equal(rule_on("sum", false, terms, 3, 1), CC_RIGHT);
    assert_int_equal(rule_on("sum", false, terms, 3, 1 - ulp / 2), CC_WRONG);
    assert_int_equal(rule_on("sum", false, terms, 3, 1 + 3 * ulp), CC_WRONG);
    assert_int_equal(rule_on("sum", true, terms, 3, 1), CC_WRONG);
    assert_int_equal(rule_on("sum", true, terms, 3, 1 + ulp), CC_RIGHT);
    assert_int_equal(rule_on("prod", false, factors, 3, 1 + 4 * ulp), CC_RIGHT);
    assert_int_equal(rule_on("prod", false, factors, 3, 1 + 5 * ulp), CC_WRONG);
    assert_int_equal(rule_on("max", false, (const cc_real[]){1, 1 + ulp}, 2, 1), CC_WRONG);
    assert_int_equal(rule_on("min", false, (const cc_real[]){1, 1 + ulp}, 2, 1), CC_RIGHT);
}

TEST(the_range_reaches_beyond_a_long_doubles)
{
    const cc_real largest = cc_real_largest(&cc_f128), tiniest = cc_real_tiniest(&cc_f128);

    assert_true(isfinite(largest) && isinf(largest * (1 + ulp)) && tiniest > 0 && tiniest / 2 == 0);
    assert_int_equal(rule_on("sum", false, (const cc_real[]){largest, 0, 0}, 3, largest), CC_RIGHT);
    assert_int_equal(rule_on("sum", false, (const cc_real[]){largest, 0, 0}, 3, INFINITY), CC_WRONG);
    assert_int_equal(rule_on("sum", false, (const cc_real[]){largest, largest, -largest}, 3, INFINITY),
                     CC_UNJUDGED);
    assert_int_equal(rule_on("prod", false, (const cc_real[]){largest, 1, 1}, 3, largest), CC_RIGHT);
    assert_int_equal(rule_on("sum", false, (const cc_real[]){tiniest, tiniest}, 2, 2 * tiniest), CC_RIGHT);
    assert_int_equal(rule_on("sum", false, (const cc_real[]){tiniest, tiniest}, 2, 0), CC_WRONG);
    assert_true(cc_ulps_between(&cc_f128, 1 + ulp, 1 - ulp) == 3);
    assert_true(cc_ulps_between(&cc_f128, -tiniest, tiniest) == 2);
}

/* Any bits, with exponents that are near each other, and often at an end of the range. */
static cc_real random_real(uint64_t field, uint64_t *seed)
{
    const uint64_t low = next_random(seed), high = next_random(seed);
    const uint64_t words[] = {low << (high & 63), (high & ~(UINT64_C(0x7FFF) << 48)) | (field ^ (low & 3))
                                                                                           << 48};

    return cc_real_load(&cc_f128, words);
}

TEST(mpfr_and_the_compiler_round_alike)
{
    static const uint64_t fields[] = {0, 100, 8150, 16383, 16500, 24575, 32764};
    uint64_t seed = 0;

    for (int i = 0; i < 5000; i++) {
        const cc_real two[] = {random_real(fields[next_random(&seed) % CC_COUNT_OF(fields)], &seed),
                               random_real(fields[next_random(&seed) % CC_COUNT_OF(fields)], &seed)};

        assert_int_equal(rule_on("sum", true, two, 2, two[0] + two[1]), CC_RIGHT);
        assert_int_equal(rule_on("prod", true, two, 2, two[0] * two[1]), CC_RIGHT);
    }
}

TEST(each_family_has_the_values_that_it_promises)
{
    enum { MANY = 4000 };
    cc_real *values = cc_alloc(MANY, sizeof *values);

    for (cc_family family = CC_RANDOM; family <= CC_SPECIAL; family++) {
        const cc_inputs inputs = inputs_of(cc_type_named("real16"), cc_op_named("sum"), family, 3);
        uint64_t ones = 0;
        size_t beyond_double = 0, subnormal = 0, largest = 0, tiniest = 0, not_finite = 0;

        cc_inputs_fill(&inputs, 1, 0, MANY, values);
        for (size_t i = 0; i < MANY; i++) {
            const cc_real size = cc_real_abs(values[i]);

            ones |= isfinite(size) && size < 0x1p16383L ? *(const loose_u64 *)&values[i] : 0;
            beyond_double += size > DBL_MAX;
            subnormal += size > 0 && size < 0x1p-16382L;
            largest += size == cc_real_largest(&cc_f128);
            tiniest += size == cc_real_tiniest(&cc_f128);
            not_finite += !isfinite(size);
        }
        assert_int_equal(ones, UINT64_MAX);
        assert_true(family != CC_WIDE || (beyond_double && subnormal));
        assert_true(family == CC_SPECIAL ? subnormal && largest && tiniest && not_finite : !not_finite);
    }
    free(values);
}

/* right = left op right, on one element, as a faulty library does it. */
typedef void fault(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right);

static void combine_in(const char *narrow_name, cc_arithmetic arithmetic, const cc_type *type,
                       const char *left, char *right)
{
    const cc_type *narrow = cc_type_named(narrow_name);
    char a[CC_LARGEST_ELEMENT] = {0}, b[CC_LARGEST_ELEMENT] = {0};

    for (size_t i = 0; i < cc_type_scalars(type); i++) {
        cc_real_store(narrow->format, a + i * narrow->scalar_size, cc_real_load(&cc_f128, left + 16 * i));
        cc_real_store(narrow->format, b + i * narrow->scalar_size, cc_real_load(&cc_f128, right + 16 * i));
    }
    cc_combine(arithmetic, narrow, a, b, 1);
    for (size_t i = 0; i < cc_type_scalars(type); i++)
        cc_real_store(&cc_f128, right + 16 * i, cc_real_load(narrow->format, b + i * narrow->scalar_size));
}

static void in_doubles(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right)
{
    combine_in(type->group == CC_COMPLEX ? "complex_f64" : "f64", arithmetic, type, left, right);
}

static void in_long_doubles(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right)
{
    combine_in(type->group == CC_COMPLEX ? "complex_long_double" : "long_double", arithmetic, type, left,
               right);
}

static void mistaken_for_x87(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right)
{
    char result[CC_LARGEST_ELEMENT];

    memcpy(result, right, type->size);
    cc_combine(arithmetic, cc_type_named(type->group == CC_COMPLEX ? "complex_long_double" : "long_double"),
               left, result, 1);
    for (size_t at = 0; at < type->size; at += type->scalar_size)
        memcpy(right + at, result + at, CC_LONG_DOUBLE_VALUE_SIZE);
}

static void without_last_bits(cc_arithmetic arithmetic, const cc_type *type, const char *left, char *right)
{
    cc_combine(arithmetic, type, left, right, 1);
    right[0] = 0;
}

/* Through the filter and then the rules, as the judge does. */
static size_t count_caught(fault *combine, const cc_inputs *inputs, bool exact)
{
    const cc_rule rule = {inputs->type, inputs->op, .exact = exact};
    const size_t size = rule.type->size;
    char results[COUNT * CC_LARGEST_ELEMENT];
    size_t caught = 0;
    cc_filter filter;

    cc_filter_init(&filter, inputs, inputs->contributors, COUNT);
    cc_filter_load(&filter, cc_peer_run(0, inputs->contributors), 0, COUNT);
    memcpy(results, filter.terms.first, COUNT * size);
    for (size_t i = 0; i < COUNT; i++)
        for (int rank = 1; rank < inputs->contributors; rank++)
            combine(rule.op->arithmetic, rule.type, cc_term(cc_filter_column(&filter, i), rank),
                    results + i * size);
    for (size_t left = cc_filter_results(&filter, &rule, results, false, &(size_t){0}); left--;)
        caught += cc_rule_element(&rule, cc_filter_column(&filter, filter.undecided[left]),
                                  results + filter.undecided[left] * size, &(cc_expectation){0}) == CC_WRONG;
    cc_filter_free(&filter);
    return caught;
}

static void assert_is_caught(fault *combine, const cc_type *type, const cc_op *op)
{
    /* Witnesses have few bits, and a sum that cancels has zeros for its last ones. */
    for (cc_family family = CC_RANDOM; family <= CC_SPECIAL; family++) {
        if (!cc_family_applies(family, type, op) || (family == CC_CANCELLING && combine == without_last_bits))
            continue;
        for (int ranks = 2; ranks <= MOST_RANKS; ranks++) {
            const cc_inputs inputs = inputs_of(type, op, family, ranks);

            /* The bound of a cancelling sum is about as large as the sum. */
            for (int exact = family == CC_CANCELLING; exact < 2; exact++)
                if (count_caught(combine, &inputs, exact) < (family == CC_SPECIAL ? 1 : COUNT / 2))
                    fail_msg("%s %s, family %d, %d ranks, exact %d: too few are caught", type->label.name,
                             op->label.name, family, ranks, exact);
        }
    }
}

TEST(narrower_arithmetic_is_caught)
{
    static const char *const types[] = {"real16", "complex32"};
    static const char *const ops[] = {"sum", "user_sum", "prod", "min", "max"};
    fault *const faults[] = {in_doubles, without_last_bits, in_long_doubles, mistaken_for_x87};

    for (size_t f = 0; f < (LDBL_MANT_DIG == 64 ? CC_COUNT_OF(faults) : 2); f++)
        for (size_t t = 0; t < CC_COUNT_OF(types); t++)
            for (size_t o = 0; o < CC_COUNT_OF(ops); o++)
                if (cc_op_applies(cc_op_named(ops[o]), cc_type_named(types[t])))
                    assert_is_caught(faults[f], cc_type_named(types[t]), cc_op_named(ops[o]));
}

TEST(neighbours_are_described_apart)
{
    const cc_real number[] = {1 + ulp, -cc_real_tiniest(&cc_f128)};
    cc_text text = {0};

    cc_element_describe(cc_type_named("complex32"), number, &text);
    cc_element_describe_bits(cc_type_named("real16"), number, &text);
    assert_string_equal(
        cc_text_string(&text),
        "(1.00000000000000000000000000000000019, -6.47517511943802511092443895822764655e-4966 i)"
        "0x3fff0000000000000000000000000001");
    cc_text_free(&text);
}

/* The rules widen it to binary128, which has no such bit. */
TEST(an_x87_result_without_its_leading_bit_is_wrong)
{
    const cc_rule rule = {.type = cc_type_named("long_double"), .op = cc_op_named("sum")};
    unsigned char term[sizeof(long double)], result[sizeof term];

    if (LDBL_MANT_DIG != 64)
        skip();
    for (int value = 0; value < 2; value++) {
        cc_float_store(&cc_long_double, term, value);
        memcpy(result, term, sizeof term);
        result[7] ^= 0x80;
        assert_int_equal(cc_rule_element(&rule, (cc_terms){(const char *)term, sizeof term, 1}, result,
                                         &(cc_expectation){0}),
                         CC_WRONG);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bounds_are_those_of_113_bits),
        cmocka_unit_test(the_range_reaches_beyond_a_long_doubles),
        cmocka_unit_test(mpfr_and_the_compiler_round_alike),
        cmocka_unit_test(each_family_has_the_values_that_it_promises),
        cmocka_unit_test(narrower_arithmetic_is_caught),
        cmocka_unit_test(neighbours_are_described_apart),
        cmocka_unit_test(an_x87_result_without_its_leading_bit_is_wrong),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
