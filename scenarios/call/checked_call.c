/* The buffers of a checked call, and the call itself. */
#include "scenarios/call/checked_call.h"

#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Off every vector boundary, and differently in the two buffers, yet still aligned as C requires. */
static size_t misalignment(const cc_type *type, cc_buffer_id id)
{
    size_t alignment =
        type->group == CC_PAIR ? cc_max_size(type->scalar_size, sizeof(int)) : type->scalar_size;

    return alignment * (1 + 2 * (size_t)id);
}

static size_t lead_bytes(const cc_checked *checked, cc_buffer_id id)
{
    return CC_GUARD_BYTES + (checked->misaligned ? misalignment(checked->inputs.type, id) : 0);
}

void cc_checked_init(cc_checked *checked, cc_rank *rank, const cc_comm *comm, const cc_case *c,
                     uint64_t data_set)
{
    cc_pattern pattern = c->pattern;

    pattern.size = comm->size;
    pattern.first_group = comm->structure.first_group;
    pattern.scatters_to_own_block = rank->backend->capabilities.scatters_to_own_block;
    *checked = (cc_checked){.rank = rank,
                            .comm = comm,
                            .inputs = cc_rank_inputs(rank, c, comm->size, data_set),
                            .misaligned = c->misaligned,
                            .registration = c->usage.buffers};
    cc_place(&checked->placement, &pattern, comm->rank);
    checked->placement.call.device_scalar = c->usage.device_scalar;
}

void cc_checked_change(cc_checked *checked, const cc_comm *comm, const cc_case *c, uint64_t data_set)
{
    cc_checked old = *checked;

    CC_ASSERT(!old.request && !old.registration);
    cc_checked_init(checked, old.rank, comm, c, data_set);
    memcpy(checked->storage, old.storage, sizeof old.storage);
    checked->fills = old.fills;
    checked->reported = old.reported;
    cc_checked_abandon(&old);
}

cc_judged_call cc_checked_as_judged(const cc_checked *checked)
{
    const cc_rule rule = cc_rank_rule(checked->rank, checked->inputs.type, checked->inputs.op);

    return (cc_judged_call){&checked->placement, &checked->inputs,          checked->buffers, rule.exact,
                            rule.saturates,      checked->rank->exhaustive, checked->loss};
}

size_t cc_checked_bytes(const cc_checked *checked, cc_buffer_id id)
{
    return lead_bytes(checked, id) + checked->placement.buffer_bytes[id] + CC_GUARD_BYTES +
           checked->extra_guard_bytes;
}

static size_t largest_among_ranks(const cc_checked *checked, size_t mine)
{
    size_t *all = cc_alloc((size_t)checked->comm->size, sizeof *all);

    cc_rank_exchange(checked->rank, checked->comm, &mine, sizeof mine, all);
    for (int rank = 0; rank < checked->comm->size; rank++)
        mine = cc_max_size(mine, all[rank]);
    free(all);
    return mine;
}

/* The ranks' buffers correspond in the order of their registration. A broadcast's root sends from the one in
 * which the others receive. */
static cc_status register_buffers(cc_checked *checked, cc_error *err)
{
    const cc_call *call = &checked->placement.call;
    const bool swaps = call->collective == CC_BCAST && call->rank == call->root;
    cc_backend *backend = checked->rank->backend;
    cc_status status = CC_OK;

    for (int i = 0; status == CC_OK && i < CC_BUFFER_COUNT; i++) {
        const cc_buffer_id id = (cc_buffer_id)(swaps ? CC_BUFFER_COUNT - 1 - i : i);
        const size_t bytes = largest_among_ranks(checked, cc_checked_bytes(checked, id));

        status = backend->device->buffer_open_registered(backend, checked->comm, checked->registration,
                                                         &checked->storage[id], bytes, err);
    }
    return status;
}

cc_status cc_checked_reserve(cc_checked *checked, cc_error *err)
{
    if (checked->registration && !checked->storage[CC_SEND_BUFFER].host) {
        const cc_status status = register_buffers(checked, err);

        if (status != CC_OK)
            return status;
    }
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        cc_buffer *storage = &checked->storage[id];

        if (storage->host && !checked->registration && storage->bytes < cc_checked_bytes(checked, id))
            cc_rank_hand_back(checked->rank, id, storage);

        const cc_status status =
            storage->host ? CC_OK
                          : cc_rank_borrow(checked->rank, id, cc_checked_bytes(checked, id), storage, err);
        if (status != CC_OK)
            return status;
        checked->buffers[id].id = id;
        checked->buffers[id].address = storage->host + lead_bytes(checked, id);
        checked->buffers[id].extra_bytes = checked->extra_guard_bytes;
    }
    return CC_OK;
}

static void *device_address(const cc_checked *checked, cc_buffer_id id)
{
    return checked->storage[id].device + lead_bytes(checked, id);
}

cc_status cc_checked_prepare(cc_checked *checked, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;
    cc_status status = cc_checked_reserve(checked, err);

    if (status != CC_OK)
        return status;
    checked->rank->control->creating(checked->rank->control, checked->placement.call.form == CC_PERSISTENT);
    status = backend->collective->prepare(backend, checked->comm, &checked->placement.call,
                                          device_address(checked, CC_SEND_BUFFER),
                                          device_address(checked, CC_RECEIVE_BUFFER), &checked->request, err);
    checked->rank->control->creating(checked->rank->control, false);
    return status;
}

cc_request_facts cc_checked_release(cc_checked *checked)
{
    cc_backend *backend = checked->rank->backend;
    cc_request_facts seen = {0};

    if (checked->request)
        backend->collective->release(backend, checked->request, &seen);
    checked->request = NULL;
    return seen;
}

void cc_state_algorithm_seen(const cc_request_facts *seen, cc_facts *facts)
{
    if (*seen->algorithm)
        cc_fact_text(facts, CC_KEY_ALGORITHM_SEEN, seen->algorithm);
    if (*seen->protocol)
        cc_fact_text(facts, CC_KEY_PROTOCOL_SEEN, seen->protocol);
}

static void state_request(cc_rank *rank, cc_request_facts seen)
{
    cc_state_algorithm_seen(&seen, rank->facts);
    if (seen.executor) {
        cc_rank_note_executor(rank, seen.executor);
        cc_fact_amount(rank->facts, CC_KEY_MESSAGES, (int64_t)seen.messages);
        cc_fact_amount(rank->facts, CC_KEY_MESSAGE_BYTES, (int64_t)seen.message_bytes);
    }
}

void cc_checked_close(cc_checked *checked)
{
    cc_rank *rank = checked->rank;

    state_request(rank, cc_checked_release(checked));
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++)
        cc_rank_hand_back(rank, id, &checked->storage[id]);
    cc_placement_free(&checked->placement);
    free(checked->kept);
}

void cc_checked_abandon(cc_checked *checked)
{
    cc_placement_free(&checked->placement);
    free(checked->kept);
}

typedef cc_status transfer(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err);

static cc_status move_buffers(const cc_checked *checked, transfer *move, cc_error *err)
{
    cc_status status = CC_OK;

    for (cc_buffer_id id = 0; move && status == CC_OK && id < CC_BUFFER_COUNT; id++)
        status = move(checked->rank->backend, &checked->storage[id], cc_checked_bytes(checked, id), err);
    return status;
}

double cc_checked_clock(const cc_checked *checked)
{
    enum { LEAST_BYTES = 16 << 10 };
    const size_t *bytes = checked->placement.buffer_bytes;

    return bytes[CC_SEND_BUFFER] + bytes[CC_RECEIVE_BUFFER] < LEAST_BYTES ? cc_now() : cc_cpu_seconds();
}

cc_status cc_checked_fill(cc_checked *checked, uint32_t step, cc_error *err)
{
    const cc_judged_call call = cc_checked_as_judged(checked);
    const double start = cc_checked_clock(checked);
    cc_status status = cc_checked_reserve(checked, err);

    if (status != CC_OK)
        return status;
    checked->inputs.step = step;
    checked->placement.call.tag = step;
    checked->loss = cc_rank_loss(checked->rank, &checked->inputs, checked->placement.longest_input);
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++)
        checked->buffers[id].poison =
            checked->poison ? checked->poison : cc_poison_byte(checked->comm->rank, id, checked->fills);
    if (!checked->on_device)
        checked->filled = cc_fill_buffers(&call);
    checked->fills++;
    checked->rank->measured.check_cpu_seconds += cc_checked_clock(checked) - start;
    if (!checked->on_device)
        return cc_checked_upload(checked, err);
    cc_fill_on_device(checked);
    return CC_OK;
}

cc_status cc_checked_upload(const cc_checked *checked, cc_error *err)
{
    return move_buffers(checked, checked->rank->backend->memory->upload, err);
}

cc_status cc_checked_download(const cc_checked *checked, cc_error *err)
{
    return move_buffers(checked, checked->rank->backend->memory->download, err);
}

cc_status cc_checked_overwrite_inputs(const cc_checked *checked, cc_error *err)
{
    cc_judged_call call = cc_checked_as_judged(checked);
    cc_backend *backend = checked->rank->backend;
    const cc_digest before = cc_checked_digest_inputs(checked);
    cc_inputs next = checked->inputs;

    next.step++;
    call.inputs = &next;
    cc_fill_inputs(&call);
    /* A few elements of a small type can be the same in the next step. The lowest bit suits a bool too. */
    if (checked->placement.buffer_bytes[CC_SEND_BUFFER] &&
        cc_same_digest(before, cc_checked_digest_inputs(checked)))
        checked->buffers[CC_SEND_BUFFER].address[0] ^= 1;
    if (!backend->memory->upload)
        return CC_OK;
    return backend->memory->upload(backend, &checked->storage[CC_SEND_BUFFER],
                                   cc_checked_bytes(checked, CC_SEND_BUFFER), err);
}

cc_digest cc_checked_digest_inputs(const cc_checked *checked)
{
    return cc_digest_bytes(checked->buffers[CC_SEND_BUFFER].address,
                           checked->placement.buffer_bytes[CC_SEND_BUFFER]);
}

cc_digest cc_checked_digest_buffers(const cc_checked *checked)
{
    cc_digest each[CC_BUFFER_COUNT];

    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++)
        each[id] = cc_digest_bytes(checked->storage[id].host, cc_checked_bytes(checked, id));
    return cc_digest_bytes(each, sizeof each);
}

static cc_status leave(const cc_checked *checked, cc_status status, cc_error *err)
{
    checked->rank->control->leave(checked->rank->control, status == CC_OK);
    return status == CC_OK && !checked->on_device ? cc_checked_download(checked, err) : status;
}

cc_status cc_checked_post(cc_checked *checked, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;

    checked->rank->control->enter(checked->rank->control);

    cc_status status = backend->collective->post(backend, checked->request, err);
    return status == CC_OK ? CC_OK : leave(checked, status, err);
}

cc_status cc_checked_test(cc_checked *checked, bool *complete, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;
    cc_status status = backend->collective->test(backend, checked->request, complete, err);

    return status == CC_OK && !*complete ? CC_OK : leave(checked, status, err);
}

cc_status cc_checked_complete(cc_checked *checked, cc_observation observation, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;
    cc_status status = CC_OK;

    if (observation == CC_OBSERVE_WAIT)
        return leave(checked, backend->collective->wait(backend, checked->request, err), err);
    for (bool complete = false; status == CC_OK && !complete;)
        status = cc_checked_test(checked, &complete, err);
    return status;
}

cc_status cc_checked_call(cc_checked *checked, cc_observation observation, cc_error *err)
{
    const double start = cc_now();
    cc_status status = cc_checked_post(checked, err);

    if (status == CC_OK)
        status = cc_checked_complete(checked, observation, err);
    checked->rank->measured.call_seconds += cc_now() - start;
    return status;
}

cc_status cc_checked_call_and_judge(cc_checked *checked, cc_observation observation, cc_error *err)
{
    const cc_status status = cc_checked_call(checked, observation, err);

    if (status == CC_OK)
        cc_checked_judge(checked);
    return status;
}

cc_status cc_checked_wait_and_judge(cc_checked *checked, cc_error *err)
{
    const cc_status status = cc_checked_complete(checked, CC_OBSERVE_WAIT, err);

    if (status == CC_OK)
        cc_checked_judge(checked);
    return status;
}

cc_status cc_checked_once(cc_checked *checked, uint32_t step, cc_error *err)
{
    cc_status status = cc_checked_fill(checked, step, err);

    if (status == CC_OK)
        status = cc_checked_prepare(checked, err);
    if (status == CC_OK)
        status = cc_checked_call_and_judge(checked, CC_OBSERVE_WAIT, err);
    return status;
}

void cc_checked_report(cc_checked *checked, cc_finding finding)
{
    if (checked->reported & CC_MEMBER(finding.kind) && !checked->rank->exhaustive) {
        cc_finding_free(&finding);
        return;
    }
    checked->reported |= CC_MEMBER(finding.kind);
    finding.call = checked->fills;
    if (checked->mark)
        cc_finding_reword(&finding, "%s%s", checked->mark, finding.message);
    cc_rank_report(checked->rank, finding);
}

cc_status cc_checked_post_uncounted(cc_checked *checked, cc_error *err)
{
    cc_backend *backend = checked->rank->backend;
    cc_status status = cc_checked_fill(checked, CC_CREATION_STEP, err);

    if (status == CC_OK)
        status = cc_checked_prepare(checked, err);
    return status == CC_OK ? backend->collective->post(backend, checked->request, err) : status;
}

cc_status cc_connect_for(cc_rank *rank, const cc_comm *comm, const cc_case *c, cc_error *err)
{
    cc_case plain = *c;
    cc_checked checked;

    if (!rank->backend->capabilities.connects_lazily)
        return CC_OK;
    plain.pattern.form = CC_BLOCKING;
    cc_checked_init(&checked, rank, comm, &plain, 0);

    const cc_status status = cc_checked_post_uncounted(&checked, err);
    if (status == CC_ERR_LIBRARY)
        cc_checked_abandon(&checked);
    else
        cc_checked_close(&checked);
    return status;
}
