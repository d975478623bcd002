#include "harness/supervisor/bugs/size_probe.h"

#include "support/memory.h"

/* They lie well apart, so that one is likely to be past any threshold that other items have. */
static void note_example(cc_failing_counts *examples, size_t count)
{
    if (examples->count < CC_COUNT_OF(examples->at) && 2 * count > 3 * examples->at[examples->count - 1])
        examples->at[examples->count++] = count;
}

cc_variant_result cc_probe_count(const cc_size_probe *m, size_t count)
{
    const cc_scenario_case variant = cc_resized(&m->base, m->base.c.pattern.size, count);
    const cc_variant_result result = cc_run_variant(m->search, &variant);

    if (result != CC_VARIANT_FAILS)
        return result;
    m->sizes->largest_bytes = cc_max_size(m->sizes->largest_bytes, (size_t)cc_case_bytes(&variant.c));
    if (cc_is_like_examples(m->sizes, &variant.c))
        note_example(&m->sizes->examples, count);
    return result;
}

bool cc_passes_by_chance(const cc_size_probe *m, size_t count)
{
    for (unsigned draw = 1; draw < 4 && cc_has_drawn_inputs(&m->base.c); draw++) {
        cc_size_probe other = *m;

        other.base.c.once ^= draw & 1;
        other.base.c.misaligned ^= draw >> 1;
        if (cc_probe_count(&other, count) == CC_VARIANT_FAILS)
            return true;
    }
    return false;
}

size_t cc_fitting_count(const cc_size_probe *m, size_t count, bool upwards)
{
    return cc_next_failing_remainder(m->sizes, &m->base.c, count, upwards);
}

cc_variant_result cc_probe_from(const cc_size_probe *m, size_t count, size_t end)
{
    cc_variant_result result = cc_probe_count(m, count);

    for (int more = m->sizes->is_irregular ? 4 : 1; more && result == CC_VARIANT_PASSES; more--) {
        count = cc_fitting_count(m, count + 1, true);
        if (count && count < end && cc_probe_count(m, count) == CC_VARIANT_FAILS)
            result = CC_VARIANT_FAILS;
    }
    return result;
}

cc_threshold cc_bisect_counts(const cc_size_probe *m, size_t failing, size_t passing, cc_size_unit unit)
{
    const bool is_upper = passing > failing;

    while (cc_has_time(m->search)) {
        const size_t low = cc_min_size(failing, passing), high = cc_max_size(failing, passing);
        size_t next = cc_fitting_count(m, (low + high) / 2, true);

        if (next <= low || next >= high)
            next = cc_fitting_count(m, (low + high) / 2, false);
        if (next <= low || next >= high)
            break;

        const cc_variant_result result = is_upper ? cc_probe_from(m, next, high) : cc_probe_count(m, next);
        if (result == CC_VARIANT_IS_UNJUDGED)
            break;
        *(result == CC_VARIANT_FAILS ? &failing : &passing) = next;
    }

    const uint64_t item = cc_item_in(unit, &m->base.c);
    return (cc_threshold){passing > 0, .unit = unit, .failing = failing * item, .passing = passing * item};
}
