/* harness/backends/torch/python.h - the Python process that has loaded this worker, and makes its calls.
 *
 * collcheck_torch/bridge.py is the other end, and its class Handler has the methods. Local. */
#ifndef CC_HARNESS_BACKENDS_TORCH_PYTHON_H
#define CC_HARNESS_BACKENDS_TORCH_PYTHON_H

#include "support/error.h"

#include <jansson.h>

/* Takes a JSON array of arguments, and returns a cc_status. It writes the answer as JSON, or else the
 * message, to `reply`. */
typedef int cc_python_callback(const char *method, const char *arguments, char *reply, size_t room);

void cc_set_python_callback(cc_python_callback *callback);

/* Takes the reference to the arguments. `*answer` becomes a new reference, unless `answer` is NULL. */
cc_status cc_ask_python(const char *method, json_t *arguments, json_t **answer, cc_error *err);

/* The same, for an answer that is a number or a truth. */
cc_status cc_ask_python_for(const char *method, json_t *arguments, json_int_t *number, cc_error *err);

/* For a method that only lets something go. */
void cc_tell_python(const char *method, json_t *arguments);

#endif
