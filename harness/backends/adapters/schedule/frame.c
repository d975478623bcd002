#include "harness/backends/adapters/schedule/frame.h"

#include "oracles/model/real.h"
#include "oracles/reference/combine.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* As a float it is huge, so a chunk that was never written spoils whatever it enters. */
enum { UNWRITTEN = 0x7B };

/* The caller's blocks of the input or of the output. */
typedef struct {
    char *address;
    const cc_block *blocks;
    int count;
} side;

static side side_of(const cc_task *task, cc_store store)
{
    const cc_call *call = task->call;
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const bool stays_in_send = call->in_place && contract->sends.who == CC_ROOT;

    if (store == CC_OUTPUT)
        return (side){task->receive, call->receive.blocks, stays_in_send ? 0 : call->receive.block_count};
    if (!call->in_place || stays_in_send)
        return (side){task->send, call->send.blocks, call->send.block_count};
    if (!contract->receives.per_peer)
        return (side){task->receive, call->send.blocks, call->send.block_count};
    return (side){task->receive, call->receive.blocks + (contract->sends.per_peer ? 0 : call->rank),
                  call->send.block_count};
}

void cc_count_sent(const cc_task *task, uint64_t *row)
{
    const side own = side_of(task, CC_INPUT);

    for (int i = 0; i < own.count; i++)
        row[i] = own.blocks[i].count * (uint64_t)own.blocks[i].datatype->elements;
}

/* `block` is a step's. */
static size_t bytes_of_chunk(const cc_schedule *s, const cc_task *task, uint32_t block)
{
    const size_t chunks = (size_t)cc_block_chunks(s),
                 elements = task->matrix ? task->matrix[block] : cc_block_elements(task->call);

    return (elements + chunks - 1) / chunks * task->call->type->size;
}

size_t cc_step_bytes(const cc_schedule *s, const cc_task *task, const cc_step *step)
{
    return (size_t)step->count * bytes_of_chunk(s, task, step->block);
}

static size_t offset_of(const cc_frame *frame, cc_spot spot)
{
    return frame->task->matrix ? frame->offsets[spot.store][spot.offset]
                               : (size_t)spot.offset * frame->chunk_bytes;
}

static size_t bytes_of_store(const cc_frame *frame, cc_store store)
{
    return offset_of(frame, (cc_spot){store, cc_store_chunks(frame->s, frame->task->call->rank, store)});
}

char *cc_frame_address(const cc_frame *frame, cc_spot spot)
{
    return frame->stores[spot.store] + offset_of(frame, spot);
}

static uint32_t block_with(const cc_frame *frame, cc_store store, int peer)
{
    const int rank = frame->task->call->rank, size = frame->s->ranks;

    return (uint32_t)(store == CC_INPUT ? rank * size + peer : peer * size + rank);
}

/* A chunk of scratch has the size of what is written to it. */
static void place_uneven_chunks(cc_frame *frame, cc_store store)
{
    const cc_schedule *s = frame->s;
    const int rank = frame->task->call->rank, chunks = cc_store_chunks(s, rank, store);
    size_t *ends = (frame->offsets[store] = cc_alloc((size_t)chunks + 1, sizeof(size_t))) + 1;

    for (int i = 0; store != CC_SCRATCH && i < chunks; i++)
        ends[i] = bytes_of_chunk(s, frame->task, block_with(frame, store, i / cc_block_chunks(s)));
    for (uint32_t id = 0; store == CC_SCRATCH && id < s->parts[rank].lanes; id++) {
        const cc_lane *lane = cc_lane_of_rank(s, rank, (int)id);

        for (const cc_step *step = s->steps + lane->first_step;
             step < s->steps + lane->first_step + lane->steps; step++)
            for (int i = 0; cc_step_does(step)->writes && step->destination.store == store && i < step->count;
                 i++)
                ends[step->destination.offset + i] = bytes_of_chunk(s, frame->task, step->block);
    }
    for (int i = 0; i < chunks; i++)
        ends[i] += ends[i - 1];
}

static size_t padded_elements(const cc_frame *frame)
{
    return frame->chunk_elements * (size_t)cc_block_chunks(frame->s);
}

static bool scales_inputs(const cc_call *call)
{
    return call->op && call->op->arithmetic == CC_PREMUL_SUM && call->type->format;
}

/* NULL if it needs a copy. */
static char *direct_address(const cc_frame *frame, cc_store store)
{
    const side own = side_of(frame->task, store);
    const cc_datatype *datatype = own.count ? own.blocks[0].datatype : NULL;

    if (frame->task->matrix || !datatype || !cc_datatype_is_dense(datatype) || datatype->slots[0] ||
        padded_elements(frame) != frame->elements)
        return NULL;
    return own.address + own.blocks[0].offset;
}

static void choose_direct_stores(cc_frame *frame, cc_store whole)
{
    const cc_call *call = frame->task->call;

    if (frame->together && call->in_place)
        frame->stores[whole] = direct_address(frame, whole);
    else if (frame->together && call->collective == CC_BCAST && call->rank != call->root)
        frame->stores[whole] = direct_address(frame, CC_OUTPUT);
    if (frame->together)
        return;
    frame->stores[CC_OUTPUT] = direct_address(frame, CC_OUTPUT);
    frame->stores[CC_INPUT] = call->in_place || scales_inputs(call) ? NULL : direct_address(frame, CC_INPUT);
}

cc_status cc_frame_open(cc_frame *frame, const cc_schedule *s, const cc_task *task, size_t inbox_bytes,
                        cc_error *err)
{
    const cc_call *call = task->call;
    const cc_store whole = cc_spot_in_place(s, 0, (cc_spot){CC_INPUT, 0}).store,
                   part = whole == CC_INPUT ? CC_OUTPUT : CC_INPUT;
    const size_t chunks = (size_t)cc_block_chunks(s);
    cc_backend *backend = task->adapter->below;
    size_t starts[CC_STORE_COUNT], bytes = 0;

    *frame = (cc_frame){.s = s,
                        .task = task,
                        .together = call->in_place ? s->in_place : !s->out_of_place,
                        .elements = task->matrix ? 0 : cc_block_elements(call)};
    frame->chunk_elements = (frame->elements + chunks - 1) / chunks;
    frame->chunk_bytes = frame->chunk_elements * call->type->size;
    choose_direct_stores(frame, whole);
    for (cc_store store = 0; store < CC_STORE_COUNT; store++) {
        if (task->matrix)
            place_uneven_chunks(frame, store);
        starts[store] = bytes;
        if (!frame->stores[store] && !(frame->together && store == part))
            bytes += (bytes_of_store(frame, store) / CC_CACHE_LINE + 1) * CC_CACHE_LINE;
    }

    const cc_status status = backend->memory->open(backend, &frame->memory, bytes + inbox_bytes, err);
    if (status != CC_OK)
        return status;
    if (backend->device)
        backend->device->set(backend, frame->memory.device, UNWRITTEN, bytes);
    else if (!call->wants_speed || (call->op && padded_elements(frame) != frame->elements))
        memset(frame->memory.host, call->wants_speed ? 0 : UNWRITTEN, bytes);
    frame->inbox = (char *)frame->memory.device + bytes;
    for (cc_store store = 0; store < CC_STORE_COUNT; store++)
        frame->stores[store] =
            frame->stores[store] ? frame->stores[store] : (char *)frame->memory.device + starts[store];
    if (frame->together)
        frame->stores[part] =
            frame->stores[whole] +
            (size_t)cc_spot_in_place(s, call->rank, (cc_spot){part, 0}).offset * frame->chunk_bytes;
    return CC_OK;
}

void cc_frame_close(cc_frame *frame)
{
    for (cc_store store = 0; store < CC_STORE_COUNT; store++)
        free(frame->offsets[store]);
    if (frame->memory.host)
        frame->task->adapter->below->memory->close(frame->task->adapter->below, &frame->memory);
}

static void move_bytes(const cc_frame *frame, void *to, const void *from, size_t bytes)
{
    cc_backend *backend = frame->task->adapter->below;

    if (backend->device)
        backend->device->copy(backend, &frame->task->on->comm, false, to, from, bytes);
    else
        memmove(to, from, bytes);
}

static void copy_blocks(const cc_frame *frame, cc_store store, bool inward)
{
    const cc_type *type = frame->task->call->type;
    const side own = side_of(frame->task, store);

    for (int i = 0; i < own.count; i++) {
        const cc_datatype *datatype = own.blocks[i].datatype;
        const size_t elements = !frame->task->matrix
                                    ? frame->elements
                                    : cc_min_size(frame->task->matrix[block_with(frame, store, i)],
                                                  own.blocks[i].count * (size_t)datatype->elements);

        if (!elements)
            continue;

        char *theirs = own.address + own.blocks[i].offset,
             *ours = cc_frame_address(frame, (cc_spot){store, i * cc_block_chunks(frame->s)});
        if (ours == theirs)
            continue;
        if (datatype == CC_PLAIN)
            move_bytes(frame, inward ? ours : theirs, inward ? theirs : ours, elements * type->size);
        else if (inward)
            memmove(ours, cc_datatype_read(datatype, type, theirs, 0, elements, ours), elements * type->size);
        else
            cc_datatype_write(datatype, type, theirs, 0, elements, ours);
    }
}

static void scale_floats(const cc_frame *frame, cc_store store, long double factor, long double divisor)
{
    const cc_float_format *format = frame->task->call->type->format;
    char *values = frame->stores[store];

    for (size_t at = 0; at < (size_t)cc_store_chunks(frame->s, 0, store) * frame->chunk_bytes;
         at += format->size)
        if (format == &cc_f128)
            cc_real_store(format, values + at, cc_real_load(format, values + at) * factor / divisor);
        else
            cc_float_store(format, values + at, cc_float_load(format, values + at) * factor / divisor);
}

/* Only for a copy on the host, of an input that the schedule must leave alone; otherwise zero. */
static cc_digest digest_copied_input(const cc_frame *frame)
{
    const cc_call *call = frame->task->call;
    const bool must_survive = call->in_place ? call->collective == CC_SCATTER : !frame->together;

    if (!must_survive || call->wants_speed || frame->task->adapter->on_device ||
        frame->stores[CC_INPUT] == direct_address(frame, CC_INPUT))
        return (cc_digest){0};
    return cc_digest_bytes(frame->stores[CC_INPUT], bytes_of_store(frame, CC_INPUT));
}

void cc_frame_load(cc_frame *frame)
{
    const cc_call *call = frame->task->call;

    /* So that an output which is never written still holds the caller's poison. */
    if (!call->in_place && !call->wants_speed)
        copy_blocks(frame, CC_OUTPUT, true);
    copy_blocks(frame, CC_INPUT, true);
    if (scales_inputs(call))
        scale_floats(frame, CC_INPUT, cc_premul_scalar(call->type), 1);
    frame->input_digest = digest_copied_input(frame);
}

void cc_frame_store(const cc_frame *frame)
{
    const cc_call *call = frame->task->call;

    if (!cc_same_digest(frame->input_digest, digest_copied_input(frame)))
        copy_blocks(frame, CC_INPUT, false);
    if (call->op && !call->type->format)
        cc_scale_integer_sums(call->op->arithmetic, call->type, call->size, frame->stores[CC_OUTPUT],
                              frame->elements);
    else if (call->op && call->op->arithmetic == CC_AVG)
        scale_floats(frame, CC_OUTPUT, 1, call->size);
    copy_blocks(frame, CC_OUTPUT, false);
}

char *cc_frame_work(const cc_frame *frame, const cc_step *step, char *message)
{
    const cc_step_meaning *meaning = cc_step_does(step);
    const cc_call *call = frame->task->call;
    char *source = cc_frame_address(frame, step->source),
         *destination = cc_frame_address(frame, step->destination);
    char *result = meaning->writes ? destination : meaning->receives ? message : source;
    const size_t elements = cc_step_bytes(frame->s, frame->task, step) / call->type->size;

    if (meaning->reduces) {
        const char *left = !meaning->receives                         ? destination
                           : cc_protocol_of(frame->s)->received_first ? message
                                                                      : source;
        const char *right = left == source && meaning->receives ? message : source;

        /* A collective that only moves data has no op, and a step that reduces it is wrong with any. */
        const cc_arithmetic arithmetic = call->op ? call->op->arithmetic : CC_SUM;
        cc_backend *backend = frame->task->adapter->below;

        if (backend->device)
            backend->device->combine(backend, &frame->task->on->comm, arithmetic, call->type, left, right,
                                     result, elements);
        else
            cc_combine_into(arithmetic, call->type, left, right, result, elements);
    } else if (meaning->writes && result != (meaning->receives ? message : source)) {
        move_bytes(frame, result, meaning->receives ? message : source, elements * call->type->size);
    }
    return result;
}
