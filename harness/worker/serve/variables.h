/* harness/worker/serve/variables.h - the variables that a worker was started with. Local. */
#ifndef CC_HARNESS_WORKER_SERVE_VARIABLES_H
#define CC_HARNESS_WORKER_SERVE_VARIABLES_H

#include <jansson.h>

/* A new object with those whose names have one of the prefixes, as they were before the library changed any.
 * A secret's value is only `true`. */
json_t *cc_variables_at_start(const json_t *prefixes);

#endif
