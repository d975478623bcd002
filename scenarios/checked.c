/* The buffers of a checked call, and the call itself. */
#include "scenarios/checked.h"

#include "reports/kinds.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"

#include <fenv.h>
#include <stdlib.h>

/* Off every vector boundary, and differently in the two buffers, yet still aligned as C requires. */
static size_t misalignment(const cc_type *type, cc_buffer_id id)
{
    size_t alignment =
        type->group == CC_PAIR ? cc_max_size(type->scalar_size, sizeof(int)) : type->scalar_size;

    return alignment * (1 + 2 * (size_t)id);
}

static size_t lead_bytes(const cc_checked *checked, cc_buffer_id id)
{
    return (size_t)(checked->buffers[id].address - checked->storage[id].host);
}

cc_status cc_checked_open(cc_checked *checked, cc_rank *rank, const cc_comm *comm, const cc_case *c,
                          uint64_t data_set, cc_error *err)
{
    cc_pattern pattern = c->pattern;
    void *device[CC_BUFFER_COUNT];

    pattern.size = comm->size;
    *checked = (cc_checked){.rank = rank,
                            .comm = comm,
                            .inputs = {.type = pattern.type,
                                       .op = pattern.op,
                                       .family = c->family,
                                       .contributors = comm->size,
                                       .seed = rank->settings.seed,
                                       .data_set = data_set,
                                       .kernels = cc_kernels_best()}};
    cc_place(&checked->placement, &pattern, comm->rank);
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        size_t lead = CC_GUARD_BYTES + (c->misaligned ? misalignment(pattern.type, id) : 0);
        cc_buffer *storage = &checked->storage[id];
        cc_status status = cc_rank_borrow(
            rank, id, lead + checked->placement.buffer_bytes[id] + CC_GUARD_BYTES, storage, err);

        if (status != CC_OK)
            return status;
        checked->buffers[id] = (cc_guarded){id, storage->host + lead, 0};
        device[id] = storage->device + lead;
    }
    return rank->backend->ops->prepare(rank->backend, comm, &checked->placement.call, device[CC_SEND_BUFFER],
                                       device[CC_RECEIVE_BUFFER], &checked->request, err);
}

void cc_checked_close(cc_checked *checked)
{
    cc_rank *rank = checked->rank;

    if (checked->request)
        rank->backend->ops->release(rank->backend, checked->request, rank->facts);
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++)
        cc_rank_hand_back(rank, id, &checked->storage[id]);
    cc_placement_free(&checked->placement);
    free(checked->kept);
}

typedef cc_status transfer(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err);

static cc_status move_buffers(const cc_checked *checked, transfer *move, cc_error *err)
{
    cc_status status = CC_OK;

    for (cc_buffer_id id = 0; move && status == CC_OK && id < CC_BUFFER_COUNT; id++)
        status = move(checked->rank->backend, &checked->storage[id],
                      lead_bytes(checked, id) + checked->placement.buffer_bytes[id] + CC_GUARD_BYTES, err);
    return status;
}

cc_status cc_checked_fill(cc_checked *checked, uint32_t step, cc_error *err)
{
    const cc_regions *inputs = &checked->placement.inputs;
    const double start = cc_cpu_seconds();

    /* A library may change the rounding mode or flush subnormals; the oracle must not inherit that. */
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);

    checked->inputs.step = step;
    checked->placement.call.tag = step;
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        checked->buffers[id].poison = cc_poison_byte(checked->comm->rank, id, checked->fills);
        cc_poison(&checked->placement, &checked->buffers[id]);
    }
    for (int i = 0; i < inputs->count; i++)
        cc_fill_region(&checked->inputs, &inputs->at[i], checked->buffers[inputs->at[i].buffer].address);
    checked->fills++;

    fesetenv(&theirs);
    checked->rank->tally.check_cpu_seconds += cc_cpu_seconds() - start;
    return move_buffers(checked, checked->rank->backend->ops->upload, err);
}

cc_status cc_checked_call(cc_checked *checked, cc_observation observation, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;
    cc_control *control = checked->rank->control;
    bool complete = false;

    control->enter(control);

    cc_status status = backend->ops->post(backend, checked->request, err);
    while (status == CC_OK && observation == CC_BY_TEST && !complete)
        status = backend->ops->test(backend, checked->request, &complete, err);
    if (status == CC_OK && !complete)
        status = backend->ops->wait(backend, checked->request, err);
    control->leave(control);
    return status == CC_OK ? move_buffers(checked, backend->ops->download, err) : status;
}

void cc_checked_report(cc_checked *checked, json_t *finding)
{
    const cc_set kind = CC_MEMBER(cc_kind_of(finding));

    if (checked->reported & kind && !checked->rank->exhaustive) {
        json_decref(finding);
        return;
    }
    checked->reported |= kind;
    cc_json_set_integer(finding, "call", checked->fills);
    checked->rank->control->report(checked->rank->control, finding);
}
