/* Large buffers are filled and filtered where they are. Only undecided elements and the guard zones come to
 * the host, unless something is wrong: then all does, and the usual judge says what. */
#include "scenarios/call/checked_call.h"

#include "support/memory.h"

#include <stdlib.h>

/* In bytes of a block. */
#define WORTH_A_KERNEL (256.0 * 1024)

bool cc_pays_on_device(const cc_checked *checked, const cc_case *c)
{
    const cc_rank *rank = checked->rank;

    return rank->backend->device && rank->settings.mode == CC_TOLERANCE && !cc_is_lossy(&rank->settings) &&
           cc_case_bytes(c) >= WORTH_A_KERNEL && !cc_has_derived_types(&c->pattern) &&
           c->pattern.layout == CC_EVEN && cc_has_recipes(&checked->inputs);
}

/* Of a byte that the host has at `host`. */
static unsigned char *device_twin(const cc_checked *checked, cc_buffer_id id, const unsigned char *host)
{
    return checked->storage[id].device + (host - checked->storage[id].host);
}

static unsigned char *element_of(const cc_checked *checked, const cc_region *region, size_t element)
{
    return device_twin(checked, region->buffer, checked->buffers[region->buffer].address) + region->offset +
           element * checked->inputs.type->size;
}

static uint32_t within_epoch(uint64_t index)
{
    return (uint32_t)(index % (UINT64_C(1) << CC_EPOCH_BITS));
}

static uint32_t stretch_at(const cc_region *region, size_t at)
{
    return (uint32_t)cc_min_size(region->elements - at,
                                 (1U << CC_EPOCH_BITS) - within_epoch(region->first_index + at));
}

void cc_fill_on_device(const cc_checked *checked)
{
    cc_backend *backend = checked->rank->backend;
    const cc_regions *inputs = &checked->placement.inputs;

    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++)
        backend->device->set(backend, device_twin(checked, id, checked->buffers[id].address - CC_GUARD_BYTES),
                             checked->buffers[id].poison,
                             checked->placement.buffer_bytes[id] + 2 * (size_t)CC_GUARD_BYTES);
    for (const cc_region *region = inputs->at; region < inputs->at + inputs->count; region++) {
        for (size_t at = 0; at < region->elements; at += stretch_at(region, at)) {
            const cc_element_recipe recipe =
                cc_recipe_of(&checked->inputs, cc_peer_at(region->contributors, 0), region->first_index + at);

            backend->device->draw(backend, &recipe, within_epoch(region->first_index + at),
                                  stretch_at(region, at), element_of(checked, region, at));
        }
    }
}

typedef struct {
    cc_checked *checked;
    cc_filter_result filtered;
    uint64_t digest, elements, unjudged;
    cc_error err;
    bool sound;
} inspection;

static bool undecided_are_right(inspection *x, const cc_region *region, size_t at, const cc_op *op)
{
    const cc_inputs *inputs = &x->checked->inputs;
    const cc_rule rule = cc_rank_rule(x->checked->rank, inputs->type, op);
    uint64_t *terms = cc_alloc((size_t)region->contributors.count, sizeof *terms);
    bool right = x->filtered.undecided_count <= CC_MOST_UNDECIDED;

    for (unsigned i = 0; right && i < x->filtered.undecided_count; i++) {
        cc_expectation expected;

        for (int k = 0; k < region->contributors.count; k++)
            cc_inputs_fill(inputs, cc_peer_at(region->contributors, k),
                           region->first_index + at + x->filtered.listed[i].place, 1, &terms[k]);

        const cc_ruling ruling = cc_rule_element_at(
            &rule, (cc_terms){(const char *)terms, sizeof *terms, region->contributors.count},
            at + x->filtered.listed[i].place, &x->filtered.listed[i].bits, &expected);
        right = ruling != CC_WRONG;
        x->unjudged += ruling != CC_RIGHT;
    }
    free(terms);
    return right;
}

static void filter_region(inspection *x, const cc_region *region, const cc_op *op)
{
    cc_backend *backend = x->checked->rank->backend;
    cc_element_recipe *terms = cc_alloc((size_t)region->contributors.count, sizeof *terms);

    for (size_t at = 0; x->sound && region->contributors.count && at < region->elements;
         at += stretch_at(region, at)) {
        for (int k = 0; k < region->contributors.count; k++)
            terms[k] = cc_recipe_of(&x->checked->inputs, cc_peer_at(region->contributors, k),
                                    region->first_index + at);
        x->sound =
            backend->device->filter(backend, terms, region->contributors.count,
                                    within_epoch(region->first_index + at), stretch_at(region, at),
                                    element_of(x->checked, region, at), at, &x->filtered, &x->err) == CC_OK &&
            undecided_are_right(x, region, at, op);
        x->digest += x->filtered.digest;
        x->elements += stretch_at(region, at);
        x->unjudged += x->filtered.too_wide;
    }
    free(terms);
}

static void fetch_guard(inspection *x, cc_buffer_id id, unsigned char *host)
{
    cc_backend *backend = x->checked->rank->backend;
    const cc_buffer zone = {host, device_twin(x->checked, id, host), CC_GUARD_BYTES, NULL};

    x->sound = x->sound && backend->memory->download(backend, &zone, CC_GUARD_BYTES, &x->err) == CC_OK;
}

static void fetch_guards(inspection *x)
{
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        unsigned char *address = x->checked->buffers[id].address;

        fetch_guard(x, id, address - CC_GUARD_BYTES);
        fetch_guard(x, id, address + x->checked->placement.buffer_bytes[id]);
    }
}

typedef struct {
    uint64_t sound, digest;
} opinion;

/* The ranks of an allreduce must all take the same path, as the host's judge is collective. */
static void agree(inspection *x)
{
    const cc_comm *comm = x->checked->comm;
    const opinion mine = {x->sound, x->digest};
    opinion *all = cc_alloc((size_t)comm->size, sizeof *all);

    cc_rank_exchange(x->checked->rank, comm, &mine, sizeof mine, all);
    for (int rank = 0; rank < comm->size; rank++)
        x->sound &= all[rank].sound && all[rank].digest == x->digest;
    /* The result is shared, so it counts once. */
    if (comm->rank)
        x->elements = x->unjudged = 0;
    free(all);
}

bool cc_judge_on_device(cc_checked *checked)
{
    const cc_placement *placement = &checked->placement;
    inspection *x = cc_alloc(1, sizeof *x);

    x->checked = checked;
    x->sound = true;
    for (int i = 0; i < placement->inputs.count; i++)
        if (placement->inputs.at[i].buffer == CC_SEND_BUFFER)
            filter_region(x, &placement->inputs.at[i], NULL);
    x->digest = x->elements = 0;
    for (int i = 0; i < placement->outputs.count; i++)
        filter_region(x, &placement->outputs.at[i], checked->inputs.op);
    fetch_guards(x);
    if (placement->call.collective == CC_ALLREDUCE)
        agree(x);

    const bool sound = x->sound;
    checked->device_digest = x->digest;
    if (sound) {
        cc_checked_judge_surroundings(checked);
        checked->rank->tally.judged += x->elements - x->unjudged;
        checked->rank->tally.unjudged += x->unjudged;
        cc_fact_flag(checked->rank->facts, CC_KEY_JUDGED_ON_DEVICE, true);
    } else if (cc_checked_download(checked, &x->err) != CC_OK) {
        cc_checked_report(checked, cc_finding_new(CC_KIND_ERROR, checked->comm->rank, "%s", x->err.message));
    } else if (placement->outputs.count) {
        checked->device_digest = cc_stored_digest(checked->inputs.type, placement->outputs.at,
                                                  checked->buffers[CC_RECEIVE_BUFFER].address);
    }
    free(x);
    return sound;
}
