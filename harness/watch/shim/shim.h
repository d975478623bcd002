/* harness/watch/shim/shim.h - for the files that define entry points. */
#ifndef CC_HARNESS_WATCH_SHIM_SHIM_H
#define CC_HARNESS_WATCH_SHIM_SHIM_H

#include "harness/watch/invocation.h"

#define CC_EXPORT __attribute__((visibility("default")))

typedef enum { CC_MPI_LIBRARY, CC_NCCL_LIBRARY } cc_watched_library;

/* shim.c */

int cc_shim_pass(cc_watched_library library, cc_invocation *invocation);
int cc_shim_proceed(const cc_invocation *invocation);
bool cc_shim_is_inside_mpi(void);

/* Counts a call of MPI that no interceptor sees, and returns the function to make it with. */
cc_function *cc_shim_count(cc_entry_point *entry, const void *caller);

/* As dlsym, but gives our entry point if that leads to the same function. */
void *cc_shim_look_up(cc_watched_library which, void *handle, const char *name);

/* Calls cc_shim_withdraw_missing if an MPI library can be seen by now. */
void cc_shim_fit_entry_points(void);

/* For when Python is about to start that package's extension module. */
void cc_shim_enter_python(const char *package);

/* missing.c */

/* The first time, withdraws the MPI entry points that lead nowhere. `library` is a handle. */
void cc_shim_withdraw_missing(void *library);

/* libc_entries.c */

typedef void *cc_lookup(void *handle, const char *name);

cc_lookup *cc_shim_real_dlsym(void);
uint64_t cc_shim_program_threads(void);

/* allocations.c */

void cc_shim_follow_allocations(void);
size_t cc_shim_allocated_at(const void *address);

/* unwatched.c */

void cc_shim_report_unwatched(const char *why);

/* For a second copy of NCCL, by an address in it. That counts only if it does not load the profiler plugin.
 */
void cc_shim_report_copy(const void *address);

#define CC_PARAMETERS \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k, void *l

// clang-format off
#define CC_ENTRY_POINT(library, function)                                                                    \
    CC_EXPORT int function(CC_PARAMETERS);                                                                   \
    int function(CC_PARAMETERS)                                                                              \
    {                                                                                                        \
        static cc_entry_point entry = {.name = #function};                                                   \
        cc_invocation invocation = {                                                                         \
            &entry, __builtin_return_address(0),                                                             \
            {{.pointer = a}, {.pointer = b}, {.pointer = c}, {.pointer = d}, {.pointer = e},                 \
             {.pointer = f}, {.pointer = g}, {.pointer = h}, {.pointer = i}, {.pointer = j},                 \
             {.pointer = k}, {.pointer = l}},                                                                \
            .proceed = cc_shim_proceed, .real_call = &(cc_real_call){0}};                                    \
        return cc_shim_pass(library, &invocation);                                                           \
    }
// clang-format on

#endif
