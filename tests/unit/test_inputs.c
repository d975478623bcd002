/* Inputs show what they are meant to show, can be rebuilt in pieces, and never change. */
#include "tests/unit/unit.h"

#include "oracles/fast/filter.h"
#include "oracles/judge/digest.h"

typedef void examination(const cc_inputs *inputs);

static void for_every_family(examination *examine, int contributors)
{
    for (size_t t = 0; t < cc_types.count; t++) {
        for (size_t o = 0; o <= cc_ops.count; o++) {
            for (cc_family family = 0; family < cc_families.count; family++) {
                const cc_op *op = o < cc_ops.count ? cc_op_at(o) : NULL;
                const cc_inputs inputs = inputs_of(cc_type_at(t), op, family, contributors);

                if ((!op || cc_op_applies(op, inputs.type)) && cc_family_applies(family, inputs.type, op))
                    examine(&inputs);
            }
        }
    }
}

static void shows_each_absence(const cc_inputs *inputs)
{
    const cc_rule rule = {.type = inputs->type, .op = inputs->op};
    const size_t size = inputs->type->size, ranks = (size_t)inputs->contributors;
    char *others = cc_alloc(ranks, size), result[CC_LARGEST_ELEMENT];
    cc_filter filter;

    cc_filter_init(&filter, inputs, inputs->contributors, ranks);
    cc_filter_load(&filter, cc_peer_run(0, inputs->contributors), 0, ranks);
    for (size_t absent = 0; inputs->family == CC_WITNESS && absent < ranks; absent++) {
        bool shown = false;

        for (size_t i = 0; i < ranks && !shown; i++) {
            const cc_terms all = cc_filter_column(&filter, i);
            cc_expectation expected;

            for (size_t rank = 0; rank + 1 < ranks; rank++)
                memcpy(others + rank * size, cc_term(all, (int)(rank + (rank >= absent))), size);
            cc_fold_terms(&rule, (cc_terms){others, size, (int)ranks - 1}, 1, result);
            cc_type_clear_padding(inputs->type, result, 1);
            shown = cc_rule_element(&rule, all, result, &expected) == CC_WRONG;
        }
        if (!shown)
            fail_msg("%s %s on %zu ranks hides rank %zu", inputs->type->label.name, inputs->op->label.name,
                     ranks, absent);
    }
    cc_filter_free(&filter);
    free(others);
}

static void shows_each_absence_unless_scaled(const cc_inputs *inputs)
{
    if (inputs->op && inputs->op->arithmetic != CC_AVG && inputs->op->arithmetic != CC_PREMUL_SUM)
        shows_each_absence(inputs);
}

TEST(witnesses_show_any_one_missing_rank)
{
    static const int ranks[] = {2, 3, 5, 8, 33};

    for (size_t i = 0; i < CC_COUNT_OF(ranks); i++)
        for_every_family(shows_each_absence_unless_scaled, ranks[i]);
}

enum { MOST_SCALED_RANKS = 8 };

/* A library that loses a rank of an average still divides by all of them. */
static bool shows_zeroed_rank(const cc_inputs *inputs, int absent)
{
    const cc_rule rule = {.type = inputs->type, .op = inputs->op};
    const size_t size = rule.type->size;
    const int ranks = inputs->contributors;

    for (uint64_t element = 0; element < 64; element++) {
        char all[MOST_SCALED_RANKS * sizeof(double)], fewer[sizeof all], ignored[CC_LARGEST_ELEMENT] = {0};
        cc_expectation without, with;

        for (int rank = 0; rank < ranks; rank++)
            cc_inputs_fill(inputs, rank, element, 1, all + (size_t)rank * size);
        memcpy(fewer, all, (size_t)ranks * size);
        memset(fewer + (size_t)absent * size, 0, size);
        cc_rule_element(&rule, (cc_terms){fewer, size, ranks}, ignored, &without);
        if (cc_rule_element(&rule, (cc_terms){all, size, ranks}, without.value, &with) == CC_WRONG)
            return true;
    }
    return false;
}

static void shows_each_zeroed_rank(const char *type, const char *op)
{
    for (int ranks = 2; ranks <= MOST_SCALED_RANKS; ranks++) {
        const cc_inputs inputs = inputs_of(cc_type_named(type), cc_op_named(op), CC_WITNESS, ranks);

        for (int absent = 0; absent < ranks; absent++)
            if (!shows_zeroed_rank(&inputs, absent))
                fail_msg("%s %s on %d ranks hides rank %d", type, op, ranks, absent);
    }
}

TEST(witnesses_show_a_rank_missing_from_a_scaled_sum)
{
    static const char *const types[] = {"e5m2", "e4m3", "bf16", "f32", "i8", "u64"};

    for (size_t i = 0; i < CC_COUNT_OF(types); i++) {
        shows_each_zeroed_rank(types[i], "avg");
        shows_each_zeroed_rank(types[i], "premul_sum");
    }
}

enum { LENGTH = 1100 };

static void is_a_pure_function(const cc_inputs *inputs)
{
    /* Across the index at which the keys change. */
    const uint64_t first = (UINT64_C(1) << CC_EPOCH_BITS) - 500;
    const size_t size = inputs->type->size;
    char *whole = cc_alloc(LENGTH, size), *pieces = cc_alloc(LENGTH, size);
    cc_inputs other = *inputs;

    cc_inputs_fill(inputs, 2, first, LENGTH, whole);
    for (size_t twin = 0; twin < cc_kernels_count(); twin++) {
        other.kernels = cc_kernels_at(twin);
        for (size_t at = 0, length = 1; at < LENGTH; at += length, length += 6)
            cc_inputs_fill(&other, 2, first + at, cc_min_size(length, LENGTH - at), pieces + at * size);
        assert_memory_equal(whole, pieces, LENGTH * size);
    }

    other.step++;
    cc_inputs_fill(&other, 2, first, LENGTH, pieces);
    assert_memory_not_equal(whole, pieces, LENGTH * size);
    free(whole);
    free(pieces);
}

TEST(any_piece_can_be_rebuilt_by_any_kernel_and_each_call_differs)
{
    for_every_family(is_a_pure_function, 5);
}

/* Reruns of stored failures, and stored digests, rely on these bits. */
TEST(inputs_are_frozen)
{
    static const char *const types[] = {"i8", "u64", "bf16", "f32", "f64"};
    uint64_t all = 0;

    for (size_t t = 0; t < CC_COUNT_OF(types); t++) {
        for (cc_family family = 0; family < CC_USER_DATA; family++) {
            const cc_inputs inputs = inputs_of(cc_type_named(types[t]), cc_op_named("sum"), family, 4);
            uint64_t words[16] = {0};

            if (cc_family_applies(family, inputs.type, inputs.op))
                cc_inputs_fill(&inputs, 1, 3, CC_COUNT_OF(words), words);
            for (size_t k = 0; k < CC_COUNT_OF(words); k++)
                all = cc_mix(all, words[k]);
        }
    }
    assert_int_equal(cc_mix(all, cc_key_of("matched/allreduce/np4")), 0x291ce0a19e79d9dd);
}

static uint64_t all_inputs[2]; /* of the other types, and of Fortran's */

static void add_to_all_inputs(const cc_inputs *inputs)
{
    char *values = cc_alloc(LENGTH, inputs->type->size);
    uint64_t *all = &all_inputs[inputs->type->is_fortran];
    cc_inputs other = *inputs;

    other.data_set = *all;
    cc_inputs_fill(&other, inputs->contributors / 2, (UINT64_C(1) << CC_EPOCH_BITS) - 50, LENGTH, values);
    *all = cc_mix(*all, cc_digest_bytes(values, LENGTH * inputs->type->size).low);
    free(values);
}

/* The first digest is that of release 0.1.0. */
TEST(the_inputs_of_every_type_op_and_family_are_frozen)
{
    static const int ranks[] = {1, 2, 3, 7, 40, 1500};

    if (cc_long_double.precision != 64)
        skip();
    for (size_t i = 0; i < CC_COUNT_OF(ranks); i++)
        for_every_family(add_to_all_inputs, ranks[i]);
    assert_int_equal(all_inputs[0], 0x96ad71857b9cfa99);
    assert_int_equal(all_inputs[1], 0x420027e303875056);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(witnesses_show_any_one_missing_rank),
        cmocka_unit_test(witnesses_show_a_rank_missing_from_a_scaled_sum),
        cmocka_unit_test(any_piece_can_be_rebuilt_by_any_kernel_and_each_call_differs),
        cmocka_unit_test(inputs_are_frozen),
        cmocka_unit_test(the_inputs_of_every_type_op_and_family_are_frozen),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
