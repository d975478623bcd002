#include "scenarios/cases/combinations.h"

#include "support/map.h"
#include "support/memory.h"

#include <stdlib.h>

/* No crossing is less than an eighth valid. */
#define MOST_COMBINATIONS (8.0 * CC_MOST_CASES)

/* With no bits yet, and a count of 0 if it is too large. */
static cc_crossing crossing_of(const cc_sweep_space *space, cc_set parameters)
{
    cc_crossing crossing = {.parameters = parameters & cc_varied_parameters(space), .count = 1};

    for (cc_parameter_row parameter = CC_PARAMETER_COUNT; parameter--;) {
        const size_t levels = space->levels[parameter].count;

        if (!(crossing.parameters & CC_MEMBER(parameter)))
            continue;
        crossing.axes[crossing.width].parameter = parameter;
        crossing.axes[crossing.width++].stride = crossing.count;
        crossing.count =
            (double)crossing.count * (double)levels > MOST_COMBINATIONS ? 0 : crossing.count * levels;
    }
    return crossing;
}

void cc_cross(cc_combinations *combinations, cc_set parameters)
{
    cc_crossing crossing = crossing_of(combinations->space, parameters);

    combinations->is_too_large |= !crossing.count;
    if (combinations->is_too_large)
        return;
    crossing.covered = cc_alloc(crossing.count / 64 + 1, sizeof *crossing.covered);
    combinations->at =
        cc_reserve(combinations->at, &combinations->capacity, combinations->count + 1, sizeof crossing);
    combinations->at[combinations->count++] = crossing;
}

void cc_cross_any(cc_combinations *combinations, int strength)
{
    const cc_set varied = cc_varied_parameters(combinations->space);
    const int width = strength < 0                              ? 0
                      : __builtin_popcountll(varied) < strength ? __builtin_popcountll(varied)
                                                                : strength;
    cc_set some = 0;

    do {
        if (__builtin_popcountll(some) == width)
            cc_cross(combinations, some);
        some = (some - varied) & varied; /* the next subset */
    } while (some);
}

void cc_combinations_free(cc_combinations *combinations)
{
    for (size_t i = 0; i < combinations->count; i++)
        free(combinations->at[i].covered);
    free(combinations->at);
}

size_t cc_cover(cc_combinations *combinations, const cc_draft *draft)
{
    const cc_set ranks = CC_MEMBER(CC_PARAMETER_NP);
    const cc_set hiding[] = {cc_hiding_parameters(combinations->space, draft, 0),
                             cc_hiding_parameters(combinations->space, draft, ranks)};
    size_t added = 0;

    for (size_t i = 0; i < combinations->count; i++) {
        cc_crossing *crossing = &combinations->at[i];

        if (hiding[(crossing->parameters & ranks) != 0] & ~crossing->parameters)
            continue;

        const size_t combination = cc_combination_of(crossing, draft);
        added += !cc_is_covered(crossing, combination);
        crossing->covered[combination / 64] |= UINT64_C(1) << combination % 64;
    }
    return added;
}

void cc_take_combination(const cc_sweep_space *space, const cc_crossing *crossing, size_t combination,
                         cc_draft *draft)
{
    for (int i = crossing->width; i--; combination %= crossing->axes[i].stride)
        cc_draft_set(space, draft, crossing->axes[i].parameter,
                     (uint32_t)(combination / crossing->axes[i].stride));
}

/* The parameter, and all that constraints tie to it. */
static cc_set tied_to(const cc_sweep_space *space, cc_parameter_row parameter)
{
    const cc_set varied = cc_varied_parameters(space);
    cc_set tied = CC_MEMBER(parameter);

    for (cc_set before = 0; tied != before;) {
        before = tied;
        for (cc_parameter_row other = 0; other < CC_PARAMETER_COUNT; other++) {
            const cc_set constraint = (cc_constrained_by(space, other) | CC_MEMBER(other)) & varied;

            tied |= constraint & tied ? constraint : 0;
        }
    }
    return tied;
}

/* `known` has one more than the count of each set of parameters so far. */
static size_t count_by_search(const cc_sweep_space *space, cc_set parameters, cc_map *known)
{
    uint32_t *count = cc_map_at(known, parameters);

    if (!*count) {
        const cc_crossing crossing = crossing_of(space, parameters);
        cc_draft draft = cc_first_draft(space);

        *count = 1;
        for (size_t combination = 0; combination < crossing.count; combination++) {
            cc_take_combination(space, &crossing, combination, &draft);
            *count += cc_search_case(&(cc_search){.space = space, .given = parameters}, &draft);
        }
    }
    return *count - 1;
}

/* Parameters that no constraint ties together combine freely, so their counts multiply. */
cc_valid_count cc_count_valid(const cc_combinations *combinations)
{
    const cc_sweep_space *space = combinations->space;
    cc_set tied[CC_PARAMETER_COUNT];
    cc_map known = {0};
    cc_valid_count count = {0};

    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        tied[parameter] = tied_to(space, parameter);
    for (size_t i = 0; i < combinations->count; i++) {
        size_t product = count_by_search(space, 0, &known);

        for (cc_set left = combinations->at[i].parameters; left; left &= ~tied[__builtin_ctzll(left)])
            product *= count_by_search(space, left & tied[__builtin_ctzll(left)], &known);
        count.total += product;
        count.most = cc_max_size(count.most, product);
    }
    cc_map_free(&known);
    return count;
}
