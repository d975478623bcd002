#include "harness/watch/client/python_site.h"

#include "harness/watch/client/failsafe.h"
#include "oracles/model/hash.h"
#include "support/map.h"
#include "support/memory.h"

#include <stdlib.h>

/* The innermost frames tell swapped calls apart. One more may follow, to reach code that is not installed. */
enum { KEPT_FRAMES = 4 };

typedef struct {
    char *name, *file;
    bool is_internal, is_installed, takes_objects;
} function;

typedef struct {
    const function *function;
    int line;
} frame_place;

/* Things that are found by a hash. */
typedef struct {
    cc_map numbers; /* from 1 */
    void **at;
    size_t count, capacity;
} store;

/* No Python function is called under it, since any may give the GIL away. */
static cc_mutex lock = CC_MUTEX_INITIALIZER;
static store functions, sites;

static void *find(const store *s, uint64_t key)
{
    cc_lock(&lock);

    const uint32_t number = cc_map_get(&s->numbers, key);
    void *item = number ? s->at[number - 1] : NULL;
    cc_unlock(&lock);
    return item;
}

static void *keep(store *s, uint64_t key, void *item)
{
    cc_lock(&lock);
    s->at = cc_reserve(s->at, &s->capacity, s->count + 1, sizeof *s->at);
    s->at[s->count++] = item;
    *cc_map_at(&s->numbers, key) = (uint32_t)s->count;
    cc_unlock(&lock);
    return item;
}

/* Empty for NULL, and for what is no text. The caller frees it. */
static char *copy_text(PyObject *text)
{
    PyObject *bytes = text ? PyUnicode_EncodeFSDefault(text) : NULL;
    char *copy = cc_copy_string(bytes ? PyBytes_AsString(bytes) : "");

    Py_DecRef(bytes);
    return copy;
}

static char *copy_attribute(PyObject *object, const char *name)
{
    PyObject *value = PyObject_GetAttrString(object, name);
    char *copy = copy_text(value);

    Py_DecRef(value);
    return copy;
}

static bool is_in_standard_library(const function *f)
{
    return cc_starts_with(f->file, "<frozen ") ||
           (!f->is_installed && (strstr(f->file, "/lib/python3.") || strstr(f->file, "/lib64/python3.")));
}

/* Graphs that torch.fx generates have no module. The last two are called in the midst of PyTorch's calls. */
static bool is_internal(const char *module)
{
    static const char *const packages[] = {
        "", "torch", "mpi4py", "_collcheck_watch", "optree", "typing_extensions"};
    const size_t length = strcspn(module, ".");

    for (size_t i = 0; i < CC_COUNT_OF(packages); i++)
        if (strlen(packages[i]) == length && strncmp(module, packages[i], length) == 0)
            return true;
    return false;
}

static const function *learn_function(PyObject *frame, PyObject *code)
{
    PyObject *pending[3];
    function *f = cc_alloc(1, sizeof *f);

    PyErr_Fetch(&pending[0], &pending[1], &pending[2]);

    PyObject *globals = PyObject_GetAttrString(frame, "f_globals");
    char *module = copy_text(globals ? PyDict_GetItemString(globals, "__name__") : NULL);
    f->name = copy_attribute(code, "co_name");
    f->file = copy_attribute(code, "co_filename");
    f->is_installed = strstr(f->file, "/site-packages/") || strstr(f->file, "/dist-packages/");
    f->is_internal = is_internal(module) || is_in_standard_library(f);
    f->takes_objects =
        cc_starts_with(f->name, "comm.") ||
        (strcmp(module, "torch.distributed.distributed_c10d") == 0 && strstr(f->name, "_object"));
    free(module);
    Py_DecRef(globals);
    PyErr_Restore(pending[0], pending[1], pending[2]);
    Py_IncRef(code); /* so that no other gets its address */
    return keep(&functions, (uintptr_t)code, f);
}

static const function *function_of(PyObject *frame)
{
    PyObject *code = PyFrame_GetCode(frame);
    const function *known = find(&functions, (uintptr_t)code);
    const function *f = known ? known : learn_function(frame, code);

    Py_DecRef(code);
    return f;
}

static const cc_python_site *site_for(frame_place place, const cc_python_site *caller,
                                      const function *through)
{
    const function *f = place.function;
    const uint64_t key =
        cc_mix(cc_mix(cc_mix((uintptr_t)f, (uint64_t)place.line), (uintptr_t)caller), (uintptr_t)through);
    cc_python_site *site = find(&sites, key);

    if (site)
        return site;

    char *text = cc_format("%s at %s:%d", f->name, f->file, place.line);
    site = cc_alloc(1, sizeof *site + strlen(text) + 1);
    site->is = (cc_event_python_site){(uintptr_t)site, (uintptr_t)caller, f->is_installed, ""};
    site->caller = caller;
    snprintf(site->is.through, sizeof site->is.through, "%s", through ? through->name : "");
    memcpy(site->text, text, strlen(text) + 1);
    free(text);
    return keep(&sites, key, site);
}

const cc_python_site *cc_python_site_of(PyObject *frame)
{
    frame_place places[KEPT_FRAMES + 1];
    const function *through = NULL;
    const cc_python_site *site = NULL;
    bool all_installed = true;
    int count = 0;

    Py_IncRef(frame);
    while (frame && (count < KEPT_FRAMES || all_installed)) {
        const function *f = function_of(frame);
        PyObject *back = PyFrame_GetBack(frame);

        if (f->is_internal && f->takes_objects && !count)
            through = f;
        if (!f->is_internal && (count < KEPT_FRAMES || !f->is_installed)) {
            places[count++] = (frame_place){f, PyFrame_GetLineNumber(frame)};
            all_installed &= f->is_installed;
        }
        Py_DecRef(frame);
        frame = back;
    }
    Py_DecRef(frame);
    while (count--)
        site = site_for(places[count], site, count ? NULL : through);
    return site;
}

static void find_own_site(void *site)
{
    *(const cc_python_site **)site = cc_python_site_of(PyEval_GetFrame());
}

const cc_python_site *cc_python_site_without_gil(void)
{
    const cc_python_site *site = NULL;

    if (!PyFrame_GetBack || !Py_IsInitialized() || !PyGILState_GetThisThreadState())
        return NULL;

    /* In a run of its own, so that a failure cannot keep the GIL. */
    const int state = PyGILState_Ensure();
    cc_failsafe_run(find_own_site, &site);
    PyGILState_Release(state);
    return site;
}
