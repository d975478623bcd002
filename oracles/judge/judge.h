/* oracles/judge/judge.h - fills one rank's buffers before a collective call, and judges them after it.
 *
 * It needs no rank, backend or library: only where the data lies, and what each contributor put in. Those
 * inputs can be generated, read from files or captured from a program; see cc_inputs.
 *
 * Each function computes in the default floating-point environment, and restores the caller's. What is wrong
 * is added to `findings`. Local. */
#ifndef CC_ORACLES_JUDGE_JUDGE_H
#define CC_ORACLES_JUDGE_JUDGE_H

#include "oracles/inputs/poison.h"
#include "oracles/judge/digest.h"
#include "oracles/judge/evidence.h"
#include "oracles/judge/finding.h"
#include "oracles/judge/relevance.h"
#include "oracles/reference/tree.h"

/* One rank's part in a call. All is borrowed, and the inputs have the call's type. */
typedef struct {
    const cc_placement *placement;
    const cc_inputs *inputs;
    const cc_guarded
        *buffers;          /* one for each cc_buffer_id; only filling and cc_judge_guards need guard zones */
    bool exact, saturates; /* see cc_rule */
    bool exhaustive;       /* weigh every wrong element of the output, and not just the first thousands */
    cc_loss loss;
} cc_judged_call;

/* What its elements are judged by. `op` is NULL for data that is only moved, or must stay. */
cc_trial cc_trial_of(const cc_judged_call *call, const cc_op *op);

/* The sum over the contributors of the largest magnitude among so many of their real floats. It is infinite
 * if one is not finite. */
double cc_sum_of_largest(const cc_inputs *inputs, uint64_t elements);

/* How much the results so far have shown. Starts zeroed, and holds no pointer. */
typedef struct {
    uint64_t judged, unjudged;
    cc_relevance relevance;
} cc_tally;

void cc_tally_add(cc_tally *tally, const cc_tally *more);

/* Writes the inputs. The first also poisons all other bytes, and returns a digest for cc_judge_first_pass. */
cc_digest cc_fill_buffers(const cc_judged_call *call);
void cc_fill_inputs(const cc_judged_call *call);

/* Writes the input of the region's first contributor, to the buffer at `buffer`. */
void cc_fill_region(const cc_inputs *inputs, const cc_region *region, void *buffer);

/* The bytes that even a failed call must leave alone: guard zones, gaps and holes. */
void cc_judge_guards(const cc_judged_call *call, cc_finding_list *findings);

/* The inputs that the call must not change. */
void cc_judge_inputs(const cc_judged_call *call, cc_finding_list *findings);

/* Returns whether they are right. If not, there is one finding. */
bool cc_judge_outputs(const cc_judged_call *call, cc_tally *tally, cc_finding_list *findings);

/* The same with no diagnosis. */
bool cc_outputs_are_right(const cc_judged_call *call);

typedef struct {
    size_t first, end;
} cc_slice;

/* What is false here is not proved, and is for cc_judge_inputs and cc_judge_outputs to rule on. */
typedef struct {
    bool inputs_stayed, is_right;
    cc_digest output; /* of all of it, if there is a slice */
    cc_tally tally;   /* the given one, with these results */
} cc_first_pass;

/* For a reduction, the work of those two in one pass over memory, with no findings. `filled` is from the
 * cc_fill_buffers before the call. Unless `slice` is NULL, only those elements of the output are judged. */
cc_first_pass cc_judge_first_pass(const cc_judged_call *call, const cc_digest *filled, const cc_slice *slice,
                                  const cc_tally *tally);

/* As cc_judge_outputs, for results that were gathered from several calls' buffers into `values`. */
bool cc_judge_values(const cc_trial *trial, const cc_region *region, const void *values, cc_tally *tally,
                     cc_finding_list *findings);

/* The rest are for a reduction, which has one output. They compare results that may each be right. */

/* Are elements first .. end - 1 what this order of operations gives? The type must be a float or complex. */
bool cc_judge_replay(const cc_judged_call *call, const cc_tree *tree, size_t first, size_t end,
                     cc_finding_list *findings);

/* Copies the output densely; and holds that of call `number`, which had the same inputs, to such a copy. */
void cc_copy_output(const cc_judged_call *call, void *copy);
void cc_judge_repeat(const cc_judged_call *call, uint32_t number, const void *copy,
                     cc_finding_list *findings);

/* Holds this rank's output element `index` to that of the first rank of its group. */
void cc_judge_agreement(const cc_judged_call *call, size_t index, const void *own, const void *of_first_rank,
                        cc_finding_list *findings);

#endif
