/* harness/worker/serve/serve.h - a worker: one rank, which runs the supervisor's cases on a backend.
 *
 * tests/loopback is a short, whole backend to start from. */
#ifndef CC_HARNESS_WORKER_SERVE_SERVE_H
#define CC_HARNESS_WORKER_SERVE_SERVE_H

#include "scenarios/backend.h"

#include <jansson.h>

/* Every hook is required, but `describe` only for cc_worker_main. */
typedef struct {
    /* Local, and starts nothing. Sets the library's `name`, `version` and `path`, and a `refusal` if it will
     * not do. */
    void (*describe)(json_t *library);

    /* Collective over the job. `setup` is that of CC_MESSAGE_SETUP. Sets the `name` and `version` in
     * `library`, whatever else identifies it, and any `device` that the process uses. A backend that calls
     * the user's code in the library's place describes that in `layer`. */
    cc_status (*open)(const json_t *setup, cc_backend **backend, json_t *library, cc_error *err);

    /* Collective over the job. */
    void (*close)(cc_backend *backend);
} cc_backend_class;

/* Collective over the job, and for once in a process. Runs cases until the supervisor at `address` says stop,
 * and returns 0. If it cannot start, it tells the supervisor why, or else standard error, and returns the
 * exit status for "no verdict"; the backend may then be left open, since its peers cannot be counted on.
 *
 * It puts back the signal handlers that it replaced, and leaves no thread of its own. It ends the process
 * only where that is the point: for an injected fault, and when the supervisor is lost or gives the job up,
 * which can happen inside a call that never returns. */
int cc_worker_serve(const char *address, const cc_backend_class *backend_class);

/* Local. The name under which a layer's calls are counted. The caller frees it. */
char *cc_subject_name(const json_t *layer);

/* The whole `main` of a worker program, which takes an address or --version. */
int cc_worker_main(int argc, char **argv, const cc_backend_class *backend_class);

#endif
