/* Plants faults in the buffers of one rank, with no library. */
#include "tests/unit/unit.h"

#include "oracles/combine.h"
#include "oracles/judge.h"
#include "oracles/poison.h"
#include "scenarios/case.h"

enum { RANKS = 5, COUNT = 200, POISON = 0x6B };

/* `order` lists the contributors that the faulty library adds, and ends with -1. */
static void expect_blame(const char *type, const char *op, const int *order, uint32_t step, uint64_t shift,
                         const char *words)
{
    cc_inputs inputs = inputs_of(cc_type_named(type), cc_op_named(op), CC_WITNESS, RANKS), used = inputs;
    const cc_region region = {CC_RECEIVE_BUFFER, 0, CC_PLAIN, COUNT, 0, RANKS, 0, 0, -1};
    cc_judge judge = {.trial = {&inputs, {inputs.type, inputs.op, false}, 0, POISON, COUNT + 8}};
    char result[COUNT * sizeof(double)], next[sizeof result];
    cc_text said = {0};

    inputs.step = 1;
    used.step = step;
    memset(result, POISON, sizeof result);
    for (int i = 0; order[i] >= 0; i++) {
        cc_inputs_fill(&used, order[i], shift, COUNT, next);
        if (i)
            cc_combine(inputs.op->arithmetic, inputs.type, result, next, COUNT);
        memcpy(result, next, COUNT * inputs.type->size);
    }
    cc_judge_region(&judge, &region, result, 0, COUNT);
    assert_int_equal(judge.judged, COUNT);
    for (size_t cause = 0; judge.wrong && cause < cc_causes.count && !said.length; cause++)
        if (cc_blame_fits(judge.blame, cause))
            cc_blame_describe(judge.blame, cause, &said);
    assert_contains(judge.wrong ? cc_text_string(&said) : "right", words);
    cc_text_free(&said);
    cc_judge_free(&judge);
}

TEST(blame_names_the_fault)
{
    static const char *const types[] = {"f32", "bf16", "e4m3", "i32", "u8"};
    static const int all[] = {0, 1, 2, 3, 4, -1};

    for (size_t i = 0; i < CC_COUNT_OF(types); i++) {
        expect_blame(types[i], "sum", all, 1, 0, "right");
        expect_blame(types[i], "sum", (const int[]){0, 1, 2, 4, -1}, 1, 0,
                     "rank 3's contribution is missing");
        expect_blame(types[i], "sum", (const int[]){0, 1, 1, 2, 3, 4, -1}, 1, 0,
                     "rank 1's contribution is counted twice");
        expect_blame(types[i], "sum", (const int[]){-1}, 1, 0, "never written");
        expect_blame(types[i], "sum", all, 0, 0, "stale");
    }
    expect_blame("f64", "sum", all, 1, 3, "3 elements later");
    expect_blame("f32", "max", (const int[]){1, 2, 3, 4, -1}, 1, 0, "rank 0's contribution is missing");
    expect_blame("u64", "user_compose", (const int[]){0, 2, 1, 3, 4, -1}, 1, 0, "out of rank order");
}

TEST(every_byte_outside_the_data_is_watched)
{
    cc_case c = cc_plain_case(CC_GATHERV, 3, 2);
    cc_placement placement;
    size_t unwatched = 0, data = 0;

    c.pattern.layout = CC_DESCENDING;
    c.pattern.shapes = cc_shape_pair_at((size_t)cc_table_index(&cc_shape_pairs, "negative"));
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
    const cc_region region = {CC_RECEIVE_BUFFER, 0, CC_PLAIN, COUNT, 0, 2, 0, 0, -1};
    const size_t missing = (size_t)cc_table_index(&cc_causes, "missing-rank");
    cc_judge judge = {.trial = {&inputs, {inputs.type, inputs.op, false}, 0, POISON, COUNT}};
    float result[COUNT];

    memset(result, POISON, sizeof result);
    cc_inputs_fill(&inputs, 0, 0, COUNT / 2, result);
    cc_judge_region(&judge, &region, result, 0, COUNT);
    assert_false(cc_blame_fits(judge.blame, missing));
    assert_true(cc_blame_fits_written(judge.blame, missing));
    cc_judge_free(&judge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blame_names_the_fault),
        cmocka_unit_test(every_byte_outside_the_data_is_watched),
        cmocka_unit_test(a_partly_written_output_is_blamed_on_the_rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
