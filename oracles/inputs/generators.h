/* oracles/inputs/generators.h - the generators behind inputs.h. For use inside oracles/inputs only. */
#ifndef CC_ORACLES_INPUTS_GENERATORS_H
#define CC_ORACLES_INPUTS_GENERATORS_H

#include "oracles/inputs/kernels.h"
#include "oracles/inputs/recipe.h"
#include "oracles/model/hash.h"

static inline void cc_generate_by_size(const cc_input_run *run, void *out)
{
    (run->type->scalar_size <= sizeof(uint32_t) ? run->kernels->draw->narrow : run->kernels->draw->wide)(run,
                                                                                                         out);
}

cc_float_recipe cc_float_recipe_of(const cc_input_run *run, const cc_float_format *format);

void cc_generate_floats(const cc_input_run *run, void *out);
void cc_generate_binary128(const cc_input_run *run, void *out);

#endif
