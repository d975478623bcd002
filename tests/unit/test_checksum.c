/* Summaries of blocks, and the verdicts that rest on them. */
#include "tests/unit/unit.h"

#include "oracles/checksum/summary.h"
#include "oracles/checksum/verdicts.h"
#include "oracles/reference/combine.h"

enum { RANKS = 4, COUNT = 2500 };

typedef struct {
    cc_summarised_call call;
    char *inputs, *output; /* a row for each rank; and their sum, from the last rank to the first */
    size_t bytes;
    cc_summary of_inputs[RANKS];
} sum;

static cc_summary summarise(const cc_summarised_call *call, bool is_output, const char *block, size_t bytes,
                            size_t part, const cc_checksum_kernels *kernels)
{
    const cc_summary_plan plan = cc_plan_summary(call, is_output, bytes);
    cc_summariser s = {call, plan, is_output, cc_alloc(plan.summary_bytes + 1, 1), kernels, .done = 0};

    for (size_t done = 0; done < bytes; done += part)
        cc_summarise(&s, block + done, cc_min_size(part, bytes - done));
    return (cc_summary){plan, s.summary};
}

static sum sum_of(const char *type_name, cc_family family, const cc_checksum_kernels *kernels)
{
    const cc_type *type = cc_type_named(type_name);
    const cc_op *op = cc_op_at((size_t)cc_table_index(&cc_ops, "sum"));
    const cc_inputs inputs = inputs_of(type, op, family, RANKS);
    sum s = {{type, op, true, true, RANKS, 1, 5},
             cc_alloc(RANKS * (size_t)COUNT, type->size),
             cc_alloc(COUNT, type->size),
             .bytes = COUNT * type->size};

    for (int rank = RANKS - 1; rank >= 0; rank--) {
        char *row = s.inputs + (size_t)rank * s.bytes;

        cc_inputs_fill(&inputs, rank, 0, COUNT, row);
        s.of_inputs[rank] = summarise(&s.call, false, row, s.bytes, s.bytes, kernels);
        if (rank == RANKS - 1)
            memcpy(s.output, row, s.bytes);
        else
            cc_combine(CC_SUM, type, row, s.output, COUNT);
    }
    return s;
}

static void free_sum(const sum *s)
{
    for (int rank = 0; rank < RANKS; rank++)
        free((char *)s->of_inputs[rank].at);
    free(s->inputs);
    free(s->output);
}

/* Is there a finding, and does its range have that element? */
static bool blames(const sum *s, uint64_t element)
{
    const cc_summary output = summarise(&s->call, true, s->output, s->bytes, s->bytes, NULL);
    cc_finding finding = {0};
    const bool is_right =
        cc_judge_summary(&(cc_summarised_reduction){&s->call, false, s->of_inputs, RANKS, 0, false}, &output,
                         &(cc_summary_tally){0}, &finding);

    if (!is_right)
        assert_in_range(element, finding.index, finding.has_element ? finding.index : finding.last_index);
    cc_finding_free(&finding);
    free((char *)output.at);
    return !is_right;
}

TEST(right_sums_pass_with_any_data_and_kernels)
{
    static const char *const types[] = {"f16",         "bf16", "f32", "f64", "long_double",
                                        "complex_f32", "i8",   "u16", "int", "i64"};

    for (size_t k = 0; k < cc_kernels_count(); k++) {
        for (size_t t = 0; t < CC_COUNT_OF(types); t++) {
            for (cc_family family = 0; family < CC_USER_DATA; family++) {
                if (!cc_family_applies(family, cc_type_named(types[t]), cc_op_at(0)))
                    continue;

                const sum s = sum_of(types[t], family, cc_checksum_kernels_at(k));
                assert_false(blames(&s, UINT64_MAX));
                free_sum(&s);
            }
        }
    }
}

TEST(any_wrong_bit_of_an_integer_is_found)
{
    static const char *const types[] = {"i8", "u16", "int", "i64"};
    uint64_t seed = 0;

    for (size_t t = 0; t < CC_COUNT_OF(types); t++) {
        const sum s = sum_of(types[t], CC_RANDOM, NULL);
        const size_t size = s.call.type->size;

        for (size_t bit = 0; bit < 8 * size; bit++) {
            const size_t element = next_random(&seed) % COUNT;
            unsigned char *byte = (unsigned char *)s.output + element * size + bit / 8;

            *byte ^= 1U << bit % 8;
            assert_true(blames(&s, element));
            *byte ^= 1U << bit % 8;
        }
        free_sum(&s);
    }
}

/* As docs/matching.md has it. */
static double sure_error(const sum *s, size_t element)
{
    const cc_float_format *format = s->call.type->format;
    const size_t span = s->of_inputs->plan.checksum_span, first = element / span * span;
    const cc_checksum_bound bound = cc_bound_checksums(&s->call, RANKS, span);
    double magnitude = 0;

    for (size_t rank = 0; rank < RANKS; rank++)
        for (size_t i = first; i < cc_min_size(first + span, COUNT); i++)
            magnitude += fabs((double)cc_float_load(format, s->inputs + rank * s->bytes + i * format->size));
    return 2 * (bound.relative * magnitude + bound.absolute);
}

TEST(the_sure_error_of_a_float_is_found_in_any_element)
{
    static const char *const types[] = {"f16", "bf16", "f32", "f64", "long_double"};

    for (size_t t = 0; t < CC_COUNT_OF(types); t++) {
        const sum s = sum_of(types[t], CC_RANDOM, NULL);
        const cc_float_format *format = s.call.type->format;

        for (size_t element = 0; element < COUNT; element += 49) {
            char *at = s.output + element * format->size;
            const long double right = cc_float_load(format, at);

            cc_float_store(format, at, right + (element % 2 ? 1.01 : -1.01) * sure_error(&s, element));
            assert_true(blames(&s, element));
            cc_float_store(format, at, right);
        }
        free_sum(&s);
    }
}

TEST(the_bounds_are_those_of_the_manual)
{
    static const struct {
        const char *type;
        int ranks;
        uint64_t span;
        double sure;
    } rows[] = {{"f32", 2, 1024, 1.4e-7},
                {"f32", 8, 1024, 9.5e-7},
                {"f64", 2, 1024, 1.05e-12},
                {"f16", 2, 32, 1.1e-3},
                {"bf16", 8, 32, 6.2e-2}};

    for (size_t i = 0; i < CC_COUNT_OF(rows); i++) {
        const cc_summarised_call call = {
            cc_type_named(rows[i].type), cc_op_at(0), true, true, rows[i].ranks, 1, 0};

        assert_int_equal(cc_plan_summary(&call, true, COUNT * call.type->size).checksum_span, rows[i].span);
        assert_float_equal(2 * cc_bound_checksums(&call, rows[i].ranks, rows[i].span).relative / rows[i].sure,
                           1, 0.04);
    }
}

TEST(two_elements_that_trade_places_are_found)
{
    const sum s = sum_of("f32", CC_RANDOM, NULL);
    float *output = (float *)s.output, first = output[100];

    output[100] = output[101];
    output[101] = first;
    assert_true(blames(&s, 100));
    free_sum(&s);
}

TEST(a_summary_is_the_same_however_the_block_is_cut)
{
    const sum s = sum_of("f64", CC_RANDOM, NULL);
    const cc_summarised_call moved = {.ranks = RANKS, .blocks = 1}, *const calls[] = {&s.call, &moved};

    for (size_t c = 0; c < CC_COUNT_OF(calls); c++) {
        const cc_summary whole = summarise(calls[c], true, s.output, s.bytes, s.bytes, NULL);

        for (size_t part = 1; part < s.bytes; part = 3 * part + 2) {
            const cc_summary cut = summarise(calls[c], true, s.output, s.bytes, part, NULL);

            assert_memory_equal(whole.at, cut.at, whole.plan.summary_bytes);
            free((char *)cut.at);
        }
        free((char *)whole.at);
    }
    free_sum(&s);
}

/* Each side has other kernels, as on two kinds of host. */
static cc_byte_range difference_after(const sum *s, size_t element, uint32_t before, uint32_t after)
{
    cc_summary both[2];

    for (size_t i = 0; i < 2; i++) {
        ((uint32_t *)s->output)[element] = i ? after : before;
        both[i] = summarise(&s->call, true, s->output, s->bytes, s->bytes,
                            cc_checksum_kernels_at(i * (cc_kernels_count() - 1)));
    }

    const cc_byte_range range = cc_differing_bytes(&both[0], &both[1]);
    free((char *)both[0].at);
    free((char *)both[1].at);
    return range;
}

TEST(digests_see_a_low_bit_and_the_sign_of_zero_but_no_nan_payload)
{
    const sum s = sum_of("f32", CC_RANDOM, NULL);
    const cc_byte_range range = difference_after(&s, 777, 0x3F800000, 0x3F800001);

    assert_in_range(4 * 777, range.first, range.end - 1);
    assert_true(range.end - range.first <= s.bytes / 16);
    assert_true(difference_after(&s, 5, 0, 0x80000000).end);
    assert_true(difference_after(&s, 5, 0x7FC00000, 0x7F800000).end);
    assert_false(difference_after(&s, 5, 0x7FC00000, 0xFFC12345).end);
    free_sum(&s);
}

TEST(samples_have_both_ends_and_reach_every_element_in_time)
{
    const cc_summarised_call first = {cc_type_named("f32"), cc_op_at(0), true, true, RANKS, 1, 0};
    cc_summary_plan plan = cc_plan_summary(&first, true, 100 * sizeof(float));
    bool seen[100] = {0};

    for (; plan.seed < 300; plan.seed++) {
        assert_int_equal(cc_sample_index(&plan, 0), 0);
        assert_int_equal(cc_sample_index(&plan, plan.samples - 1), 99);
        for (uint32_t i = 0; i < plan.samples; i++)
            seen[cc_sample_index(&plan, i)] = true;
    }
    assert_null(memchr(seen, false, sizeof seen));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_sums_pass_with_any_data_and_kernels),
        cmocka_unit_test(any_wrong_bit_of_an_integer_is_found),
        cmocka_unit_test(the_sure_error_of_a_float_is_found_in_any_element),
        cmocka_unit_test(the_bounds_are_those_of_the_manual),
        cmocka_unit_test(two_elements_that_trade_places_are_found),
        cmocka_unit_test(a_summary_is_the_same_however_the_block_is_cut),
        cmocka_unit_test(digests_see_a_low_bit_and_the_sign_of_zero_but_no_nan_payload),
        cmocka_unit_test(samples_have_both_ends_and_reach_every_element_in_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
