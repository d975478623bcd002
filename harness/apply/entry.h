/* harness/apply/entry.h - how the preloaded shim hands a call to the module for the program's MPI.
 *
 * The shim knows no library's types: on the supported ABIs each argument fills one word, and it passes words
 * on. */
#ifndef CC_HARNESS_APPLY_ENTRY_H
#define CC_HARNESS_APPLY_ENTRY_H

#include "oracles/model/collectives.h"

#define CC_APPLY_SHIM_FILE "libcollcheck-apply.so"

/* The module exports one, as `cc_apply_module`. */
typedef struct {
    /* Collective. After MPI has started, and before it ends. */
    void (*start)(void);
    void (*end)(void);

    /* Collective. Makes a blocking call by a plan and sets `*result`, or returns false on all ranks. With no
     * arguments, it only counts a call that no plan can make. `is_large` is for the forms with 64-bit counts.
     */
    bool (*call)(cc_collective collective, void *const *arguments, bool is_large, int *result);
} cc_apply_functions;

#endif
