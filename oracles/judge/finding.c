#include "oracles/judge/finding.h"

#include "oracles/judge/causes.h"
#include "support/assert.h"
#include "support/memory.h"
#include "support/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

static const cc_label kinds[CC_KIND_COUNT] = {
    [CC_KIND_UNREACHABLE] = {"unreachable", "the ranks of a host stopped answering", NULL},
    [CC_KIND_ERROR] = {"error", "the library returned an error from a legal call", NULL},
    [CC_KIND_CRASH] = {"crash", "a rank died", NULL},
    [CC_KIND_HANG] = {"hang", "a call did not return before the deadline", NULL},
    [CC_KIND_TIMEOUT] = {"timeout", "the deadline passed with no rank inside a call", NULL},
    [CC_KIND_OVERRUN] = {"overrun", "bytes outside a buffer were written", NULL},
    [CC_KIND_GAP_WRITTEN] = {"gap-written", "a gap between blocks or a hole in a type was written", NULL},
    [CC_KIND_INPUT_CHANGED] = {"input-changed", "a send buffer was changed", NULL},
    [CC_KIND_WRONG_RESULT] = {"wrong-result", "an output element is wrong", NULL},
    [CC_KIND_RANKS_DIFFER] = {"ranks-differ", "ranks that must hold the same bits do not", NULL},
    [CC_KIND_NOT_REPEATABLE] = {"not-repeatable", "the same inputs gave different bits", NULL},
    [CC_KIND_LEFT_EARLY] = {"left-early", "a rank returned before a rank that it needs had entered", NULL},
    [CC_KIND_UNDETECTED] = {"undetected", "a planted fault was not noticed", NULL},
    [CC_KIND_MISDIAGNOSED] = {"misdiagnosed", "a planted fault was put down to the wrong rank or field",
                              NULL},
    [CC_KIND_FALSE_ALARM] = {"false-alarm", "legal calls were refused, or a live rank was taken for dead",
                             NULL},
    [CC_KIND_WRONG_RECOVERY] = {"wrong-recovery",
                                "after a change of members, the members, step or state are wrong", NULL},
    [CC_KIND_REPLAY_DIFFERS] = {"replay-differs", "the bits are not those of the declared order of reduction",
                                NULL},
    [CC_KIND_DEADLOCK] = {"deadlock", "some step of a schedule, or call of a program, can never finish",
                          NULL},
    [CC_KIND_RACE] = {"race", "two steps touch one chunk or connection in no fixed order", NULL},
    [CC_KIND_UNMATCHED] = {"unmatched", "a send has no receive of the same size", NULL},
    [CC_KIND_OUT_OF_BOUNDS] = {"out-of-bounds", "a step reaches outside its buffer", NULL},
    [CC_KIND_INVALID] = {"invalid",
                         "a step or block names what does not exist, or breaks a rule of the format", NULL},
    [CC_KIND_LIMIT] = {"limit", "the chosen runtime cannot load the schedule", NULL},
    [CC_KIND_CERTIFICATE] = {"certificate", "a plan's routes or prices do not bear out its claims", NULL},
    [CC_KIND_MISMATCH] = {"mismatch", "a program's ranks made calls that do not match", NULL},
    [CC_KIND_INVALID_ARGUMENT] = {"invalid-argument", "a program made a call that no peer could match", NULL},
    [CC_KIND_BUFFER_CHANGED] = {"buffer-changed", "a program used or changed a buffer of a pending call",
                                NULL},
    [CC_KIND_LOST_REQUEST] = {"lost-request", "a program did not complete a request", NULL},
    [CC_KIND_LOST_MESSAGE] = {"lost-message", "a program sent a message that was never received", NULL},
};

const cc_table cc_kinds = CC_TABLE("kind", kinds);

static const cc_label difference_causes[] = {
    [CC_CAUSE_ROUNDING_ORDER] = {"rounding-order", "the terms were combined in different orders", NULL},
    [CC_CAUSE_NAN_OR_ZERO] = {"nan-or-zero", "a NaN or a signed zero was treated differently", NULL},
};

const cc_table cc_difference_causes = CC_TABLE("cause", difference_causes);

const cc_table *cc_causes_of(cc_kind kind)
{
    return kind == CC_KIND_WRONG_RESULT ? &cc_causes : &cc_difference_causes;
}

cc_finding cc_finding_new(cc_kind kind, int rank, const char *format, ...)
{
    cc_finding finding = {.kind = kind, .rank = rank, .process = -1, .call = -1, .generation = -1};
    va_list arguments;

    CC_ASSERT(kind < CC_KIND_COUNT);
    va_start(arguments, format);
    finding.message = cc_vformat(format, arguments);
    va_end(arguments);
    return finding;
}

void cc_finding_reword(cc_finding *finding, const char *format, ...)
{
    char *old = finding->message;
    va_list arguments;

    va_start(arguments, format);
    finding->message = cc_vformat(format, arguments);
    va_end(arguments);
    free(old);
}

void cc_finding_free(cc_finding *finding)
{
    free(finding->message);
    free(finding->standings);
}

void cc_finding_list_add(cc_finding_list *list, cc_finding finding)
{
    list->at = cc_reserve(list->at, &list->capacity, list->count + 1, sizeof *list->at);
    list->at[list->count++] = finding;
}

void cc_finding_list_free(cc_finding_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        cc_finding_free(&list->at[i]);
    free(list->at);
    *list = (cc_finding_list){0};
}

/* The fewer causes fit, the surer the diagnosis; but with none there is no diagnosis. */
static int doubt_of(const cc_finding *finding)
{
    return finding->causes ? __builtin_popcountll(finding->causes) : INT_MAX;
}

static bool is_better(const cc_finding *a, const cc_finding *b)
{
    if (doubt_of(a) != doubt_of(b))
        return doubt_of(a) < doubt_of(b);
    return a->call != b->call ? a->call < b->call : a->rank < b->rank;
}

const cc_finding *cc_best_of_kind(const cc_finding_list *list, cc_kind kind)
{
    const cc_finding *best = NULL;

    for (size_t i = 0; i < list->count; i++)
        if (list->at[i].kind == kind && (!best || is_better(&list->at[i], best)))
            best = &list->at[i];
    return best;
}

const cc_finding *cc_leading_finding(const cc_finding_list *list)
{
    const cc_finding *lead = NULL;

    for (cc_kind kind = 0; !lead && kind < CC_KIND_COUNT; kind++)
        lead = cc_best_of_kind(list, kind);
    return lead;
}
