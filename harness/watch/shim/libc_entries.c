/* dlsym and pthread_create. The shim also intercepts malloc and its kin, in allocations.c. */
#include "harness/watch/shim/shim.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

cc_lookup *cc_shim_real_dlsym(void)
{
    static _Atomic(cc_lookup *) known;
    cc_lookup *function = known;

    if (!function) {
        void *symbol = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");

        memcpy(&function, &symbol, sizeof function);
        known = function;
    }
    return function;
}

/* A sanitizer looks functions up before its own strncmp works. */
static bool starts_with(const char *name, const char *prefix)
{
    while (*prefix && *name == *prefix)
        name++, prefix++;
    return !*prefix;
}

/* Python looks up the start of each extension module that it imports. That way in needs no sitecustomize and
 * no PYTHONPATH, which programs and their scripts replace. */
static void notice_python_module(void *handle, const char *name)
{
    if (strcmp(name, "PyInit__C") == 0 && cc_shim_real_dlsym()(handle, "THPVariableClass"))
        cc_shim_enter_python("torch");
    else if (strcmp(name, "PyInit_MPI") == 0)
        cc_shim_enter_python("mpi4py");
}

/* A program that looks a function up in the library itself, as Python's ctypes does, gets our entry point.
 * RTLD_NEXT and RTLD_DEFAULT go by the caller's address, so the last call must be a tail call. */
CC_EXPORT void *dlsym(void *handle, const char *name)
{
    const bool names_library = handle != RTLD_NEXT && handle != RTLD_DEFAULT,
               is_of_mpi = starts_with(name, "MPI") || starts_with(name, "PMPI");

    if (names_library && starts_with(name, "PyInit_"))
        notice_python_module(handle, name);
    if (is_of_mpi)
        cc_shim_fit_entry_points();
    if (names_library && is_of_mpi)
        return cc_shim_look_up(CC_MPI_LIBRARY, handle, name);
    if (names_library && starts_with(name, "nccl"))
        return cc_shim_look_up(CC_NCCL_LIBRARY, handle, name);
    return cc_shim_real_dlsym()(handle, name);
}

static _Atomic uint64_t program_threads;

uint64_t cc_shim_program_threads(void)
{
    return program_threads;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
CC_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                             void *argument)
{
    static _Atomic(void *) symbol;
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

    if (!symbol)
        symbol = cc_shim_real_dlsym()(RTLD_NEXT, "pthread_create");
    memcpy(&create, &(void *){symbol}, sizeof create);
    program_threads += !cc_shim_is_inside_mpi();
    return create(thread, attributes, start, argument);
}
