/* Programs look for a function, by dlsym or by a weak reference, to learn what their MPI can do. The shim has
 * the entry points of every MPI, so it withdraws those that this process's library lacks. */
#include "harness/watch/shim/shim.h"

#include "harness/runtime/exports.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

enum { MOST_ENTRY_POINTS = 1024 };

static struct {
    ElfW(Addr) own_base;
    cc_export missing[MOST_ENTRY_POINTS];
    size_t count;
} search;

static void note_entry_point(void *context, const cc_export *function)
{
    (void)context;
    if (function->base == search.own_base && search.count < MOST_ENTRY_POINTS &&
        strncmp(function->name + (*function->name == 'P'), "MPI", 3) == 0)
        search.missing[search.count++] = *function;
}

void cc_shim_withdraw_missing(void *library)
{
    static _Atomic bool done;
    const int program_errno = errno;
    struct link_map *own = NULL;
    Dl_info about;
    size_t kept = 0;

    if (atomic_exchange(&done, true) || !dladdr1(&search, &about, (void **)&own, RTLD_DL_LINKMAP))
        return;
    search.own_base = own->l_addr;
    cc_each_export(search.own_base, note_entry_point, NULL);
    /* Not while the files are being listed, since dlsym takes the loader's locks in the other order. */
    for (size_t i = 0; i < search.count; i++) {
        const char *name = search.missing[i].name;

        if (!cc_shim_real_dlsym()(library, name) && !cc_shim_real_dlsym()(RTLD_NEXT, name))
            search.missing[kept++] = search.missing[i];
    }
    /* If that fails, a call of one of them is reported. */
    if (kept)
        cc_withdraw(search.missing, kept);
    errno = program_errno;
}
