/* harness/watch/python/interceptor.h - the functions that collcheck_watch, the Python beside this file, is
 * given. Local, and safe for threads.
 *
 * What Python keeps for them lies in `bytes` objects, so that it is freed with its last use. */
#ifndef CC_HARNESS_WATCH_PYTHON_INTERCEPTOR_H
#define CC_HARNESS_WATCH_PYTHON_INTERCEPTOR_H

#include "harness/watch/client/comm_slot.h"
#include "harness/watch/client/program.h"

/* Returns a new reference; or NULL, with an exception set. */
typedef PyObject *cc_native_function(PyObject *arguments);

extern const cc_shim_services *cc_python_shim;

/* A call's arguments, which many calls share. */
typedef struct {
    const char *name; /* lasts as long as the process */
    uint64_t arguments;
    cc_event_definition is;
    cc_payload payloads[];
} cc_torch_definition;

/* A call or a post that has been reported. */
typedef struct {
    const char *name;
    const cc_python_site *site;
    cc_call_place place;
    uint64_t arguments;
} cc_torch_call;

static inline void *cc_stored_in(PyObject *bytes)
{
    return PyBytes_AsString(bytes);
}

static inline PyObject *cc_none(void)
{
    return Py_BuildValue("");
}

/* interceptor.c */

/* A copy that lasts as long as the process. There are few different ones. */
const char *cc_lasting_text(const char *text);

/* lifetime.c */

cc_native_function cc_torch_start, cc_torch_end, cc_torch_exit, cc_torch_join, cc_torch_leave,
    cc_torch_set_threads, cc_torch_set_callbacks;

/* calls.c */

cc_native_function cc_torch_define, cc_torch_site, cc_torch_call_begins, cc_torch_call_ends,
    cc_torch_wait_begins, cc_torch_function_begins, cc_torch_wait_ends, cc_torch_receipt, cc_torch_fault,
    cc_torch_describe;

cc_event_fault cc_torch_origin(PyObject *channel, PyObject *call);

/* contents.c */

cc_native_function cc_torch_is_captured, cc_torch_digest, cc_torch_capture, cc_torch_contents,
    cc_torch_summarise_inputs, cc_torch_summarise_outputs;

#endif
