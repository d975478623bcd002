#include "harness/supervisor/explore/trace.h"

#include "harness/supervisor/explore/thresholds.h"
#include "harness/supervisor/explore/trial.h"
#include "oracles/judge/digest.h"
#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/memory.h"

#include <math.h>
#include <stdlib.h>

static uint64_t key_of(const cc_feedback_item *comparison, int process)
{
    return cc_mix(cc_mix(cc_place_of(comparison), comparison->seen.turn), (uint64_t)process);
}

cc_trace cc_trace_case(cc_explorer *x, const cc_case *c, size_t stride)
{
    const cc_feedback *feedback = x->runner->jobs.feedback;
    cc_trace trace = {0};

    if (!cc_try(x, *c, (cc_try_options){.traces = true, .stride = stride}))
        return trace;
    trace.at = cc_alloc(feedback->count, sizeof *trace.at);
    for (const cc_feedback_item *item = feedback->at; item < feedback->at + feedback->count; item++) {
        if (item->seen.kind != CC_OPERANDS || !isfinite(item->seen.left - item->seen.right))
            continue;
        trace.at[trace.count++] = *item;
        *cc_map_at(&trace.index, key_of(item, item->process)) = (uint32_t)trace.count;
    }
    return trace;
}

void cc_trace_free(cc_trace *trace)
{
    free(trace->at);
    cc_map_free(&trace->index);
}

const cc_code_observation *cc_in_trace(const cc_trace *trace, const cc_feedback_item *comparison, int process)
{
    const uint32_t number = cc_map_get(&trace->index, key_of(comparison, process));

    return number ? &trace->at[number - 1].seen : NULL;
}

static double operand(const cc_code_observation *seen, bool is_left)
{
    return is_left ? seen->left : seen->right;
}

/* A parameter, with its value on the first process and on the last. */
typedef struct {
    const char *name;
    int on_first, on_last;
    int beyond;      /* how many more ranks than the value a job needs, for the parameter to have it */
    bool is_telling; /* much else is 0, or the last rank */
} rank_parameter;

static void follow(cc_explorer *x, const cc_case *c, const cc_trace *trace,
                   const cc_feedback_item *comparison, const rank_parameter *parameter, bool is_left)
{
    enum { SETTLED = INT32_MAX };
    const cc_code_observation *on_first = cc_in_trace(trace, comparison, 0);
    const double other = operand(&comparison->seen, !is_left);
    const uint64_t claim = cc_mix(key_of(comparison, is_left), cc_key_of(parameter->name));

    /* One case in which the operand is something else refutes it for good. */
    if (operand(&comparison->seen, is_left) != parameter->on_last ||
        (on_first && operand(on_first, is_left) != parameter->on_first))
        *cc_map_at(&x->attempts, claim) = SETTLED;
    if (cc_map_get(&x->attempts, claim) || other < 2 || other > CC_MOST_PROCESSES ||
        (on_first && operand(on_first, !is_left) != other) || !parameter->is_telling)
        return;

    const uint64_t key = cc_mix(claim, (uint64_t)other);
    const uint32_t earlier = cc_map_get(&x->attempts, key), now = (uint32_t)parameter->on_last + 1;
    if (earlier == now || earlier == SETTLED)
        return;
    *cc_map_at(&x->attempts, key) = earlier ? SETTLED : now;
    if (!earlier)
        return;
    cc_add_threshold_at(x, comparison,
                        (cc_found_threshold){.parameter = parameter->name, .value = (uint64_t)other, .c = c});
    for (int side = 0; side < 3; side++)
        cc_add_rank_count(x, (int)other + parameter->beyond + (side == 2 ? -1 : side));
}

void cc_follow_ranks(cc_explorer *x, const cc_case *c, const cc_trace *trace)
{
    const int last = c->pattern.size - 1, root = c->pattern.root;
    const rank_parameter parameters[] = {{CC_KEY_NP, last + 1, last + 1, 0, true},
                                         {CC_KEY_RANK, 0, last, 1, true},
                                         {CC_KEY_ROOT, root, root, 1, root && root != last}};
    const size_t count = CC_COUNT_OF(parameters) - !cc_is_rooted(c->pattern.collective);

    if (c->comm != CC_WORLD || !last)
        return;
    for (const cc_feedback_item *comparison = trace->at; comparison < trace->at + trace->count; comparison++)
        for (size_t i = 0;
             comparison->process == last && comparison->seen.turn < CC_TRACED_TURNS && i < 2 * count; i++)
            follow(x, c, trace, comparison, &parameters[i / 2], i % 2);
}
