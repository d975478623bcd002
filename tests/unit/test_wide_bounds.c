/* Where rounding may lose a whole result, no right library fails, and no unrelated output passes. */
#include "tests/unit/unit.h"

#include "oracles/judge/scan.h"
#include "oracles/reference/exact.h"
#include "oracles/reference/sum_range.h"

#include <math.h>

enum { MOST_RANKS = 64, COUNT = 24, WIDEST = 200 };

static const char *const type_names[] = {"e5m2", "e4m3", "bf16", "f16", "f32", "f64"};

/* How a right library rounds. */
typedef struct {
    const cc_float_format *format;
    int extra_bits; /* of its accumulator: 0, or at least 2 */
    int narrowing;  /* of four partial results, so many are then stored in the format */
    uint64_t *seed;
} library;

static void round_as(const library *l, mpfr_ptr x)
{
    cc_float_format accumulator = cc_long_double;

    accumulator.precision = l->format->precision + l->extra_bits;
    accumulator.min_exponent = l->format->min_exponent;
    mpfr_set_ld(x, (long double)cc_exact_round(&accumulator, x), MPFR_RNDN);
    if ((int)(next_random(l->seed) % 4) < l->narrowing)
        mpfr_set_ld(x, (long double)cc_exact_round(l->format, x), MPFR_RNDN);
}

static long double add_as(const library *l, long double a, long double b)
{
    MPFR_DECL_INIT(x, WIDEST);
    MPFR_DECL_INIT(y, WIDEST);

    mpfr_set_ld(x, a, MPFR_RNDN);
    mpfr_set_ld(y, b, MPFR_RNDN);
    mpfr_add(x, x, y, MPFR_RNDN);
    round_as(l, x);
    return mpfr_get_ld(x, MPFR_RNDN);
}

static long double scale_as(const library *l, long double value, long double factor, int divisor)
{
    MPFR_DECL_INIT(x, WIDEST);
    MPFR_DECL_INIT(y, WIDEST);

    mpfr_set_ld(x, value, MPFR_RNDN);
    mpfr_set_ld(y, factor, MPFR_RNDN);
    mpfr_mul(x, x, y, MPFR_RNDN);
    mpfr_div_si(x, x, divisor, MPFR_RNDN);
    round_as(l, x);
    return mpfr_get_ld(x, MPFR_RNDN);
}

/* In a random tree or chain, with any of the legal scalings. */
static long double reduce_as(const library *l, const cc_float_question *q)
{
    const bool scales = q->arithmetic != CC_SUM, first = next_random(l->seed) & 1,
               chain = next_random(l->seed) & 1;
    const int divisor = q->arithmetic == CC_AVG && next_random(l->seed) & 1 ? q->terms.count : 1;
    const long double factor = q->arithmetic == CC_AVG ? scale_as(l, divisor, 1, q->terms.count) : q->scalar;
    long double values[MOST_RANKS] = {0};

    for (int i = 0; i < q->terms.count; i++) {
        values[i] = cc_float_load(q->format, cc_term(q->terms, i));
        if (scales && first)
            values[i] = scale_as(l, values[i], factor, divisor);
    }
    for (uint64_t left = (uint64_t)q->terms.count; left > 1; left--) {
        const uint64_t from = 1 + next_random(l->seed) % (left - 1);
        const long double taken = values[from];

        values[from] = values[left - 1];

        const uint64_t into = chain ? 0 : next_random(l->seed) % (left - 1);
        values[into] = add_as(l, values[into], taken);
    }
    return cc_float_round(q->format, scales && !first ? scale_as(l, values[0], factor, divisor) : values[0]);
}

static void try_libraries(const cc_inputs *inputs, uint64_t index, uint64_t *seed)
{
    static const int extra_bits[] = {0, 0, 2, 3, 4, 8, 11};
    uint64_t column[CC_MOST_SEARCHED_TERMS];
    const cc_float_question q = {.format = inputs->type->format,
                                 .arithmetic = inputs->op->arithmetic,
                                 .terms = {(const char *)column, sizeof *column, inputs->contributors},
                                 .scalar = cc_premul_scalar(inputs->type)};

    for (int rank = 0; rank < inputs->contributors; rank++)
        cc_inputs_fill(inputs, rank, index, 1, &column[rank]);

    const cc_range range = cc_sum_range(&q);
    for (int trial = 0; trial < 30; trial++) {
        const library l = {q.format, extra_bits[next_random(seed) % CC_COUNT_OF(extra_bits)], 2 * (trial % 3),
                           seed};
        const long double result = reduce_as(&l, &q);

        if (!(result >= range.least && result <= range.most))
            fail_msg("%s %s, family %d, %d terms, %d more bits: %La is not in [%La, %La]",
                     inputs->type->label.name, inputs->op->label.name, inputs->family, inputs->contributors,
                     l.extra_bits, result, range.least, range.most);
    }
}

TEST(the_range_holds_every_order_and_accumulator)
{
    static const char *const ops[] = {"sum", "avg", "premul_sum"};
    static const int ranks[] = {1, 2, 3, 4, 5, 8, CC_MOST_SEARCHED_TERMS};
    const uint64_t elements = getenv("COLLCHECK_THOROUGH") ? 100 : 3;
    uint64_t seed = 0;

    for (size_t i = 0; i < CC_COUNT_OF(type_names) * CC_COUNT_OF(ops); i++) {
        for (cc_family family = CC_RANDOM; family < CC_SPECIAL; family++) {
            for (size_t k = 0; k < CC_COUNT_OF(ranks) * elements; k++) {
                const cc_inputs inputs =
                    inputs_of(cc_type_named(type_names[i / CC_COUNT_OF(ops)]),
                              cc_op_named(ops[i % CC_COUNT_OF(ops)]), family, ranks[k % CC_COUNT_OF(ranks)]);

                try_libraries(&inputs, k, &seed);
            }
        }
    }
}

static cc_ruling rule_at(const char *type, const char *op, const double *terms, int count, size_t place,
                         double result)
{
    const cc_rule rule = {.type = cc_type_named(type), .op = cc_op_named(op)};
    uint64_t column[MOST_RANKS], bits = 0;
    cc_expectation expected;

    for (int i = 0; i < count; i++)
        cc_float_store(rule.type->format, &column[i], terms[i]);
    cc_float_store(rule.type->format, &bits, result);
    return cc_rule_element_at(&rule, (cc_terms){(const char *)column, sizeof *column, count}, place, &bits,
                              &expected);
}

TEST(a_bound_that_accepts_zero_gives_way_to_the_range)
{
    /* The sum is 3.625 and the bound 4.57. */
    const double terms[] = {1, 1, 1, 1, -1, 0.375, 0.375, -0.125};
    const double cancelling[] = {1, -1, 0x1p-60}, opposite[] = {1.25, -1.25};

    assert_int_equal(rule_at("e5m2", "sum", terms, 8, SIZE_MAX, 0), CC_TOO_WIDE);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, SIZE_MAX, 3.5), CC_TOO_WIDE);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, SIZE_MAX, 10), CC_WRONG);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, 0, 3.5), CC_RIGHT);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, 0, 1), CC_WRONG);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, 0, 7), CC_WRONG);
    assert_int_equal(rule_at("e5m2", "avg", terms, 8, 0, 0), CC_WRONG);
    assert_int_equal(rule_at("f64", "sum", cancelling, 3, 0, 0), CC_TOO_WIDE);
    assert_int_equal(rule_at("f64", "sum", cancelling, 3, 0, -0x1p-52), CC_WRONG);
    assert_int_equal(rule_at("e5m2", "sum", opposite, 2, 0, 0), CC_RIGHT);
    assert_int_equal(rule_at("e5m2", "sum", opposite, 2, 0, 0.25), CC_WRONG);
}

TEST(rounding_never_takes_a_product_to_zero)
{
    const double terms[] = {1.25, 0.75, 1.25, 0.75, 1.25, 0.75, 1.25, 0.875};

    assert_int_equal(rule_at("e5m2", "prod", terms, 8, 0, 0.875), CC_TOO_WIDE);
    assert_int_equal(rule_at("e5m2", "prod", terms, 8, 0, 0), CC_WRONG);
    assert_int_equal(rule_at("e5m2", "prod", terms, 6, 0, 0.875), CC_RIGHT);
}

typedef enum { NORMAL, POSITIVE, CANCELLING, WITH_ZEROS, WITH_ONE_OWNER, DATA_KINDS } data_kind;

static double normal(uint64_t key)
{
    double sum = 0;

    for (uint64_t i = 0; i < 3; i++)
        sum += (double)(int32_t)cc_mix(key, i) * 0x1p-31;
    return sum;
}

static long double value_of(const cc_inputs *inputs, int rank, uint64_t index)
{
    const data_kind kind = *(const data_kind *)inputs->source_data;
    const double own = normal(cc_mix(index, (uint64_t)rank));

    if (kind == POSITIVE)
        return 4 + own;
    if (kind >= WITH_ZEROS && index % 3 == 0)
        return kind == WITH_ONE_OWNER && !rank ? 1 : 0;
    if (kind == NORMAL)
        return own;
    /* Pairs cancel, but for one term that is lost in some orders. */
    if (rank >= inputs->contributors - 2)
        return ldexpl(own, -2 - inputs->type->format->precision);
    return (rank % 2 ? -1 : 1) * normal(cc_mix(index, (uint64_t)rank / 2));
}

static void from_data(const cc_inputs *inputs, int rank, uint64_t first, size_t count, void *out)
{
    for (size_t i = 0; i < count; i++)
        cc_float_store(inputs->type->format, (char *)out + i * inputs->type->size,
                       value_of(inputs, rank, first + i));
}

typedef enum { PASS, NO_VERDICT, FAIL } verdict;

/* As two ranks would, of which each judges a part. */
static verdict verdict_on(const cc_inputs *inputs, const void *results)
{
    const cc_region region = {.datatype = CC_PLAIN,
                              .elements = COUNT,
                              .contributors = cc_peer_run(0, inputs->contributors),
                              .overwritten = -1};
    cc_relevance relevance = {0};
    uint64_t judged = 0, wrong = 0;

    for (size_t part = 0; part < 2 && !wrong; part++) {
        cc_scan scan = {.trial = {.inputs = inputs, .rule = {.type = inputs->type, .op = inputs->op}}};

        cc_scan_region(&scan, &region, results, part, part ? COUNT : 1);
        judged += scan.judged;
        wrong += scan.wrong;
        cc_relevance_merge(&relevance, &scan.relevance);
        cc_scan_free(&scan);
    }
    return wrong ? FAIL : !judged || cc_relevance_flaw(&relevance) ? NO_VERDICT : PASS;
}

static void try_outputs(const cc_inputs *inputs)
{
    const cc_rule rule = {.type = inputs->type, .op = inputs->op};
    const size_t size = inputs->type->size;
    const double constants[] = {0, (double)cc_float_tiniest(inputs->type->format), 1,
                                4 * inputs->contributors};
    char terms[MOST_RANKS][COUNT * sizeof(double)], results[COUNT * sizeof(double)];

    for (int rank = 0; rank < inputs->contributors; rank++)
        cc_inputs_fill(inputs, rank, 0, COUNT, terms[rank]);
    cc_fold_terms(&rule, (cc_terms){terms[0], sizeof terms[0], inputs->contributors}, COUNT, results);
    assert_int_not_equal(verdict_on(inputs, results), FAIL);
    if (*(const data_kind *)inputs->source_data == NORMAL && (inputs->contributors == 8 || size > 1) &&
        inputs->op->arithmetic == CC_SUM)
        assert_int_equal(verdict_on(inputs, results), PASS);
    assert_int_not_equal(verdict_on(inputs, terms[0]), PASS);
    for (size_t k = 0; k < CC_COUNT_OF(constants); k++) {
        for (size_t i = 0; i < COUNT; i++)
            cc_float_store(inputs->type->format, results + i * size, constants[k]);
        if (verdict_on(inputs, results) == PASS)
            fail_msg("%g passes: %s %s, %d ranks, data %d", constants[k], inputs->type->label.name,
                     inputs->op->label.name, inputs->contributors, *(const data_kind *)inputs->source_data);
    }
}

TEST(neither_a_constant_nor_an_input_passes)
{
    static const int ranks[] = {8, 16, MOST_RANKS};

    for (size_t i = 0; i < CC_COUNT_OF(type_names) * CC_COUNT_OF(ranks); i++) {
        for (data_kind kind = 0; kind < DATA_KINDS; kind++) {
            cc_inputs inputs = inputs_of(cc_type_named(type_names[i / CC_COUNT_OF(ranks)]),
                                         cc_op_named("sum"), CC_USER_DATA, ranks[i % CC_COUNT_OF(ranks)]);

            inputs.source = from_data;
            inputs.source_data = &kind;
            try_outputs(&inputs);
            inputs.op = cc_op_named("prod");
            if (kind == NORMAL && inputs.contributors == 8)
                try_outputs(&inputs);
        }
    }
}

/* Only the rank that `source_data` names has a NaN. */
static void one_nan(const cc_inputs *inputs, int rank, uint64_t first, size_t count, void *out)
{
    (void)first;
    memset(out, rank == *(const int *)inputs->source_data ? 0x7F : 0x39, count);
}

static bool nans_show_a_reduction(int first_rank, int second_rank)
{
    const cc_region region = {
        .datatype = CC_PLAIN, .elements = 1, .contributors = cc_peer_run(0, 5), .overwritten = -1};
    const int ranks[] = {first_rank, second_rank};
    cc_inputs inputs = inputs_of(cc_type_named("e4m3"), cc_op_named("prod"), CC_USER_DATA, 5);
    cc_relevance relevance = {0};

    inputs.source = one_nan;
    for (size_t call = 0; call < CC_COUNT_OF(ranks); call++) {
        cc_scan scan = {.trial = {.inputs = &inputs, .rule = {.type = inputs.type, .op = inputs.op}},
                        .relevance = relevance};

        inputs.source_data = &ranks[call];
        cc_scan_region(&scan, &region, "\x7F", 0, 1);
        assert_int_equal(scan.judged, 1);
        cc_relevance_merge(&relevance, &scan.relevance);
        cc_scan_free(&scan);
    }
    return relevance.computed;
}

TEST(lone_results_of_several_calls_show_a_reduction)
{
    assert_true(nans_show_a_reduction(1, 3));
    assert_false(nans_show_a_reduction(3, 3));
}

static void same_everywhere(const cc_inputs *inputs, int rank, uint64_t first, size_t count, void *out)
{
    (void)inputs, (void)first;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)out + i * sizeof(float), &(float){rank ? 0x1p-24F : 1}, sizeof(float));
}

/* The bound, 78% of the sum, accepts all of these. */
TEST(fp8_is_held_to_its_orders_where_the_bound_excludes_zero)
{
    const data_kind kind = POSITIVE;
    const double terms[] = {1, 1.25, 1.5, 0.75, 1, 1.75, 1.25, 1.5};
    cc_inputs inputs = inputs_of(cc_type_named("e5m2"), cc_op_named("sum"), CC_USER_DATA, 8);
    char rows[4][COUNT], results[COUNT];

    assert_int_equal(rule_at("e5m2", "sum", terms, 8, 0, 12), CC_RIGHT);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, 0, 4), CC_WRONG);
    assert_int_equal(rule_at("e5m2", "sum", terms, 8, SIZE_MAX, 4), CC_RIGHT);
    inputs.source = from_data;
    inputs.source_data = &kind;
    for (int rank = 0; rank < 4; rank++)
        cc_inputs_fill(&inputs, rank, 0, COUNT, rows[rank]);
    cc_fold_terms(&(cc_rule){.type = inputs.type, .op = inputs.op}, (cc_terms){rows[0], COUNT, 4}, COUNT,
                  results);
    assert_int_equal(verdict_on(&inputs, results), FAIL);
}

TEST(a_constant_passes_where_the_right_result_is_one)
{
    cc_inputs inputs = inputs_of(cc_type_named("f32"), cc_op_named("sum"), CC_USER_DATA, 5);
    float results[COUNT];

    inputs.source = same_everywhere;
    for (size_t i = 0; i < COUNT; i++)
        results[i] = 1 + 0x1p-23F;
    assert_int_equal(verdict_on(&inputs, results), PASS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_range_holds_every_order_and_accumulator),
        cmocka_unit_test(a_bound_that_accepts_zero_gives_way_to_the_range),
        cmocka_unit_test(rounding_never_takes_a_product_to_zero),
        cmocka_unit_test(neither_a_constant_nor_an_input_passes),
        cmocka_unit_test(fp8_is_held_to_its_orders_where_the_bound_excludes_zero),
        cmocka_unit_test(lone_results_of_several_calls_show_a_reduction),
        cmocka_unit_test(a_constant_passes_where_the_right_result_is_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
