/* harness/worker/loaded.h - the shared libraries that this process really loaded. Local. */
#ifndef CC_HARNESS_WORKER_LOADED_H
#define CC_HARNESS_WORKER_LOADED_H

#include "oracles/collectives.h"
#include "support/error.h"

#include <jansson.h>

/* The loader only warns about a preload that it cannot load. `preloads` is an array of paths. */
cc_status cc_check_preloads(const json_t *preloads, cc_error *err);

/* A new array of {path, build_id}: the preloads, and the libraries that can take part in a collective. */
json_t *cc_loaded_libraries(const json_t *preloads);

/* Sets the path and build id of the library that defines `symbol`. */
void cc_describe_library_of(const char *symbol, json_t *library);

/* Notes in the described library's `replaced` if calls of the function go to another library. `form` is NULL
 * if the function serves all. */
void cc_note_if_replaced(json_t *library, const char *function, cc_collective collective, const char *form);

#endif
