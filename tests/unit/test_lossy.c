/* Sums that pass through a narrower format: no right library fails, and the filter settles only what the rule
 * does. */
#include "tests/unit/reduce.h"

#include "oracles/fast/filter.h"

enum { COUNT = 48 };

static const char *const pairs[][2] = {{"f32", "bf16"}, {"f32", "f16"},  {"f64", "f32"}, {"f64", "bf16"},
                                       {"f16", "bf16"}, {"bf16", "f16"}, {"f32", "e5m2"}};

/* As a compression hook: to the wire's type, reduced there, and back. */
static void reduce_on_wire(const cc_rule *rule, const cc_type *wire, cc_terms terms, uint64_t *seed,
                           void *result)
{
    char narrowed[MOST_TERMS][CC_LARGEST_ELEMENT] = {0}, sum[CC_LARGEST_ELEMENT] = {0};

    for (int i = 0; i < terms.count; i++)
        cc_float_store(wire->format, narrowed[i], cc_float_load(rule->type->format, cc_term(terms, i)));
    reduce_somehow(&(cc_rule){.type = wire, .op = rule->op},
                   (cc_terms){*narrowed, sizeof *narrowed, terms.count}, seed, sum);
    cc_float_store(rule->type->format, result, cc_float_load(wire->format, sum));
}

static cc_ruling ruling_on(const cc_rule *rule, cc_terms terms, const void *result)
{
    cc_expectation ignored;

    return cc_rule_element_at(rule, terms, 1, result, &ignored);
}

/* Returns how many results the rule takes for wrong, after each is multiplied by `factor`. */
static size_t count_wrong(const cc_rule *rule, const cc_type *wire, cc_family family, int ranks,
                          long double factor, uint64_t *seed)
{
    const cc_inputs inputs = inputs_of(rule->type, rule->op, family, ranks);
    char results[COUNT * sizeof(double)];
    size_t unjudged = 0, wrong = 0, next = 0;
    cc_filter filter;

    cc_filter_init(&filter, &inputs, ranks, COUNT);
    cc_filter_load(&filter, (cc_peers){.count = ranks}, next_random(seed) % 100000, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        char *result = results + i * rule->type->size;

        reduce_on_wire(rule, wire, cc_filter_column(&filter, i), seed, result);
        cc_float_store(rule->type->format, result, cc_float_load(rule->type->format, result) * factor);
    }

    const size_t undecided = cc_filter_results(&filter, rule, results, false, &unjudged);
    for (size_t i = 0; i < COUNT; i++) {
        const cc_ruling ruling =
            ruling_on(rule, cc_filter_column(&filter, i), results + i * rule->type->size);
        const bool is_left = next < undecided && filter.undecided[next] == i;

        assert_true(is_left || ruling != CC_WRONG);
        next += is_left;
        unjudged -= !is_left && ruling != CC_RIGHT;
        wrong += ruling == CC_WRONG;
    }
    assert_int_equal(unjudged, 0);
    cc_filter_free(&filter);
    return wrong;
}

TEST(a_right_library_passes_and_a_scaled_result_does_not)
{
    static const cc_family families[] = {CC_RANDOM,   CC_WIDE,    CC_CANCELLING,
                                         CC_GRADIENT, CC_SPECIAL, CC_WITNESS};
    uint64_t seed = 0;

    for (size_t pair = 0; pair < CC_COUNT_OF(pairs); pair++)
        for (int ranks = 1; ranks <= 9; ranks++)
            for (int averages = 0; averages < 2; averages++) {
                const cc_type *wire = cc_type_named(pairs[pair][1]);
                const cc_rule rule = {.type = cc_type_named(pairs[pair][0]),
                                      .op = cc_op_named(averages ? "avg" : "sum"),
                                      .loss = {wire->format, 0}};

                for (size_t i = 0; i < CC_COUNT_OF(families); i++) {
                    assert_int_equal(count_wrong(&rule, wire, families[i], ranks, 1, &seed), 0);
                    count_wrong(&rule, wire, families[i], ranks, 1 + ldexpl(ranks, -wire->format->precision),
                                &seed);
                }
                if (wire->size > 1)
                    assert_true(count_wrong(&rule, wire, CC_RANDOM, ranks, 2, &seed) > COUNT / 2);
            }
}

TEST(a_declared_error_is_allowed_and_no_more)
{
    const cc_rule rule = {.type = cc_type_named("f32"), .op = cc_op_named("sum"), .loss = {NULL, 0.25}};
    const float terms[] = {1, 2};
    const cc_terms both = {(const char *)terms, sizeof *terms, 2};

    assert_int_equal(ruling_on(&rule, both, &(float){3.25F}), CC_RIGHT);
    assert_int_equal(ruling_on(&rule, both, &(float){2.75F}), CC_RIGHT);
    assert_int_equal(ruling_on(&rule, both, &(float){3.2501F}), CC_WRONG);
    assert_int_equal(ruling_on(&rule, both, &(float){NAN}), CC_WRONG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_right_library_passes_and_a_scaled_result_does_not),
                                       cmocka_unit_test(a_declared_error_is_allowed_and_no_more)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
