/* Tries a rule about sizes on fresh counts. The searches that found it take regular steps, which can keep in
 * time with a periodic bug, and they bisect as if there were only one threshold on each side. */
#include "harness/supervisor/bugs/size_probe.h"

#include "support/memory.h"

#include <math.h>

enum {
    INSIDE_COUNTS = 6,
    OUTSIDE_COUNTS = 3,
    COSTLY_COUNTS = 2,     /* where each takes a launch */
    CHEAP_ITEMS = 1 << 16, /* larger counts are tried only if the rule starts near them */
    REACH = 4,             /* a failure more than this factor beyond a threshold is taken for another bug */
};

/* How the fresh counts of one region came out. */
typedef struct {
    size_t failing, passing;
} tally;

static void add_result(tally *t, cc_variant_result result)
{
    t->failing += result == CC_VARIANT_FAILS;
    t->passing += result == CC_VARIANT_PASSES;
}

/* The golden ratio spreads these evenly over the logarithms from `low` to `high`, with no common step. */
static size_t fresh_count(size_t low, size_t high, size_t i)
{
    const double share = fmod((double)(i + 1) * 0.6180339887498949, 1);

    return (size_t)((double)low * pow((double)(high + 1) / (double)low, share));
}

/* Counts from `low` to `high` that have a failing remainder. */
static tally try_between(const cc_size_probe *m, size_t low, size_t high, size_t counts)
{
    tally t = {0};

    for (size_t i = 0; low && low <= high && i < counts; i++) {
        const size_t count = cc_fitting_count(m, fresh_count(low, high, i), true);

        if (!count || count > high)
            continue;

        const cc_variant_result result =
            m->sizes->is_irregular ? cc_probe_from(m, count, high + 1) : cc_probe_count(m, count);
        add_result(&t,
                   result == CC_VARIANT_PASSES && cc_passes_by_chance(m, count) ? CC_VARIANT_FAILS : result);
    }
    return t;
}

/* Does a count from `low` to `high` fail, though its remainder should spare it? */
static bool fails_at_other_remainder(const cc_size_probe *m, size_t low, size_t high, size_t counts)
{
    for (size_t i = 0; m->sizes->remainder && low && low <= high && i < counts; i++) {
        size_t count = fresh_count(low, high, INSIDE_COUNTS + i);

        while (count <= high && cc_has_failing_remainder(m->sizes, &m->base.c, count))
            count++;
        if (count <= high && cc_probe_count(m, count) == CC_VARIANT_FAILS)
            return true;
    }
    return false;
}

/* If the range from `low` to `high` is only the first of many, twice a count in it is likely in another. */
static bool fails_above(const cc_size_probe *m, size_t low, size_t high, size_t counts)
{
    const size_t passing = m->sizes->most.passing / cc_item_in(CC_IN_BYTES, &m->base.c);
    const size_t doubles[] = {low + high, 2 * low, 2 * high};

    for (size_t i = 0; i < cc_min_size(counts, CC_COUNT_OF(doubles)); i++) {
        const size_t count = cc_fitting_count(m, doubles[i], true);

        if (count > passing && cc_probe_count(m, count) == CC_VARIANT_FAILS)
            return true;
    }
    return try_between(m, passing + 1, cc_min_size(REACH * passing, passing + CHEAP_ITEMS), counts).failing;
}

void cc_check_size_rule(const cc_size_probe *m)
{
    cc_sizes *sizes = m->sizes;
    const size_t item = cc_item_in(CC_IN_BYTES, &m->base.c), low = cc_max_size(m->base.c.pattern.count, 1),
                 high = (sizes->most.exists ? sizes->most.failing : sizes->largest_bytes) / item,
                 top = cc_min_size(high, cc_max_size(CHEAP_ITEMS, REACH * low)),
                 below = sizes->least.exists ? sizes->least.passing / item : 0,
                 outside = cc_all_cost_launches(m->search) ? 1 : OUTSIDE_COUNTS;
    const bool is_costly = cc_failures_cost_launches(m->search);

    if (is_costly && !sizes->least.exists && !sizes->most.exists && !sizes->remainder)
        return;

    const tally inside = try_between(m, low + 1, top, is_costly ? COSTLY_COUNTS : INSIDE_COUNTS);
    const bool is_wrong_below = try_between(m, below / REACH + 1, below, outside).failing,
               is_wrong_above = sizes->most.exists && fails_above(m, low, high, outside);

    sizes->is_refuted =
        inside.passing || is_wrong_below || is_wrong_above || fails_at_other_remainder(m, low, top, outside);
    sizes->is_unchecked = !sizes->is_refuted && !cc_has_time(m->search);
    if (!sizes->is_refuted)
        return;
    /* Where the values decide, it is not the count that makes failures rare. */
    sizes->is_sparse |= !cc_has_drawn_inputs(&m->base.c) &&
                        (inside.passing >= inside.failing || is_wrong_above ||
                         sizes->remainder == CC_MULTIPLES || sizes->remainder == CC_REMAINDER_RANGE);
    sizes->is_irregular = true;
    sizes->remainder = CC_ANY_REMAINDER;
    sizes->most = (cc_threshold){0};
    if (is_wrong_below)
        sizes->least = (cc_threshold){0};
}
