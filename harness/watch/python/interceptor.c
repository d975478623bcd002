/* Starts collcheck_watch in the program's Python, and gives it its functions. */
#include "harness/watch/python/interceptor.h"

#include "support/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

const cc_shim_services *cc_python_shim;

const char *cc_lasting_text(const char *text)
{
    static cc_mutex lock = CC_MUTEX_INITIALIZER;
    static char **texts;
    static size_t count, capacity;
    size_t i = 0;

    cc_lock(&lock);
    while (i < count && strcmp(texts[i], text) != 0)
        i++;
    if (i == count) {
        texts = cc_reserve(texts, &capacity, count + 1, sizeof *texts);
        texts[i] = cc_copy_string(text);
        count++;
    }

    const char *lasting = texts[i];
    cc_unlock(&lock);
    return lasting;
}

/* (phrase) */
static PyObject *unchecked(PyObject *arguments)
{
    const char *phrase;

    if (!PyArg_ParseTuple(arguments, "s", &phrase))
        return NULL;
    cc_event_buffer_unchecked(cc_lasting_text(phrase));
    return cc_none();
}

/* (why) */
static PyObject *unwatched(PyObject *arguments)
{
    const char *why;

    if (!PyArg_ParseTuple(arguments, "s", &why))
        return NULL;
    cc_stop_watching(why, cc_python_shim);
    return cc_none();
}

/* (): a collective has moved data on a group that is not watched */
static PyObject *unmatched(PyObject *arguments)
{
    (void)arguments;
    cc_event_buffer_put(CC_EVENT_UNMATCHED, NULL, 0, NULL, 0);
    return cc_none();
}

/* (type), whose dictionary has been changed */
static PyObject *type_modified(PyObject *arguments)
{
    PyObject *type;

    if (!PyArg_ParseTuple(arguments, "O", &type))
        return NULL;
    PyType_Modified(type);
    return cc_none();
}

static const struct {
    const char *name;
    cc_native_function *function;
} functions[] = {
    {"unchecked", unchecked},
    {"unwatched", unwatched},
    {"unmatched", unmatched},
    {"type_modified", type_modified},
    {"start", cc_torch_start},
    {"end", cc_torch_end},
    {"exit", cc_torch_exit},
    {"join", cc_torch_join},
    {"leave", cc_torch_leave},
    {"set_threads", cc_torch_set_threads},
    {"set_callbacks", cc_torch_set_callbacks},
    {"define", cc_torch_define},
    {"site", cc_torch_site},
    {"call_begins", cc_torch_call_begins},
    {"call_ends", cc_torch_call_ends},
    {"wait_begins", cc_torch_wait_begins},
    {"function_begins", cc_torch_function_begins},
    {"wait_ends", cc_torch_wait_ends},
    {"receipt", cc_torch_receipt},
    {"fault", cc_torch_fault},
    {"describe", cc_torch_describe},
    {"is_captured", cc_torch_is_captured},
    {"digest", cc_torch_digest},
    {"capture", cc_torch_capture},
    {"contents", cc_torch_contents},
    {"summarise_inputs", cc_torch_summarise_inputs},
    {"summarise_outputs", cc_torch_summarise_outputs},
};

typedef struct {
    cc_native_function *function;
    PyObject *arguments, *result;
    bool is_done;
} native_call;

static void run(void *context)
{
    native_call *call = context;

    call->result = call->function(call->arguments);
    call->is_done = true;
}

/* `row` is a byte. Once the process is no longer watched, every function gives None. */
static PyObject *dispatch(PyObject *row, PyObject *arguments)
{
    native_call call = {.function = functions[*(const uint8_t *)cc_stored_in(row)].function,
                        .arguments = arguments};

    cc_while_watching(run, &call, cc_python_shim);
    return call.is_done ? call.result : cc_none();
}

/* A new dictionary; or NULL. */
static PyObject *native_functions(void)
{
    static PyMethodDef method = {"native", dispatch, METH_VARARGS, NULL};
    PyObject *all = Py_BuildValue("{}");

    for (size_t i = 0; all && i < CC_COUNT_OF(functions); i++) {
        PyObject *row = PyBytes_FromStringAndSize(&(char){(char)i}, 1),
                 *function = row ? PyCFunction_NewEx(&method, row, NULL) : NULL;

        if (function)
            PyDict_SetItemString(all, functions[i].name, function);
        Py_DecRef(function);
        Py_DecRef(row);
    }
    return all;
}

/* The package is on no path, and has a name that no user's has. */
static const char BOOTSTRAP[] =
    "import os, sys, types\n"
    "name = '_collcheck_watch'\n"
    "if name not in sys.modules:\n"
    "    module = sys.modules[name] = types.ModuleType(name)\n"
    "    module.__path__ = [os.path.dirname(library) + '/watch/collcheck_watch']\n"
    "    module.native = types.SimpleNamespace(**functions)\n"
    "    with open(module.__path__[0] + '/__init__.py', 'rb') as file:\n"
    "        exec(compile(file.read(), file.name, 'exec'), vars(module))\n"
    "sys.modules[name].start(package)\n";

__attribute__((visibility("default"))) cc_python_interceptor_entry cc_watch_python;

void cc_watch_python(const char *package, const cc_shim_services *shim)
{
    enum { FILE_INPUT = 257 };
    Dl_info self = {.dli_fname = ""};

    cc_python_shim = shim;
    if (!PyFrame_GetBack) {
        if (strcmp(package, "torch") == 0)
            shim->report_unwatched(
                "it loads PyTorch into a Python that is older than 3.9, or hides its functions");
        return;
    }
    dladdr(functions, &self);

    PyObject *globals = Py_BuildValue("{sOsssNsN}", "__builtins__", PyEval_GetBuiltins(), "package", package,
                                      "library", PyUnicode_DecodeFSDefault(self.dli_fname), "functions",
                                      native_functions()),
             *code = globals ? Py_CompileString(BOOTSTRAP, "<collcheck>", FILE_INPUT) : NULL,
             *result = code ? PyEval_EvalCode(code, globals, globals) : NULL;
    if (!result) {
        PyErr_Restore(NULL, NULL, NULL);
        shim->report_unwatched("collcheck's Python could not start in it");
    }
    Py_DecRef(result);
    Py_DecRef(code);
    Py_DecRef(globals);
}
