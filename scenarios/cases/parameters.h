/* scenarios/cases/parameters.h - the parameters of a call. space.h has their levels and constraints. */
#ifndef CC_SCENARIOS_CASES_PARAMETERS_H
#define CC_SCENARIOS_CASES_PARAMETERS_H

#include "scenarios/cases/case.h"

/* Rows of cc_parameters. A parameter's levels and constraints depend only on those in earlier rows, so cases
 * can be built, and dead ends found, one parameter at a time. */
typedef enum {
    CC_PARAMETER_COLLECTIVE,
    CC_PARAMETER_IDIOM,
    CC_PARAMETER_NP,
    CC_PARAMETER_ALGORITHM,
    CC_PARAMETER_SEGMENT,
    CC_PARAMETER_FORM,
    CC_PARAMETER_COMM,
    CC_PARAMETER_ROOT,
    CC_PARAMETER_PLACEMENT,
    CC_PARAMETER_IN_PLACE,
    CC_PARAMETER_LAYOUT,
    CC_PARAMETER_MISALIGNED,
    CC_PARAMETER_DATATYPE,
    CC_PARAMETER_OP,
    CC_PARAMETER_TYPE,
    CC_PARAMETER_FAMILY,
    CC_PARAMETER_SIZE,
    CC_PARAMETER_BLOCKING_COMM,
    CC_PARAMETER_BUFFERS,
    CC_PARAMETER_DEVICE_SCALAR,
    CC_PARAMETER_TOPOLOGY,
    CC_PARAMETER_LARGE_COUNT,
    CC_PARAMETER_COUNT
} cc_parameter_row;

#endif
