/* Finds the real functions, and loads a layer once a process calls a library that one fits. */
#include "harness/watch/shim/shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *probe;   /* a function that only the real library has */
    const char *soname;  /* to try last */
    const char *profile; /* what turns a name into its profiling name */
    _Atomic bool settled;
    void *handle;
    cc_layer_entry *layer;
} library_state;

static library_state libraries[] = {
    [CC_MPI_LIBRARY] = {.probe = "PMPI_Get_library_version", .soname = "libmpi.so", .profile = "P"},
    [CC_NCCL_LIBRARY] = {.probe = "ncclGetVersion", .soname = "libnccl.so.2", .profile = "p"},
};

/* Libraries and other tools call entry points too, and those calls are not the program's. */
static _Thread_local __attribute__((tls_model("initial-exec"))) bool inside[2];

static void *object_at(const void *address, int flags)
{
    Dl_info about;

    return address && dladdr(address, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags)
                                              : NULL;
}

/* Python opens its modules locally. RTLD_NEXT then misses the library, but the caller's own scope has it. */
static void *find_probe(const library_state *library, const void *caller)
{
    void *probe = dlsym(RTLD_NEXT, library->probe), *scope;

    if (!probe && (scope = object_at(caller, 0)))
        probe = dlsym(scope, library->probe);
    if (!probe && (scope = dlopen(library->soname, RTLD_LAZY | RTLD_NOLOAD)))
        probe = dlsym(scope, library->probe);
    return probe;
}

static cc_layer_entry *load_layer(const char *flavour)
{
    char self[PATH_MAX], path[PATH_MAX + 64];
    cc_layer_entry *layer = NULL;
    Dl_info about;

    if (!dladdr(libraries, &about) || !realpath(about.dli_fname, self))
        return NULL;
    snprintf(path, sizeof path, "%.*s/watch-%s.so", (int)(strrchr(self, '/') - self), self, flavour);

    void *handle = dlopen(path, RTLD_NOW), *symbol = handle ? dlsym(handle, "cc_watch_layer") : NULL;
    memcpy(&layer, &symbol, sizeof layer);
    return layer;
}

static void settle(cc_watched_library which, const void *caller)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    library_state *library = &libraries[which];

    pthread_mutex_lock(&lock);
    if (!library->settled) {
        /* The MPI layer links to no MPI, so that it uses the program's. */
        library->handle = object_at(find_probe(library, caller), which == CC_MPI_LIBRARY ? RTLD_GLOBAL : 0);
        if (library->handle)
            library->layer = load_layer(which == CC_NCCL_LIBRARY                        ? "nccl"
                                        : dlsym(library->handle, "ompi_mpi_comm_world") ? "open-mpi"
                                                                                        : "mpich");
        dlerror();
        library->settled = true;
    }
    pthread_mutex_unlock(&lock);
}

static cc_function *find_next(const library_state *library, const char *name, bool profiling)
{
    char whole[64];
    cc_function *function = NULL;

    snprintf(whole, sizeof whole, "%s%s", profiling ? library->profile : "", name);

    void *symbol = dlsym(RTLD_NEXT, whole);
    if (!symbol && library->handle)
        symbol = dlsym(library->handle, whole);
    memcpy(&function, &symbol, sizeof function);
    return function;
}

int cc_shim_proceed(const cc_visit *visit)
{
    const cc_argument *a = visit->arguments;

    return ((int (*)(CC_PARAMETERS))visit->real)(a[0].pointer, a[1].pointer, a[2].pointer, a[3].pointer,
                                                 a[4].pointer, a[5].pointer, a[6].pointer, a[7].pointer,
                                                 a[8].pointer, a[9].pointer, a[10].pointer, a[11].pointer);
}

static bool set_inside_mpi(bool is_inside)
{
    const bool was_inside = inside[CC_MPI_LIBRARY];

    inside[CC_MPI_LIBRARY] = is_inside;
    return was_inside;
}

int cc_shim_pass(cc_watched_library library, cc_visit *visit)
{
    const int internal_error = 3;
    const library_state *state = &libraries[library];
    const bool nested = inside[library], profiling = nested && library == CC_MPI_LIBRARY;

    if (!state->settled)
        settle(library, visit->caller);
    visit->real = visit->entry->next[profiling];
    if (!visit->real)
        visit->entry->next[profiling] = visit->real = find_next(state, visit->entry->name, profiling);
    if (!visit->real) {
        fprintf(stderr, "collcheck watch: the program calls %s, which its library lacks\n",
                visit->entry->name);
        return internal_error;
    }
    if (nested)
        return visit->proceed(visit);
    inside[library] = true;
    visit->set_inside = set_inside_mpi;

    const int result = state->layer ? state->layer(visit, state->handle) : visit->proceed(visit);
    inside[library] = false;
    return result;
}
