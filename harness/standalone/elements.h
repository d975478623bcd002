/* harness/standalone/elements.h - a call's elements and their arithmetic, as C.
 *
 * A float that C lacks is stored as its bits, and reduced as a `float`. The arguments that are text are
 * expressions. Local. */
#ifndef CC_HARNESS_STANDALONE_ELEMENTS_H
#define CC_HARNESS_STANDALONE_ELEMENTS_H

#include "harness/standalone/source.h"
#include "oracles/model/placement.h"

/* Are its values those of a format that is stored as bits? If they are only moved, they count as integers. */
bool cc_is_encoded(const cc_pattern *p);

const char *cc_stored_type(cc_source *source, const cc_pattern *p);
const char *cc_value_type(cc_source *source, const cc_pattern *p);

/* From one of those types to the other. */
const char *cc_decoded(cc_source *source, const cc_pattern *p, const char *stored);
const char *cc_encoded(cc_source *source, const cc_pattern *p, const char *value);

/* Of a complex value: the real part, or the imaginary one. */
const char *cc_complex_part(cc_source *source, const cc_type *type, const char *value, bool is_imaginary);

/* One step of the reduction. An average or a pre-multiplied sum combines as a sum. */
const char *cc_combined(cc_source *source, const cc_pattern *p, const char *left, const char *right);

/* A condition on two values that are no NaN. */
const char *cc_differ(cc_source *source, const cc_pattern *p, const char *left, const char *right);

/* For printf. */
const char *cc_print_format(const cc_pattern *p);
const char *cc_print_arguments(cc_source *source, const cc_pattern *p, const char *value);

/* A constant of the stored type; and one for a float's value. */
const char *cc_stored_constant(cc_source *source, const cc_pattern *p, const void *element);
const char *cc_float_constant(cc_source *source, const cc_float_format *format, const void *bits);

/* Where element `i` of a block lies, in elements from the block's address. */
const char *cc_place_of_element(cc_source *source, const cc_datatype *datatype);

/* As `collcheck list shapes` has it. */
const char *cc_shape_name(const cc_datatype *datatype);

#endif
