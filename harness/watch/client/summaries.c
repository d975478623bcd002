#include "harness/watch/client/summaries.h"

#include "support/memory.h"

#include <fenv.h>
#include <fpu_control.h>
#include <stdlib.h>

static bool flushes_subnormals(void)
{
#if defined __SSE2__
    const unsigned results_or_operands = 0x8040;

    return __builtin_ia32_stmxcsr() & results_or_operands;
#elif defined __aarch64__
    const fpu_control_t wide_or_half = 0x1080000;
    fpu_control_t modes;

    _FPU_GETCW(modes);
    return modes & wide_or_half;
#else
    return false;
#endif
}

uint8_t cc_note_float_modes(void)
{
    static _Atomic uint8_t so_far;
    const uint8_t modes =
        (flushes_subnormals() ? CC_FLUSHES : 0) | (fegetround() != FE_TONEAREST ? CC_ROUNDS_OTHERWISE : 0);

    return modes ? so_far |= modes : so_far;
}

/* Without an op, only the ranks' bits are compared. */
static void choose_rule(cc_event_summary *is, const cc_event_definition *definition, const cc_type *type)
{
    const cc_call_head *head = &definition->head;
    const cc_op *op = head->user_op || head->op == CC_HIDDEN_OP ? NULL : cc_op_at((size_t)head->op);
    const bool is_users = head->user_op || (op && op->arithmetic == CC_PREMUL_SUM);

    if (!type || is_users) {
        cc_event_buffer_unchecked(is_users
                                      ? "the results of user ops and pre-multiplied sums, which are unjudged"
                                      : "the results of reductions on mixed or rare types");
        is->type = (int)cc_type_index(cc_type_named("byte"));
        is->is_unjudged = true;
    } else if (op && cc_op_applies(op, type)) {
        is->op = head->op;
    } else {
        cc_event_buffer_unchecked("the results of ops that MPI does not define for their type, such as sums "
                                  "of MPI_CHAR, and of ops that the library hides");
        is->is_unjudged = head->collective != CC_ALLREDUCE || (op && op->groups & CC_PAIR);
    }
}

cc_summaries *cc_summaries_new(const cc_event_definition *definition, const cc_payload *payloads,
                               const cc_type *type)
{
    const size_t tail_bytes = cc_definition_tail_bytes(definition);
    cc_summaries *s = cc_alloc(1, sizeof *s + tail_bytes);

    memcpy(&s->definition, definition, sizeof *definition);
    if (tail_bytes)
        memcpy(s->payloads, payloads, tail_bytes);
    s->is.type = type ? (int)cc_type_index(type) : CC_NO_ROW;
    s->is.op = CC_NO_ROW;
    if (cc_reduces(definition->head.collective) && definition->head.root == CC_BESIDE_ROOT)
        s->is.type = (int)cc_type_index(cc_type_named("byte"));
    else if (cc_reduces(definition->head.collective))
        choose_rule(&s->is, definition, type);
    return s;
}

void cc_summaries_free(cc_summaries *s)
{
    if (s)
        free(s->bytes);
    free(s);
}

void cc_summaries_begin(cc_summaries *s, const cc_event_join *member, uint64_t number)
{
    s->is.channel = member->channel;
    s->is.number = number;
    s->is.rank = member->rank;
    s->is.is_unusual = false;
    s->is.modes = cc_note_float_modes();
    s->call = cc_summarised_call_of(&s->is, s->definition.head.collective, member->size);
    s->length = 0;
}

char *cc_summaries_add_block(cc_summaries *s, bool is_output, int block, uint64_t bytes)
{
    const cc_event_block is = {bytes, block, is_output};
    const cc_summary_plan plan = cc_plan_summary(&s->call, is_output, bytes);

    s->bytes = cc_reserve(s->bytes, &s->capacity, s->length + sizeof is + plan.summary_bytes, 1);
    memcpy(s->bytes + s->length, &is, sizeof is);
    s->block = (cc_summariser){.call = &s->call,
                               .plan = plan,
                               .is_output = is_output,
                               .summary = memset(s->bytes + s->length + sizeof is, 0, plan.summary_bytes)};
    s->length += sizeof is + plan.summary_bytes;
    return s->block.summary;
}

void cc_summaries_add_bytes(void *summaries, const char *bytes, size_t length)
{
    cc_summaries *s = summaries;

    cc_summarise(&s->block, bytes, length);
    s->is.is_unusual |= s->block.is_unusual;
}

void cc_summaries_send(cc_summaries *s, bool is_whole)
{
    cc_event_summary is = s->is;

    is.is_unjudged |= !is_whole;
    cc_event_buffer_summary(is, &s->definition, s->payloads, s->bytes, is.is_unjudged ? 0 : s->length);
}
