#include "harness/backends/adapters/adapter.h"

#include "harness/worker/evidence.h"
#include "support/assert.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static cc_backend *below(cc_backend *backend)
{
    return ((cc_adapter *)backend)->below;
}

static void unlist(cc_task *task)
{
    for (cc_task **link = &task->adapter->posted; *link; link = &(*link)->next) {
        if (*link == task) {
            *link = task->next;
            break;
        }
    }
    task->posted = false;
}

static void forget(cc_backend *backend, const cc_comm *comm, bool aborted)
{
    cc_adapter *adapter = (cc_adapter *)backend;
    cc_adapter_comm **link = &adapter->comms;

    while (*link && (*link)->comm.handle != comm->handle)
        link = &(*link)->next;

    cc_adapter_comm *known = *link;
    if (!known)
        return;
    for (cc_task *task = adapter->posted, *next; task; task = next) {
        next = task->next;
        if (task->on == known)
            unlist(task);
    }
    if (adapter->ops->forget)
        adapter->ops->forget(adapter, known, aborted);
    *link = known->next;
    free(known->comm.members);
    free(known);
}

static cc_adapter_comm *state_of(cc_adapter *adapter, const cc_comm *comm)
{
    const size_t bytes = (size_t)comm->size * sizeof(int);

    for (cc_adapter_comm *known = adapter->comms; known; known = known->next)
        if (known->comm.handle == comm->handle)
            return known;

    cc_adapter_comm *added = cc_alloc(1, sizeof *added);
    *added = (cc_adapter_comm){adapter->comms, *comm, 0, NULL};
    added->comm.members = memcpy(cc_alloc(1, bytes), comm->members, bytes);
    return adapter->comms = added;
}

static cc_status adopt(cc_backend *backend, const cc_comm *comm, cc_error *err)
{
    cc_adapter *adapter = (cc_adapter *)backend;
    cc_adapter_comm *state = state_of(adapter, comm);

    return adapter->ops->adopt && !state->own ? adapter->ops->adopt(adapter, state, err) : CC_OK;
}

static cc_status comm_open(cc_backend *backend, cc_comm *comm, cc_error *err)
{
    const cc_status status = below(backend)->comm->open(below(backend), comm, err);

    return status == CC_OK ? adopt(backend, comm, err) : status;
}

static void comm_close(cc_backend *backend, cc_comm *comm)
{
    forget(backend, comm, false);
    below(backend)->comm->close(below(backend), comm);
}

static void comm_abort(cc_backend *backend, cc_comm *comm)
{
    forget(backend, comm, true);
    below(backend)->comm->abort(below(backend), comm);
}

static cc_status comm_shrink(cc_backend *backend, cc_comm *comm, bool *alive, uint16_t *step, cc_error *err)
{
    forget(backend, comm, true);
    return below(backend)->recovery->shrink(below(backend), comm, alive, step, err);
}

static cc_status comm_grow(cc_backend *backend, cc_comm *comm, int newcomers, cc_error *err)
{
    return below(backend)->recovery->grow(below(backend), comm, newcomers, err);
}

static bool hides_device(const cc_backend *backend)
{
    return ((const cc_adapter *)backend)->below->memory->upload && !((const cc_adapter *)backend)->on_device;
}

static cc_status buffer_open(cc_backend *backend, cc_buffer *buffer, size_t bytes, cc_error *err)
{
    return hides_device(backend) ? cc_host_memory.open(backend, buffer, bytes, err)
                                 : below(backend)->memory->open(below(backend), buffer, bytes, err);
}

static void buffer_close(cc_backend *backend, cc_buffer *buffer)
{
    if (hides_device(backend))
        cc_host_memory.close(backend, buffer);
    else
        below(backend)->memory->close(below(backend), buffer);
}

static cc_status upload(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    return ((cc_adapter *)backend)->on_device
               ? below(backend)->memory->upload(below(backend), buffer, bytes, err)
               : CC_OK;
}

static cc_status download(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    return ((cc_adapter *)backend)->on_device
               ? below(backend)->memory->download(below(backend), buffer, bytes, err)
               : CC_OK;
}

static void release(cc_backend *backend, cc_request *request, cc_request_facts *seen)
{
    cc_task *task = (cc_task *)request;

    seen->executor = ((cc_adapter *)backend)->executor;
    seen->messages = task->messages;
    seen->message_bytes = task->message_bytes;
    /* Messages that were under way may still land in the task's memory. */
    if (!task->posted && task->status == CC_OK)
        task->adapter->ops->release(task);
    unlist(task);
    free(task);
}

static cc_status prepare(cc_backend *backend, const cc_comm *comm, const cc_call *call, void *send,
                         void *receive, cc_request **request, cc_error *err)
{
    cc_adapter *adapter = (cc_adapter *)backend;
    cc_task *task = cc_alloc(1, sizeof *task);

    *task = (cc_task){.adapter = adapter,
                      .on = state_of(adapter, comm),
                      .call = &task->significant,
                      .significant = *call,
                      .send = send,
                      .receive = receive};
    if (!cc_takes_part(cc_contract_of(call->collective)->sends.who, call->rank, call->root))
        task->significant.send = (cc_side){0};
    if (!cc_takes_part(cc_contract_of(call->collective)->receives.who, call->rank, call->root))
        task->significant.receive = (cc_side){0};
    task->serial = task->on->calls++;

    /* A communicator that was shrunk or grown is new to the adapter. */
    cc_status status = adopt(backend, comm, err);
    if (status != CC_OK) {
        free(task);
        return status;
    }
    status = adapter->ops->prepare(task, err);
    if (status == CC_OK)
        *request = (cc_request *)task;
    else
        release(backend, (cc_request *)task, &(cc_request_facts){0});
    return status;
}

static void advance_all(cc_adapter *adapter)
{
    for (cc_task *task = adapter->posted, *next; task; task = next) {
        bool complete = false;

        next = task->next;
        /* Without tags, the messages of two calls would mix. The oldest is the last. */
        if (next && adapter->below->capabilities.tagless)
            continue;
        task->status = adapter->ops->advance(task, &complete, &task->error);
        if (complete || task->status != CC_OK)
            unlist(task);
    }
}

static cc_status test(cc_backend *backend, cc_request *request, bool *complete, cc_error *err)
{
    const cc_task *task = (cc_task *)request;

    if (task->posted)
        advance_all((cc_adapter *)backend);
    *complete = !task->posted;
    if (task->status != CC_OK)
        *err = task->error;
    return task->status;
}

static cc_status wait_for(cc_backend *backend, cc_request *request, cc_error *err)
{
    cc_status status = CC_OK;

    for (bool complete = false; status == CC_OK && !complete;)
        status = test(backend, request, &complete, err);
    return status;
}

static cc_status post(cc_backend *backend, cc_request *request, cc_error *err)
{
    cc_adapter *adapter = (cc_adapter *)backend;
    cc_task *task = (cc_task *)request;
    bool complete;

    cc_evidence_count(CC_FACT_ENTERED, adapter->name);
    task->status = adapter->ops->start(task, err);
    if (task->status != CC_OK)
        return task->status;
    task->posted = true;
    task->next = adapter->posted;
    adapter->posted = task;
    return task->call->form == CC_BLOCKING ? wait_for(backend, request, err)
                                           : test(backend, request, &complete, err);
}

static const cc_tree *tree_of(cc_backend *backend, cc_request *request, size_t element, size_t *end)
{
    const cc_adapter_ops *ops = ((cc_adapter *)backend)->ops;

    return ops->tree_of ? ops->tree_of((cc_task *)request, element, end) : NULL;
}

static void progress(cc_backend *backend)
{
    advance_all((cc_adapter *)backend);
    cc_backend_progress(below(backend));
}

static const cc_comm_ops comm_ops = {.open = comm_open, .close = comm_close, .abort = comm_abort};
static const cc_memory_ops memory_ops = {buffer_open, buffer_close, upload, download};
static const cc_collective_ops collective_ops = {prepare, post, test, wait_for, release, progress, tree_of};
static const cc_recovery_ops recovery_ops = {comm_shrink, comm_grow};

void cc_adapter_init(cc_adapter *adapter, cc_backend *below, const cc_adapter_ops *ops, const char *executor)
{
    const cc_capabilities *base = &below->capabilities;
    const cc_set idioms = CC_PLAIN_IDIOMS | CC_MEMBER(CC_MIXED_FORMS) | CC_MEMBER(CC_REMAPPED);

    CC_ASSERT(below->p2p && ops->prepare && ops->start && ops->advance && ops->release);
    *adapter = (cc_adapter){.base = {.comm = &comm_ops,
                                     .memory = &memory_ops,
                                     .collective = &collective_ops,
                                     .recovery = below->recovery ? &recovery_ops : NULL,
                                     .process = below->process,
                                     .processes = below->processes},
                            .below = below,
                            .ops = ops,
                            .executor = executor};
    adapter->base.capabilities = (cc_capabilities){.forms = CC_EVERYTHING,
                                                   .types = CC_EVERYTHING,
                                                   .ops = CC_EVERYTHING,
                                                   .datatypes = CC_MEMBER(0),
                                                   .layouts = CC_MEMBER(CC_EVEN),
                                                   .idioms = base->idioms & idioms,
                                                   .largest_span = 0x1p48,
                                                   .matching_rules = base->matching_rules,
                                                   .recoveries = base->recoveries,
                                                   .device_count = base->device_count,
                                                   .connects_lazily = base->connects_lazily};
}
