/* Digests and captures of tensors, which Python has made contiguous on the host. */
#include "harness/watch/python/interceptor.h"

#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

enum { CHUNK_BYTES = 1 << 18 };

/* (channel, call) -> bool */
PyObject *cc_torch_is_captured(PyObject *arguments)
{
    PyObject *channel, *call;

    if (!PyArg_ParseTuple(arguments, "SS", &channel, &call))
        return NULL;

    const cc_event_fault origin = cc_torch_origin(channel, call);
    return Py_BuildValue("i", cc_is_captured(&origin));
}

/* (digest so far, address, bytes) -> digest */
PyObject *cc_torch_digest(PyObject *arguments)
{
    unsigned long long digest, bytes;
    PyObject *address;

    if (!PyArg_ParseTuple(arguments, "KOK", &digest, &address, &bytes))
        return NULL;
    return Py_BuildValue(
        "K", (unsigned long long)cc_mix(digest, cc_digest_bytes(PyLong_AsVoidPtr(address), bytes).low));
}

/* (rank, is output, type, bytes in all, bytes before these, address, bytes) */
PyObject *cc_torch_capture(PyObject *arguments)
{
    unsigned long long in_all, before, bytes;
    int rank, is_output;
    const char *type;
    PyObject *address;

    if (!PyArg_ParseTuple(arguments, "ipsKKOK", &rank, &is_output, &type, &in_all, &before, &address, &bytes))
        return NULL;

    const char *data = PyLong_AsVoidPtr(address);
    for (size_t done = 0; done < bytes; done += CHUNK_BYTES) {
        const cc_event_capture about = {rank, is_output != 0, cc_table_index(&cc_types, type), in_all,
                                        before + done};

        cc_event_buffer_put(CC_EVENT_CAPTURE, &about, sizeof about, data + done,
                            cc_min_size(bytes - done, CHUNK_BYTES));
    }
    return cc_none();
}

/* (channel, call, digest of the input, of the output, time of the call, of its completion) */
PyObject *cc_torch_contents(PyObject *arguments)
{
    unsigned long long input, output;
    PyObject *channel, *call;
    double times[2];

    if (!PyArg_ParseTuple(arguments, "SSKKdd", &channel, &call, &input, &output, &times[0], &times[1]))
        return NULL;

    const cc_event_fault origin = cc_torch_origin(channel, call);
    cc_event_contents contents =
        cc_contents_of(&origin, ((const cc_torch_call *)cc_stored_in(call))->arguments);
    contents.digests[0] = input;
    contents.digests[1] = output;
    memcpy(contents.times, times, sizeof times);
    cc_event_buffer_put(CC_EVENT_CONTENTS, &contents, sizeof contents, NULL, 0);
    return cc_none();
}
