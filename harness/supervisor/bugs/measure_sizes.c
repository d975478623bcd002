/* Finds the thresholds and the remainders at which the minimal case fails, and what they are counted in. */
#include "harness/supervisor/bugs/search.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

enum {
    SHORT_SCAN = 40,
    LONG_SCAN = 64,      /* once a count has passed */
    TOP_BYTES = 8 << 20, /* of the blocks of all ranks together, unless the first failure had more */
    OTHER_TYPES = 6,
};

typedef struct {
    cc_search *search;
    cc_sizes *sizes;
    cc_scenario_case base;
} measuring;

static size_t item_of(const cc_case *c)
{
    return cc_item_in(CC_IN_BYTES, c);
}

static cc_variant_result try_count(const measuring *m, size_t count)
{
    const cc_scenario_case variant = cc_resized(&m->base, m->base.c.pattern.size, count);
    const cc_variant_result result = cc_run_variant(m->search, &variant);

    if (result == CC_VARIANT_FAILS)
        m->sizes->largest_bytes = cc_max_size(m->sizes->largest_bytes, (size_t)cc_case_bytes(&variant.c));
    return result;
}

static size_t fitting(const measuring *m, size_t count, bool upwards)
{
    return cc_next_failing_remainder(m->sizes, &m->base.c, count, upwards);
}

/* Counts in a row. Bit i is for the first plus i. */
typedef struct {
    size_t first, length;
    cc_set failing, passing;
} scan;

static scan scan_counts(const measuring *m)
{
    const size_t short_scan = cc_failures_cost_launches(m->search)
                                  ? cc_min_size(SHORT_SCAN, 2 + (size_t)m->base.c.pattern.size)
                                  : SHORT_SCAN;
    const size_t long_scan = cc_all_cost_launches(m->search) ? 3 * short_scan : LONG_SCAN;
    scan s = {.first = m->base.c.pattern.count};

    for (; s.length < cc_min_size(s.passing ? long_scan : short_scan, LONG_SCAN); s.length++) {
        const cc_variant_result result = try_count(m, s.first + s.length);

        s.failing |= result == CC_VARIANT_FAILS ? CC_MEMBER(s.length) : 0;
        s.passing |= result == CC_VARIANT_PASSES ? CC_MEMBER(s.length) : 0;
    }
    return s;
}

/* If the first `length` results go by the remainder of this modulus, notes that. */
static bool take_period(cc_sizes *sizes, const scan *s, size_t length, size_t period)
{
    cc_set failing = 0, passing = 0;

    for (size_t i = 0; i < length; i++) {
        failing |= s->failing & CC_MEMBER(i) ? CC_MEMBER((s->first + i) % period) : 0;
        passing |= s->passing & CC_MEMBER(i) ? CC_MEMBER((s->first + i) % period) : 0;
    }
    if (failing & passing)
        return false;
    sizes->remainder = !passing       ? CC_ANY_REMAINDER
                       : passing == 1 ? CC_NO_MULTIPLES
                       : failing == 1 ? CC_MULTIPLES
                                      : CC_SOME_REMAINDERS;
    sizes->modulus_unit = CC_IN_ITEMS;
    sizes->modulus = period;
    sizes->remainders = ~passing;
    return true;
}

static bool is_among_multiples(const measuring *m, size_t count, size_t modulus)
{
    return try_count(m, count + modulus) == CC_VARIANT_FAILS &&
           try_count(m, count + 2 * modulus) == CC_VARIANT_FAILS;
}

/* The count fails, and none soon after it. */
static void find_large_modulus(const measuring *m, size_t count)
{
    size_t modulus = count;

    if (!is_among_multiples(m, count, modulus))
        return;
    for (size_t factor = 2; factor < LONG_SCAN; factor++)
        while (modulus % factor == 0 && modulus / factor >= LONG_SCAN / 2 &&
               is_among_multiples(m, count, modulus / factor))
            modulus /= factor;
    m->sizes->remainder = CC_MULTIPLES;
    m->sizes->modulus = modulus;
}

/* The failures may end within the scan, so the passes after the last can go by no remainder. */
static void find_remainders(const measuring *m)
{
    const scan s = scan_counts(m);
    const size_t to_last_failure = s.failing ? 64 - (size_t)__builtin_clzll(s.failing) : 0;

    for (size_t period = 1; 2 * period <= s.length; period++)
        if (take_period(m->sizes, &s, s.length, period))
            return;
    for (size_t period = 1; period == 1 || 2 * period <= to_last_failure; period++) {
        if (s.length - to_last_failure > period && take_period(m->sizes, &s, to_last_failure, period)) {
            if (to_last_failure == 1 && s.first >= LONG_SCAN / 2)
                find_large_modulus(m, s.first);
            return;
        }
    }
    m->sizes->is_irregular = true;
}

/* A lone count can pass for a reason of its own, so the next one must pass too. */
static cc_variant_result try_from(const measuring *m, size_t count, size_t end)
{
    cc_variant_result result = try_count(m, count);

    for (int more = m->sizes->is_irregular ? 4 : 1; more && result == CC_VARIANT_PASSES; more--) {
        count = fitting(m, count + 1, true);
        if (count && count < end && try_count(m, count) == CC_VARIANT_FAILS)
            result = CC_VARIANT_FAILS;
    }
    return result;
}

/* Narrows the gap between a count that fails and one that does not, on either side of it. */
static cc_threshold bisect(const measuring *m, size_t failing, size_t passing, cc_size_unit unit)
{
    const bool is_upper = passing > failing;

    while (cc_has_time(m->search)) {
        const size_t low = cc_min_size(failing, passing), high = cc_max_size(failing, passing);
        size_t next = fitting(m, (low + high) / 2, true);

        if (next <= low || next >= high)
            next = fitting(m, (low + high) / 2, false);
        if (next <= low || next >= high)
            break;

        const cc_variant_result result = is_upper ? try_from(m, next, high) : try_count(m, next);
        if (result == CC_VARIANT_IS_UNJUDGED)
            break;
        *(result == CC_VARIANT_FAILS ? &failing : &passing) = next;
    }

    const uint64_t item = cc_item_in(unit, &m->base.c);
    return (cc_threshold){passing > 0, .unit = unit, .failing = failing * item, .passing = passing * item};
}

/* Each id has inputs of its own, so these make the same call with other values. */
static bool passes_by_chance(const measuring *m, size_t count)
{
    for (unsigned draw = 1; draw < 4 && cc_has_drawn_inputs(&m->base.c); draw++) {
        measuring other = *m;

        other.base.c.once ^= draw & 1;
        other.base.c.misaligned ^= draw >> 1;
        if (try_count(&other, count) == CC_VARIANT_FAILS)
            return true;
    }
    return false;
}

static void find_least(measuring *m)
{
    const size_t count = m->base.c.pattern.count, below = count ? fitting(m, count - 1, false) : 0;

    if (!below)
        return;

    /* Shrinking has mostly found it. */
    const cc_variant_result result = try_count(m, below);
    if (result == CC_VARIANT_IS_UNJUDGED || result == CC_VARIANT_IS_INVALID)
        return;
    if (result == CC_VARIANT_PASSES && passes_by_chance(m, below)) {
        m->sizes->is_irregular = true;
        return;
    }
    m->sizes->least = bisect(m, count, result == CC_VARIANT_FAILS ? 0 : below, CC_IN_BYTES);
    m->base.c.pattern.count = m->sizes->least.failing / item_of(&m->base.c);
}

static void find_most(const measuring *m)
{
    const size_t top = cc_max_size((size_t)cc_json_get_integer(m->search->original, CC_KEY_BYTES),
                                   TOP_BYTES / (size_t)m->base.c.pattern.size) /
                       item_of(&m->base.c);
    const size_t factor = cc_failures_cost_launches(m->search) ? 32 : 2;
    size_t failing = m->base.c.pattern.count;

    for (size_t count = failing; count < top && cc_has_time(m->search);) {
        count = fitting(m, cc_min_size(top, factor * count + 1), true);

        const cc_variant_result result = count ? try_from(m, count, SIZE_MAX) : CC_VARIANT_IS_INVALID;
        if (result == CC_VARIANT_PASSES)
            m->sizes->most = bisect(m, failing, count, CC_IN_BYTES);
        if (result == CC_VARIANT_PASSES || !count)
            return;
        failing = result == CC_VARIANT_FAILS ? count : failing;
    }
}

static bool passes_within_range(const measuring *m, size_t count)
{
    cc_case c = m->base.c;

    return cc_choose_count(m->sizes, &c, count) && c.pattern.count == count &&
           try_count(m, count) == CC_VARIANT_PASSES;
}

/* A bug in the last piece of a message spares the multiples of the piece, which is mostly a power of two. */
static void find_spared_multiples(const measuring *m)
{
    const size_t count = m->base.c.pattern.count;
    size_t round = 1 << 14, modulus = LONG_SCAN / 2;

    while (round <= count)
        round *= 2;
    while (m->sizes->most.exists && round * item_of(&m->base.c) > m->sizes->most.failing)
        round /= 2;
    if (m->sizes->remainder || m->sizes->is_irregular || round < modulus || !passes_within_range(m, round))
        return;
    while (modulus < round && !passes_within_range(m, ((count / modulus + 1) | 1) * modulus))
        modulus *= 2;
    m->sizes->remainder = CC_NO_MULTIPLES;
    m->sizes->modulus = modulus;
}

/* Do the failing remainders of another case go by `rival`, where that differs from what is believed? */
static bool has_remainders_of(const measuring *other, const cc_sizes *rival, size_t from)
{
    cc_case c = other->base.c;
    cc_sizes range = *rival;
    int failures = 0, differences = 0;

    range.remainder = CC_ANY_REMAINDER;
    for (size_t count = from; count < from + 4 * rival->modulus + LONG_SCAN && (differences < 2 || !failures);
         count++) {
        const bool fails = cc_has_failing_remainder(rival, &c, count),
                   differs = fails != cc_has_failing_remainder(other->sizes, &c, count);

        if (!(differs && differences < 2) && !(fails && !failures))
            continue;
        if (!cc_choose_count(&range, &c, count) || c.pattern.count != count)
            continue;
        if (try_count(other, count) != (fails ? CC_VARIANT_FAILS : CC_VARIANT_PASSES))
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
static bool has_threshold(const measuring *other, const cc_threshold *t, size_t *failing, size_t *passing)
{
    const uint64_t item = cc_item_in(t->unit, &other->base.c);
    const bool is_upper = t->passing > t->failing;

    *failing = fitting(other, (t->failing + (is_upper ? 0 : item - 1)) / item, !is_upper);
    *passing = fitting(other, (t->passing + (is_upper ? item - 1 : 0)) / item, is_upper);
    return *failing && (!*passing || try_count(other, *passing) == CC_VARIANT_PASSES) &&
           try_count(other, *failing) == CC_VARIANT_FAILS;
}

/* Returns whether the threshold, counted in this unit, holds for the other case. That can also narrow it. */
static bool take_unit(const measuring *m, const measuring *other, cc_threshold *t, cc_size_unit unit)
{
    const uint64_t old = cc_item_in(t->unit, &m->base.c), new = cc_item_in(unit, &m->base.c);
    const cc_threshold rival = {true, .unit = unit, .failing = t->failing * new / old,
                                .passing = t->passing *new / old};
    size_t failing, passing;

    if (!has_threshold(other, &rival, &failing, &passing))
        return false;
    *t = passing && cc_item_in(unit, &other->base.c) < new ? bisect(other, failing, passing, unit) : rival;
    return true;
}

static void compare_with_other_items(const measuring *m, cc_threshold *thresholds[2])
{
    static const char *const types[OTHER_TYPES] = {"i8", "i16", "f64", "f32", "i64", "i32"};
    const size_t item = item_of(&m->base.c), count = m->base.c.pattern.count;
    bool is_settled[2] = {!thresholds[0]->exists, !thresholds[1]->exists};

    /* Last comes a longer item of the same type, for a bug that needs that type. */
    for (size_t i = 0; i <= OTHER_TYPES && (!is_settled[0] || !is_settled[1] || has_simple_modulus(m->sizes));
         i++) {
        measuring other = *m;
        cc_sizes in_bytes = *m->sizes;

        if (!(i < OTHER_TYPES ? cc_vary(m->search->space, &other.base, CC_PARAMETER_TYPE,
                                        cc_type_index(cc_type_named(types[i])), NULL)
                              : cc_vary(m->search->space, &other.base, CC_PARAMETER_DATATYPE, 1, NULL)) ||
            item_of(&other.base.c) == item)
            continue;
        in_bytes.modulus_unit = CC_IN_BYTES;
        in_bytes.modulus *= item;
        if (has_simple_modulus(m->sizes) && item % item_of(&other.base.c) == 0 &&
            has_remainders_of(&other, &in_bytes, count * item / item_of(&other.base.c)))
            *m->sizes = in_bytes;
        for (size_t k = 0; k < 2; k++)
            is_settled[k] = is_settled[k] || take_unit(m, &other, thresholds[k], CC_IN_BYTES) ||
                            take_unit(m, &other, thresholds[k], CC_IN_ITEMS);
    }
}

/* One item can already be over a threshold that shorter items have. */
static void find_least_within_item(const measuring *m)
{
    const size_t item = item_of(&m->base.c);
    measuring other = *m;

    if (!m->sizes->least.exists && !m->sizes->remainder && !m->sizes->is_irregular && item > 1 &&
        m->base.c.pattern.count == 1 &&
        cc_vary(m->search->space, &other.base, CC_PARAMETER_TYPE, cc_type_index(cc_type_named("i8")), NULL) &&
        try_count(&other, 1) == CC_VARIANT_PASSES &&
        try_count(&other, item / item_of(&other.base.c)) == CC_VARIANT_FAILS)
        m->sizes->least = bisect(&other, item / item_of(&other.base.c), 1, CC_IN_BYTES);
}

/* `ranks` also fail. */
static void compare_with_more_ranks(const measuring *m, cc_threshold *thresholds[2], int ranks,
                                    bool has_last_root)
{
    measuring other = *m;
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
            thresholds[k]->moves_with_ranks = passing && try_count(&other, passing) == CC_VARIANT_FAILS;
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

void cc_measure_sizes(cc_search *search, cc_trigger *trigger)
{
    cc_sizes *sizes = &trigger->sizes;
    cc_threshold *thresholds[] = {&sizes->least, &sizes->most};
    measuring m = {search, sizes, trigger->minimal};
    const size_t count = m.base.c.pattern.count;

    if (!cc_has_variable(&m.base, CC_PARAMETER_SIZE) || search->space->fixed & CC_MEMBER(CC_PARAMETER_SIZE) ||
        try_count(&m, count + 1) <= CC_VARIANT_IS_UNJUDGED)
        return;

    const cc_variant_result zero = count ? try_count(&m, 0) : CC_VARIANT_FAILS;
    sizes->is_measured = true;
    sizes->zero_fails = zero == CC_VARIANT_FAILS;
    sizes->zero_passes = zero == CC_VARIANT_PASSES;
    find_remainders(&m);
    find_least(&m);
    find_most(&m);
    find_spared_multiples(&m);
    if (other_ranks(trigger))
        compare_with_more_ranks(&m, thresholds, other_ranks(trigger),
                                cc_root_condition_of(trigger) == CC_LAST_ROOT);
    if (count && sizes->least.unit != CC_IN_TOTAL_BYTES && sizes->most.unit != CC_IN_TOTAL_BYTES)
        compare_with_other_items(&m, thresholds);
    find_least_within_item(&m);
    trigger->minimal.c.pattern.count = m.base.c.pattern.count;
}
