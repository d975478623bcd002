#include "oracles/judge/judge.h"

#include "oracles/judge/explain.h"
#include "oracles/judge/fp_env.h"
#include "support/memory.h"

#include <math.h>

void cc_tally_add(cc_tally *tally, const cc_tally *more)
{
    tally->judged += more->judged;
    tally->unjudged += more->unjudged;
    cc_relevance_merge(&tally->relevance, &more->relevance);
}

static void *buffer_of(const cc_judged_call *call, const cc_region *region)
{
    return call->buffers[region->buffer].address;
}

void cc_judge_guards(const cc_judged_call *call, cc_finding_list *findings)
{
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        cc_stray_write outside, inside;

        cc_find_stray_writes(call->placement, &call->buffers[id], &outside, &inside);
        if (outside.bytes)
            cc_finding_list_add(findings, cc_explain_overrun(call->placement, id, &outside));
        if (inside.bytes)
            cc_finding_list_add(findings, cc_explain_written_gap(call->placement, id, &inside));
    }
}

cc_trial cc_trial_of(const cc_judged_call *call, const cc_op *op)
{
    return (cc_trial){.inputs = call->inputs,
                      .rule = {call->inputs->type, op, call->exact, op && call->saturates, call->loss},
                      .rank = call->placement->call.rank,
                      .poison = call->buffers[CC_RECEIVE_BUFFER].poison,
                      .longest_input = call->placement->longest_input};
}

double cc_sum_of_largest(const cc_inputs *inputs, uint64_t elements)
{
    const cc_float_format *format = inputs->type->format;
    char block[CC_KERNEL_BLOCK * CC_LARGEST_ELEMENT];
    double sum = 0;

    for (int contributor = 0; contributor < inputs->contributors; contributor++) {
        double largest = 0;

        for (uint64_t first = 0; first < elements; first += CC_KERNEL_BLOCK) {
            const size_t count = cc_min_size(CC_KERNEL_BLOCK, elements - first);

            cc_inputs_fill(inputs, contributor, first, count, block);
            for (size_t i = 0; i < count; i++) {
                const double magnitude = fabs((double)cc_float_load(format, block + i * format->size));

                largest = isnan(magnitude) ? INFINITY : fmax(largest, magnitude);
            }
        }
        sum += largest;
    }
    return sum;
}

void cc_judge_inputs(const cc_judged_call *call, cc_finding_list *findings)
{
    const cc_regions *inputs = &call->placement->inputs;
    /* MPI promises that even in place, an exscan leaves rank 0's buffer alone. */
    const bool all_stay = call->placement->call.collective == CC_EXSCAN && call->placement->call.rank == 0;
    const fenv_t callers = cc_fp_env_reset();
    cc_scan scan = {.trial = cc_trial_of(call, NULL), .only_counts = true};

    for (int i = 0; i < inputs->count; i++)
        if (all_stay || inputs->at[i].buffer == CC_SEND_BUFFER)
            cc_scan_region(&scan, &inputs->at[i], buffer_of(call, &inputs->at[i]), 0, inputs->at[i].elements);
    if (scan.wrong)
        cc_finding_list_add(findings, cc_explain_changed_input(&scan));
    cc_fp_env_restore(&callers);
}

static void scan_outputs(cc_scan *scan, const cc_judged_call *call)
{
    const cc_regions *outputs = &call->placement->outputs;

    for (int i = 0; i < outputs->count; i++)
        cc_scan_region(scan, &outputs->at[i], buffer_of(call, &outputs->at[i]), 0, outputs->at[i].elements);
}

/* Ends a scan, and returns whether all was right. */
static bool finish(cc_scan *scan, cc_tally *tally)
{
    cc_tally_add(tally, &(cc_tally){scan->judged, scan->unjudged, scan->relevance});
    cc_scan_free(scan);
    return !scan->wrong;
}

/* With an estimate where the count was cut short, so that `compare` can tell thousands from millions. */
static cc_finding explain_outputs(const cc_scan *scan, const cc_judged_call *call)
{
    const cc_regions *outputs = &call->placement->outputs;
    cc_finding finding = cc_explain_wrong_result(scan);
    double wrong = 0;

    for (int i = 0; i < outputs->count; i++) {
        const cc_region *region = &outputs->at[i];

        finding.elements = cc_max_size(finding.elements, region->position + region->elements);
        if (scan->cut_short)
            wrong += cc_estimate_wrong(&scan->trial, region, buffer_of(call, region),
                                       CC_ENOUGH_WRONG / (size_t)outputs->count + 1);
    }
    if (scan->cut_short)
        finding.wrong_estimate = cc_max_size((size_t)wrong, scan->wrong);
    return finding;
}

bool cc_judge_outputs(const cc_judged_call *call, cc_tally *tally, cc_finding_list *findings)
{
    const fenv_t callers = cc_fp_env_reset();
    cc_scan scan = {.trial = cc_trial_of(call, call->inputs->op),
                    .exhaustive = call->exhaustive && call->inputs->op,
                    .relevance = tally->relevance};

    scan_outputs(&scan, call);
    if (scan.wrong)
        cc_finding_list_add(findings, explain_outputs(&scan, call));
    cc_fp_env_restore(&callers);
    return finish(&scan, tally);
}

bool cc_outputs_are_right(const cc_judged_call *call)
{
    const fenv_t callers = cc_fp_env_reset();
    cc_scan scan = {.trial = cc_trial_of(call, call->inputs->op), .only_counts = true};

    scan_outputs(&scan, call);
    cc_fp_env_restore(&callers);
    return !scan.wrong;
}

bool cc_judge_values(const cc_trial *trial, const cc_region *region, const void *values, cc_tally *tally,
                     cc_finding_list *findings)
{
    const fenv_t callers = cc_fp_env_reset();
    cc_scan scan = {.trial = *trial, .relevance = tally->relevance};

    cc_scan_region(&scan, region, values, 0, region->elements);
    if (scan.wrong)
        cc_finding_list_add(findings, cc_explain_wrong_result(&scan));
    cc_fp_env_restore(&callers);
    return finish(&scan, tally);
}
