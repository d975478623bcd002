/* harness/supervisor/bugs/measure.h - what the parts of cc_measure_trigger share. Local. */
#ifndef CC_HARNESS_SUPERVISOR_BUGS_MEASURE_H
#define CC_HARNESS_SUPERVISOR_BUGS_MEASURE_H

#include "harness/supervisor/bugs/search.h"

/* With so many, every layout and topology moves data, and the last rank is not the second. */
enum { CC_ROOMY_RANKS = 3 };

static inline bool cc_is_judged(const cc_levels_seen *seen, size_t level)
{
    return cc_numbers_have(seen->failing, level) || cc_numbers_have(seen->passing, level);
}

static inline cc_variant_result cc_more_telling(cc_variant_result a, cc_variant_result b)
{
    return a == CC_VARIANT_FAILS || (a > b && b != CC_VARIANT_FAILS) ? a : b;
}

static inline void cc_mask_level(cc_levels_seen *seen, size_t level)
{
    cc_numbers_add(&seen->passing, level);
    cc_numbers_add(&seen->masked, level);
}

/* A simpler level at which another bug shows is one that this bug was not seen at. */
static inline void cc_note_level(cc_levels_seen *seen, size_t level, cc_variant_result result,
                                 bool is_simpler)
{
    if (result == CC_VARIANT_FAILS)
        cc_numbers_add(&seen->failing, level);
    else if (result == CC_VARIANT_PASSES)
        cc_numbers_add(&seen->passing, level);
    else if (result == CC_VARIANT_FAILS_OTHERWISE && is_simpler)
        cc_mask_level(seen, level);
    else
        seen->untried += result != CC_VARIANT_IS_INVALID;
}

/* If `is_quick`, only up to two ranks more than the minimal case has. */
void cc_measure_ranks(cc_search *search, cc_trigger *trigger, bool is_quick);

/* If few counts fail, other numbers of ranks may fail at other counts, so they are not known to pass. */
void cc_drop_doubtful_ranks(cc_trigger *trigger);

/* These need the ranks, and the sizes need the roots too. */
void cc_measure_roots(cc_search *search, cc_trigger *trigger);
void cc_measure_sizes(cc_search *search, cc_trigger *trigger);

/* The fewest that fail from `least` up; or else the most that fail. */
int cc_failing_ranks(const cc_trigger *trigger, int least);

#endif
