/* Communicators. A unique id travels over the control channel. */
#include "harness/backends/nccl/gpu.h"

#include "harness/worker/current_function.h"
#include "oracles/matching/members.h"
#include "support/memory.h"

#include <stdlib.h>

/* Older headers lack NCCL_SHRINK_ABORT. */
enum { SHRINK_ABORT = 1 };

enum { MOST_KEPT_BYTES = 512 << 20 };

typedef struct {
    ncclResult_t code;
    ncclUniqueId id;
} invitation;

typedef struct {
    cc_gpu *gpu;
    cc_comm *comm;
    cc_gpu_comm *own, *parent;
    ncclConfig_t config;
} making;

/* Everyone gets rank 0's. */
static void share(const making *m, invitation *mine)
{
    cc_control *control = m->gpu->base.control;
    invitation *all = cc_alloc((size_t)m->comm->size, sizeof *all);

    control->exchange(control, m->comm->members, m->comm->size, mine, sizeof *mine, all);
    *mine = all[0];
    free(all);
}

static ncclResult_t make_afresh(making *m)
{
    invitation mine = {ncclSuccess, {{0}}};

    m->comm->made_by = m->own->blocking ? "ncclCommInitRank" : "ncclCommInitRankConfig";
    m->parent = NULL;
    if (m->comm->rank == 0)
        mine.code = ncclGetUniqueId(&mine.id);
    share(m, &mine);
    if (mine.code != ncclSuccess)
        return mine.code;
    cc_enter_function(m->comm->made_by);
    return m->own->blocking
               ? ncclCommInitRank(&m->own->nccl, m->comm->size, mine.id, m->comm->rank)
               : ncclCommInitRankConfig(&m->own->nccl, m->comm->size, mine.id, m->comm->rank, &m->config);
}

static ncclResult_t shrink(making *m)
{
    const cc_comm *parent = m->comm->parent;
    int *leaving = cc_alloc((size_t)parent->size, sizeof *leaving), count = 0;

    m->comm->made_by = "ncclCommShrink";
    m->parent->interrupted |= m->comm->descent == CC_SHRUNK_BY_ABORT;
    for (int rank = 0; rank < parent->size; rank++)
        if (cc_rank_among((cc_members){m->comm->members, m->comm->size}, parent->members[rank]) < 0)
            leaving[count++] = rank;

    /* The list must outlast the work in the background. */
    ncclResult_t code = m->gpu->extras.shrink(m->parent->nccl, leaving, count, &m->own->nccl, &m->config,
                                              m->comm->descent == CC_SHRUNK_BY_ABORT ? SHRINK_ABORT : 0);
    cc_error ignored;
    cc_gpu_settle(m->gpu, m->parent, code, "", &ignored);
    free(leaving);
    return code;
}

/* As nccl.h has it: the member that made the id passes it, and so do the newcomers. */
static ncclResult_t grow(making *m)
{
    invitation mine = {ncclSuccess, {{0}}};

    m->comm->made_by = "ncclCommGrow";
    if (m->comm->rank == 0 && m->parent)
        mine.code = m->gpu->extras.id_to_grow(m->parent->nccl, &mine.id);
    share(m, &mine);
    if (mine.code != ncclSuccess)
        return mine.code;
    return m->gpu->extras.grow(m->parent ? m->parent->nccl : NULL, m->comm->size,
                               m->parent && m->comm->rank ? NULL : &mine.id, m->parent ? -1 : m->comm->rank,
                               &m->own->nccl, &m->config);
}

static ncclResult_t make(making *m)
{
    const cc_nccl_extras *extras = &m->gpu->extras;
    const cc_descent descent = m->comm->descent;

    if ((descent == CC_SHRUNK || descent == CC_SHRUNK_BY_ABORT) && m->parent && extras->shrink)
        return shrink(m);
    if (descent == CC_GROWN && extras->grow && extras->id_to_grow)
        return grow(m);
    if (descent != CC_DIVIDED || !m->parent || !extras->split)
        return make_afresh(m);
    m->comm->made_by = "ncclCommSplit";
    return extras->split(m->parent->nccl, m->comm->members[0], m->comm->rank, &m->own->nccl, &m->config);
}

static bool has_handle(const making *m)
{
    return __atomic_load_n(&m->own->nccl, __ATOMIC_ACQUIRE);
}

/* A child's handle appears only once its parent's work is under way, and its errors show on the parent. But
 * an interrupted parent also sees its peers close their connections, which does the child no harm. */
static cc_status wait_until_made(making *m, ncclResult_t code, cc_error *err)
{
    cc_status status = CC_OK;

    cc_enter_function(m->comm->made_by);
    do {
        if (m->parent)
            status = cc_gpu_settle(m->gpu, m->parent, code, m->comm->made_by, err);
        cc_gpu_pause(m->gpu);
    } while (status == CC_OK && (code == ncclSuccess || code == ncclInProgress) && !has_handle(m));
    if (m->parent && m->parent->interrupted && m->parent->failure == ncclRemoteError && has_handle(m))
        status = CC_OK;
    return status == CC_OK ? cc_gpu_settle(m->gpu, m->own, code, m->comm->made_by, err) : status;
}

static void forget(cc_gpu *gpu, cc_gpu_comm *own)
{
    cc_gpu_comm **link = &gpu->comms;

    while (*link != own)
        link = &(*link)->next;
    *link = own->next;
    if (gpu->last_launched == own)
        gpu->last_launched = NULL;
    cc_nccl_forcing_free(&own->forced);
    cc_gpu_free_kept(gpu, own);
    cc_gpu_note(gpu, cudaStreamDestroy(own->stream));
    cc_gpu_note(gpu, cudaStreamDestroy(own->side));
    free(own);
}

static void comm_abort(cc_backend *backend, cc_comm *comm)
{
    cc_gpu_comm *own = comm->handle;

    if (own) {
        cc_gpu_abort(own);
        forget((cc_gpu *)backend, own);
    }
    comm->handle = NULL;
}

static cc_status comm_open(cc_backend *backend, cc_comm *comm, cc_error *err)
{
    making m = {(cc_gpu *)backend, comm, cc_alloc(1, sizeof(cc_gpu_comm)),
                comm->parent ? comm->parent->handle : NULL, NCCL_CONFIG_INITIALIZER};

    m.config.blocking = m.own->blocking = comm->blocking;
    m.own->forced = cc_nccl_forcing_for(m.gpu, &comm->forced);
    m.own->next = m.gpu->comms;
    comm->handle = m.gpu->comms = m.own;
    cc_gpu_note(m.gpu, cudaStreamCreateWithFlags(&m.own->stream, cudaStreamNonBlocking));
    cc_gpu_note(m.gpu, cudaStreamCreateWithFlags(&m.own->side, cudaStreamNonBlocking));
    cc_nccl_apply_forcing(&m.own->forced);

    const cc_status status = wait_until_made(&m, make(&m), err);
    cc_leave_function(0);
    if (status != CC_OK)
        comm_abort(backend, comm);
    return status;
}

static bool comm_is_broken(const cc_comm *comm)
{
    return ((const cc_gpu_comm *)comm->handle)->failure != ncclSuccess;
}

static bool comm_is_spent(const cc_comm *comm)
{
    return comm_is_broken(comm) || ((const cc_gpu_comm *)comm->handle)->kept_bytes > MOST_KEPT_BYTES;
}

static cc_status comm_revoke(cc_backend *backend, const cc_comm *comm, cc_error *err)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_gpu_comm *own = comm->handle;

    own->interrupted = true;
    return cc_gpu_settle(gpu, own, gpu->extras.revoke(own->nccl, 0), "ncclCommRevoke", err);
}

/* Neither function leaves a communicator to poll. */
static cc_status end_with(cc_gpu_comm *own, ncclResult_t (*function)(ncclComm_t), const char *name,
                          cc_error *err)
{
    cc_enter_function(name);

    const ncclResult_t code = function(own->nccl);
    cc_leave_function(0);
    own->nccl = NULL;
    return code == ncclSuccess || code == ncclInProgress
               ? CC_OK
               : cc_fail(err, CC_ERR_LIBRARY, "%s returned %s", name, ncclGetErrorString(code));
}

/* After an error, NCCL allows only an abort. */
static cc_status comm_release(cc_backend *backend, cc_comm *comm, cc_release how, cc_error *err)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_gpu_comm *own = comm->handle;
    cc_status status = CC_OK;

    if (comm_is_broken(comm))
        how = CC_RELEASE_ABORT;
    if (how == CC_RELEASE_FINALIZE)
        status = cc_gpu_settle(gpu, own, ncclCommFinalize(own->nccl), "ncclCommFinalize", err);
    if (status == CC_OK && how != CC_RELEASE_ABORT)
        status = end_with(own, ncclCommDestroy, "ncclCommDestroy", err);
    else if (status == CC_OK && !own->captured)
        status = end_with(own, ncclCommAbort, "ncclCommAbort", err);
    comm_abort(backend, comm);
    return status;
}

static void comm_close(cc_backend *backend, cc_comm *comm)
{
    cc_error ignored;

    comm_release(backend, comm, CC_RELEASE_FINALIZE, &ignored);
}

void cc_gpu_offer_comms(cc_backend *backend, cc_device_ops *device)
{
    static const cc_comm_ops ops = {.open = comm_open, .close = comm_close, .abort = comm_abort};

    backend->comm = &ops;
    device->comm_is_broken = comm_is_broken;
    device->comm_is_spent = comm_is_spent;
    device->comm_revoke = comm_revoke;
    device->comm_release = comm_release;
}
