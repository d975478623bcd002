/* harness/supervisor/explore/mutate.h - makes one case from another, within what the user has selected and
 * the library offers. Local. */
#ifndef CC_HARNESS_SUPERVISOR_EXPLORE_MUTATE_H
#define CC_HARNESS_SUPERVISOR_EXPLORE_MUTATE_H

#include "scenarios/cases/sweep_space.h"

typedef struct {
    cc_sweep_space spaces[CC_COLLECTIVE_COUNT];
    uint64_t key, draws;
} cc_mutator;

/* It borrows the selection and the capabilities. The caller ends with cc_mutator_free. */
void cc_mutator_init(cc_mutator *mutator, const cc_selection *selection, const cc_capabilities *capabilities);
void cc_mutator_free(cc_mutator *mutator);

/* Below `bound`, which is not 0. */
size_t cc_random(cc_mutator *mutator, size_t bound);

/* Replaces each value that is not in the space, or is at odds with an earlier one. False if none will do. */
bool cc_conform(const cc_mutator *mutator, cc_case *c);

/* How many values the parameter can take, if it is one that cc_take_choice varies; otherwise 0. */
size_t cc_choice_count(const cc_mutator *mutator, const cc_case *c, cc_parameter_row parameter);

/* Gives it one of them, and conforms the later parameters. False if the earlier ones rule it out. */
bool cc_take_choice(const cc_mutator *mutator, cc_case *c, cc_parameter_row parameter, size_t choice);

/* The plainest case of the space. False if it has none on so many ranks. */
bool cc_plainest_case(const cc_mutator *mutator, cc_collective collective, int processes, cc_case *c);

/* As far as the sweep's ladder goes. */
size_t cc_largest_count(const cc_mutator *mutator, const cc_case *c);

/* Is it valid, and is its count one that the options allow? */
bool cc_is_allowed(const cc_mutator *mutator, const cc_case *c);

/* What a threshold may go by: a block's items or bytes, the bytes of all ranks' blocks, or a rank's share of
 * one. */
typedef enum { CC_SAME_ITEMS, CC_SAME_BYTES, CC_SAME_TOTAL, CC_SAME_SHARE, CC_MEASURE_COUNT } cc_measure;

/* The count with which `c` has the size of `model`. It is rounded up if `side` is positive. */
size_t cc_count_like(const cc_case *c, const cc_case *model, cc_measure measure, int side);

/* Changes some values at random. The case may then be invalid. */
void cc_mutate_values(cc_mutator *mutator, cc_case *c, int changes);
void cc_mutate_count(cc_mutator *mutator, cc_case *c, size_t stride);

#endif
