#include "scenarios/audit/baseline.h"

#include "oracles/model/real.h"
#include "oracles/reference/combine.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"

#include <stdlib.h>

/* MPICH 5 changes its algorithm at the fifth. */
enum { SETTLING_CALLS = 6 };
enum { PIECE_BYTES = 1 << 16 };

/* Results of different ranks and calls are compared, so all have the same poison. */
enum { POISON = 0xff };

static void wrap_around(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const cc_baseline *s = inputs->source_data;
    cc_inputs drawn = s->drawn;

    drawn.step = inputs->step;
    for (size_t done = 0, run; done < count; done += run) {
        const size_t at = (first + done) % s->elements;

        run = cc_min_size(count - done, s->elements - at);
        cc_inputs_fill(&drawn, contributor, at, run, (char *)out + done * drawn.type->size);
    }
}

static void fill_constant(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    (void)first;
    if (count)
        cc_real_store(inputs->type->format, out, ((const cc_real *)inputs->source_data)[contributor]);
    cc_repeat_first_element(inputs->type, out, count);
}

cc_inputs cc_constant_inputs(const cc_baseline *s, const cc_real *values)
{
    cc_inputs inputs = s->data;

    inputs.source = fill_constant;
    inputs.source_data = values;
    return inputs;
}

cc_status cc_baseline_comm(const cc_baseline *s, cc_comm *comm, const int *members, int size,
                           const char *algorithm, cc_error *err)
{
    *comm =
        (cc_comm){.id = CC_FIRST_FREE_COMM_ID + (comm != &s->comm),
                  .forced = {"", s->c.pattern.collective, s->c.pattern.form, *algorithm ? s->c.segment : 0}};
    snprintf(comm->forced.name, sizeof comm->forced.name, "%s", algorithm);
    return cc_rank_open_comm(s->rank, comm, members, size, err);
}

cc_status cc_baseline_open(cc_baseline *s, cc_rank *rank, const cc_case *c, cc_error *err)
{
    const cc_pattern *p = &c->pattern;
    int *members = cc_alloc((size_t)p->size, sizeof *members);

    *s = (cc_baseline){.rank = rank,
                       .c = *c,
                       .elements =
                           p->count * (cc_contract_of(p->collective)->sends.per_peer ? (size_t)p->size : 1),
                       .drawn = cc_rank_inputs(rank, c, p->size, cc_key_of("audit")),
                       .checked = {.rank = rank}};
    s->data = s->drawn;
    s->data.source = wrap_around;
    s->data.source_data = s;
    s->loss = cc_rank_loss(rank, &s->data, s->elements);

    const cc_status status = cc_baseline_comm(
        s, &s->comm, members, cc_comm_members(CC_WORLD, p->size, 0, members), c->algorithm, err);
    free(members);
    return status;
}

void cc_baseline_close(cc_baseline *s)
{
    cc_checked_close(&s->checked);
    cc_rank_close_comm(s->rank, &s->comm);
    free(s->whole);
}

/* What this rank puts into one call: the data of a run of processes. */
typedef struct {
    const cc_variant *variant;
    int first_process, processes;
    bool saturates;
    size_t elements; /* of each process */
} own_data;

/* Adds the processes' data up, as a program would. */
static void add_up(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const own_data *own = inputs->source_data;
    const cc_inputs *data = own->variant->data;
    const cc_arithmetic arithmetic = inputs->op->arithmetic;
    char row[CC_KERNEL_BLOCK * CC_LARGEST_ELEMENT];

    (void)contributor;
    first += own->variant->first;
    cc_inputs_fill(data, own->first_process, first, count, out);
    for (int i = 1; i < own->processes; i++) {
        for (size_t at = 0; at < count; at += CC_KERNEL_BLOCK) {
            const size_t length = cc_min_size(CC_KERNEL_BLOCK, count - at);
            char *sums = (char *)out + at * inputs->type->size;

            cc_inputs_fill(data, own->first_process + i, first + at, length, row);
            if (own->saturates)
                cc_combine_saturating(arithmetic, inputs->type->format, row, sums, length);
            else
                cc_combine_into(arithmetic, inputs->type, sums, row, sums, length);
        }
    }
}

/* Lays the processes' data end to end, for a backend that takes several addends from a rank. */
static void line_up(const cc_inputs *inputs, int contributor, uint64_t first, size_t count, void *out)
{
    const own_data *own = inputs->source_data;

    (void)contributor;
    CC_ASSERT(first + count <= (size_t)own->processes * own->elements);
    for (size_t done = 0, length; done < count; done += length) {
        const size_t process = (first + done) / own->elements, element = (first + done) % own->elements;

        length = cc_min_size(count - done, own->elements - element);
        cc_inputs_fill(own->variant->data, own->first_process + (int)process, own->variant->first + element,
                       length, (char *)out + done * inputs->type->size);
    }
}

static cc_status fill(cc_baseline *s, const cc_variant *variant, cc_error *err)
{
    const cc_capabilities *capabilities = &s->rank->backend->capabilities;
    const int processes = s->c.pattern.size, size = variant->comm->size, rank = variant->comm->rank;
    const int first = size == processes ? s->rank->backend->process : rank * processes / size;
    cc_placement *placement = &s->checked.placement;
    const own_data own = {variant, first, size == processes ? 1 : (rank + 1) * processes / size - first,
                          cc_saturates(capabilities, &variant->pattern), placement->longest_input};

    s->checked.poison = POISON;
    s->checked.inputs.source = add_up;
    s->checked.inputs.source_data = &own;
    if (capabilities->takes_addends && own.processes > 1) {
        s->checked.inputs.source = line_up;
        placement->call.addends = own.processes;
        placement->buffer_bytes[CC_SEND_BUFFER] *= (size_t)own.processes;
        placement->inputs.count = 1;
        placement->inputs.at->elements = (size_t)own.processes * own.elements;
    }

    const cc_status status = cc_checked_fill(&s->checked, 0, err);
    s->checked.inputs.source_data = NULL;
    return status;
}

static cc_status make_call(cc_baseline *s, double delay, cc_error *err)
{
    cc_status status = cc_checked_prepare(&s->checked, err);

    if (status != CC_OK)
        return status;
    if (delay > 0)
        cc_sleep(delay);
    status = cc_checked_post(&s->checked, err);
    if (status == CC_OK)
        status = cc_checked_complete(&s->checked, CC_OBSERVE_WAIT, err);
    s->seen = cc_checked_release(&s->checked);
    return status;
}

cc_status cc_baseline_call(cc_baseline *s, const cc_variant *variant, cc_audit_result *result, cc_error *err)
{
    cc_case c = s->c;

    c.pattern = variant->pattern;
    c.misaligned = variant->misaligned;
    cc_checked_change(&s->checked, variant->comm, &c, 0);
    s->checked.placement.call.row_length = s->row_length;
    *result = (cc_audit_result){0};

    cc_status status = fill(s, variant, err);
    if (status == CC_OK)
        status = make_call(s, variant->delay, err);
    if (status != CC_OK)
        return status;
    cc_checked_judge_surroundings(&s->checked);

    const cc_region *out = s->checked.placement.outputs.at;
    if (s->checked.placement.outputs.count && out->contributors.count) {
        *result = (cc_audit_result){(char *)s->checked.buffers[out->buffer].address + out->offset,
                                    variant->first + out->first_index, out->elements,
                                    out->contributors.count == variant->comm->size ? s->c.pattern.size
                                                                                   : out->contributors.count};
        cc_type_clear_padding(variant->pattern.type, result->values, result->count);
    }
    return CC_OK;
}

/* A piece at a time, since the supervisor holds everyone's for everyone. Process p's bytes land at
 * out + p * stride, unless `only` names another. */
static void exchange(const cc_baseline *s, const char *mine, size_t length, int only, char *out,
                     size_t stride)
{
    char *pieces = cc_alloc((size_t)s->comm.size, cc_min_size(length, PIECE_BYTES));

    for (size_t at = 0, bytes; at < length; at += bytes) {
        bytes = cc_min_size(length - at, PIECE_BYTES);
        cc_rank_exchange(s->rank, &s->comm, mine + at, bytes, pieces);
        for (size_t process = 0; process < (size_t)s->comm.size; process++)
            if (only < 0 || process == (size_t)only)
                memcpy(out + process * stride + at, pieces + process * bytes, bytes);
    }
    free(pieces);
}

void cc_baseline_share(const cc_baseline *s, int process, void *bytes, size_t length)
{
    exchange(s, bytes, length, process, bytes, 0);
}

cc_status cc_baseline_call_whole(cc_baseline *s, const cc_variant *variant, cc_audit_result *result,
                                 cc_error *err)
{
    const cc_status status = cc_baseline_call(s, variant, result, err);
    const size_t bytes = result->count * variant->pattern.type->size, size = (size_t)s->comm.size;

    if (status != CC_OK || !cc_contract_of(variant->pattern.collective)->sends.per_peer)
        return status;
    s->whole = cc_reserve(s->whole, &s->whole_capacity, size * bytes, 1);
    exchange(s, result->values, bytes, -1, s->whole, bytes);
    *result = (cc_audit_result){s->whole, variant->first, size * result->count, result->contributors};
    return CC_OK;
}

cc_status cc_baseline_settle(cc_baseline *s, const cc_variant *variant, cc_error *err)
{
    cc_status status = CC_OK;
    cc_audit_result result;

    for (int call = 0; status == CC_OK && call < SETTLING_CALLS; call++)
        status = cc_baseline_call(s, variant, &result, err);
    return status;
}

void cc_baseline_judge(cc_baseline *s, const cc_audit_result *result, const char *how)
{
    const cc_region region = {.buffer = CC_RECEIVE_BUFFER,
                              .datatype = CC_PLAIN,
                              .elements = result->count,
                              .contributors = cc_peer_run(0, result->contributors),
                              .first_index = result->first,
                              .overwritten = -1};
    cc_trial trial = {.inputs = &s->data,
                      .rule = cc_rank_rule(s->rank, s->data.type, s->data.op),
                      .rank = s->comm.rank,
                      .poison = POISON,
                      .longest_input = s->elements};
    cc_finding_list findings = {0};

    trial.rule.loss = s->loss;
    if (s->found_wrong || cc_judge_values(&trial, &region, result->values, &s->rank->tally, &findings))
        return;
    s->found_wrong = true;
    cc_finding_reword(findings.at, "%s: %s", how, findings.at->message);
    cc_rank_report(s->rank, *findings.at);
    free(findings.at);
}

void cc_baseline_note_usual(cc_baseline *s, const cc_audit_result *result)
{
    cc_baseline_judge(s, result, "in the usual call");
    if (result->count)
        cc_rank_note_digest(s->rank, s->comm.rank,
                            cc_digest_bytes(result->values, result->count * s->data.type->size).low);
}

cc_status cc_baseline_prove_reduction(cc_baseline *s, cc_error *err)
{
    const cc_tally *tally = &s->rank->tally;
    const cc_variant variant = cc_usual_variant(s);
    cc_audit_result result;

    if (!cc_rank_any(s->rank, &s->comm,
                     (tally->unjudged && !tally->judged) || cc_relevance_flaw(&tally->relevance)))
        return CC_OK;
    s->drawn.family = s->data.family = CC_WITNESS;
    s->drawn.source = NULL;
    s->loss = cc_rank_loss(s->rank, &s->data, s->elements);

    const cc_status status = cc_baseline_call(s, &variant, &result, err);
    if (status == CC_OK)
        cc_baseline_judge(s, &result, "with witness inputs");
    return status;
}

int cc_baseline_reader(const cc_baseline *s)
{
    return cc_contract_of(s->c.pattern.collective)->reach == CC_REDUCES_ALL ? s->c.pattern.root
                                                                            : s->c.pattern.size - 1;
}
