/* The part of the judge that compares a reduction's result with another: a replay, a repeat or a peer's. */
#include "oracles/judge/judge.h"

#include "oracles/judge/explain.h"
#include "oracles/judge/fp_env.h"
#include "oracles/model/real.h"
#include "support/assert.h"
#include "support/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const cc_region *only_output(const cc_judged_call *call)
{
    CC_ASSERT(call->inputs->op && call->placement->outputs.count == 1);
    return call->placement->outputs.at;
}

/* Dense, and perhaps in `scratch`. */
static const char *read_output(const cc_judged_call *call, size_t first, size_t count, void *scratch)
{
    const cc_region *region = only_output(call);

    return cc_datatype_read(region->datatype, call->inputs->type,
                            call->buffers[region->buffer].address + region->offset, first, count, scratch);
}

static bool same_value(const cc_type *type, const char *a, const char *b)
{
    if (memcmp(a, b, type->size) == 0)
        return true;
    for (size_t at = 0; at < type->size; at += type->scalar_size)
        if (!cc_real_same(cc_real_load(type->format, a + at), cc_real_load(type->format, b + at)))
            return false;
    return true;
}

/* The filter has the terms of the elements from `first` on. */
static bool replay_block(const cc_judged_call *call, const cc_filter *filter, const cc_tree *tree,
                         size_t first, cc_finding_list *findings)
{
    const cc_rule rule = {.type = call->inputs->type, .op = call->inputs->op};
    const char *replayed = cc_tree_replay(tree, &rule, filter->terms, filter->count);
    const char *observed = read_output(call, first, filter->count, filter->scratch);
    const int rank = call->placement->call.rank;

    for (size_t i = 0; i < filter->count; i++) {
        const cc_difference difference = {rule.type, first + i, replayed + i * rule.type->size,
                                          observed + i * rule.type->size, 0};
        cc_text order = {0};

        if (same_value(rule.type, difference.reference, difference.observed))
            continue;
        cc_tree_describe(tree, &order);
        cc_text_add(&order, " gives");

        const cc_finding start = cc_finding_new(CC_KIND_REPLAY_DIFFERS, rank,
                                                "rank %d, output element %zu: got ", rank, difference.index);
        cc_finding_list_add(findings, cc_explain_difference(start, &difference, order.bytes));
        cc_text_free(&order);
        return false;
    }
    return true;
}

bool cc_judge_replay(const cc_judged_call *call, const cc_tree *tree, size_t first, size_t end,
                     cc_finding_list *findings)
{
    const cc_region *region = only_output(call);
    const fenv_t callers = cc_fp_env_reset();
    bool same = true;
    cc_filter filter;

    CC_ASSERT(call->inputs->type->format && first < end && end <= region->elements);
    cc_filter_init(&filter, call->inputs, region->contributors.count, end - first);
    for (size_t at = first; same && at < end; at += filter.count) {
        cc_filter_load(&filter, region->contributors, region->first_index + at,
                       cc_min_size(filter.capacity, end - at));
        same = replay_block(call, &filter, tree, at, findings);
    }
    cc_filter_free(&filter);
    cc_fp_env_restore(&callers);
    return same;
}

static cc_set cause_of_difference(const cc_inputs *inputs, const char *a, const char *b)
{
    const cc_float_format *format = inputs->type->format;

    if (!format || inputs->type->group == CC_PAIR)
        return 0;
    /* A minimum or maximum does not round. Where a NaN is among the terms, it may be any of them. */
    if (inputs->op->arithmetic == CC_MIN || inputs->op->arithmetic == CC_MAX)
        return CC_MEMBER(CC_CAUSE_NAN_OR_ZERO);
    for (size_t at = 0; at < inputs->type->size; at += format->size) {
        const cc_real x = cc_real_load(format, a + at), y = cc_real_load(format, b + at);

        if (x != y && !isnan(x) && !isnan(y))
            return CC_MEMBER(CC_CAUSE_ROUNDING_ORDER);
    }
    return CC_MEMBER(CC_CAUSE_NAN_OR_ZERO);
}

static void add_difference(const cc_inputs *inputs, cc_finding start, cc_difference difference,
                           const char *other, cc_finding_list *findings)
{
    const fenv_t callers = cc_fp_env_reset();

    difference.causes = cause_of_difference(inputs, difference.reference, difference.observed);
    cc_finding_list_add(findings, cc_explain_difference(start, &difference, other));
    cc_fp_env_restore(&callers);
}

void cc_copy_output(const cc_judged_call *call, void *copy)
{
    const size_t elements = only_output(call)->elements;

    memmove(copy, read_output(call, 0, elements, copy), elements * call->inputs->type->size);
}

void cc_judge_repeat(const cc_judged_call *call, uint32_t number, const void *copy, cc_finding_list *findings)
{
    const cc_type *type = call->inputs->type;
    const size_t elements = only_output(call)->elements;
    const int rank = call->placement->call.rank;
    char scratch[CC_KERNEL_BLOCK * CC_LARGEST_ELEMENT];

    for (size_t at = 0; at < elements; at += CC_KERNEL_BLOCK) {
        const size_t count = cc_min_size(CC_KERNEL_BLOCK, elements - at);
        const char *now = read_output(call, at, count, scratch),
                   *before = (const char *)copy + at * type->size;

        if (memcmp(before, now, count * type->size) == 0)
            continue;
        for (; memcmp(before, now, type->size) == 0; at++) {
            before += type->size;
            now += type->size;
        }
        add_difference(call->inputs,
                       cc_finding_new(CC_KIND_NOT_REPEATABLE, rank,
                                      "rank %d, output element %zu: call %" PRIu32 " gave ", rank, at,
                                      number),
                       (cc_difference){type, at, before, now, 0}, "on the same inputs call 1 gave", findings);
        return;
    }
}

void cc_judge_agreement(const cc_judged_call *call, size_t index, const void *own, const void *of_first_rank,
                        cc_finding_list *findings)
{
    const cc_call *made = &call->placement->call;
    const int rank = made->rank;
    char *first = cc_format("rank %d has", cc_local_group(made->size, made->first_group, rank).first);

    CC_ASSERT(index < only_output(call)->elements);
    if (memcmp(own, of_first_rank, call->inputs->type->size) != 0)
        add_difference(
            call->inputs,
            cc_finding_new(CC_KIND_RANKS_DIFFER, rank, "output element %zu: rank %d has ", index, rank),
            (cc_difference){call->inputs->type, index, of_first_rank, own, 0}, first, findings);
    free(first);
}
