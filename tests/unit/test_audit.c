#include "tests/unit/unit.h"

#include "libraries/reproducible/rounded_sum.h"
#include "oracles/reference/exact.h"
#include "oracles/reference/tree_recovery.h"
#include "oracles/reference/ulps.h"
#include "support/npy.h"

#include <math.h>

enum { MOST_ROWS = 9, COUNT = 1500 };

static const char *const encoded_types[CC_ENCODINGS] = {"f32", "f64", "f16", "bf16", "e5m2", "e4m3"};

static void assert_sums_are_mpfrs(int encoding, const char *data, int row_count)
{
    const cc_type *type = cc_type_named(encoded_types[encoding]);
    const char *rows[MOST_ROWS];
    static char sums[COUNT * sizeof(double)];

    for (int row = 0; row < row_count; row++)
        rows[row] = data + (size_t)row * COUNT * type->size;
    cc_sum_rows(&cc_encodings[encoding], rows, (size_t)row_count, COUNT, sums);
    for (size_t i = 0; i < COUNT; i++) {
        const long double exact = (long double)cc_exact_sum(
            type->format, (cc_terms){data + i * type->size, COUNT * type->size, row_count});

        if (!cc_float_same(exact, cc_float_load(type->format, sums + i * type->size)))
            fail_msg("%s, %d rows, element %zu: %La, not %La", type->label.name, row_count, i,
                     cc_float_load(type->format, sums + i * type->size), exact);
    }
}

TEST(the_reproducible_sum_is_correctly_rounded)
{
    static char data[sizeof(double) * MOST_ROWS * COUNT];

    for (int encoding = 0; encoding < CC_ENCODINGS; encoding++) {
        for (int trial = 0; trial < 4 * (CC_SPECIAL + 1); trial++) {
            const int rows = (int[]){1, 2, 5, MOST_ROWS}[trial % 4];
            const cc_inputs inputs = inputs_of(cc_type_named(encoded_types[encoding]), cc_op_named("sum"),
                                               (cc_family)(trial / 4), rows);

            for (int row = 0; row < rows; row++)
                cc_inputs_fill(&inputs, row, 0, COUNT, data + (size_t)row * COUNT * inputs.type->size);
            assert_sums_are_mpfrs(encoding, data, rows);
        }
    }
}

/* A value, half its last place, a pair that cancels, and a speck that breaks the tie. */
TEST(a_speck_decides_a_tie)
{
    static char data[sizeof(double) * 5 * COUNT];
    uint64_t seed = 1;

    for (int encoding = 0; encoding < CC_ENCODINGS; encoding++) {
        const cc_float_format *format = cc_type_named(encoded_types[encoding])->format;

        for (size_t i = 0; i < COUNT; i++) {
            const uint64_t bits[] = {next_random(&seed), next_random(&seed)}, turn = next_random(&seed);
            const long double value = cc_float_load(format, &bits[0]), pair = cc_float_load(format, &bits[1]);
            const long double half = isnormal(value) ? ldexpl(1, ilogbl(value) - format->precision) : 0;
            const long double terms[] = {value, half, pair, -pair,
                                         ldexpl(half, -(int)(turn % 90)) * ((int)(turn >> 8 & 3) - 1)};

            for (size_t row = 0; row < 5; row++)
                cc_float_store(format, data + ((row + (turn >> 16)) % 5 * COUNT + i) * format->size,
                               terms[row]);
        }
        assert_sums_are_mpfrs(encoding, data, 5);
    }
}

static cc_tree random_tree(int ranks, uint64_t *seed)
{
    cc_tree parts[MOST_ROWS] = {0};

    for (int rank = 0; rank < ranks; rank++)
        cc_tree_push(&parts[rank], rank);
    for (int left = ranks; left > 1; left--) {
        const int high = 1 + (int)(next_random(seed) % (uint64_t)(left - 1)),
                  low = (int)(next_random(seed) % (uint64_t)high);

        for (size_t i = 0; i < parts[high].length; i++)
            cc_tree_push(&parts[low], parts[high].codes[i]);
        cc_tree_push(&parts[low], CC_COMBINE);
        cc_tree_free(&parts[high]);
        memmove(&parts[high], &parts[high + 1], (size_t)(left - high - 1) * sizeof *parts);
    }
    return parts[0];
}

TEST(any_tree_is_recovered_in_any_type)
{
    uint64_t seed = 1;

    for (int trial = 0; trial < 300; trial++) {
        const cc_rule rule = {.type = cc_type_named(encoded_types[trial % CC_ENCODINGS]),
                              .op = cc_op_named("sum")};
        const cc_float_format *format = rule.type->format;
        const int ranks = 2 + (int)(next_random(&seed) % (MOST_ROWS - 1));
        cc_tree tree = random_tree(ranks, &seed), found;
        int readings[MOST_ROWS * MOST_ROWS];
        char terms[MOST_ROWS][8];

        for (int high = 1; high < ranks; high++) {
            for (int low = 0; low < high; low++) {
                for (int rank = 0; rank < ranks; rank++)
                    cc_float_store(format, terms[rank],
                                   rank == low    ? cc_probe_huge(format)
                                   : rank == high ? -cc_probe_huge(format)
                                                  : cc_probe_unit(format));
                readings[cc_pair_number(low, high)] = cc_probe_reading(
                    format, ranks, cc_tree_replay(&tree, &rule, (cc_terms){terms[0], 8, ranks}, 1));
            }
        }
        assert_true(cc_tree_from_readings(ranks, readings, &found));
        assert_memory_equal(found.codes, tree.codes, tree.length * sizeof(int));
        cc_tree_free(&found);
        readings[0] = readings[0] == 2 ? 0 : 2;
        assert_false(cc_tree_from_readings(ranks, readings, &found));
        cc_tree_free(&tree);
    }
}

TEST(distances_are_in_steps_of_the_format)
{
    const float terms[] = {1, 0x1p-25F}, result = 1 + 0x1p-23F;
    cc_sum_error error;

    assert_true(cc_ulps_between(&cc_f32, 1 - 0x1p-24, 1 + 0x1p-23) == 2);
    assert_true(cc_ulps_between(&cc_f32, -0x1p-149, 0x1p-148) == 3);
    assert_true(cc_ulps_between(&cc_f64, -1, -4) == 0x1p53);
    assert_true(cc_measure_sum(&cc_f32, (cc_terms){(const char *)terms, sizeof *terms, 2}, &result, &error));
    assert_true(error.ulps == 0.75 && fabs(error.of_bound - 1.5) < 1e-6 && error.condition == 1);
}

TEST(a_numpy_header_reads_back_and_no_cut_of_it_does)
{
    cc_text file = {0};
    cc_error err;
    cc_array npy;

    cc_npy_write_header('f', 8, 2, &file);
    cc_text_append(&file, (double[]){1, 2}, 16);
    assert_int_equal(cc_npy_read(file.bytes, file.length, &npy, &err), CC_OK);
    assert_true(strcmp(npy.type, "f64") == 0 && npy.elements == 2 && npy.data == file.bytes + 128);
    for (size_t length = 0; length < file.length; length++)
        assert_int_equal(cc_npy_read(file.bytes, length, &npy, &err), CC_ERR_INPUT);
    cc_text_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reproducible_sum_is_correctly_rounded),
        cmocka_unit_test(a_speck_decides_a_tie),
        cmocka_unit_test(any_tree_is_recovered_in_any_type),
        cmocka_unit_test(distances_are_in_steps_of_the_format),
        cmocka_unit_test(a_numpy_header_reads_back_and_no_cut_of_it_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
