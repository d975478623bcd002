/* Digests, captures and summaries of tensors, which Python has made contiguous on the host. */
#include "harness/watch/python/interceptor.h"

#include "harness/watch/client/summaries.h"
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

/* `blocks` is a tuple of blocks, and each of those a tuple of (address, bytes). False, with an exception, if
 * not. */
static bool add_blocks(cc_summaries *s, bool is_output, PyObject *blocks)
{
    for (int block = 0; !s->is.is_unjudged && block < PyTuple_Size(blocks); block++) {
        PyObject *parts = PyTuple_GetItem(blocks, block), *address;
        unsigned long long bytes, in_all = 0;

        for (ssize_t i = 0; i < PyTuple_Size(parts); i++, in_all += bytes)
            if (!PyArg_ParseTuple(PyTuple_GetItem(parts, i), "OK", &address, &bytes))
                return false;
        if (in_all)
            cc_summaries_add_block(s, is_output, block, in_all);
        for (ssize_t i = 0; in_all && i < PyTuple_Size(parts); i++)
            if (PyArg_ParseTuple(PyTuple_GetItem(parts, i), "OK", &address, &bytes))
                cc_summaries_add_bytes(s, PyLong_AsVoidPtr(address), bytes);
    }
    return true;
}

static void free_summaries(PyObject *capsule)
{
    cc_summaries_free(PyCapsule_GetPointer(capsule, NULL));
}

/* (channel, call, definition, the type of all elements or None, blocks) -> summaries */
PyObject *cc_torch_summarise_inputs(PyObject *arguments)
{
    PyObject *channel, *call, *stored, *blocks;
    const char *type;

    if (!PyArg_ParseTuple(arguments, "SSSzO", &channel, &call, &stored, &type, &blocks))
        return NULL;

    const cc_torch_call *made = cc_stored_in(call);
    const cc_torch_definition *definition = cc_stored_in(stored);
    cc_summaries *s =
        cc_summaries_new(&definition->is, definition->payloads, type ? cc_type_named(type) : NULL);
    s->definition.site = (uintptr_t)made->site;
    cc_summaries_begin(s, &((const cc_comm_slot *)cc_stored_in(channel))->is, made->place.number);

    PyObject *capsule = add_blocks(s, false, blocks) ? PyCapsule_New(s, NULL, free_summaries) : NULL;
    if (!capsule)
        cc_summaries_free(s);
    return capsule;
}

/* (summaries, blocks, whether the call can be judged) */
PyObject *cc_torch_summarise_outputs(PyObject *arguments)
{
    PyObject *capsule, *blocks;
    int is_whole;

    if (!PyArg_ParseTuple(arguments, "OOp", &capsule, &blocks, &is_whole))
        return NULL;

    cc_summaries *s = PyCapsule_GetPointer(capsule, NULL);
    if (!s || !add_blocks(s, true, blocks))
        return NULL;
    cc_summaries_send(s, is_whole);
    return cc_none();
}
