/* Holds the rules' sum, and the tuned one of each instruction set, to the bits of a plain MPFR sum. */
#include "tests/unit/unit.h"

#include "oracles/fast/filter.h"
#include "oracles/reference/exact.h"

#include <math.h>

static const char *const float_types[] = {"e5m2", "e4m3", "bf16", "f16", "f32", "f64", "long_double"};

/* MPFR's own emulation of the format: its exponent range, then its subnormals. */
static long double plain_sum(const cc_float_format *format, cc_terms terms)
{
    const mpfr_exp_t usual_least = mpfr_get_emin();
    mpfr_t sum, term, rounded;

    mpfr_init2(sum, 2 * (format->precision - format->min_exponent) + 64);
    mpfr_init2(term, 64);
    mpfr_init2(rounded, format->precision);
    mpfr_set_ld(sum, cc_float_load(format, terms.first), MPFR_RNDN);
    for (int i = 1; i < terms.count; i++) {
        mpfr_set_ld(term, cc_float_load(format, cc_term(terms, i)), MPFR_RNDN);
        assert_int_equal(mpfr_add(sum, sum, term, MPFR_RNDN), 0);
    }

    int direction = mpfr_set(rounded, sum, MPFR_RNDN);
    mpfr_set_emin(format->min_exponent - format->precision + 2);
    mpfr_subnormalize(rounded, mpfr_check_range(rounded, direction, MPFR_RNDN), MPFR_RNDN);
    mpfr_set_emin(usual_least);

    long double value = mpfr_get_ld(rounded, MPFR_RNDN);
    mpfr_clears(sum, term, rounded, (mpfr_ptr)NULL);
    if (fabsl(value) > format->largest)
        return format->has_infinity ? copysignl(INFINITY, value) : NAN;
    return value;
}

typedef struct {
    size_t sums, asked_mpfr, subnormal, infinite, not_a_number, negative_zero;
} census;

static void compare_block(const cc_inputs *inputs, size_t count, census *seen)
{
    const cc_float_format *format = inputs->type->format;
    cc_filter filter;

    cc_filter_init(&filter, inputs, inputs->contributors, count);
    cc_filter_load(&filter, cc_peer_run(0, inputs->contributors), 0, cc_min_size(count, filter.capacity));

    char *sums = cc_alloc(filter.count, format->size);
    seen->asked_mpfr += cc_filter_exact_sums(&filter, sums);
    for (size_t i = 0; i < filter.count; i++) {
        const long double plain = plain_sum(format, cc_filter_column(&filter, i));
        const long double tuned = cc_float_load(format, sums + i * format->size);

        if (!cc_float_same(plain, tuned) ||
            !cc_float_same(plain, (long double)cc_exact_sum(format, cc_filter_column(&filter, i))))
            fail_msg("%s, %s kernels, family %d, %d terms, element %zu: %La, not %La", format->name,
                     inputs->kernels->name, inputs->family, inputs->contributors, i, tuned, plain);
        seen->sums++;
        seen->subnormal += plain != 0 && fabsl(plain) < ldexpl(1, format->min_exponent);
        seen->infinite += isinf(plain) != 0;
        seen->not_a_number += isnan(plain) != 0;
        seen->negative_zero += cc_float_same(plain, -0.0L);
    }
    free(sums);
    cc_filter_free(&filter);
}

TEST(every_family_sums_to_mpfrs_bits)
{
    for (size_t t = 0; t < CC_COUNT_OF(float_types); t++) {
        const cc_type *type = cc_type_named(float_types[t]);
        census seen = {0};

        for (cc_family family = CC_WITNESS; family <= CC_SPECIAL; family++) {
            for (int contributors = 1; contributors <= 17; contributors += 1 + contributors / 3) {
                cc_inputs inputs = inputs_of(type, cc_op_named("sum"), family, contributors);

                for (size_t k = 0; k < cc_kernels_count(); k++) {
                    inputs.kernels = cc_kernels_at(k);
                    compare_block(&inputs, type->format == &cc_long_double ? 41 : 301, &seen);
                }
            }
        }
        assert_true(seen.subnormal && seen.not_a_number && seen.negative_zero);
        assert_true(seen.infinite || !type->format->has_infinity);
        assert_true(type->format == &cc_long_double || seen.asked_mpfr < seen.sums / 5);
    }
}

/* A value, half its last place, and a nudge far below: a sum that is rounded twice gets these wrong. */
static void near_ties(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const cc_float_format *format = inputs->type->format;

    for (size_t i = 0; i < count; i++) {
        const uint64_t shared = cc_mix(inputs->step, first + i), own = cc_mix(shared, (uint64_t)contributor);
        const int range = 1 - format->min_exponent, top = (int)(shared % (uint64_t)range) + 1;
        const int below[] = {0, format->precision, format->precision + 1 + (int)(own >> 8 & 127),
                             2 * format->precision + (int)(own >> 8 & 63)};
        const int role = (int)((shared >> 32) + (uint64_t)contributor) & 3;
        const long double significand =
            role ? 1 : 2 - ldexpl((long double)(own >> 8 & 3) + 1, 1 - format->precision);

        cc_float_store(format, (char *)out + i * format->size,
                       (own & 1 ? -1 : 1) * ldexpl(significand, top - below[role]));
    }
}

static void any_bits(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)out + i * inputs->type->size,
               &(uint64_t){cc_mix(cc_mix(inputs->step, first + i), (uint64_t)contributor)},
               inputs->type->size);
}

TEST(ties_and_arbitrary_bits_sum_to_mpfrs_bits)
{
    for (size_t t = 0; t + 1 < CC_COUNT_OF(float_types); t++) {
        census seen = {0};

        for (uint32_t step = 0; step < 24; step++) {
            cc_inputs inputs =
                inputs_of(cc_type_named(float_types[t]), cc_op_named("sum"), CC_RANDOM, 2 + (int)step % 3);

            inputs.step = step;
            inputs.source = step < 16 ? near_ties : any_bits;
            inputs.kernels = cc_kernels_at(step % cc_kernels_count());
            compare_block(&inputs, 512, &seen);
        }
        assert_true(seen.asked_mpfr < seen.sums);
    }
}

TEST(small_formats_have_their_published_limits)
{
    assert_true(cc_float_load(&cc_e4m3, &(uint8_t){0x7E}) == 448 &&
                isnan(cc_float_load(&cc_e4m3, &(uint8_t){0x7F})));
    assert_true(cc_float_load(&cc_e5m2, &(uint8_t){0x7B}) == 57344 &&
                isinf(cc_float_load(&cc_e5m2, &(uint8_t){0x7C})));
    assert_true(cc_float_load(&cc_f16, &(uint16_t){0x7BFF}) == 65504 &&
                cc_float_tiniest(&cc_f16) == 0x1p-24L);
    assert_true(cc_float_load(&cc_bf16, &(uint16_t){0x3F81}) == 1 + 0x1p-7L);
    assert_true(cc_float_round(&cc_f16, 65519) == 65504 && isinf(cc_float_round(&cc_f16, 65520)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_sums_to_mpfrs_bits),
        cmocka_unit_test(ties_and_arbitrary_bits_sum_to_mpfrs_bits),
        cmocka_unit_test(small_formats_have_their_published_limits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
