#include "harness/supervisor/explore/mutate.h"

#include "oracles/model/hash.h"
#include "scenarios/cases/rungs.h"
#include "support/memory.h"

#include <math.h>

/* Threads and other placements need other jobs, and the long idioms take seconds. */
static cc_set quick_idioms(void)
{
    cc_set idioms = 0;

    for (cc_idiom idiom = 0; idiom < CC_IDIOM_COUNT; idiom++)
        idioms |= cc_idiom_is_long(idiom) || idiom == CC_THREADS ? 0 : CC_MEMBER(idiom);
    return idioms;
}

void cc_mutator_init(cc_mutator *mutator, const cc_selection *selection, const cc_capabilities *capabilities)
{
    *mutator = (cc_mutator){.key = selection->settings->seed};
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        mutator->spaces[collective] = cc_sweep_space_of(selection, capabilities, collective, quick_idioms());
        cc_keep_levels(&mutator->spaces[collective], CC_PARAMETER_PLACEMENT, CC_MEMBER(CC_PACKED));
    }
}

void cc_mutator_free(cc_mutator *mutator)
{
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        cc_sweep_space_free(&mutator->spaces[collective]);
}

size_t cc_random(cc_mutator *mutator, size_t bound)
{
    return cc_mix(mutator->key, mutator->draws++) % bound;
}

static const cc_sweep_space *space_of(const cc_mutator *mutator, const cc_case *c)
{
    return &mutator->spaces[c->pattern.collective];
}

static bool has_listed_levels(cc_parameter_row parameter)
{
    return parameter != CC_PARAMETER_COLLECTIVE && parameter != CC_PARAMETER_NP &&
           parameter != CC_PARAMETER_ROOT && parameter != CC_PARAMETER_SIZE;
}

static uint32_t index_of(const cc_sweep_space *space, const cc_case *c, cc_parameter_row parameter)
{
    const size_t level = cc_level_of(&space->numbering, c, parameter);
    uint32_t index = 0;

    while (index < space->levels[parameter].count && space->levels[parameter].at[index] != level)
        index++;
    return index;
}

static bool can_take(const cc_sweep_space *space, cc_draft *draft, cc_parameter_row parameter, uint32_t index)
{
    if (index >= space->levels[parameter].count)
        return false;
    cc_draft_set(space, draft, parameter, index);
    return !cc_draft_conflict(space, draft, parameter);
}

static void conform_root(const cc_sweep_space *space, cc_case *c)
{
    if (!cc_is_rooted(c->pattern.collective))
        return;
    if (space->capabilities->only_size)
        c->pattern.root = space->capabilities->only_root;
    else if (c->pattern.root >= cc_smallest_comm(c))
        c->pattern.root = cc_smallest_comm(c) - 1;
}

/* `chosen` gets the index `choice`, and no other. */
static bool conform(const cc_sweep_space *space, cc_case *c, cc_parameter_row chosen, uint32_t choice)
{
    cc_draft draft = {.c = *c};

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++) {
        if (parameter == CC_PARAMETER_ROOT)
            conform_root(space, &draft.c);
        if (!has_listed_levels(parameter))
            continue;

        bool fits =
            can_take(space, &draft, parameter, parameter == chosen ? choice : index_of(space, c, parameter));
        for (uint32_t index = 0; !fits && parameter != chosen && index < space->levels[parameter].count;
             index++)
            fits = can_take(space, &draft, parameter, index);
        if (!fits)
            return false;
    }
    *c = draft.c;
    return true;
}

bool cc_conform(const cc_mutator *mutator, cc_case *c)
{
    return conform(space_of(mutator, c), c, CC_PARAMETER_COUNT, 0);
}

size_t cc_choice_count(const cc_mutator *mutator, const cc_case *c, cc_parameter_row parameter)
{
    if (parameter == CC_PARAMETER_ROOT)
        return cc_is_rooted(c->pattern.collective) ? (size_t)cc_smallest_comm(c) : 0;
    return has_listed_levels(parameter) ? space_of(mutator, c)->levels[parameter].count : 0;
}

bool cc_take_choice(const cc_mutator *mutator, cc_case *c, cc_parameter_row parameter, size_t choice)
{
    if (parameter == CC_PARAMETER_ROOT)
        c->pattern.root = (int)choice;
    return conform(space_of(mutator, c), c, parameter, (uint32_t)choice);
}

bool cc_plainest_case(const cc_mutator *mutator, cc_collective collective, int processes, cc_case *c)
{
    enum { USUAL_COUNT = 101 };
    const cc_sweep_space *space = &mutator->spaces[collective];
    const cc_numbers named = space->selection->counts;

    if (cc_sweep_space_is_empty(space))
        return false;
    *c = cc_first_draft(space).c;
    c->pattern.size = processes;
    cc_set_level(&cc_whole_space, c, CC_PARAMETER_SIZE, named.count ? named.at[0] : USUAL_COUNT);

    /* The first op need not apply to any type that the user named. */
    for (size_t op = 0; op < space->levels[CC_PARAMETER_OP].count; op++)
        if (cc_take_choice(mutator, c, CC_PARAMETER_OP, op))
            return true;
    return false;
}

size_t cc_largest_count(const cc_mutator *mutator, const cc_case *c)
{
    const cc_selection *selection = space_of(mutator, c)->selection;

    if (!cc_has_parameter(c, CC_PARAMETER_SIZE))
        return 0;
    return cc_top_of_ladder(selection->largest, c->pattern.size) / cc_rung_item_bytes(&c->pattern);
}

bool cc_is_allowed(const cc_mutator *mutator, const cc_case *c)
{
    const cc_selection *selection = space_of(mutator, c)->selection;
    const bool has_named_counts = selection->counts.count && cc_has_parameter(c, CC_PARAMETER_SIZE);

    return (has_named_counts ? cc_numbers_have(selection->counts, c->pattern.count)
                             : c->pattern.count <= cc_largest_count(mutator, c)) &&
           !cc_case_flaw(c) && !cc_excludes_case(&selection->without, c);
}

static double size_of_item(const cc_case *c, cc_measure measure)
{
    const double bytes = (double)cc_item_bytes(&c->pattern), ranks = cc_smallest_comm(c);

    return measure == CC_SAME_ITEMS   ? 1
           : measure == CC_SAME_BYTES ? bytes
           : measure == CC_SAME_TOTAL ? bytes * ranks
                                      : bytes / ranks;
}

size_t cc_count_like(const cc_case *c, const cc_case *model, cc_measure measure, int side)
{
    const double rounding_error = 1e-6, count = (double)model->pattern.count * size_of_item(model, measure) /
                                                size_of_item(c, measure);

    if (!cc_has_parameter(c, CC_PARAMETER_SIZE) || !isfinite(count))
        return 0;
    return (size_t)(side > 0 ? ceil(count - rounding_error) : floor(count + rounding_error));
}

void cc_mutate_values(cc_mutator *mutator, cc_case *c, int changes)
{
    enum { USUAL_CHOICES = 5 };

    for (int draws = 0; changes && draws < 8 * CC_PARAMETER_COUNT; draws++) {
        /* Types and ops have the most values, and fast paths are written for them. */
        const cc_parameter_row parameter = cc_random(mutator, 4)   ? cc_random(mutator, CC_PARAMETER_COUNT)
                                           : cc_random(mutator, 2) ? CC_PARAMETER_TYPE
                                                                   : CC_PARAMETER_OP;
        const size_t choices = cc_choice_count(mutator, c, parameter);

        /* The plainest come first, and most code is for those. */
        if (choices > 1)
            changes -= cc_take_choice(
                mutator, c, parameter,
                cc_random(mutator, cc_random(mutator, 2) ? choices : cc_min_size(choices, USUAL_CHOICES)));
    }
}

static size_t moved(cc_mutator *mutator, size_t count, size_t step)
{
    return step <= count && cc_random(mutator, 2) ? count - step : count + step;
}

/* Each doubling is as likely as another, but the large ones cost most, so the top is drawn too. */
static size_t any_count(cc_mutator *mutator, const cc_case *c)
{
    const size_t most = cc_largest_count(mutator, c) >> cc_random(mutator, 12);

    return most ? cc_draw_count((cc_count_range){1, most}, cc_random(mutator, SIZE_MAX)) : 0;
}

void cc_mutate_count(cc_mutator *mutator, cc_case *c, size_t stride)
{
    /* A library's header takes up to so much of a message. */
    enum { HEADER_BYTES = 128 };
    const cc_numbers named = space_of(mutator, c)->selection->counts;
    const size_t count = c->pattern.count, ranks = (size_t)c->pattern.size;
    const size_t counts[] = {
        moved(mutator, count, 1 + cc_random(mutator, 3)),
        moved(mutator, count, 1 + cc_random(mutator, ranks + HEADER_BYTES / cc_item_bytes(&c->pattern))),
        moved(mutator, count, stride * (1 + cc_random(mutator, 16))),
        moved(mutator, count, stride * cc_random(mutator, 1 + count / stride / 2)),
        count - count % ranks + ranks * cc_random(mutator, 2),
        count * (2 + cc_random(mutator, 3)),
        any_count(mutator, c),
        any_count(mutator, c)};

    cc_set_level(&cc_whole_space, c, CC_PARAMETER_SIZE,
                 named.count ? named.at[cc_random(mutator, named.count)]
                             : counts[cc_random(mutator, CC_COUNT_OF(counts))]);
}
