/* harness/standalone/tolerance.h - the results that a sample must not have, as C.
 *
 * A result that oracles/reference allows is never taken for wrong. Local. */
#ifndef CC_HARNESS_STANDALONE_TOLERANCE_H
#define CC_HARNESS_STANDALONE_TOLERANCE_H

#include "harness/standalone/sample.h"

typedef struct {
    const char *is_wrong; /* a condition; NULL if too many results are right for one */
    const char *expected; /* in words, with no '%' or '"' */
} cc_tolerance;

/* For a real float of up to 64 bits. Both are NaN if that must be the result. False if no range holds all
 * that is right. */
bool cc_allowed_range(const cc_outline *outline, const cc_sample *sample, double *least, double *most);

/* `value` is an expression for the result. */
cc_tolerance cc_tolerance_of(cc_source *source, const cc_outline *outline, const cc_sample *sample,
                             const char *value);

#endif
