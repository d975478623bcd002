/* Plants faults in the buffers of one rank, with no library. */
#include "tests/unit/unit.h"

#include "oracles/inputs/poison.h"
#include "oracles/judge/scan.h"
#include "oracles/reference/combine.h"
#include "scenarios/cases/case.h"

enum { RANKS = 5, COUNT = 200, POISON = 0x6B };

/* What a faulty library does in the call of step 1. */
typedef struct {
    const int *order; /* the contributors that it combines, ending with -1 */
    bool stale;       /* it takes the inputs of step 0 */
    uint64_t shift;   /* it starts at this index */
} fault;

static const int all_ranks[] = {0, 1, 2, 3, 4, -1};

static void finish_averages(const cc_type *type, char *sums)
{
    if (!type->format)
        cc_scale_integer_sums(CC_AVG, type, RANKS, sums, COUNT);
    for (size_t at = 0; type->format && at < COUNT * type->size; at += type->size)
        cc_float_store(type->format, sums + at, cc_float_load(type->format, sums + at) / RANKS);
}

static void reduce_with(fault f, cc_inputs inputs, char *result)
{
    char next[COUNT * CC_LARGEST_ELEMENT];

    inputs.step -= f.stale;
    memset(result, POISON, COUNT * inputs.type->size);
    for (int i = 0; f.order[i] >= 0; i++) {
        cc_inputs_fill(&inputs, f.order[i], f.shift, COUNT, next);
        if (i)
            cc_combine(inputs.op->arithmetic, inputs.type, result, next, COUNT);
        memcpy(result, next, COUNT * inputs.type->size);
    }
    if (inputs.op->arithmetic == CC_AVG)
        finish_averages(inputs.type, result);
}

static cc_scan judge_result(const cc_inputs *inputs, const void *result)
{
    const cc_region region = {.buffer = CC_RECEIVE_BUFFER,
                              .datatype = CC_PLAIN,
                              .elements = COUNT,
                              .contributors = cc_peer_run(0, inputs->op ? inputs->contributors : 1),
                              .overwritten = -1};
    cc_scan scan = {.trial = {.inputs = inputs,
                              .rule = {.type = inputs->type, .op = inputs->op},
                              .poison = POISON,
                              .longest_input = 2 * COUNT}};

    cc_scan_region(&scan, &region, result, 0, COUNT);
    assert_int_equal(scan.judged + scan.unjudged, COUNT);
    return scan;
}

static void expect_first_cause(const cc_inputs *inputs, const void *result, const char *words)
{
    cc_scan scan = judge_result(inputs, result);
    cc_text said = {0};

    for (size_t cause = 0; scan.wrong && cause < cc_causes.count && !said.length; cause++)
        if (cc_diagnosis_fits(scan.diagnosis, cause))
            cc_diagnosis_describe(scan.diagnosis, cause, &said);
    assert_contains(scan.wrong ? cc_text_string(&said) : "right", words);
    cc_text_free(&said);
    cc_scan_free(&scan);
}

static void expect_cause(const char *type, const char *op, fault f, const char *words)
{
    cc_inputs inputs = inputs_of(cc_type_named(type), cc_op_named(op), CC_WITNESS, RANKS);
    char result[COUNT * CC_LARGEST_ELEMENT];

    inputs.step = 1;
    reduce_with(f, inputs, result);
    expect_first_cause(&inputs, result, words);
}

static void expect_cause_in_sums(const char *type, const char *op)
{
    expect_cause(type, op, (fault){.order = all_ranks}, "right");
    expect_cause(type, op, (fault){.order = (const int[]){0, 1, 2, 4, -1}},
                 "rank 3's contribution is missing");
    expect_cause(type, op, (fault){.order = (const int[]){0, 1, 1, 2, 3, 4, -1}},
                 "rank 1's contribution is counted twice");
    expect_cause(type, op, (fault){.order = all_ranks, .stale = true}, "stale");
}

TEST(binary128_that_is_added_as_x87_is_named)
{
    const cc_inputs inputs = inputs_of(cc_type_named("real16"), cc_op_named("sum"), CC_RANDOM, 2);
    cc_real left[COUNT], right[COUNT];

    if (LDBL_MANT_DIG != 64)
        skip();
    cc_inputs_fill(&inputs, 0, 0, COUNT, left);
    cc_inputs_fill(&inputs, 1, 0, COUNT, right);
    for (size_t i = 0; i < COUNT; i++) {
        const long double sum =
            cc_float_load(&cc_long_double, &left[i]) + cc_float_load(&cc_long_double, &right[i]);

        memcpy(&right[i], &sum, CC_LONG_DOUBLE_VALUE_SIZE);
    }
    expect_first_cause(&inputs, right, "x87");
}

TEST(the_diagnosis_names_the_fault)
{
    static const char *const types[] = {"f32", "bf16", "e4m3", "i32", "u8", "real16"};

    for (size_t i = 0; i < CC_COUNT_OF(types); i++) {
        expect_cause_in_sums(types[i], "sum");
        expect_cause(types[i], "sum", (fault){.order = (const int[]){-1}}, "never written");
    }
    expect_cause("f64", "sum", (fault){.order = all_ranks, .shift = 3}, "3 elements later");
    expect_cause("f32", "max", (fault){.order = all_ranks + 1}, "rank 0's contribution is missing");
    expect_cause("u64", "user_compose", (fault){.order = (const int[]){0, 2, 1, 3, 4, -1}},
                 "out of rank order");
}

TEST(the_diagnosis_knows_the_poison_of_a_block_s_owner)
{
    enum { OWNER = 3, CALL = 5 };
    const cc_inputs inputs = inputs_of(cc_type_named("f32"), NULL, CC_RANDOM, RANKS);
    const cc_region region = {.buffer = CC_RECEIVE_BUFFER,
                              .datatype = CC_PLAIN,
                              .elements = COUNT,
                              .contributors = cc_peer_run(OWNER, 1),
                              .overwritten = -1};
    const size_t cause = (size_t)cc_table_index(&cc_causes, "unwritten-at-source");
    float result[COUNT];

    for (int rank = 0; rank < RANKS; rank++) {
        cc_scan scan = {.trial = {.inputs = &inputs,
                                  .rule = {.type = inputs.type},
                                  .poison = cc_poison_byte(0, CC_RECEIVE_BUFFER, CALL),
                                  .longest_input = COUNT}};

        memset(result, cc_poison_byte(rank, CC_RECEIVE_BUFFER, CALL), sizeof result);
        cc_scan_region(&scan, &region, result, 0, COUNT);
        assert_int_equal(cc_diagnosis_fits(scan.diagnosis, cause), rank == OWNER);
        cc_scan_free(&scan);
    }
}

TEST(the_diagnosis_sees_through_the_scaling_of_an_average)
{
    expect_cause_in_sums("f32", "avg");
    expect_cause_in_sums("i32", "avg");
    expect_cause("f64", "avg", (fault){.order = all_ranks, .shift = 3}, "3 elements later");
}

TEST(a_moved_zero_keeps_its_sign)
{
    const cc_inputs inputs = inputs_of(cc_type_named("f32"), NULL, CC_RANDOM, RANKS);
    float result[COUNT];

    cc_inputs_fill(&inputs, 0, 0, COUNT, result);
    expect_first_cause(&inputs, result, "right");
    result[CC_FIRST_RARE] = 0;
    expect_first_cause(&inputs, result, "a zero has the wrong sign");
}

TEST(every_byte_outside_the_data_is_watched)
{
    cc_case c = cc_plain_case(CC_GATHERV, 3, 2);
    cc_placement placement;
    size_t unwatched = 0, data = 0;

    c.pattern.layout = CC_DESCENDING;
    c.pattern.datatypes = cc_datatype_pair_at((size_t)cc_table_index(&cc_datatype_pairs, "negative"));
    cc_place(&placement, &c.pattern, 0);

    const size_t bytes = placement.buffer_bytes[CC_RECEIVE_BUFFER] + 2 * (size_t)CC_GUARD_BYTES;
    unsigned char *memory = cc_alloc(bytes, 1);
    const cc_guarded buffer = {CC_RECEIVE_BUFFER, memory + CC_GUARD_BYTES, POISON, 0};
    cc_poison(&placement, &buffer);
    for (size_t at = 0; at < bytes; at++) {
        cc_stray_write outside, inside;

        memory[at] = 0;
        cc_find_stray_writes(&placement, &buffer, &outside, &inside);
        memory[at] = POISON;
        unwatched += !outside.bytes && !inside.bytes;
        if (outside.bytes || inside.bytes)
            assert_int_equal(outside.offset + inside.offset, (ptrdiff_t)at - CC_GUARD_BYTES);
    }
    for (int i = 0; i < placement.outputs.count; i++)
        data += placement.outputs.at[i].elements * sizeof(float);
    assert_int_equal(unwatched, data);
    free(memory);
    cc_placement_free(&placement);
}

TEST(a_partly_written_output_is_blamed_on_the_rest)
{
    const cc_inputs inputs = inputs_of(cc_type_named("f32"), cc_op_named("sum"), CC_WITNESS, 2);
    const size_t missing = (size_t)cc_table_index(&cc_causes, "missing-rank");
    float result[COUNT];

    memset(result, POISON, sizeof result);
    cc_inputs_fill(&inputs, 0, 0, COUNT / 2, result);

    cc_scan scan = judge_result(&inputs, result);
    assert_false(cc_diagnosis_fits(scan.diagnosis, missing));
    assert_true(cc_diagnosis_fits_written(scan.diagnosis, missing));
    cc_scan_free(&scan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_diagnosis_names_the_fault),
        cmocka_unit_test(binary128_that_is_added_as_x87_is_named),
        cmocka_unit_test(the_diagnosis_knows_the_poison_of_a_block_s_owner),
        cmocka_unit_test(the_diagnosis_sees_through_the_scaling_of_an_average),
        cmocka_unit_test(a_moved_zero_keeps_its_sign),
        cmocka_unit_test(every_byte_outside_the_data_is_watched),
        cmocka_unit_test(a_partly_written_output_is_blamed_on_the_rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
