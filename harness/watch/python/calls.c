/* PyTorch's calls, and the waits for them. */
#include "harness/watch/python/interceptor.h"

#include "harness/watch/client/threads.h"

/* `parts` is a tuple of (type, count). False, with an exception, if it is not. */
static bool read_block(PyObject *parts, cc_payload *payload)
{
    cc_signature whole = {0}, item = {0};

    for (ssize_t i = 0; i < PyTuple_Size(parts); i++) {
        unsigned long long count;
        const char *type;

        if (!PyArg_ParseTuple(PyTuple_GetItem(parts, i), "sK", &type, &count))
            return false;
        item = cc_signature_of(cc_type_named(type));
        whole = cc_signature_join(whole, cc_signature_repeat(item, count));
    }
    if (whole.length && whole.element == CC_MIXED_ELEMENTS)
        *payload = (cc_payload){1, whole};
    else
        *payload = (cc_payload){whole.length,
                                whole.length ? cc_signature_of(cc_type_at((size_t)whole.element)) : item};
    return true;
}

/* (name, collective, op or None, root, blocks, how many of them are sent, shape, layout, has contents) ->
 * definition */
PyObject *cc_torch_define(PyObject *arguments)
{
    const char *name, *collective, *op, *shape, *layout;
    int root, sent, has_contents;
    cc_event_definition is;
    PyObject *blocks;

    if (!PyArg_ParseTuple(arguments, "ssziOissp", &name, &collective, &op, &root, &blocks, &sent, &shape,
                          &layout, &has_contents))
        return NULL;

    const int row = cc_table_index(&cc_collectives, collective), count = (int)PyTuple_Size(blocks);
    cc_definition_start(&is, name, 0);
    is.head.collective = row < 0 ? CC_BARRIER : (cc_collective)row;
    is.head.root = root;
    is.head.op = op ? cc_table_index(&cc_ops, op) : CC_HIDDEN_OP;
    is.has_contents = has_contents != 0;
    is.has_details = true;
    is.blocks[0] = sent;
    is.blocks[1] = count - sent;
    if (row < 0)
        snprintf(is.other, sizeof is.other, "%s", collective);

    const size_t bytes = sizeof(cc_torch_definition) + cc_definition_tail_bytes(&is);
    PyObject *stored = PyBytes_FromStringAndSize(NULL, (ssize_t)bytes);
    if (!stored)
        return NULL;

    cc_torch_definition *definition = memset(cc_stored_in(stored), 0, bytes);
    cc_call_details *details = (cc_call_details *)(definition->payloads + count);
    for (int i = 0; i < count; i++) {
        if (!read_block(PyTuple_GetItem(blocks, i), &definition->payloads[i])) {
            Py_DecRef(stored);
            return NULL;
        }
    }
    cc_abridge(details->shape, sizeof details->shape, shape);
    cc_abridge(details->layout, sizeof details->layout, layout);
    memcpy(&definition->is, &is, sizeof is);
    definition->name = cc_lasting_text(name);
    definition->arguments = has_contents ? cc_digest_arguments(&is, definition->payloads) : 0;
    return stored;
}

/* ([frame]) -> the user's line; or 0 */
PyObject *cc_torch_site(PyObject *arguments)
{
    PyObject *frame = PyEval_GetFrame();

    if (!PyArg_ParseTuple(arguments, "|O", &frame))
        return NULL;
    return PyLong_FromVoidPtr((void *)cc_python_site_of(frame));
}

/* A backend in Python can make calls and waits inside another. */
static void enter(const char *name, const cc_python_site *site, const cc_wait_need *need)
{
    cc_thread_steps_out();
    cc_thread_enters(name, cc_announce_python_site(site), need);
}

/* (channel, definition, site, calls refused so far[, peer, tag, sends]) -> call */
PyObject *cc_torch_call_begins(PyObject *arguments)
{
    PyObject *channel, *stored, *site;
    int refusals, sends = -1;
    cc_event_post post = {0};

    if (!PyArg_ParseTuple(arguments, "SSOi|iip", &channel, &stored, &site, &refusals, &post.peer, &post.tag,
                          &sends))
        return NULL;

    const cc_torch_definition *definition = cc_stored_in(stored);
    cc_comm_slot *comm_slot = cc_stored_in(channel);
    cc_torch_call call = {definition->name, PyLong_AsVoidPtr(site), .arguments = definition->arguments};
    cc_event_definition is;

    enter(call.name, call.site, &(cc_wait_need){.awaits = CC_AWAITS_UNKNOWN});
    memcpy(&is, &definition->is, sizeof is);
    is.site = (uintptr_t)call.site;
    is.head.generation = (uint64_t)refusals;
    post.comm_slot = comm_slot->is.comm_slot;
    post.channel = (uint32_t)comm_slot->is.channel;
    post.sends = post.is_synchronous = sends > 0;
    post.is_open = post.peer == CC_ANY;
    call.place = sends < 0 ? cc_comm_slot_call(comm_slot, &is, definition->payloads, NULL)
                           : cc_event_buffer_post(post, &is, definition->payloads);
    *cc_watch_c10d_site() = call.site;
    return PyBytes_FromStringAndSize((const char *)&call, sizeof call);
}

static cc_wait_need need_of(const cc_torch_call *call)
{
    return (cc_wait_need){.awaits = CC_AWAITS_ALL, .count = 1, .awaited = {call->place}};
}

/* (call, whether C++ will wait for it) */
PyObject *cc_torch_call_ends(PyObject *arguments)
{
    PyObject *call;
    int is_awaited_unseen;

    if (!PyArg_ParseTuple(arguments, "Sp", &call, &is_awaited_unseen))
        return NULL;

    const cc_wait_need need = need_of(cc_stored_in(call));
    *cc_watch_c10d_site() = NULL;
    if (cc_thread_steps_out() && is_awaited_unseen)
        cc_thread_will_wait(&need);
    return cc_none();
}

/* (call, whether it is part of the call, whether it has a time limit of its own) */
PyObject *cc_torch_wait_begins(PyObject *arguments)
{
    PyObject *stored;
    int is_in_call, is_timed;

    if (!PyArg_ParseTuple(arguments, "Spp", &stored, &is_in_call, &is_timed))
        return NULL;

    const cc_torch_call *call = cc_stored_in(stored);
    const cc_python_site *site = is_in_call ? call->site : cc_python_site_of(PyEval_GetFrame());
    const cc_wait_need need = is_timed ? (cc_wait_need){.awaits = CC_AWAITS_UNKNOWN} : need_of(call);
    enter(site == call->site ? call->name : "wait()", site, &need);
    return cc_none();
}

/* (name), of a function that may wait for anything */
PyObject *cc_torch_function_begins(PyObject *arguments)
{
    const char *name;

    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    enter(cc_lasting_text(name), cc_python_site_of(PyEval_GetFrame()),
          &(cc_wait_need){.awaits = CC_AWAITS_UNKNOWN});
    return cc_none();
}

/* () */
PyObject *cc_torch_wait_ends(PyObject *arguments)
{
    (void)arguments;
    cc_thread_steps_out();
    return cc_none();
}

/* (call, source, tag) */
PyObject *cc_torch_receipt(PyObject *arguments)
{
    cc_event_receipt receipt = {0};
    PyObject *call;

    if (!PyArg_ParseTuple(arguments, "Sii", &call, &receipt.source, &receipt.tag))
        return NULL;
    receipt.number = ((const cc_torch_call *)cc_stored_in(call))->place.number;
    cc_event_buffer_put(CC_EVENT_RECEIPT, &receipt, sizeof receipt, NULL, 0);
    return cc_none();
}

cc_event_fault cc_torch_origin(PyObject *channel, PyObject *call)
{
    const cc_torch_call *is = cc_stored_in(call);

    return cc_fault_origin(cc_stored_in(channel), is->place.comm_slot == CC_POSTS ? 0 : is->place.number,
                           is->name, (uintptr_t)is->site);
}

/* (channel, call, kind, field, sentence) */
PyObject *cc_torch_fault(PyObject *arguments)
{
    const char *kind, *field, *sentence;
    PyObject *channel, *call;

    if (!PyArg_ParseTuple(arguments, "SSsss", &channel, &call, &kind, &field, &sentence))
        return NULL;
    cc_report_fault(cc_torch_origin(channel, call), (cc_kind)cc_table_index(&cc_kinds, kind), field,
                    sentence);
    return cc_none();
}

/* (call) -> "all_reduce in step at train.py:42" */
PyObject *cc_torch_describe(PyObject *arguments)
{
    PyObject *stored;

    if (!PyArg_ParseTuple(arguments, "S", &stored))
        return NULL;

    const cc_torch_call *call = cc_stored_in(stored);
    return PyUnicode_FromFormat("%s%s%s", call->name, call->site ? " in " : "",
                                call->site ? call->site->text : "");
}
