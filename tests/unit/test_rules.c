/* The rules accept what any order of operations gives, and reject what none can. */
#include "tests/unit/reduce.h"

#include "oracles/fast/filter.h"

#include <float.h>
#include <math.h>

enum { COUNT = 37 };

typedef void examination(cc_filter *filter, const cc_rule *rule, char *results, uint64_t *seed);

static void examine_block(examination *examine, cc_inputs inputs, uint64_t *seed)
{
    const cc_rule rule = {.type = inputs.type, .op = inputs.op};
    char results[COUNT * CC_LARGEST_ELEMENT];
    cc_filter filter;

    inputs.kernels = cc_kernels_at(next_random(seed) % cc_kernels_count());
    cc_filter_init(&filter, &inputs, inputs.contributors, COUNT);
    cc_filter_load(&filter, cc_peer_run(0, inputs.contributors), 0, COUNT);
    for (size_t k = 0; k < COUNT; k++)
        reduce_somehow(&rule, cc_filter_column(&filter, k), seed, results + k * rule.type->size);
    examine(&filter, &rule, results, seed);
    cc_filter_free(&filter);
}

static void for_every_family(examination *examine, const cc_type *type, const cc_op *op, uint64_t *seed)
{
    static const int contributors[] = {1, 2, 3, 5, 9};

    for (cc_family family = 0; family < cc_families.count; family++)
        for (size_t i = 0; cc_family_applies(family, type, op) && i < CC_COUNT_OF(contributors); i++)
            examine_block(examine, inputs_of(type, op, family, contributors[i]), seed);
}

static void for_every_reduction(examination *examine)
{
    uint64_t seed = 0;

    for (size_t t = 0; t < cc_types.count; t++)
        for (size_t o = 0; o < cc_ops.count; o++)
            if (cc_op_applies(cc_op_at(o), cc_type_at(t)))
                for_every_family(examine, cc_type_at(t), cc_op_at(o), &seed);
}

static cc_ruling ruling_with_search(const cc_filter *filter, const cc_rule *rule, const char *results,
                                    size_t element)
{
    cc_expectation expected;

    return cc_rule_element_at(rule, cc_filter_column(filter, element), 0,
                              results + element * rule->type->size, &expected);
}

static void complain(const cc_filter *filter, const char *what, size_t element)
{
    const cc_inputs *inputs = filter->inputs;

    fail_msg("%s: %s %s, family %d, %d terms, element %zu", what, inputs->type->label.name,
             inputs->op->label.name, inputs->family, inputs->contributors, element);
}

// NOLINTNEXTLINE(readability-non-const-parameter): other examinations write
static void none_is_wrong(cc_filter *filter, const cc_rule *rule, char *results, uint64_t *seed)
{
    (void)seed;
    for (size_t i = 0; i < COUNT; i++)
        if (ruling_with_search(filter, rule, results, i) == CC_WRONG)
            complain(filter, "false alarm", i);
}

TEST(no_order_of_operations_is_called_wrong)
{
    for_every_reduction(none_is_wrong);
}

static cc_ruling rule_floats(const char *op, bool exact, const float *terms, int count, float result)
{
    const cc_rule rule = {cc_type_named("f32"), cc_op_named(op), .exact = exact};
    cc_expectation expected;

    return cc_rule_element(&rule, (cc_terms){(const char *)terms, sizeof *terms, count}, &result, &expected);
}

TEST(the_sum_bound_is_tight)
{
    const float terms[] = {1, 0x1p-24F, 0x1p-24F};

    assert_int_equal(rule_floats("sum", false, terms, 3, 1), CC_RIGHT);
    assert_int_equal(rule_floats("sum", false, terms, 3, 1 - 0x1p-24F), CC_WRONG);
    assert_int_equal(rule_floats("sum", false, terms, 3, 1 + 0x3p-23F), CC_WRONG);
    assert_int_equal(rule_floats("sum", true, terms, 3, 1), CC_WRONG);
    assert_int_equal(rule_floats("sum", true, terms, 3, 1 + 0x1p-23F), CC_RIGHT);
}

TEST(inputs_that_add_exactly_get_no_tolerance)
{
    assert_int_equal(rule_floats("sum", false, (const float[]){1024, 1, -1024}, 3, 1 + 0x1p-23F), CC_WRONG);
    assert_int_equal(rule_floats("prod", false, (const float[]){3, 5, 7}, 3, nextafterf(105, 0)), CC_WRONG);
    assert_int_equal(rule_floats("avg", false, (const float[]){1, 3}, 2, nextafterf(2, 3)), CC_WRONG);
}

/* Multiplying by 1 rounds nothing, so it must neither widen the bound nor make a product seem to overflow. */
TEST(products_are_judged_on_many_ranks)
{
    enum { RANKS = 100 };
    const cc_rule rule = {.type = cc_type_named("e4m3"), .op = cc_op_named("prod")};

    for (cc_family family = CC_WITNESS; family <= CC_RANDOM; family++) {
        const cc_inputs inputs = inputs_of(rule.type, rule.op, family, RANKS);

        for (uint64_t element = 0; element < COUNT; element++) {
            char factors[RANKS], product;
            const cc_terms terms = {factors, 1, RANKS};
            cc_expectation expected;

            for (int rank = 0; rank < RANKS; rank++)
                cc_inputs_fill(&inputs, rank, element, 1, &factors[rank]);
            cc_fold_terms(&rule, terms, 1, &product);
            assert_int_equal(cc_rule_element(&rule, terms, &product, &expected), CC_RIGHT);
            scale(rule.type, &product, 2);
            assert_int_equal(cc_rule_element(&rule, terms, &product, &expected), CC_WRONG);
        }
    }
}

TEST(a_product_is_unjudged_only_if_its_order_matters)
{
    const float huge = 0x1p100F, tiny = 0x1p-100F;

    assert_int_equal(rule_floats("prod", false, (const float[]){huge, huge, tiny}, 3, INFINITY), CC_UNJUDGED);
    assert_int_equal(rule_floats("prod", false, (const float[]){tiny, tiny, huge}, 3, 0), CC_UNJUDGED);
    assert_int_equal(rule_floats("prod", false, (const float[]){huge, huge, 0}, 3, NAN), CC_UNJUDGED);
    assert_int_equal(rule_floats("prod", false, (const float[]){tiny, tiny, 0}, 3, NAN), CC_WRONG);
    assert_int_equal(rule_floats("prod", false, (const float[]){FLT_MAX, 1, 1}, 3, INFINITY), CC_WRONG);
}

TEST(only_correct_rounding_fixes_the_sign_of_a_zero_sum)
{
    static const char *const ops[] = {"sum", "user_sum", "avg", "premul_sum"};
    const float zeros[] = {-0.0F, -0.0F};

    for (size_t i = 0; i < CC_COUNT_OF(ops); i++) {
        for (int count = 1; count <= 2; count++) {
            assert_int_equal(rule_floats(ops[i], false, zeros, count, 0.0F), CC_RIGHT);
            assert_int_equal(rule_floats(ops[i], false, zeros, count, -0.0F), CC_RIGHT);
            assert_int_equal(rule_floats(ops[i], true, zeros, count, 0.0F), CC_WRONG);
        }
    }
    assert_int_equal(rule_floats("sum", false, (const float[]){1, -1}, 2, -0.0F), CC_RIGHT);
    assert_int_equal(rule_floats("sum", true, (const float[]){1, -1}, 2, -0.0F), CC_WRONG);
    assert_int_equal(rule_floats("prod", false, (const float[]){-0.0F, 1}, 2, 0.0F), CC_WRONG);
}

TEST(special_values_follow_ieee)
{
    assert_int_equal(rule_floats("sum", false, (const float[]){INFINITY, -INFINITY}, 2, -NAN), CC_RIGHT);
    assert_int_equal(rule_floats("sum", false, (const float[]){NAN, 1}, 2, 1), CC_WRONG);
    assert_int_equal(rule_floats("sum", false, (const float[]){3e38F, 3e38F, -3e38F}, 3, INFINITY),
                     CC_UNJUDGED);
    assert_int_equal(rule_floats("max", false, (const float[]){NAN, 1}, 2, 1), CC_RIGHT);
    assert_int_equal(rule_floats("max", false, (const float[]){NAN, 1}, 2, 2), CC_WRONG);
}

TEST(fortrans_types_take_the_standards_ops)
{
    static const char *const taken[][2] = {{"integer", "sum prod min max band bor bxor user_sum "},
                                           {"logical", "land lor lxor "},
                                           {"complex32", "sum prod user_sum "},
                                           {"2real", "minloc maxloc "},
                                           {"character", ""}};

    for (size_t i = 0; i < CC_COUNT_OF(taken); i++) {
        cc_text names = {0};

        for (size_t o = 0; o < cc_ops.count; o++)
            if (cc_op_applies(cc_op_at(o), cc_type_named(taken[i][0])))
                cc_text_add(&names, "%s ", cc_op_at(o)->label.name);
        assert_string_equal(cc_text_string(&names), taken[i][1]);
        cc_text_free(&names);
    }
}

static cc_ruling rule_two(const char *type, const char *op, const void *terms, const void *result)
{
    const cc_rule rule = {.type = cc_type_named(type), .op = cc_op_named(op)};

    return cc_rule_element(&rule, (cc_terms){terms, rule.type->size, 2}, result, &(cc_expectation){0});
}

TEST(only_a_fortran_truth_may_have_every_bit_set)
{
    const int32_t terms[] = {1, 0};

    assert_int_equal(rule_two("logical", "lor", terms, &(int32_t){1}), CC_RIGHT);
    assert_int_equal(rule_two("logical", "lor", terms, &(int32_t){-1}), CC_RIGHT);
    assert_int_equal(rule_two("logical", "lor", terms, &(int32_t){2}), CC_WRONG);
    assert_int_equal(rule_two("logical", "lor", terms, &(int32_t){0}), CC_WRONG);
    assert_int_equal(rule_two("logical", "land", terms, &(int32_t){-1}), CC_WRONG);
    assert_int_equal(rule_two("u32", "lor", terms, &(int32_t){-1}), CC_WRONG);
}

TEST(a_fortran_pair_compares_indices_in_the_type_of_its_value)
{
    const float reals[] = {5, -1, 5, -2};
    const double doubles[] = {5, 3, 5, 2};

    assert_int_equal(rule_two("2real", "maxloc", reals, reals + 2), CC_RIGHT);
    assert_int_equal(rule_two("2real", "maxloc", reals, reals), CC_WRONG);
    assert_int_equal(rule_two("2double_precision", "minloc", doubles, doubles + 2), CC_RIGHT);
    assert_int_equal(rule_two("2double_precision", "minloc", doubles, doubles), CC_WRONG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_order_of_operations_is_called_wrong),
        cmocka_unit_test(the_sum_bound_is_tight),
        cmocka_unit_test(inputs_that_add_exactly_get_no_tolerance),
        cmocka_unit_test(products_are_judged_on_many_ranks),
        cmocka_unit_test(a_product_is_unjudged_only_if_its_order_matters),
        cmocka_unit_test(only_correct_rounding_fixes_the_sign_of_a_zero_sum),
        cmocka_unit_test(special_values_follow_ieee),
        cmocka_unit_test(fortrans_types_take_the_standards_ops),
        cmocka_unit_test(only_a_fortran_truth_may_have_every_bit_set),
        cmocka_unit_test(a_fortran_pair_compares_indices_in_the_type_of_its_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
