#include "harness/worker/loaded.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void explain_absence(const char *preload, cc_error *err)
{
    /* A path that LD_PRELOAD cannot hold comes as a link, whose name means nothing to the user. */
    char target[PATH_MAX] = "";
    const char *path = readlink(preload, target, sizeof target - 1) > 0 && *target == '/' ? target : preload;

    cc_fail(err, CC_ERR_SYSTEM, "the ranks did not load %s: %s", path,
            dlopen(path, RTLD_LAZY) ? "LD_PRELOAD did not reach them" : dlerror());
}

const struct link_map *cc_find_preload(const char *preload, cc_error *err)
{
    void *handle = dlopen(preload, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *loaded = NULL;

    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0)
        explain_absence(preload, err);
    return loaded;
}

json_t *cc_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    json_t *text = cc_json_text(real ? real : path);

    free(real);
    return text;
}

static size_t padded(size_t bytes)
{
    return (bytes + 3) / 4 * 4;
}

static void add_build_id(const char *notes, size_t length, cc_text *id)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= length;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        const size_t value_at = at + sizeof *note + padded(note->n_namesz);

        at = value_at + padded(note->n_descsz);
        for (size_t i = 0; note->n_type == NT_GNU_BUILD_ID && at <= length && i < note->n_descsz; i++)
            cc_text_add(id, "%02x", (unsigned char)notes[value_at + i]);
    }
}

static int add_library(struct dl_phdr_info *info, size_t size, void *libraries)
{
    json_t *library = json_object();
    cc_text id = {0};

    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];

        if (part->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr): as the loader gives it
            add_build_id((const char *)(info->dlpi_addr + part->p_vaddr), part->p_memsz, &id);
    }
    json_object_set_new(library, CC_KEY_PATH, cc_real_path(info->dlpi_name));
    cc_json_set_text(library, CC_KEY_BUILD_ID, cc_text_string(&id));
    json_array_append_new(libraries, library);
    cc_text_free(&id);
    return 0;
}

static json_t *all_libraries(void)
{
    json_t *libraries = json_array();

    dl_iterate_phdr(add_library, libraries);
    return libraries;
}

static bool can_take_part(const char *path)
{
    static const char *const prefixes[] = {"libmpi", "libopen-pal", "mca_coll_", "mca_op_",   "mca_pml_",
                                           "libucp", "libucc",      "libhcoll",  "libfabric", "libnccl"};
    const char *slash = strrchr(path, '/');

    if (strstr(path, "/collcheck/placeholder-")) /* empty, under a real library's name */
        return false;
    for (size_t i = 0; slash && i < CC_COUNT_OF(prefixes); i++)
        if (cc_starts_with(slash + 1, prefixes[i]))
            return true;
    return false;
}

static bool is_preload(const json_t *library, const char *preload)
{
    cc_error err;
    const struct link_map *loaded = cc_find_preload(preload, &err);
    json_t *path = loaded ? cc_real_path(loaded->l_name) : NULL;
    const bool same = json_equal(path, json_object_get(library, CC_KEY_PATH));

    json_decref(path);
    return same;
}

json_t *cc_loaded_libraries(const json_t *preloads)
{
    json_t *all = all_libraries(), *chosen = json_array();

    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *library = json_array_get(all, i);
        const char *path = cc_json_get_text(library, CC_KEY_PATH);

        for (size_t k = 0; k < json_array_size(preloads); k++)
            if (is_preload(library, cc_json_text_at(preloads, k)))
                json_object_set_new(library, CC_KEY_PRELOADED, json_true());
        if (json_object_get(library, CC_KEY_PRELOADED) || can_take_part(path))
            json_array_append(chosen, library);
    }
    json_decref(all);
    return chosen;
}

/* The real path of the library that calls of the symbol go to, or NULL. The caller frees it. */
static char *owner_of(const char *symbol)
{
    const void *address = dlsym(RTLD_DEFAULT, symbol);
    Dl_info owner;

    return address && dladdr(address, &owner) ? realpath(owner.dli_fname, NULL) : NULL;
}

void cc_describe_library_of(const char *symbol, json_t *library)
{
    char *owner = owner_of(symbol);
    json_t *all = all_libraries();

    for (size_t i = 0; owner && i < json_array_size(all); i++)
        if (cc_json_is(json_array_get(all, i), CC_KEY_PATH, owner))
            json_object_update(library, json_array_get(all, i));
    json_decref(all);
    free(owner);
}
