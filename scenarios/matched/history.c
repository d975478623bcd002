#include "scenarios/matched/history.h"

#include "scenarios/matched/turn.h"
#include "support/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void init(cc_checked *checked, const cc_series *series)
{
    cc_checked_init(checked, series->rank, series->comm, series->c, series->data_set);
}

static cc_status prepare_and_call(cc_checked *checked, uint32_t call, double *first_seconds, cc_error *err)
{
    const cc_status status = cc_prepare_turns(checked, err);

    return status == CC_OK ? cc_take_turn(checked, call, call, first_seconds, err) : status;
}

/* The old address is only a hint, since a thread of the library may have taken it meanwhile. */
static cc_status map_again(cc_buffer *buffer, size_t bytes, cc_error *err)
{
    if (buffer->host)
        munmap(buffer->host, buffer->bytes);

    void *memory =
        mmap(buffer->host, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    *buffer = memory == MAP_FAILED ? (cc_buffer){0} : (cc_buffer){memory, memory, bytes, NULL};
    return buffer->host ? CC_OK
                        : cc_fail(err, CC_ERR_SYSTEM, "cannot map %zu bytes: %s", bytes, strerror(errno));
}

/* A persistent request is bound to its buffers, so none outlives them. */
cc_status cc_check_remapped(const cc_series *series, cc_error *err)
{
    cc_buffer mapped[CC_BUFFER_COUNT] = {0};
    cc_status status = CC_OK;
    cc_checked checked;

    init(&checked, series);
    for (uint32_t call = 0; status == CC_OK && call < series->calls; call++) {
        cc_checked_release(&checked);
        for (cc_buffer_id id = 0; status == CC_OK && id < CC_BUFFER_COUNT; id++)
            status = map_again(&mapped[id], cc_checked_bytes(&checked, id), err);
        memcpy(checked.storage, mapped, sizeof mapped);
        if (status == CC_OK)
            status = prepare_and_call(&checked, call, NULL, err);
    }
    /* They are not for the rank to keep. */
    memset(checked.storage, 0, sizeof checked.storage);
    cc_checked_close(&checked);
    /* After an error the library may still write to them. */
    for (cc_buffer_id id = 0; status == CC_OK && id < CC_BUFFER_COUNT; id++)
        munmap(mapped[id].host, mapped[id].bytes);
    return status;
}

cc_status cc_check_changing_counts(const cc_series *series, cc_error *err)
{
    cc_case c = *series->c;
    cc_checked checked;

    init(&checked, series);

    cc_status status = cc_checked_reserve(&checked, err);
    for (uint32_t call = 0; status == CC_OK && call < series->calls; call++) {
        c.pattern.count = cc_changed_count(series->c->pattern.count, call);
        cc_checked_release(&checked);
        cc_checked_change(&checked, series->comm, &c, series->data_set);
        status = prepare_and_call(&checked, call, NULL, err);
    }
    cc_checked_close(&checked);
    return status;
}

static cc_status open_comm(const cc_series *series, uint32_t call, cc_comm *comm, cc_error *err)
{
    const cc_comm *parent = series->comm;
    int *members = cc_alloc((size_t)parent->size, sizeof *members);

    for (int i = 0; i < parent->size; i++)
        members[i] = parent->members[cc_reverses_ranks(call) ? parent->size - 1 - i : i];
    *comm = (cc_comm){.id = CC_FIRST_FREE_COMM_ID,
                      .structure = parent->structure,
                      .descent = CC_DIVIDED,
                      .parent = parent,
                      .variant = 1 + (uint16_t)series->data_set + call / 2};

    const cc_status status = cc_rank_open_comm(series->rank, comm, members, parent->size, err);
    free(members);
    return status;
}

cc_status cc_check_new_comms(const cc_series *series, cc_error *err)
{
    double first_seconds = 0;
    cc_status status = CC_OK;
    cc_comm comm = {0};
    cc_checked checked;

    init(&checked, series);
    for (uint32_t call = 0; status == CC_OK && call < series->calls; call++) {
        cc_checked_release(&checked);
        cc_rank_close_comm(series->rank, &comm);
        status = open_comm(series, call, &comm, err);
        if (status != CC_OK)
            break;
        cc_checked_change(&checked, &comm, series->c, series->data_set);
        status = prepare_and_call(&checked, call, &first_seconds, err);
    }
    cc_checked_close(&checked);
    if (status != CC_OK && comm.handle)
        series->rank->backend->comm->abort(series->rank->backend, &comm);
    cc_rank_close_comm(series->rank, &comm);
    return status;
}

cc_status cc_check_same_inputs(const cc_series *series, cc_error *err)
{
    static const uint32_t steps[CC_SAME_INPUTS_CALLS] = {0, 0, 1, 0};
    cc_checked checked;

    init(&checked, series);

    cc_status status = cc_prepare_turns(&checked, err);
    for (uint32_t call = 0; status == CC_OK && call < series->calls; call++) {
        const uint32_t step = steps[call % CC_SAME_INPUTS_CALLS];

        status = cc_take_turn(&checked, call, step, NULL, err);
        if (status == CC_OK && !step && series->rank->settings.mode == CC_BITWISE)
            status = cc_checked_compare_repeat(&checked, err);
    }
    cc_checked_close(&checked);
    return status;
}

/* Holding a rank back from a barrier is slow, so each has a turn only at the start, on either side of the end
 * of a 16-bit counter, and at the end. */
static bool holds_back(const cc_series *series, uint32_t call)
{
    const uint32_t size = (uint32_t)series->comm->size, wrap = 1 << 16;

    return call <= size || (call + size >= wrap && call < wrap + size) || call + size >= series->calls;
}

cc_status cc_check_long_run(const cc_series *series, cc_error *err)
{
    /* Meeting bounds how far a root runs ahead, and ends a run that has failed. */
    enum { CALLS_BETWEEN_MEETINGS = 1000 };
    double first_seconds = 0;
    cc_checked checked;

    init(&checked, series);

    cc_status status = cc_prepare_turns(&checked, err);
    for (uint32_t call = 0; status == CC_OK && call < series->calls; call++) {
        const bool meets = call % CALLS_BETWEEN_MEETINGS == 0;

        /* Comparing the ranks' results costs many times more than the call. */
        checked.alone = !meets;
        status = cc_take_turn(&checked, call, call, holds_back(series, call) ? &first_seconds : NULL, err);
        if (status == CC_OK && meets && cc_rank_any(series->rank, series->comm, checked.reported != 0))
            break;
    }
    cc_checked_close(&checked);
    return status;
}
