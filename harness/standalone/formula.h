/* harness/standalone/formula.h - small whole inputs, whose reduction is exact in any order.
 *
 * They differ between ranks and places as far as the type allows. Local. */
#ifndef CC_HARNESS_STANDALONE_FORMULA_H
#define CC_HARNESS_STANDALONE_FORMULA_H

#include "harness/standalone/elements.h"

/* Returns the name of a function of a rank and an index, which gives a value. */
const char *cc_input_function(cc_source *source, const cc_pattern *p);

/* False where a library may round even these, as it scales them. */
bool cc_formula_is_exact(const cc_pattern *p);

#endif
