/* oracles/inputs/inputs.h - what each contributor puts into a call.
 *
 * An element is a pure function of seed, data set, step, contributor and index, so any rank can rebuild
 * any other rank's. Padding is zero. All functions are Local. */
#ifndef CC_ORACLES_INPUTS_INPUTS_H
#define CC_ORACLES_INPUTS_INPUTS_H

#include "oracles/inputs/families.h"
#include "oracles/inputs/kernels.h"
#include "oracles/inputs/recipe.h"

/* The step before the first: what the buffers hold while a persistent call is created. */
#define CC_CREATION_STEP UINT32_MAX

typedef struct cc_inputs cc_inputs;

typedef void cc_input_source(const cc_inputs *inputs, int contributor, uint64_t first, size_t count,
                             void *out);

struct cc_inputs {
    const cc_type *type;
    const cc_op *op; /* NULL for data that is only moved */
    cc_family family;
    int contributors;
    uint64_t seed, data_set;
    uint32_t step;
    const cc_kernels *kernels;
    cc_input_source *source; /* NULL for the family's generator */
    const void *source_data;
};

/* Can a recipe stand for these inputs? It can for moved numbers, and for most sums of real floats. */
bool cc_has_recipes(const cc_inputs *inputs);

/* For the epoch that holds element `index`. */
cc_element_recipe cc_recipe_of(const cc_inputs *inputs, int contributor, uint64_t index);

cc_plain_type cc_plain_type_of(const cc_type *type);

/* Writes elements first .. first + count - 1 of one contributor, densely, at any alignment. */
void cc_inputs_fill(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out);

/* For a source: copies the first of `count` elements over the others. */
void cc_repeat_first_element(const cc_type *type, void *elements, size_t count);

/* Starts zeroed, and serves one cc_inputs that does not change. */
typedef struct {
    cc_input_run run;
    int contributor;
    uint64_t next;
} cc_input_cursor;

/* The same, but quicker where it goes on from where the cursor's last fill ended. */
void cc_inputs_fill_next(cc_input_cursor *cursor, const cc_inputs *inputs, int contributor, uint64_t first,
                         size_t count, void *out);

#endif
