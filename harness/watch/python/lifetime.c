/* The default process group, the others, and PyTorch's own threads. */
#include "harness/watch/python/interceptor.h"

#include "harness/watch/client/sleepers.h"
#include "harness/watch/client/summaries.h"
#include "oracles/judge/digest.h"
#include "support/memory.h"

/* (job, rank, size, version, interpreter, elastic run or None, restarts) -> (digests, capture, verifies) */
PyObject *cc_torch_start(PyObject *arguments)
{
    cc_event_hello hello = {.rules = CC_TORCH_RULES, .library = "PyTorch"};
    const char *job, *version, *interpreter, *run;

    if (!PyArg_ParseTuple(arguments, "yiisyzi", &job, &hello.rank, &hello.size, &version, &interpreter, &run,
                          &hello.restarts))
        return NULL;
    hello.job = cc_key_of(job);
    hello.elastic_run = run ? cc_key_of(run) : 0;
    snprintf(hello.version, sizeof hello.version, "%s", version);
    if (!cc_event_buffer_start(&hello, interpreter)) {
        cc_python_shim->report_unwatched(cc_event_buffer_was_opened()
                                             ? "it is a fork of a process that is watched"
                                             : "it could not connect to the monitor");
        return cc_none();
    }

    const cc_watch_settings *settings = cc_event_buffer_settings();
    return Py_BuildValue("iii", settings->digests, settings->capture_call != 0, settings->verifies);
}

static uint64_t own_site(void)
{
    return cc_announce_python_site(cc_python_site_of(PyEval_GetFrame()));
}

/* (by, abandoned) */
PyObject *cc_torch_end(PyObject *arguments)
{
    const char *by;
    int abandoned;

    if (!PyArg_ParseTuple(arguments, "sp", &by, &abandoned))
        return NULL;
    if (cc_event_buffer_is_open())
        cc_event_buffer_end(by, own_site(), abandoned);
    return cc_none();
}

/* (status) */
PyObject *cc_torch_exit(PyObject *arguments)
{
    int status;

    if (!PyArg_ParseTuple(arguments, "p", &status))
        return NULL;
    cc_event_buffer_exit(status);
    return cc_none();
}

/* (identity, name, backend, rank, size) -> channel */
PyObject *cc_torch_join(PyObject *arguments)
{
    const char *identity, *name, *backend;
    cc_comm_slot slot = {0};

    if (!PyArg_ParseTuple(arguments, "sssii", &identity, &name, &backend, &slot.is.rank, &slot.is.size))
        return NULL;
    slot.is.channel = cc_key_of(identity);
    snprintf(slot.is.backend, sizeof slot.is.backend, "torch:%s", backend);
    cc_comm_slot_name(&slot, "%s", name);
    cc_comm_slot_join(&slot);
    cc_note_float_modes();
    return PyBytes_FromStringAndSize((const char *)&slot, sizeof slot);
}

/* (channel, by, abandoned). The monitor hears of it before the peers' calls can fail. */
PyObject *cc_torch_leave(PyObject *arguments)
{
    PyObject *channel;
    const char *by;
    int abandoned;

    if (!PyArg_ParseTuple(arguments, "Ssp", &channel, &by, &abandoned))
        return NULL;
    cc_comm_slot_leave(cc_stored_in(channel), by, own_site(), abandoned);
    if (cc_event_buffer_is_open())
        cc_event_buffer_flush();
    return cc_none();
}

/* (an array of ints) */
PyObject *cc_torch_set_threads(PyObject *arguments)
{
    cc_thread_list threads;
    PyObject *ids;

    if (!PyArg_ParseTuple(arguments, "S", &ids))
        return NULL;
    threads.count = cc_min_size((size_t)PyBytes_Size(ids) / sizeof(int), CC_MOST_THREADS);
    memcpy(threads.ids, cc_stored_in(ids), threads.count * sizeof(int));
    cc_sleepers_set_library_threads(&threads);
    return cc_none();
}

/* (whether any is pending) */
PyObject *cc_torch_set_callbacks(PyObject *arguments)
{
    int pending;

    if (!PyArg_ParseTuple(arguments, "p", &pending))
        return NULL;
    cc_sleepers_set_callbacks_pending(pending);
    return cc_none();
}
