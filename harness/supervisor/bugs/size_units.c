/* Tells bytes from items and from the bytes of all ranks, by cases in which they differ. */
#include "harness/supervisor/bugs/size_probe.h"

enum { OTHER_TYPES = 6, SPARE_COUNTS = 64 };

/* Do the failing remainders of another case go by `rival`, where that differs from what is believed? */
static bool has_remainders_of(const cc_size_probe *other, const cc_sizes *rival, size_t from)
{
    cc_case c = other->base.c;
    cc_sizes range = *rival;
    int failures = 0, differences = 0;

    range.remainder = CC_ANY_REMAINDER;
    for (size_t count = from;
         count < from + 4 * rival->modulus + SPARE_COUNTS && (differences < 2 || !failures); count++) {
        const bool fails = cc_has_failing_remainder(rival, &c, count),
                   differs = fails != cc_has_failing_remainder(other->sizes, &c, count);

        if (!(differs && differences < 2) && !(fails && !failures))
            continue;
        if (!cc_choose_count(&range, &c, count) || c.pattern.count != count)
            continue;
        if (cc_probe_count(other, count) != (fails ? CC_VARIANT_FAILS : CC_VARIANT_PASSES))
            return false;
        failures += fails;
        differences += differs;
    }
    return failures && differences;
}

static bool has_simple_modulus(const cc_sizes *sizes)
{
    return (sizes->remainder == CC_MULTIPLES || sizes->remainder == CC_NO_MULTIPLES) && sizes->modulus &&
           sizes->modulus_unit == CC_IN_ITEMS;
}

/* The counts of another case that lie on the two sides of the threshold. */
static bool has_threshold(const cc_size_probe *other, const cc_threshold *t, size_t *failing, size_t *passing)
{
    const uint64_t item = cc_item_in(t->unit, &other->base.c);
    const bool is_upper = t->passing > t->failing;

    *failing = cc_fitting_count(other, (t->failing + (is_upper ? 0 : item - 1)) / item, !is_upper);
    *passing = cc_fitting_count(other, (t->passing + (is_upper ? item - 1 : 0)) / item, is_upper);
    return *failing && (!*passing || cc_probe_count(other, *passing) == CC_VARIANT_PASSES) &&
           cc_probe_count(other, *failing) == CC_VARIANT_FAILS;
}

/* Returns whether the threshold, counted in this unit, holds for the other case. That can also narrow it. */
static bool take_unit(const cc_size_probe *m, const cc_size_probe *other, cc_threshold *t, cc_size_unit unit)
{
    const uint64_t old = cc_item_in(t->unit, &m->base.c), new = cc_item_in(unit, &m->base.c);
    const cc_threshold rival = {true, .unit = unit, .failing = t->failing * new / old,
                                .passing = t->passing *new / old};
    size_t failing, passing;

    if (!has_threshold(other, &rival, &failing, &passing))
        return false;
    *t = passing && cc_item_in(unit, &other->base.c) < new ? cc_bisect_counts(other, failing, passing, unit)
                                                           : rival;
    return true;
}

static void compare_with_other_items(const cc_size_probe *m, cc_threshold *thresholds[2])
{
    static const char *const types[OTHER_TYPES] = {"i8", "i16", "f64", "f32", "i64", "i32"};
    const size_t item = cc_item_in(CC_IN_BYTES, &m->base.c), count = m->base.c.pattern.count;
    bool is_settled[2] = {!thresholds[0]->exists, !thresholds[1]->exists};

    /* Last comes a longer item of the same type, for a bug that needs that type. */
    for (size_t i = 0; i <= OTHER_TYPES && (!is_settled[0] || !is_settled[1] || has_simple_modulus(m->sizes));
         i++) {
        cc_size_probe other = *m;
        cc_sizes in_bytes = *m->sizes;

        if (!(i < OTHER_TYPES ? cc_vary(m->search->space, &other.base, CC_PARAMETER_TYPE,
                                        cc_type_index(cc_type_named(types[i])), NULL)
                              : cc_vary(m->search->space, &other.base, CC_PARAMETER_DATATYPE, 1, NULL)) ||
            cc_item_in(CC_IN_BYTES, &other.base.c) == item)
            continue;
        in_bytes.modulus_unit = CC_IN_BYTES;
        in_bytes.modulus *= item;
        if (has_simple_modulus(m->sizes) && item % cc_item_in(CC_IN_BYTES, &other.base.c) == 0 &&
            has_remainders_of(&other, &in_bytes, count * item / cc_item_in(CC_IN_BYTES, &other.base.c)))
            *m->sizes = in_bytes;
        for (size_t k = 0; k < 2; k++)
            is_settled[k] = is_settled[k] || take_unit(m, &other, thresholds[k], CC_IN_BYTES) ||
                            take_unit(m, &other, thresholds[k], CC_IN_ITEMS);
    }
}

/* One item can already be over a threshold that shorter items have. */
static void find_least_within_item(const cc_size_probe *m)
{
    const size_t item = cc_item_in(CC_IN_BYTES, &m->base.c);
    cc_size_probe other = *m;

    if (!m->sizes->least.exists && !m->sizes->remainder && !m->sizes->is_irregular && item > 1 &&
        m->base.c.pattern.count == 1 &&
        cc_vary(m->search->space, &other.base, CC_PARAMETER_TYPE, cc_type_index(cc_type_named("i8")), NULL) &&
        cc_probe_count(&other, 1) == CC_VARIANT_PASSES &&
        cc_probe_count(&other, item / cc_item_in(CC_IN_BYTES, &other.base.c)) == CC_VARIANT_FAILS)
        m->sizes->least =
            cc_bisect_counts(&other, item / cc_item_in(CC_IN_BYTES, &other.base.c), 1, CC_IN_BYTES);
}

/* `ranks` also fail. */
static void compare_with_more_ranks(const cc_size_probe *m, cc_threshold *thresholds[2], int ranks,
                                    bool has_last_root)
{
    cc_size_probe other = *m;
    cc_sizes by_ranks = *m->sizes;

    other.base = cc_resized(&m->base, ranks, m->base.c.pattern.count);
    if (has_last_root)
        other.base.c.pattern.root = cc_smallest_comm(&other.base.c) - 1;
    by_ranks.modulus = 0;
    if (has_simple_modulus(m->sizes) && m->sizes->modulus == (uint64_t)cc_smallest_comm(&m->base.c) &&
        has_remainders_of(&other, &by_ranks, m->base.c.pattern.count))
        *m->sizes = by_ranks;
    for (size_t k = 0; k < 2; k++) {
        size_t failing, passing;

        if (thresholds[k]->exists && !has_threshold(&other, thresholds[k], &failing, &passing) &&
            !take_unit(m, &other, thresholds[k], CC_IN_TOTAL_BYTES))
            thresholds[k]->moves_with_ranks = passing && cc_probe_count(&other, passing) == CC_VARIANT_FAILS;
    }
}

/* An odd number tells most from the powers of two. 0 if no other is known to fail. */
static int other_ranks(const cc_trigger *trigger)
{
    const cc_numbers failing = trigger->seen[CC_PARAMETER_NP].failing;

    for (size_t i = 1; i < failing.count; i++)
        if (failing.at[i] % 2 && failing.at[i] > failing.at[0])
            return (int)failing.at[i];
    return failing.count > 1 ? (int)failing.at[1] : 0;
}

void cc_find_size_units(const cc_size_probe *m, const cc_trigger *trigger)
{
    cc_threshold *thresholds[] = {&m->sizes->least, &m->sizes->most};

    if (other_ranks(trigger))
        compare_with_more_ranks(m, thresholds, other_ranks(trigger),
                                cc_root_condition_of(trigger) == CC_LAST_ROOT);
    if (m->base.c.pattern.count && m->sizes->least.unit != CC_IN_TOTAL_BYTES &&
        m->sizes->most.unit != CC_IN_TOTAL_BYTES)
        compare_with_other_items(m, thresholds);
    find_least_within_item(m);
}
