/* scenarios/cases/sweep_space.h - the cases of one collective that the sweep chooses among: those that are
 * valid, that the user wants and that the library offers. Local. */
#ifndef CC_SCENARIOS_CASES_SWEEP_SPACE_H
#define CC_SCENARIOS_CASES_SWEEP_SPACE_H

#include "scenarios/cases/selection.h"
#include "scenarios/cases/size_classes.h"

typedef struct {
    const cc_selection *selection;
    const cc_capabilities *capabilities; /* or NULL */
    cc_collective collective;
    cc_space numbering; /* cc_whole_space, with the algorithms that are forced */

    /* The levels of each parameter, by that numbering, with the plainest first. Those of the
     * count are size classes, unless the user named counts. */
    cc_numbers levels[CC_PARAMETER_COUNT];
    enum { CC_ANY_BLOCKS, CC_SMALL_BLOCKS, CC_LARGE_BLOCKS } blocks; /* of the user's counts */
} cc_sweep_space;

/* A case that is being chosen: for each parameter an index into its levels, and the call that they make. */
typedef struct {
    uint32_t at[CC_PARAMETER_COUNT];
    cc_case c;
} cc_draft;

/* CC_EVERYTHING for a parameter whose levels do not depend on the library. */
cc_set cc_offered_levels(const cc_capabilities *capabilities, cc_collective collective,
                         cc_parameter_row parameter);

/* Its idioms are `idioms`, as far as they are wanted. The caller ends with cc_sweep_space_free. */
cc_sweep_space cc_sweep_space_of(const cc_selection *selection, const cc_capabilities *capabilities,
                                 cc_collective collective, cc_set idioms);
void cc_sweep_space_free(cc_sweep_space *space);

/* Drops the other levels of a parameter that has fewer than 64, if the collective has it. */
void cc_keep_levels(cc_sweep_space *space, cc_parameter_row parameter, cc_set kept);

/* The levels of such a parameter. */
cc_set cc_level_set(const cc_sweep_space *space, cc_parameter_row parameter);

/* Witness inputs hide lost precision and a changed order. So if the first type is wide enough for its bounds
 * to show a lost rank, this puts random inputs before them. */
void cc_prefer_random_inputs(cc_sweep_space *space);

/* Keeps the fewest ranks from 3 on, or else the most. Three already have an order and an odd one out, and
 * each further one costs time. */
void cc_keep_few_ranks(cc_sweep_space *space);

/* The index of that rank count. There is at least one. */
uint32_t cc_few_ranks(cc_numbers processes);

/* Has some parameter no level left? */
bool cc_sweep_space_is_empty(const cc_sweep_space *space);

/* The parameters that have several levels. */
cc_set cc_varied_parameters(const cc_sweep_space *space);

/* The earlier parameters that can rule a level of this one out. */
cc_set cc_constrained_by(const cc_sweep_space *space, cc_parameter_row parameter);

/* With every index at 0. The space is not empty. */
cc_draft cc_first_draft(const cc_sweep_space *space);

/* Sets an index, and the call's value. A count is left as it is. */
void cc_draft_set(const cc_sweep_space *space, cc_draft *draft, cc_parameter_row parameter, uint32_t index);

/* Does the parameter's level go with those of the earlier ones? Returns 0 if so; otherwise the parameters
 * that are at odds, itself included. */
cc_set cc_draft_conflict(const cc_sweep_space *space, const cc_draft *draft, cc_parameter_row parameter);

/* The counts that a draft with no conflict can have. */
cc_count_range cc_draft_counts(const cc_sweep_space *space, const cc_draft *draft);

/* The draft of a case; false if that is not in the space. */
bool cc_draft_of(const cc_sweep_space *space, const cc_case *c, cc_draft *draft);

#endif
