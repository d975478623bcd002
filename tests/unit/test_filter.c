/* The filter settles only what MPFR rules alike, also at the edges of each bound, and settles nearly all. */
#include "tests/unit/reduce.h"

#include "oracles/fast/filter.h"
#include "oracles/reference/sum_range.h"

#include <math.h>

enum { COUNT = 61 };

typedef struct {
    cc_rule rule;
    cc_filter filter;
    bool searched;
    const cc_kernels *twin;
    uint64_t *seed, first;
    char results[COUNT * CC_LARGEST_ELEMENT];
} trial;

static char *result_at(trial *t, size_t element)
{
    return t->results + element * t->rule.type->size;
}

static cc_ruling ruling_on(trial *t, size_t element, cc_expectation *expected)
{
    return cc_rule_element_at(&t->rule, cc_filter_column(&t->filter, element), t->searched ? 0 : SIZE_MAX,
                              result_at(t, element), expected);
}

static void complain(trial *t, const char *what, size_t element)
{
    const cc_inputs *inputs = t->filter.inputs;
    cc_text text = {0};

    for (int i = 0; i <= inputs->contributors; i++) {
        cc_text_add(&text, i < inputs->contributors ? " " : " -> ");
        cc_element_describe_bits(inputs->type,
                                 i < inputs->contributors ? cc_term(cc_filter_column(&t->filter, element), i)
                                                          : result_at(t, element),
                                 &text);
    }
    fail_msg("%s: %s %s, family %d, %s kernels, exact %d, saturates %d, searched %d:%s", what,
             inputs->type->label.name, inputs->op->label.name, inputs->family, t->twin->name, t->rule.exact,
             t->rule.saturates, t->searched, cc_text_string(&text));
}

static void compare_rulings(trial *t, cc_filter *filter, size_t first, const cc_ruling *rulings)
{
    size_t unjudged = 0, next = 0, last_unjudged = first;

    filter->kernels = cc_filter_kernels_for(t->twin);

    const size_t undecided_count =
        cc_filter_results(filter, &t->rule, result_at(t, first), t->searched, &unjudged);
    for (size_t i = first; i < first + filter->count; i++) {
        if (next < undecided_count && first + filter->undecided[next] == i) {
            next++;
        } else if (rulings[i] == CC_WRONG) {
            complain(t, "the filter accepts a wrong result", i);
        } else if (rulings[i] != CC_RIGHT) {
            unjudged--;
            last_unjudged = i;
        }
    }
    if (unjudged || next != undecided_count)
        complain(t, "the filter counts other elements as unjudged", last_unjudged);
}

/* The whole block with every instruction set. Then each element alone, as some kernels settle all or none. */
static void hold_to_the_rules(trial *t)
{
    cc_ruling rulings[COUNT];
    cc_filter single;

    cc_type_clear_padding(t->rule.type, t->results, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        rulings[i] = ruling_on(t, i, &(cc_expectation){0});
    for (size_t twin = 0; twin < cc_kernels_count(); twin++) {
        t->twin = cc_kernels_at(twin);
        compare_rulings(t, &t->filter, 0, rulings);
    }
    cc_filter_init(&single, t->filter.inputs, t->filter.terms.count, 1);
    for (size_t i = 0; t->filter.terms.count <= 4 && i < COUNT; i++) {
        t->twin = cc_kernels_at(i % cc_kernels_count());
        cc_filter_load(&single, cc_peer_run(0, t->filter.terms.count), t->first + i, 1);
        compare_rulings(t, &single, i, rulings);
    }
    cc_filter_free(&single);
}

static void reduce_all(trial *t)
{
    for (size_t i = 0; i < COUNT; i++) {
        cc_expectation expected;

        reduce_somehow(&t->rule, cc_filter_column(&t->filter, i), t->seed, result_at(t, i));
        if (t->rule.exact) {
            ruling_on(t, i, &expected);
            memcpy(result_at(t, i), expected.value, t->rule.type->size);
        }
    }
}

/* A few last places, and now and then the sign or any other bit. */
static void nudge(trial *t, unsigned char *scalar)
{
    const size_t size = t->rule.type->format ? t->rule.type->format->value_size : t->rule.type->size;
    const uint64_t chance = next_random(t->seed);

    scalar[0] += (unsigned char)(chance % 5 - 2);
    if (chance >> 8 & 7)
        return;
    if (chance >> 11 & 1)
        scalar[size - 1] ^= 0x80;
    else
        scalar[(chance >> 16) % size] ^= (unsigned char)(1 << (chance >> 12 & 7));
}

/* Onto either end of what the rules allow, from where a nudge takes it to both sides. */
static void move_to_edge(trial *t, size_t element)
{
    const cc_float_format *format = t->rule.type->format;
    const bool up = next_random(t->seed) & 1;
    cc_expectation expected;

    ruling_on(t, element, &expected);
    memcpy(result_at(t, element), expected.value, t->rule.type->size);
    if (expected.has_range)
        cc_float_store(format, result_at(t, element), up ? expected.range.most : expected.range.least);
    else if (isfinite(expected.bound))
        cc_real_store(format, result_at(t, element),
                      cc_real_load(format, expected.value) + (up ? expected.bound : -expected.bound));
}

static void spoil_all(trial *t)
{
    const cc_type *type = t->rule.type;

    for (size_t i = 0; i < COUNT; i++) {
        const uint64_t chance = next_random(t->seed);
        const size_t part = type->group == CC_COMPLEX ? chance >> 8 & 1 : 0;

        if (chance % 8 == 0)
            memcpy(result_at(t, i),
                   cc_term(cc_filter_column(&t->filter, i), (int)(chance >> 40) % t->filter.terms.count),
                   type->size);
        else if (type->group & (CC_FLOAT | CC_COMPLEX) && chance % 8 < 6)
            move_to_edge(t, i);
        nudge(t, (unsigned char *)result_at(t, i) + part * type->scalar_size);
    }
}

static void start(trial *t, const cc_inputs *inputs, bool exact, bool saturates, uint64_t *seed)
{
    *t = (trial){.rule = {inputs->type, inputs->op, exact, saturates, {0}},
                 .seed = seed,
                 .first = next_random(seed) % 1000};
    cc_filter_init(&t->filter, inputs, inputs->contributors, COUNT);
    cc_filter_load(&t->filter, cc_peer_run(0, inputs->contributors), t->first, COUNT);
    reduce_all(t);
}

static void try_edges(const cc_inputs *inputs, uint64_t *seed)
{
    const cc_float_format *format = inputs->type->format;
    trial t;

    start(&t, inputs, next_random(seed) % 4 == 0, format && format->size == 1 && next_random(seed) % 2, seed);
    t.searched = format && inputs->contributors <= 8 && cc_searched_elements(format, inputs->contributors) &&
                 next_random(seed) % 3 == 0;
    hold_to_the_rules(&t);
    spoil_all(&t);
    hold_to_the_rules(&t);
    cc_filter_free(&t.filter);
}

typedef void examination(const cc_inputs *inputs, uint64_t *seed);

static void for_every_reduction(examination *examine)
{
#ifdef __SANITIZE_ADDRESS__
    enum { THOROUGH_ROUNDS = 8 };
#else
    enum { THOROUGH_ROUNDS = 40 };
#endif
    const int rounds = getenv("COLLCHECK_THOROUGH") ? THOROUGH_ROUNDS : 1;
    uint64_t seed = 0;

    for (int round = 0; round < rounds; round++) {
        for (size_t t = 0; t < cc_types.count; t++) {
            for (size_t o = 0; o < cc_ops.count; o++) {
                cc_inputs inputs = inputs_of(cc_type_at(t), cc_op_at(o), CC_RANDOM, 1);

                inputs.step = (uint32_t)round;
                if (cc_op_applies(inputs.op, inputs.type))
                    examine(&inputs, &seed);
            }
        }
    }
}

static void try_families(const cc_inputs *given, uint64_t *seed)
{
    static const int contributors[] = {1, 2, 3, 4, 7, 16};
    cc_inputs inputs = *given;

    for (inputs.family = 0; inputs.family < CC_GENERATED_FAMILY_COUNT; inputs.family++) {
        for (size_t i = 0;
             cc_family_applies(inputs.family, inputs.type, inputs.op) && i < CC_COUNT_OF(contributors); i++) {
            inputs.contributors = contributors[i];
            try_edges(&inputs, seed);
        }
    }
}

TEST(the_filter_agrees_with_the_rules_on_every_family)
{
    for_every_reduction(try_families);
}

/* Terms of few bits or all, near the ends of the range, near their roots, or anywhere; some are not regular.
 */
static long double awkward_value(const cc_inputs *inputs, uint64_t shared, uint64_t own)
{
    const cc_float_format *format = inputs->type->format;
    const int top = ilogbl(format->largest), bottom = format->min_exponent, n = inputs->contributors;
    const int centres[] = {0,
                           0,
                           top,
                           top - 2,
                           bottom,
                           bottom - format->precision + 1,
                           top / n,
                           bottom / n,
                           (bottom - format->precision) / n,
                           bottom + (int)(own >> 40) % (top - bottom)};
    const int spreads[] = {1, 2, 4, format->precision + 3};
    const int bit_counts[] = {1, 2, format->precision / n + 1, format->precision / 2 + 1, format->precision};
    const int bits = bit_counts[(shared >> 16) % CC_COUNT_OF(bit_counts)];
    const int exponent = centres[shared % CC_COUNT_OF(centres)] + (int)(own >> 8 & 1) -
                         (int)(own >> 16 & 0xFF) % spreads[shared >> 8 & 3];
    const uint64_t pattern = own >> 1 & 3 ? cc_mix(own, 0) : own >> 3 & 1 ? UINT64_MAX : 0;
    const long double rare[] = {0, 0, 1, INFINITY, NAN, format->largest, cc_float_tiniest(format)};
    const long double magnitude =
        (own >> 32 & 0xFF) < (shared >> 32 & 1 ? 64 : 4)
            ? rare[(own >> 48) % CC_COUNT_OF(rare)]
            : ldexpl((long double)((pattern | UINT64_C(1) << 63) >> (64 - (bits < 64 ? bits : 64))),
                     exponent - bits + 1);

    return own & 1 ? -magnitude : magnitude;
}

static void awkward_floats(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const cc_type *type = inputs->type;
    const size_t parts = cc_type_scalars(type);

    for (size_t i = 0; i < count * parts; i++) {
        uint64_t shared = cc_mix(inputs->data_set, first + i / parts);
        const uint64_t own = cc_mix(shared, (uint64_t)contributor * parts + i % parts);
        long double value = awkward_value(inputs, shared, own);

        /* Where a complex product is judged, with whole numbers in half of the elements. */
        if (parts == 2 && inputs->op->arithmetic == CC_PROD && isnormal(value) && own % 64) {
            value = ldexpl(value, (int)(own >> 56) % 18 - 9 - ilogbl(value));
            value = shared >> 63 ? rintl(value) : value;
        }
        cc_float_store(type->format, (char *)out + i * type->scalar_size, value);
    }
}

/* Contributors come in pairs whose magnitudes are a few last places apart, and whose signs differ. */
static void cancelling_floats(const cc_inputs *inputs, int contributor, uint64_t first, size_t count,
                              void *out)
{
    const cc_float_format *format = inputs->type->format;

    awkward_floats(inputs, contributor / 2, first, count, out);
    for (size_t i = 0; contributor % 2 && i < count * cc_type_scalars(inputs->type); i++) {
        char *scalar = (char *)out + i * format->size;
        const long double value = cc_float_load(format, scalar);
        const int binade =
            isnormal(value) && ilogbl(value) > format->min_exponent ? ilogbl(value) : format->min_exponent;
        const uint64_t chance = cc_mix(inputs->data_set, first * cc_type_scalars(inputs->type) + i);

        cc_float_store(format, scalar, ldexpl((int)(chance % 9) - 4, binade - format->precision) - value);
    }
}

static void any_bits(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    cc_inputs moved = *inputs;

    moved.op = NULL;
    moved.source = NULL;
    cc_inputs_fill(&moved, contributor, first, count, out);
}

static void try_other_data(const cc_inputs *given, uint64_t *seed)
{
    static const int contributors[] = {1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8, 13, MOST_TERMS};
    const bool has_floats = given->type->group & (CC_FLOAT | CC_COMPLEX);
    cc_inputs inputs = *given;

    for (size_t i = 0; i < CC_COUNT_OF(contributors); i += has_floats ? 1 : 4) {
        inputs.contributors = contributors[i];
        inputs.data_set = next_random(seed);
        inputs.source = has_floats && i != 3 ? awkward_floats : any_bits;
        try_edges(&inputs, seed);
        inputs.source = cancelling_floats;
        if (has_floats && cc_arithmetic_adds(inputs.op->arithmetic) && inputs.contributors <= 4)
            try_edges(&inputs, seed);
    }
}

TEST(the_filter_agrees_with_the_rules_on_awkward_values)
{
    for_every_reduction(try_other_data);
}

/* What the filter of binary128 is for. */
static bool is_ordinary(const cc_inputs *inputs, bool exact)
{
    const cc_arithmetic arithmetic = inputs->op->arithmetic;

    return (arithmetic == CC_SUM || arithmetic == CC_MIN || arithmetic == CC_MAX) &&
           (inputs->family == CC_WITNESS ||
            (!exact && (inputs->family == CC_RANDOM || inputs->family == CC_GRADIENT)));
}

static void count_undecided(const cc_inputs *given, uint64_t *seed)
{
    static const int contributors[] = {1, 2, 3, 4, 8, 11};
    cc_inputs inputs = *given;

    for (inputs.family = 0; inputs.family < CC_GENERATED_FAMILY_COUNT; inputs.family++) {
        if (!cc_family_applies(inputs.family, inputs.type, inputs.op) ||
            (inputs.type->format == &cc_long_double && LDBL_MANT_DIG != 64))
            continue;
        /* Exact, saturating and searched, a bit each. */
        for (int mode = 0; mode < (!inputs.type->format ? 1 : inputs.type->size > 1 ? 2 : 8); mode++) {
            const bool exact = mode & 1;
            size_t undecided_count = 0;

            if (inputs.type->format == &cc_f128 && !is_ordinary(&inputs, exact))
                continue;
            for (size_t i = 0; i < CC_COUNT_OF(contributors); i++) {
                trial t;

                inputs.contributors = contributors[i];
                start(&t, &inputs, exact, mode & 2, seed);
                t.searched = mode & 4 && inputs.contributors <= 8;
                undecided_count += cc_filter_results(&t.filter, &t.rule, t.results, t.searched, &(size_t){0});
                cc_filter_free(&t.filter);
            }
            /* These are ties that take more than two doubles to see, or that overflow. */
            const bool has_hard_ties =
                exact && (inputs.family == CC_OVERFLOW ||
                          (inputs.family == CC_CANCELLING && inputs.type->scalar_size >= 8));

            const bool saturates_infinities =
                mode & 2 && inputs.family == CC_SPECIAL && inputs.type->format->has_infinity;

            if (undecided_count > CC_COUNT_OF(contributors) * COUNT /
                                      (has_hard_ties          ? 2
                                       : saturates_infinities ? 6
                                                              : 30))
                fail_msg("%s %s, family %d, mode %d: %zu are undecided", inputs.type->label.name,
                         inputs.op->label.name, inputs.family, mode, undecided_count);
        }
    }
}

TEST(the_filter_settles_nearly_every_right_result)
{
    for_every_reduction(count_undecided);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_filter_agrees_with_the_rules_on_every_family),
        cmocka_unit_test(the_filter_agrees_with_the_rules_on_awkward_values),
        cmocka_unit_test(the_filter_settles_nearly_every_right_result),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
