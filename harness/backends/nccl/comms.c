/* Communicators. A unique id travels over the control channel. */
#include "harness/backends/nccl/gpu.h"

#include "oracles/members.h"
#include "support/memory.h"

#include <stdlib.h>

enum { SCOPED_SETTINGS_VERSION = 22400 };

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

    m->comm->made_by = "ncclCommInitRankConfig";
    m->parent = NULL;
    if (m->comm->rank == 0)
        mine.code = ncclGetUniqueId(&mine.id);
    share(m, &mine);
    return mine.code == ncclSuccess
               ? ncclCommInitRankConfig(&m->own->nccl, m->comm->size, mine.id, m->comm->rank, &m->config)
               : mine.code;
}

static ncclResult_t shrink(making *m)
{
    const cc_comm *parent = m->comm->parent;
    int *leaving = cc_alloc((size_t)parent->size, sizeof *leaving), count = 0;

    m->comm->made_by = "ncclCommShrink";
    for (int rank = 0; rank < parent->size; rank++)
        if (cc_rank_among((cc_members){m->comm->members, m->comm->size}, parent->members[rank]) < 0)
            leaving[count++] = rank;

    /* The list must outlast the work in the background. */
    ncclResult_t code = m->gpu->extras.shrink(m->parent->nccl, leaving, count, &m->own->nccl, &m->config, 0);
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

    if (descent == CC_SHRUNK && m->parent && extras->shrink)
        return shrink(m);
    if (descent == CC_GROWN && extras->grow && extras->id_to_grow)
        return grow(m);
    if (descent != CC_DIVIDED || !m->parent || !extras->split)
        return make_afresh(m);
    m->comm->made_by = "ncclCommSplit";
    return extras->split(m->parent->nccl, m->comm->members[0], m->comm->rank, &m->own->nccl, &m->config);
}

/* A child's handle appears only once its parent's work is under way. */
static cc_status wait_until_made(making *m, ncclResult_t code, cc_error *err)
{
    cc_status status = CC_OK;

    do {
        if (m->parent)
            status = cc_gpu_settle(m->gpu, m->parent, code, m->comm->made_by, err);
        cc_gpu_pause(m->gpu);
    } while (status == CC_OK && (code == ncclSuccess || code == ncclInProgress) &&
             !__atomic_load_n(&m->own->nccl, __ATOMIC_ACQUIRE));
    return status == CC_OK ? cc_gpu_settle(m->gpu, m->own, code, m->comm->made_by, err) : status;
}

/* Returns the earlier value, which the caller frees. */
static char *swap_variable(const char *name, const char *value)
{
    const char *now = getenv(name);
    char *before = now ? cc_copy_string(now) : NULL;

    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
    return before;
}

/* The setting for one collective, or in older releases for all. The caller frees it. */
static char *setting_for(const cc_gpu *gpu, cc_collective collective, const char *choice)
{
    const char *scope = collective == CC_BCAST            ? "broadcast"
                        : collective == CC_REDUCE_SCATTER ? "reducescatter"
                                                          : cc_contract_of(collective)->label.name;

    return gpu->version >= SCOPED_SETTINGS_VERSION ? cc_format("%s:%s", scope, choice)
                                                   : cc_copy_string(choice);
}

/* NCCL reads these as it makes a communicator. A name is "ring", or "ring_ll128". */
static cc_status make_with_algorithm(making *m, cc_error *err)
{
    static const char *const variables[] = {"NCCL_ALGO", "NCCL_PROTO"};
    char *name = cc_copy_string(m->comm->forcing.name), *rest = *name ? name : NULL;
    char *before[CC_COUNT_OF(variables)] = {NULL};
    size_t count = 0;

    for (; count < CC_COUNT_OF(variables) && rest; count++) {
        char *value = setting_for(m->gpu, m->comm->forcing.collective, strsep(&rest, "_"));

        before[count] = swap_variable(variables[count], value);
        free(value);
    }

    const cc_status status = wait_until_made(m, make(m), err);
    for (size_t i = 0; i < count; i++) {
        free(swap_variable(variables[i], before[i]));
        free(before[i]);
    }
    m->own->is_forced = count > 0;
    free(name);
    return status;
}

static void forget(cc_gpu *gpu, cc_gpu_comm *own)
{
    cc_gpu_comm **link = &gpu->comms;

    while (*link != own)
        link = &(*link)->next;
    *link = own->next;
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

    m.config.blocking = 0;
    m.own->next = m.gpu->comms;
    comm->handle = m.gpu->comms = m.own;
    cc_gpu_note(m.gpu, cudaStreamCreateWithFlags(&m.own->stream, cudaStreamNonBlocking));
    cc_gpu_note(m.gpu, cudaStreamCreateWithFlags(&m.own->side, cudaStreamNonBlocking));

    const cc_status status = make_with_algorithm(&m, err);
    if (status != CC_OK)
        comm_abort(backend, comm);
    return status;
}

/* Only finalizing is collective and may be polled; after it, destroying is local. */
static void comm_close(cc_backend *backend, cc_comm *comm)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_gpu_comm *own = comm->handle;
    cc_error ignored;

    if (!own->broken && cc_gpu_settle(gpu, own, ncclCommFinalize(own->nccl), "", &ignored) == CC_OK) {
        ncclCommDestroy(own->nccl);
        own->nccl = NULL;
    }
    comm_abort(backend, comm);
}

void cc_gpu_offer_comms(cc_backend_ops *ops)
{
    ops->comm_open = comm_open;
    ops->comm_close = comm_close;
    ops->comm_abort = comm_abort;
}
