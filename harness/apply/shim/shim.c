/* MPI's entry points. Each has its profiling name too, since Fortran bindings call that one. The module is
 * loaded only once the program starts MPI, which it may have opened itself. */
#include "harness/apply/entry.h"

#include "harness/backends/mpi/family.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j

typedef int function(PARAMETERS);

typedef enum { STARTS, ENDS, MAY_APPLY, MAY_APPLY_LARGE, IS_COUNTED } role;

typedef struct {
    const char *profiling_name;
    role role;
    cc_collective collective;
    _Atomic(void *) next[2]; /* of its own name, and of that one */
} entry_point;

static const cc_apply_functions *module;

/* Libraries and other tools call entry points too, and those calls are not the program's. */
static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_inside;

static _Noreturn void give_up(const char *what, const char *why)
{
    fprintf(stderr, "collcheck apply: %s: %s\n", what, why ? why : "it is not found");
    exit(2);
}

static void *object_at(const void *address, int flags)
{
    Dl_info about;

    return address && dladdr(address, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags)
                                              : NULL;
}

/* Python opens its modules locally. RTLD_NEXT then misses the library, but the caller's own scope has it. The
 * module links to no MPI, so that it uses this one. */
static void *find_library(const void *caller)
{
    static const char probe[] = "PMPI_Get_library_version";
    static _Atomic(void *) library;
    void *symbol = library ? NULL : dlsym(RTLD_NEXT, probe);

    if (!library && !symbol && object_at(caller, 0))
        symbol = dlsym(object_at(caller, 0), probe);
    if (symbol)
        library = object_at(symbol, RTLD_GLOBAL);
    return library;
}

static void load_module(void *library)
{
    char self[PATH_MAX] = "/", path[PATH_MAX + 64];
    Dl_info about;

    if (!library)
        give_up("the program's MPI", "it has no profiling interface");
    if (!dladdr(&module, &about) || !realpath(about.dli_fname, self))
        strcpy(self, "/");
    snprintf(path, sizeof path, "%.*s/apply-%s.so", (int)(strrchr(self, '/') - self), self,
             cc_mpi_family_of(library, dlsym));

    void *handle = dlopen(path, RTLD_NOW);
    module = handle ? dlsym(handle, "cc_apply_module") : NULL;
    if (!module)
        give_up("this collcheck was not built for the program's MPI", dlerror());
}

static int proceed(entry_point *entry, bool is_nested, const void *caller, void *const *a)
{
    const char *name = entry->profiling_name + !is_nested;
    void *symbol = entry->next[is_nested];
    function *real;

    if (!symbol && !(symbol = dlsym(RTLD_NEXT, name)) && find_library(caller))
        symbol = dlsym(find_library(caller), name);
    if (!symbol)
        give_up(name, NULL);
    entry->next[is_nested] = symbol;
    memcpy(&real, &symbol, sizeof real);
    return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
}

static int pass(entry_point *entry, const void *caller, void *const *arguments)
{
    int result = 0;

    if (is_inside)
        return proceed(entry, true, caller, arguments);
    is_inside = true;
    if (entry->role == ENDS && module)
        module->end();
    if (entry->role < MAY_APPLY || !module ||
        !module->call(entry->collective, entry->role == IS_COUNTED ? NULL : arguments,
                      entry->role == MAY_APPLY_LARGE, &result))
        result = proceed(entry, false, caller, arguments);
    if (entry->role == STARTS && !result) {
        load_module(find_library(caller));
        module->start();
    }
    is_inside = false;
    return result;
}

// clang-format off
#define ENTRY(name, role, collective)                                                           \
    __attribute__((visibility("default"))) function name;                                       \
    int name(PARAMETERS)                                                                        \
    {                                                                                           \
        static entry_point entry = {"P" #name, role, collective, {NULL, NULL}};                 \
        return pass(&entry, __builtin_return_address(0), (void *[]){a, b, c, d, e, f, g, h, i, j}); \
    }                                                                                           \
    __attribute__((visibility("default"), alias(#name))) function P##name;

/* Some ranks may call the form with large counts, and others the plain one. */
#define BOTH_COUNTED(name, collective) ENTRY(name, IS_COUNTED, collective) ENTRY(name##_c, IS_COUNTED, collective)
#define PLANNED(blocking, nonblocking, collective) \
    ENTRY(blocking, MAY_APPLY, collective) ENTRY(blocking##_c, MAY_APPLY_LARGE, collective) BOTH_COUNTED(nonblocking, collective)
#define COUNTED(blocking, nonblocking, collective) BOTH_COUNTED(blocking, collective) BOTH_COUNTED(nonblocking, collective)

ENTRY(MPI_Init, STARTS, CC_BARRIER)
ENTRY(MPI_Init_thread, STARTS, CC_BARRIER)
ENTRY(MPI_Finalize, ENDS, CC_BARRIER)

PLANNED(MPI_Bcast, MPI_Ibcast, CC_BCAST)
PLANNED(MPI_Reduce, MPI_Ireduce, CC_REDUCE)
PLANNED(MPI_Allreduce, MPI_Iallreduce, CC_ALLREDUCE)
PLANNED(MPI_Gather, MPI_Igather, CC_GATHER)
PLANNED(MPI_Scatter, MPI_Iscatter, CC_SCATTER)
PLANNED(MPI_Allgather, MPI_Iallgather, CC_ALLGATHER)
PLANNED(MPI_Alltoall, MPI_Ialltoall, CC_ALLTOALL)
PLANNED(MPI_Alltoallv, MPI_Ialltoallv, CC_ALLTOALLV)
PLANNED(MPI_Reduce_scatter, MPI_Ireduce_scatter, CC_REDUCE_SCATTER)
PLANNED(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, CC_REDUCE_SCATTER_BLOCK)

COUNTED(MPI_Gatherv, MPI_Igatherv, CC_GATHERV)
COUNTED(MPI_Scatterv, MPI_Iscatterv, CC_SCATTERV)
COUNTED(MPI_Allgatherv, MPI_Iallgatherv, CC_ALLGATHERV)
COUNTED(MPI_Alltoallw, MPI_Ialltoallw, CC_ALLTOALLW)
COUNTED(MPI_Scan, MPI_Iscan, CC_SCAN)
COUNTED(MPI_Exscan, MPI_Iexscan, CC_EXSCAN)
// clang-format on
