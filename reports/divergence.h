/* reports/divergence.h - the first call at which two watched runs of a program hold different bits. Local. */
#ifndef CC_REPORTS_DIVERGENCE_H
#define CC_REPORTS_DIVERGENCE_H

#include "support/error.h"

#include <jansson.h>

/* Of two digest files. Sets a new object with a `message`, or NULL if they agree. */
cc_status cc_find_divergence(const char *old_path, const char *new_path, json_t **divergence, cc_error *err);

#endif
