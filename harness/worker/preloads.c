#include "harness/worker/preloads.h"

#include "harness/runtime/exports.h"
#include "harness/worker/evidence.h"
#include "harness/worker/loaded.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <ffi.h>
#include <stdlib.h>

enum { RECENT_CALLS = 32 };

typedef struct {
    cc_redirection redirection;
    cc_collective_function function;
    ffi_cif signature;
    char *counted_as; /* once the preloads are described */
} hook;

/* The hooks run inside other people's code, which passes them no context. */
static struct {
    const cc_library_interface *interface;
    ElfW(Addr) library; /* its base */
    hook *hooks;        /* in the loader's order, so the library's come last */
    size_t count, capacity;
    int problem; /* an errno */
    cc_handles recent[RECENT_CALLS];
    size_t calls;
} interception;

static const char *form_name(int form)
{
    return form == CC_EVERY_FORM ? NULL : cc_table_label(&cc_forms, (size_t)form)->name;
}

static bool is_in_library(const hook *h)
{
    return h->redirection.function.base == interception.library;
}

void cc_expect_handles(cc_handles handles)
{
    interception.recent[interception.calls++ % RECENT_CALLS] = handles;
}

void cc_forget_handles(void)
{
    interception.calls = 0;
}

static bool is_expected(cc_handles handed)
{
    for (size_t i = 0; i < cc_min_size(interception.calls, RECENT_CALLS); i++) {
        const cc_handles *ours = &interception.recent[i];
        bool same_type = handed.types[0] == ours->types[0] && handed.types[1] == ours->types[1];

        /* One side's type is enough, since a rank may have no other. */
        for (size_t side = 0; side < CC_COUNT_OF(handed.types); side++)
            same_type |= handed.types[side] != CC_NO_HANDLE &&
                         (handed.types[side] == ours->types[0] || handed.types[side] == ours->types[1]);
        if (same_type && handed.op == ours->op)
            return true;
    }
    return false;
}

static void enter(ffi_cif *signature, void *result, void **places, void *context)
{
    static _Thread_local ElfW(Addr) inside; /* a preload's calls of itself are no further entries */
    const hook *h = context;
    const ElfW(Addr) outer = inside;
    void *arguments[CC_MOST_PARAMETERS], (*function)(void);

    for (unsigned i = 0; i < signature->nargs; i++)
        memcpy(&arguments[i], places[i], sizeof *arguments);
    inside = h->redirection.function.base;
    if (h->counted_as && inside != outer && !is_in_library(h))
        cc_evidence_count(CC_FACT_ENTERED, h->counted_as);
    else if (h->counted_as && inside != outer &&
             is_expected(interception.interface->handles_of(h->function.collective, arguments)))
        cc_evidence_count(CC_FACT_LIBRARY_CALLS, h->counted_as);
    memcpy(&function, &h->redirection.from, sizeof function);
    ffi_call(signature, function, result, places);
    inside = outer;
}

static void add_hook(void *context, const cc_export *exported)
{
    cc_collective_function function;

    (void)context;
    if (!interception.interface->identify(exported->name, &function) ||
        (!interception.count && exported->base == interception.library))
        return;
    interception.hooks =
        cc_reserve(interception.hooks, &interception.capacity, interception.count + 1, sizeof(hook));
    interception.hooks[interception.count++] =
        (hook){.redirection = {*exported, cc_export_address(exported), NULL}, .function = function};
}

static bool make_closure(hook *h)
{
    static ffi_type *words[CC_MOST_PARAMETERS];
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &h->redirection.to);

    for (size_t i = 0; i < CC_COUNT_OF(words); i++)
        words[i] = &ffi_type_pointer;
    return closure &&
           ffi_prep_cif(&h->signature, FFI_DEFAULT_ABI, h->function.parameters, &ffi_type_sint, words) ==
               FFI_OK &&
           ffi_prep_closure_loc(closure, &h->signature, enter, h, h->redirection.to) == FFI_OK;
}

void cc_intercept_collectives(const cc_library_interface *interface)
{
    const void *probe = dlsym(RTLD_DEFAULT, interface->probe);
    struct link_map *library = NULL;
    Dl_info about;
    bool made = true;

    if (!probe || !dladdr1(probe, &about, (void **)&library, RTLD_DL_LINKMAP))
        return;
    interception.interface = interface;
    interception.library = library->l_addr;
    cc_each_export(interception.library, add_hook, NULL);
    if (!interception.count)
        return;

    cc_redirection *all = cc_alloc(interception.count, sizeof *all);
    for (size_t i = 0; made && i < interception.count; i++) {
        made = make_closure(&interception.hooks[i]);
        all[i] = interception.hooks[i].redirection;
    }
    interception.problem = !made ? ENOMEM : cc_redirect(all, interception.count) ? 0 : errno;
    free(all);
}

/* Two preloads of one name are told apart by their paths. Returns the one with this path. */
static json_t *add_subject(json_t *subjects, const char *kind, const char *loaded_path)
{
    json_t *path = cc_real_path(loaded_path);
    const char *name = basename(json_string_value(path));

    for (size_t i = 0; i < json_array_size(subjects); i++) {
        json_t *other = json_array_get(subjects, i);

        if (json_equal(json_object_get(other, CC_KEY_PATH), path)) {
            json_decref(path);
            return other;
        }
        name = cc_json_is(other, CC_KEY_NAME, name) ? json_string_value(path) : name;
    }
    json_array_append_new(subjects, json_pack("{ss ss so s[]}", CC_KEY_KIND, kind, CC_KEY_NAME, name,
                                              CC_KEY_PATH, path, CC_KEY_EXPORTS));
    return json_array_get(subjects, json_array_size(subjects) - 1);
}

/* The build under test can be preloaded too, but it is the library. */
static cc_status add_named(const json_t *setup, json_t *subjects, cc_error *err)
{
    const json_t *preloads = json_object_get(setup, CC_KEY_PRELOAD);

    for (size_t i = 0; i < json_array_size(preloads); i++) {
        const struct link_map *loaded = cc_find_preload(cc_json_text_at(preloads, i), err);

        if (!loaded)
            return CC_ERR_SYSTEM;
        if (loaded->l_addr != interception.library)
            add_subject(subjects,
                        (json_int_t)i < cc_json_get_integer(setup, CC_KEY_TOOLS) ? "tool" : "preload",
                        loaded->l_name);
    }
    return CC_OK;
}

static void describe_export(hook *h, json_t *subjects, json_t *replaced)
{
    /* One that came with the environment is under test too, unless it was named as a tool. */
    json_t *subject = add_subject(subjects, "preload", h->redirection.function.library);
    const char *name = h->redirection.function.name;

    h->counted_as = cc_copy_string(cc_json_get_text(subject, CC_KEY_NAME));
    json_array_append_new(json_object_get(subject, CC_KEY_EXPORTS), json_string(name));
    if (h->function.is_called && !json_object_get(replaced, name))
        json_object_set_new(replaced, name,
                            json_pack("{sO ss ss*}", CC_KEY_BY, json_object_get(subject, CC_KEY_PATH),
                                      CC_KEY_COLLECTIVE, cc_contract_of(h->function.collective)->label.name,
                                      CC_KEY_FORM, form_name(h->function.form)));
}

cc_status cc_describe_preloads(const json_t *setup, json_t *subjects, json_t *library, cc_error *err)
{
    const cc_status status = add_named(setup, subjects, err);

    if (status == CC_OK && interception.problem)
        return cc_fail(err, CC_ERR_SYSTEM, "cannot count the calls that enter %s: %s",
                       interception.hooks->redirection.function.library, strerror(interception.problem));
    if (json_array_size(json_object_get(setup, CC_KEY_PRELOAD)) || interception.count)
        json_object_set_new(library, CC_KEY_REPLACED, json_object());
    for (hook *h = interception.hooks; h < interception.hooks + interception.count; h++) {
        if (is_in_library(h))
            h->counted_as = cc_library_call_name(cc_contract_of(h->function.collective)->label.name,
                                                 form_name(h->function.form));
        else
            describe_export(h, subjects, json_object_get(library, CC_KEY_REPLACED));
    }
    return status;
}
