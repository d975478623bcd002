/* harness/watch/client/python_api.h - the few functions of Python's stable ABI that watch uses.
 *
 * They are declared here, so that the build needs no Python, and one build serves every version from 3.9 on.
 * They are weak, and so NULL in a process that is no Python. */
#ifndef CC_HARNESS_WATCH_CLIENT_PYTHON_API_H
#define CC_HARNESS_WATCH_CLIENT_PYTHON_API_H

#include <sys/types.h>

typedef struct cc_python_object PyObject;

typedef struct {
    const char *name;
    PyObject *(*function)(PyObject *self, PyObject *arguments);
    int flags;
    const char *help;
} PyMethodDef;

enum { METH_VARARGS = 1 };

#define CC_PYTHON __attribute__((weak, visibility("default")))

CC_PYTHON int Py_IsInitialized(void);
CC_PYTHON void *PyGILState_GetThisThreadState(void);
CC_PYTHON int PyGILState_Ensure(void);
CC_PYTHON void PyGILState_Release(int state);

CC_PYTHON void Py_IncRef(PyObject *object);
CC_PYTHON void Py_DecRef(PyObject *object);
CC_PYTHON void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
CC_PYTHON void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);
CC_PYTHON PyObject *PyObject_GetAttrString(PyObject *object, const char *name);
CC_PYTHON PyObject *PyUnicode_EncodeFSDefault(PyObject *text);
CC_PYTHON PyObject *PyUnicode_DecodeFSDefault(const char *bytes);
CC_PYTHON PyObject *PyUnicode_FromFormat(const char *format, ...);
CC_PYTHON PyObject *PyLong_FromVoidPtr(void *pointer);
CC_PYTHON void *PyLong_AsVoidPtr(PyObject *number);
CC_PYTHON ssize_t PyTuple_Size(PyObject *tuple);
CC_PYTHON PyObject *PyTuple_GetItem(PyObject *tuple, ssize_t index);
CC_PYTHON ssize_t PyBytes_Size(PyObject *bytes);
CC_PYTHON char *PyBytes_AsString(PyObject *bytes);
CC_PYTHON PyObject *PyBytes_FromStringAndSize(const char *bytes, ssize_t length);
CC_PYTHON PyObject *PyDict_GetItemString(PyObject *dictionary, const char *key);
CC_PYTHON int PyDict_SetItemString(PyObject *dictionary, const char *key, PyObject *value);
CC_PYTHON PyObject *PyCFunction_NewEx(PyMethodDef *method, PyObject *self, PyObject *module);
CC_PYTHON PyObject *PyCapsule_New(void *pointer, const char *name, void (*destroy)(PyObject *));
CC_PYTHON void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
CC_PYTHON void PyType_Modified(PyObject *type);
CC_PYTHON int PyArg_ParseTuple(PyObject *arguments, const char *format, ...);
CC_PYTHON PyObject *Py_BuildValue(const char *format, ...);
CC_PYTHON PyObject *Py_CompileString(const char *source, const char *file, int start);
CC_PYTHON PyObject *PyEval_EvalCode(PyObject *code, PyObject *globals, PyObject *locals);

CC_PYTHON PyObject *PyEval_GetBuiltins(void);
CC_PYTHON PyObject *PyEval_GetFrame(void);
CC_PYTHON PyObject *PyFrame_GetCode(PyObject *frame);
CC_PYTHON int PyFrame_GetLineNumber(PyObject *frame);
CC_PYTHON PyObject *PyFrame_GetBack(PyObject *frame); /* not in the stable ABI, but unchanged since 3.9 */

#endif
