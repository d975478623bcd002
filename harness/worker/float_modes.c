#include "harness/worker/float_modes.h"

#include "support/assert.h"
#include "support/memory.h"

#include <fenv.h>
#include <string.h>

/* On x87, an exception that is both raised and unmasked traps at the next instruction, whoever raised it. So
 * this clears the flags first. */
static void set_modes(const femode_t *modes)
{
    feclearexcept(FE_ALL_EXCEPT);
    fesetmode(modes);
}

/* Any other thread stays inside the library, and so keeps the modes that it started with. */
static _Thread_local struct {
    int depth;
    femode_t ours, theirs;
    bool may_differ;
} state = {.depth = 1};

void cc_enter_library(void)
{
    if (!state.depth++ && state.may_differ)
        set_modes(&state.theirs);
}

void cc_leave_library(void)
{
    CC_DEBUG_ASSERT(state.depth > 0);
    if (--state.depth)
        return;
    /* Reading the modes is much quicker than setting them, which would show in the times of small calls. */
    fegetmode(&state.theirs);
    state.may_differ = memcmp(&state.theirs, &state.ours, sizeof state.ours) != 0;
    if (!state.may_differ)
        return;
    set_modes(FE_DFL_MODE);
    fegetmode(&state.ours);
}

typedef struct {
    cc_comm_ops comm;
    cc_memory_ops memory;
    cc_collective_ops collective;
    cc_p2p_ops p2p;
    cc_recovery_ops recovery;
    cc_device_ops device;
} tables;

typedef struct {
    tables outer; /* what the backend points to; its first member leads back here */
    tables inner; /* the backend's own */
} guard;

static const tables *enter(const cc_backend *backend)
{
    cc_enter_library();
    return &((const guard *)backend->comm)->inner;
}

static cc_status leave(cc_status status)
{
    cc_leave_library();
    return status;
}

static cc_status comm_open(cc_backend *backend, cc_comm *comm, cc_error *err)
{
    return leave(enter(backend)->comm.open(backend, comm, err));
}

static void comm_close(cc_backend *backend, cc_comm *comm)
{
    enter(backend)->comm.close(backend, comm);
    cc_leave_library();
}

static void comm_abort(cc_backend *backend, cc_comm *comm)
{
    enter(backend)->comm.abort(backend, comm);
    cc_leave_library();
}

static cc_status comm_join(cc_backend *backend, cc_error *err)
{
    return leave(enter(backend)->comm.join(backend, err));
}

static cc_status comm_shrink(cc_backend *backend, cc_comm *comm, bool *alive, uint16_t *step, cc_error *err)
{
    return leave(enter(backend)->recovery.shrink(backend, comm, alive, step, err));
}

static cc_status comm_grow(cc_backend *backend, cc_comm *comm, int newcomers, cc_error *err)
{
    return leave(enter(backend)->recovery.grow(backend, comm, newcomers, err));
}

static cc_status buffer_open(cc_backend *backend, cc_buffer *buffer, size_t bytes, cc_error *err)
{
    return leave(enter(backend)->memory.open(backend, buffer, bytes, err));
}

static void buffer_close(cc_backend *backend, cc_buffer *buffer)
{
    enter(backend)->memory.close(backend, buffer);
    cc_leave_library();
}

static cc_status upload(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    return leave(enter(backend)->memory.upload(backend, buffer, bytes, err));
}

static cc_status download(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    return leave(enter(backend)->memory.download(backend, buffer, bytes, err));
}

static cc_status prepare(cc_backend *backend, const cc_comm *comm, const cc_call *call, void *send,
                         void *receive, cc_request **request, cc_error *err)
{
    return leave(enter(backend)->collective.prepare(backend, comm, call, send, receive, request, err));
}

static cc_status post(cc_backend *backend, cc_request *request, cc_error *err)
{
    return leave(enter(backend)->collective.post(backend, request, err));
}

static cc_status test(cc_backend *backend, cc_request *request, bool *complete, cc_error *err)
{
    return leave(enter(backend)->collective.test(backend, request, complete, err));
}

static cc_status wait_for(cc_backend *backend, cc_request *request, cc_error *err)
{
    return leave(enter(backend)->collective.wait(backend, request, err));
}

static void release(cc_backend *backend, cc_request *request, cc_request_facts *seen)
{
    enter(backend)->collective.release(backend, request, seen);
    cc_leave_library();
}

static cc_status traffic_start(cc_backend *backend, const cc_comm *comm, const cc_transfer *transfers,
                               int count, cc_traffic **traffic, cc_error *err)
{
    return leave(enter(backend)->p2p.start(backend, comm, transfers, count, traffic, err));
}

static cc_status traffic_test(cc_backend *backend, cc_traffic *traffic, bool *complete, cc_error *err)
{
    return leave(enter(backend)->p2p.test(backend, traffic, complete, err));
}

static void progress(cc_backend *backend)
{
    enter(backend)->collective.progress(backend);
    cc_leave_library();
}

static cc_status group(cc_backend *backend, bool open, cc_error *err)
{
    return leave(enter(backend)->device.group(backend, open, err));
}

static tables tables_of(const cc_backend *backend)
{
    return (tables){*backend->comm,
                    *backend->memory,
                    *backend->collective,
                    backend->p2p ? *backend->p2p : (cc_p2p_ops){0},
                    backend->recovery ? *backend->recovery : (cc_recovery_ops){0},
                    backend->device ? *backend->device : (cc_device_ops){0}};
}

void cc_guard_float_modes(cc_backend *backend)
{
    guard *g = cc_alloc(1, sizeof *g);
    const tables own = g->inner = tables_of(backend);

    g->outer = (tables){
        {comm_open, comm_close, comm_abort, own.comm.join ? comm_join : NULL},
        {buffer_open, buffer_close, own.memory.upload ? upload : NULL, own.memory.download ? download : NULL},
        {prepare, post, test, wait_for, release, own.collective.progress ? progress : NULL,
         own.collective.tree_of},
        {traffic_start, traffic_test},
        {comm_shrink, comm_grow},
        own.device};
    /* The other operations on a device call its runtime, which is not under test. */
    g->outer.device.group = group;

    backend->comm = &g->outer.comm;
    backend->memory = &g->outer.memory;
    backend->collective = &g->outer.collective;
    backend->p2p = backend->p2p ? &g->outer.p2p : NULL;
    backend->recovery = backend->recovery ? &g->outer.recovery : NULL;
    backend->device = backend->device ? &g->outer.device : NULL;
}
