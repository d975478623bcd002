/* Finds the thresholds and the remainders at which the minimal case fails. */
#include "harness/supervisor/bugs/measure.h"
#include "harness/supervisor/bugs/size_probe.h"

#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <math.h>

enum {
    SHORT_SCAN = 40,
    LONG_SCAN = 64,       /* once a count has passed */
    FAR_SCAN = 1024,      /* steps past a few counts that fail */
    FAR_SCAN_SECONDS = 2, /* or a tenth of the time that is left, if that is more */
    TOP_BYTES = 8 << 20,  /* of the blocks of all ranks together, unless the first failure had more */
};

/* Counts in a row. Bit i is for the first plus i. */
typedef struct {
    size_t first, length;
    cc_set failing, passing;
} scan;

static scan scan_counts(const cc_size_probe *m)
{
    const size_t short_scan = cc_failures_cost_launches(m->search)
                                  ? cc_min_size(SHORT_SCAN, 2 + (size_t)m->base.c.pattern.size)
                                  : SHORT_SCAN;
    const size_t long_scan = cc_all_cost_launches(m->search) ? 3 * short_scan : LONG_SCAN;
    scan s = {.first = m->base.c.pattern.count};

    for (; s.length < cc_min_size(s.passing ? long_scan : short_scan, LONG_SCAN); s.length++) {
        const cc_variant_result result = cc_probe_count(m, s.first + s.length);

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

/* Counts in a row that fail, with none soon after them. */
typedef struct {
    size_t first, length;
} streak;

static bool repeats(const cc_size_probe *m, streak s, size_t modulus)
{
    for (size_t first = s.first + modulus; first <= s.first + 2 * modulus; first += modulus)
        if (cc_probe_count(m, first) != CC_VARIANT_FAILS ||
            cc_probe_count(m, first + s.length - 1) != CC_VARIANT_FAILS)
            return false;
    return true;
}

/* By the next streak, if that is near enough to find by stepping. 0 if there is none. */
static size_t near_modulus(const cc_size_probe *m, streak s)
{
    const double end = cc_now() + fmax(FAR_SCAN_SECONDS, (m->search->end - cc_now()) / 10);

    for (size_t step = cc_max_size(LONG_SCAN / 2, 2 * s.length);
         step <= FAR_SCAN * s.length && cc_now() < end && cc_has_time(m->search); step += s.length) {
        if (cc_probe_count(m, s.first + step) != CC_VARIANT_FAILS)
            continue;
        for (size_t modulus = step; modulus + s.length > step; modulus--)
            if (repeats(m, s, modulus))
                return modulus;
        break;
    }
    return 0;
}

/* For a streak that has a multiple of the modulus in it. 0 if there is none. */
static size_t dividing_modulus(const cc_size_probe *m, streak s)
{
    const size_t least = cc_max_size(LONG_SCAN / 2, 2 * s.length);

    for (size_t modulus = cc_max_size(s.first, least); modulus < s.first + s.length; modulus++) {
        if (!repeats(m, s, modulus))
            continue;
        for (size_t factor = 2; factor < LONG_SCAN; factor++)
            while (modulus % factor == 0 && modulus / factor >= least && repeats(m, s, modulus / factor))
                modulus /= factor;
        return modulus;
    }
    return 0;
}

static void find_large_modulus(const cc_size_probe *m, streak s)
{
    const bool is_costly = cc_all_cost_launches(m->search);

    /* One that starts at 1 is a bug of small messages. */
    if (s.length > 1 && (s.first == 1 || is_costly))
        return;

    size_t modulus = dividing_modulus(m, s);
    if (!modulus && !is_costly)
        modulus = near_modulus(m, s);
    if (!modulus)
        return;
    m->sizes->remainder = s.length == 1 && s.first % modulus == 0 ? CC_MULTIPLES : CC_REMAINDER_RANGE;
    m->sizes->modulus_unit = CC_IN_ITEMS;
    m->sizes->modulus = modulus;
    m->sizes->first_remainder = s.first % modulus;
    m->sizes->remainder_count = s.length;
    /* Neighbours fail together where the count is divided, as among the ranks. */
    m->sizes->is_sparse = s.length > 1;
}

/* The failures may end within the scan, so the passes after the last can go by no remainder. */
static void find_remainders(const cc_size_probe *m)
{
    const scan s = scan_counts(m);
    const size_t to_last_failure = s.failing ? 64 - (size_t)__builtin_clzll(s.failing) : 0;

    for (size_t period = 1; 2 * period <= s.length; period++)
        if (take_period(m->sizes, &s, s.length, period))
            return;
    for (size_t period = 1; period == 1 || 2 * period <= to_last_failure; period++) {
        if (s.length - to_last_failure > period && take_period(m->sizes, &s, to_last_failure, period)) {
            if (period == 1 && to_last_failure && s.first)
                find_large_modulus(m, (streak){s.first, to_last_failure});
            return;
        }
    }
    m->sizes->is_irregular = true;
}

static void find_least(cc_size_probe *m)
{
    const size_t count = m->base.c.pattern.count, below = count ? cc_fitting_count(m, count - 1, false) : 0;

    if (!below)
        return;

    /* Shrinking has mostly found it. */
    const cc_variant_result result = cc_probe_count(m, below);
    if (result == CC_VARIANT_IS_UNJUDGED || result == CC_VARIANT_IS_INVALID)
        return;
    if (result == CC_VARIANT_PASSES && cc_passes_by_chance(m, below)) {
        m->sizes->is_irregular = true;
        return;
    }
    m->sizes->least = cc_bisect_counts(m, count, result == CC_VARIANT_FAILS ? 0 : below, CC_IN_BYTES);
    m->base.c.pattern.count = m->sizes->least.failing / cc_item_in(CC_IN_BYTES, &m->base.c);
}

static void find_most(const cc_size_probe *m)
{
    const size_t top = cc_max_size((size_t)cc_json_get_integer(m->search->original, CC_KEY_BYTES),
                                   TOP_BYTES / (size_t)m->base.c.pattern.size) /
                       cc_item_in(CC_IN_BYTES, &m->base.c);
    const size_t factor = cc_failures_cost_launches(m->search) ? 32 : 2;
    size_t failing = m->base.c.pattern.count;

    for (size_t count = failing; count < top && cc_has_time(m->search);) {
        count = cc_fitting_count(m, cc_min_size(top, factor * count + 1), true);

        const cc_variant_result result = count ? cc_probe_from(m, count, SIZE_MAX) : CC_VARIANT_IS_INVALID;
        if (result == CC_VARIANT_PASSES)
            m->sizes->most = cc_bisect_counts(m, failing, count, CC_IN_BYTES);
        if (result == CC_VARIANT_PASSES || !count)
            return;
        failing = result == CC_VARIANT_FAILS ? count : failing;
    }
}

static bool passes_within_range(const cc_size_probe *m, size_t count)
{
    cc_case c = m->base.c;

    return cc_choose_count(m->sizes, &c, count) && c.pattern.count == count &&
           cc_probe_count(m, count) == CC_VARIANT_PASSES;
}

/* A bug in the last piece of a message spares the multiples of the piece, which is mostly a power of two. */
static void find_spared_multiples(const cc_size_probe *m)
{
    const size_t count = m->base.c.pattern.count;
    size_t round = 1 << 14, modulus = LONG_SCAN / 2;

    while (round <= count)
        round *= 2;
    while (m->sizes->most.exists && round * cc_item_in(CC_IN_BYTES, &m->base.c) > m->sizes->most.failing)
        round /= 2;
    if (m->sizes->remainder || m->sizes->is_irregular || round < modulus || !passes_within_range(m, round))
        return;
    while (modulus < round && !passes_within_range(m, ((count / modulus + 1) | 1) * modulus))
        modulus *= 2;
    m->sizes->remainder = CC_NO_MULTIPLES;
    m->sizes->modulus = modulus;
}

void cc_measure_sizes(cc_search *search, cc_trigger *trigger)
{
    cc_sizes *sizes = &trigger->sizes;
    cc_size_probe m = {search, sizes, trigger->minimal};
    const size_t count = m.base.c.pattern.count;

    sizes->examples =
        (cc_failing_counts){{count}, 1, cc_item_in(CC_IN_BYTES, &m.base.c), cc_smallest_comm(&m.base.c)};
    if (!cc_has_variable(&m.base, CC_PARAMETER_SIZE) || search->space->fixed & CC_MEMBER(CC_PARAMETER_SIZE) ||
        cc_probe_count(&m, count + 1) <= CC_VARIANT_IS_UNJUDGED)
        return;

    const cc_variant_result zero = count ? cc_probe_count(&m, 0) : CC_VARIANT_FAILS;
    sizes->is_measured = true;
    sizes->zero_fails = zero == CC_VARIANT_FAILS;
    sizes->zero_passes = zero == CC_VARIANT_PASSES;
    find_remainders(&m);
    find_least(&m);
    find_most(&m);
    find_spared_multiples(&m);
    cc_check_size_rule(&m);
    if (sizes->is_sparse)
        sizes->least = sizes->most = (cc_threshold){0};
    else
        cc_find_size_units(&m, trigger);
    sizes->examples.at[0] = m.base.c.pattern.count;
    trigger->minimal.c.pattern.count = m.base.c.pattern.count;
}
