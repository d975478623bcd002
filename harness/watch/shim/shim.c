/* Finds the real functions, and loads an interceptor once a process calls a library that one fits. */
#include "harness/watch/shim/shim.h"

#include "harness/backends/mpi/family.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MPI_FILES = 16 };

typedef struct {
    const char *probe;   /* a function that only the real library has */
    const char *soname;  /* to try last */
    const char *profile; /* what turns a name into its profiling name */
    _Atomic bool settled;
    _Atomic(void *) handle;
    cc_interceptor_entry *interceptor;
} library_state;

static library_state libraries[] = {
    [CC_MPI_LIBRARY] = {.probe = "PMPI_Get_library_version", .soname = "libmpi.so", .profile = "P"},
    [CC_NCCL_LIBRARY] = {.probe = "ncclGetVersion", .soname = "libnccl.so.2", .profile = "p"},
};

/* Libraries and other tools call entry points too, and those calls are not the program's. */
static _Thread_local __attribute__((tls_model("initial-exec"))) bool inside[2];

static void *find(void *handle, const char *name)
{
    return cc_shim_real_dlsym()(handle, name);
}

static void *object_at(const void *address, int flags)
{
    Dl_info about;

    return address && dladdr(address, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags)
                                              : NULL;
}

/* Python opens its modules locally. RTLD_NEXT then misses the library, but the caller's own scope has it. */
static void *find_probe(const library_state *library, void *scope)
{
    void *probe = find(RTLD_NEXT, library->probe);

    if (!probe && scope)
        probe = find(scope, library->probe);
    if (!probe && (scope = dlopen(library->soname, RTLD_LAZY | RTLD_NOLOAD)))
        probe = find(scope, library->probe);
    return probe;
}

/* The first library that is found is the one that all entry points lead to. */
static void choose(library_state *library, void *scope)
{
    void *none = NULL;

    if (!library->handle)
        atomic_compare_exchange_strong(&library->handle, &none, object_at(find_probe(library, scope), 0));
}

/* Returns the symbol, or NULL. */
static void *load_from_interceptor(const char *flavour, const char *name)
{
    char self[PATH_MAX] = "/", path[PATH_MAX + 64], why[512];
    Dl_info about;

    if (!dladdr(libraries, &about) || !realpath(about.dli_fname, self))
        strcpy(self, "/");
    snprintf(path, sizeof path, "%.*s/watch-%s.so", (int)(strrchr(self, '/') - self), self, flavour);

    void *handle = dlopen(path, RTLD_NOW), *symbol = handle ? find(handle, name) : NULL;
    if (symbol)
        return symbol;
    if (access(path, F_OK) == 0)
        snprintf(why, sizeof why, "the interceptor for its library does not load: %s", dlerror());
    else
        snprintf(why, sizeof why, "this collcheck was not built for its library (%s)", flavour);
    cc_shim_report_unwatched(why);
    return NULL;
}

static cc_interceptor_entry *load_interceptor(const char *flavour)
{
    cc_interceptor_entry *interceptor;

    memcpy(&interceptor, &(void *){load_from_interceptor(flavour, "cc_watch_interceptor")},
           sizeof interceptor);
    return interceptor;
}

static cc_interceptor_entry *load_mpi_interceptor(const library_state *library)
{
    /* The interceptor links to no MPI, so that it uses the program's. */
    object_at(find(library->handle, library->probe), RTLD_GLOBAL);
    cc_shim_withdraw_missing(library->handle);
    cc_shim_follow_allocations();
    return load_interceptor(cc_mpi_family_of(library->handle, find));
}

static void settle(cc_watched_library which, const void *caller)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    library_state *library = &libraries[which];

    pthread_mutex_lock(&lock);
    if (!library->settled) {
        choose(library, object_at(caller, 0));
        /* Serial stubs have no profiling names, and nothing to watch. */
        if (library->handle)
            library->interceptor =
                which == CC_NCCL_LIBRARY ? load_interceptor("nccl") : load_mpi_interceptor(library);
        else if (which == CC_NCCL_LIBRARY || find(RTLD_NEXT, "PMPI_Init"))
            cc_shim_report_unwatched("its library is too old to watch");
        dlerror();
        library->settled = true;
    }
    pthread_mutex_unlock(&lock);
}

static void *next_symbol(const library_state *library, const char *name)
{
    void *symbol = find(RTLD_NEXT, name);

    return !symbol && library->handle ? find(library->handle, name) : symbol;
}

static cc_function *find_next(const library_state *library, const char *name, bool profiling)
{
    char whole[64];
    cc_function *function = NULL;

    snprintf(whole, sizeof whole, "%s%s", profiling ? library->profile : "", name);

    void *symbol = next_symbol(library, whole);
    memcpy(&function, &symbol, sizeof function);
    return function;
}

void *cc_shim_look_up(cc_watched_library which, void *handle, const char *name)
{
    library_state *library = &libraries[which];
    void *own = find(object_at(libraries, 0), name), *probe = find(handle, library->probe),
         *real = find(handle, name);

    if (own && probe && real && real != own) {
        choose(library, handle);

        const bool is_chosen = library->handle && probe == find(library->handle, library->probe),
                   is_next = real == next_symbol(library, name);
        if (!is_chosen && strstr(name, "Init") && which == CC_NCCL_LIBRARY)
            cc_shim_report_copy(probe);
        else if (!is_chosen && strstr(name, "Init"))
            cc_shim_report_unwatched("it uses a second copy of its library");
        dlerror();
        if (is_chosen && is_next)
            return own;
    }
    return find(handle, name); /* again, for the sake of dlerror */
}

void cc_shim_fit_entry_points(void)
{
    void *library = object_at(find(RTLD_NEXT, libraries[CC_MPI_LIBRARY].probe), 0);

    if (library)
        cc_shim_withdraw_missing(library);
    dlerror();
}

static pid_t first_pid;

__attribute__((constructor)) static void start(void)
{
    first_pid = getpid();
    cc_shim_fit_entry_points();
}

/* Adds the path of a file that may be an MPI library. */
static int list_mpi_file(struct dl_phdr_info *file, size_t size, void *paths)
{
    const char **place = paths;

    (void)size;
    while (*place)
        place++;
    if (strstr(file->dlpi_name, "/libmp"))
        *place = file->dlpi_name;
    return place == (const char **)paths + MOST_MPI_FILES - 1;
}

/* Code that was opened with RTLD_DEEPBIND calls the library past us. A forked child may not lock the list of
 * files. */
__attribute__((destructor)) static void notice_bypass(void)
{
    const char *paths[MOST_MPI_FILES + 1] = {0};

    if (libraries[CC_MPI_LIBRARY].settled || getpid() != first_pid)
        return;
    dl_iterate_phdr(list_mpi_file, paths);
    for (const char **path = paths; *path; path++) {
        void *handle = dlopen(*path, RTLD_LAZY | RTLD_NOLOAD),
             *symbol = handle ? find(handle, "PMPI_Initialized") : NULL;
        int (*ask)(int *), started = 0;

        memcpy(&ask, &symbol, sizeof ask);
        if (ask && ask(&started) == 0 && started)
            cc_shim_report_unwatched("its calls go straight to the library, as they do under RTLD_DEEPBIND");
    }
}

int cc_shim_proceed(const cc_invocation *invocation)
{
    const cc_argument *a = invocation->arguments;

    return ((int (*)(CC_PARAMETERS))invocation->real)(
        a[0].pointer, a[1].pointer, a[2].pointer, a[3].pointer, a[4].pointer, a[5].pointer, a[6].pointer,
        a[7].pointer, a[8].pointer, a[9].pointer, a[10].pointer, a[11].pointer);
}

static bool set_inside_mpi(bool is_inside)
{
    const bool was_inside = inside[CC_MPI_LIBRARY];

    inside[CC_MPI_LIBRARY] = is_inside;
    return was_inside;
}

bool cc_shim_is_inside_mpi(void)
{
    return inside[CC_MPI_LIBRARY];
}

/* Threads can lose each other's counts, and a program that has several makes no use of it. */
static _Atomic uint64_t mpi_calls;

static uint64_t count_of_mpi_calls(void)
{
    return atomic_load_explicit(&mpi_calls, memory_order_relaxed);
}

static void count_mpi_call(void)
{
    atomic_store_explicit(&mpi_calls, count_of_mpi_calls() + 1, memory_order_relaxed);
}

static const cc_shim_services services = {set_inside_mpi, cc_shim_report_unwatched, cc_shim_program_threads,
                                          count_of_mpi_calls, cc_shim_allocated_at};

CC_EXPORT cc_watcher_finder cc_watch_profiler;

const cc_profiler_watcher *cc_watch_profiler(void)
{
    cc_profiler_interceptor_entry *interceptor;

    memcpy(&interceptor, &(void *){load_from_interceptor("nccl", "cc_watch_profiler_interceptor")},
           sizeof interceptor);
    return interceptor ? interceptor(&services) : NULL;
}

void cc_shim_enter_python(const char *package)
{
    cc_python_interceptor_entry *interceptor;

    memcpy(&interceptor, &(void *){load_from_interceptor("python", "cc_watch_python")}, sizeof interceptor);
    if (interceptor)
        interceptor(package, &services);
}

const struct cc_python_site **cc_watch_c10d_site(void)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) const struct cc_python_site *site;

    return &site;
}

static int fail_for_lack(void)
{
    const int internal_error = 3;

    return internal_error;
}

static cc_function *real_function(cc_watched_library library, cc_entry_point *entry, bool profiling,
                                  const void *caller)
{
    cc_function *real = entry->next[profiling];

    if (real)
        return real;
    if (!libraries[library].settled)
        settle(library, caller);
    entry->next[profiling] = real = find_next(&libraries[library], entry->name, profiling);
    if (!real)
        fprintf(stderr, "collcheck watch: the program calls %s, which its library lacks\n", entry->name);
    return real ? real : (cc_function *)fail_for_lack;
}

cc_function *cc_shim_count(cc_entry_point *entry, const void *caller)
{
    count_mpi_call();
    return real_function(CC_MPI_LIBRARY, entry, false, caller);
}

int cc_shim_pass(cc_watched_library library, cc_invocation *invocation)
{
    const library_state *state = &libraries[library];
    const bool nested = inside[library];

    invocation->real =
        real_function(library, invocation->entry, nested && library == CC_MPI_LIBRARY, invocation->caller);
    if (invocation->real == (cc_function *)fail_for_lack)
        return fail_for_lack();
    if (nested)
        return invocation->proceed(invocation);
    inside[library] = true;
    count_mpi_call();
    invocation->shim = &services;
    invocation->library = state->handle;
    if (state->interceptor)
        state->interceptor(invocation);

    const cc_real_call *made = invocation->real_call;
    const int result = made->is_made ? made->result : invocation->proceed(invocation);
    inside[library] = false;
    return result;
}
