/* Takes a checked call to oracles/judge, and compares a shared result between the ranks. */
#include "scenarios/call/checked_call.h"

#include "oracles/judge/digest.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Takes the findings. */
static void report_all(cc_checked *checked, cc_finding_list findings)
{
    for (size_t i = 0; i < findings.count; i++)
        cc_checked_report(checked, findings.at[i]);
    free(findings.at);
}

static void judge_by(cc_checked *checked, void (*judge)(const cc_judged_call *, cc_finding_list *))
{
    const cc_judged_call call = cc_checked_as_judged(checked);
    cc_finding_list findings = {0};

    judge(&call, &findings);
    report_all(checked, findings);
}

void cc_checked_judge_surroundings(cc_checked *checked)
{
    judge_by(checked, cc_judge_guards);
}

void cc_checked_judge_inputs(cc_checked *checked)
{
    judge_by(checked, cc_judge_inputs);
}

bool cc_checked_output_is_right(const cc_checked *checked)
{
    const cc_judged_call call = cc_checked_as_judged(checked);

    return cc_outputs_are_right(&call);
}

/* Returns whether all are right. */
static bool check_outputs(cc_checked *checked)
{
    const cc_judged_call call = cc_checked_as_judged(checked);
    cc_finding_list findings = {0};
    const bool right = cc_judge_outputs(&call, &checked->rank->tally, &findings);

    report_all(checked, findings);
    return right;
}

/* What a rank tells the others about a stretch of the result that they share. */
typedef struct {
    cc_digest digest;
    uint64_t wrong;
    unsigned char first_element[CC_LARGEST_ELEMENT];
} account;

/* The ranks that share this one's result: all of them, or its group of an intercommunicator. */
static cc_comm sharers_of(const cc_checked *checked)
{
    const cc_comm *comm = checked->comm;
    const cc_peers group = cc_local_group(comm->size, comm->structure.first_group, comm->rank);

    return (cc_comm){
        .members = comm->members + group.first, .size = group.count, .rank = comm->rank - group.first};
}

/* Collective. Returns whether some rank's digest differs from the first one's. */
static bool compare_accounts(const cc_checked *checked, const account *mine, account *all)
{
    const double start = cc_checked_clock(checked);
    const cc_comm sharers = sharers_of(checked);

    cc_rank_exchange(checked->rank, &sharers, mine, sizeof *mine, all);
    checked->rank->measured.check_cpu_seconds -=
        cc_checked_clock(checked) - start; /* waiting is no checking */
    for (int rank = 1; rank < sharers.size; rank++)
        if (!cc_same_digest(all[rank].digest, all[0].digest))
            return true;
    return false;
}

/* Collective. The same for elements first .. end - 1, of which there is at least one. */
static bool compare_stretch(const cc_checked *checked, size_t first, size_t end, account *all)
{
    const cc_region *region = &checked->placement.outputs.at[0];
    const cc_type *type = checked->inputs.type;
    const unsigned char *buffer = checked->buffers[region->buffer].address;
    account mine = {.digest = cc_digest_region(type, region, buffer, first, end)};

    memmove(mine.first_element,
            cc_datatype_read(region->datatype, type, buffer + region->offset, first, 1, mine.first_element),
            type->size);
    return compare_accounts(checked, &mine, all);
}

static bool any_wrong(const account *all, int size)
{
    for (int rank = 0; rank < size; rank++)
        if (all[rank].wrong)
            return true;
    return false;
}

/* Collective. Halves the result until one element that differs is left. */
static void report_disagreement(cc_checked *checked, account *all)
{
    size_t first = 0, end = checked->placement.outputs.at[0].elements;

    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;

        if (compare_stretch(checked, first, middle, all))
            end = middle;
        else
            first = middle;
    }
    compare_stretch(checked, first, end, all);

    const cc_judged_call call = cc_checked_as_judged(checked);
    cc_finding_list findings = {0};
    cc_judge_agreement(&call, first, all[sharers_of(checked).rank].first_element, all[0].first_element,
                       &findings);
    report_all(checked, findings);
}

/* Collective. While the digests agree, one slice on each rank covers every rank's whole result. */
static void check_shared_output(cc_checked *checked, const cc_first_pass *found)
{
    const int size = sharers_of(checked).size;
    const bool must_agree =
        checked->rank->backend->capabilities.ranks_agree || checked->rank->settings.mode != CC_TOLERANCE;
    account *all = cc_alloc((size_t)size, sizeof *all);
    const bool differ = compare_accounts(checked, &(account){found->output, !found->is_right, {0}}, all);

    if (!differ && !any_wrong(all, size)) {
        checked->rank->tally = found->tally;
    } else {
        /* A wrong result explains a disagreement, so only one of the two is reported. */
        compare_accounts(checked, &(account){.wrong = !check_outputs(checked)}, all);
        if (differ && must_agree && !any_wrong(all, size))
            report_disagreement(checked, all);
    }
    free(all);
}

/* Without floats there is one right result, so ranks that each find it agree. Judging a few terms costs less
 * than comparing digests. */
static bool is_judged_apart(const cc_checked *checked)
{
    enum { MOST_TERMS = 16384 };

    return !(checked->inputs.type->group & (CC_FLOAT | CC_COMPLEX)) &&
           checked->placement.outputs.at->elements * (size_t)checked->comm->size <= MOST_TERMS;
}

/* Collective where all ranks share the result. */
static void check_reduction(cc_checked *checked)
{
    const cc_judged_call call = cc_checked_as_judged(checked);
    const cc_comm sharers = sharers_of(checked);
    const size_t size = (size_t)sharers.size, rank = (size_t)sharers.rank;
    const bool is_shared = checked->placement.call.collective == CC_ALLREDUCE && size > 1 && !checked->alone;
    const bool compares = is_shared && !is_judged_apart(checked);
    const size_t total = is_shared ? checked->placement.outputs.at->elements : 0;
    const cc_slice slice = {total * rank / size, total * (rank + 1) / size};
    const cc_first_pass found =
        cc_judge_first_pass(&call, &checked->filled, compares ? &slice : NULL, &checked->rank->tally);

    if (!found.inputs_stayed)
        cc_checked_judge_inputs(checked);
    if (compares)
        check_shared_output(checked, &found);
    else if (!found.is_right)
        check_outputs(checked);
    else if (is_shared) /* the ranks' counts add up to the result's length */
        checked->rank->tally.judged += slice.end - slice.first;
    else
        checked->rank->tally = found.tally;
}

/* Holds the output to the order of reduction that the backend declares, if it declares one. */
static void check_replay(cc_checked *checked)
{
    const cc_judged_call call = cc_checked_as_judged(checked);
    const cc_op *op = checked->inputs.op;
    cc_backend *backend = checked->rank->backend;
    cc_finding_list findings = {0};

    /* Only sums and products of floats depend on the order. */
    if (!backend->collective->tree_of || !op || (op->arithmetic != CC_SUM && op->arithmetic != CC_PROD) ||
        !checked->inputs.type->format || !checked->placement.outputs.count)
        return;

    const size_t elements = checked->placement.outputs.at->elements;
    for (size_t at = 0, end = 0; at < elements; at = end) {
        const cc_tree *tree = backend->collective->tree_of(backend, checked->request, at, &end);

        if (!tree || !cc_judge_replay(&call, tree, at, cc_min_size(end, elements), &findings))
            break;
        cc_fact_flag(checked->rank->facts, CC_KEY_REPLAYED, true);
    }
    report_all(checked, findings);
}

void cc_checked_judge(cc_checked *checked)
{
    const double start = cc_checked_clock(checked);

    if (checked->on_device && cc_judge_on_device(checked))
        return;
    cc_checked_judge_surroundings(checked);
    if (checked->inputs.op) {
        check_reduction(checked);
    } else {
        cc_checked_judge_inputs(checked);
        check_outputs(checked);
    }
    if (checked->rank->settings.mode == CC_BITWISE)
        check_replay(checked);
    checked->rank->measured.check_cpu_seconds += cc_checked_clock(checked) - start;
}

cc_status cc_checked_compare_repeat(cc_checked *checked, cc_error *err)
{
    const cc_judged_call call = cc_checked_as_judged(checked);
    const cc_region *region = checked->placement.outputs.at;
    cc_finding_list findings = {0};

    /* Moved data has one right value, which the judge has already compared. */
    if (!checked->inputs.op || !checked->placement.outputs.count || !region->contributors.count ||
        !region->elements)
        return CC_OK;
    if (checked->kept)
        cc_judge_repeat(&call, checked->fills, checked->kept, &findings);
    else if ((checked->kept = malloc(region->elements * checked->inputs.type->size)))
        cc_copy_output(&call, checked->kept);
    else
        return cc_fail(err, CC_ERR_SYSTEM, "no memory for a copy of the output; lower --count");
    report_all(checked, findings);
    return CC_OK;
}
