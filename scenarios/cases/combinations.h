/* scenarios/cases/combinations.h - which combinations of some parameters' levels have been covered. Local. */
#ifndef CC_SCENARIOS_CASES_COMBINATIONS_H
#define CC_SCENARIOS_CASES_COMBINATIONS_H

#include "scenarios/cases/search.h"

/* Parameters that are crossed, with a bit for each combination of their levels, valid or not. */
typedef struct {
    cc_set parameters;
    size_t count; /* of combinations */
    uint64_t *covered;
    int width;
    struct {
        cc_parameter_row parameter;
        size_t stride;
    } axes[CC_PARAMETER_COUNT];
} cc_crossing;

/* Starts with only `space` set, which is not empty; ends with cc_combinations_free. */
typedef struct {
    const cc_sweep_space *space;
    cc_crossing *at;
    size_t count, capacity;
    bool is_too_large; /* a crossing was left out, as no run could have that many cases */
} cc_combinations;

/* Adds a crossing of those among `parameters` that have several levels. */
void cc_cross(cc_combinations *combinations, cc_set parameters);

/* Adds a crossing for every `strength` of the parameters that have several levels, or one of all if they are
 * fewer. Below strength 1, it takes one case to cover that. */
void cc_cross_any(cc_combinations *combinations, int strength);

void cc_combinations_free(cc_combinations *combinations);

/* Notes all that a complete draft covers, and returns how many combinations of those are new. */
size_t cc_cover(cc_combinations *combinations, const cc_draft *draft);

static inline size_t cc_combination_of(const cc_crossing *crossing, const cc_draft *draft)
{
    size_t combination = 0;

    for (int i = 0; i < crossing->width; i++)
        combination += draft->at[crossing->axes[i].parameter] * crossing->axes[i].stride;
    return combination;
}

static inline bool cc_is_covered(const cc_crossing *crossing, size_t combination)
{
    return crossing->covered[combination / 64] >> combination % 64 & 1;
}

/* Gives the draft the levels of that combination. */
void cc_take_combination(const cc_sweep_space *space, const cc_crossing *crossing, size_t combination,
                         cc_draft *draft);

/* How many combinations some case in the space can cover: in all, and in the crossing that has most. */
typedef struct {
    size_t total, most;
} cc_valid_count;

cc_valid_count cc_count_valid(const cc_combinations *combinations);

#endif
