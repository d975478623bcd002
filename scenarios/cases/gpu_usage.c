#include "scenarios/cases/gpu_usage.h"

#include "scenarios/cases/requirements.h"
#include "support/memory.h"

/* A short call with a ragged end, one of several blocks, and one for the large-message kernels. */
enum { SHORT_COUNT = 37, MEDIUM_COUNT = 20001, LARGE_COUNT = 1 << 20 };

/* Of elements that are judged one by one, unless the user named their op. */
enum { MOST_SLOW_ELEMENTS = 4099 };

typedef struct {
    cc_gpu_usage usage;
    const char *op;
    const char *types[12]; /* of reductions; the first is for other collectives too */
} row;

/* Windows have kernels of their own for sums of these floats, and a scalar is loaded by its type. */
static const row rows[] = {
    {{.blocking_comm = true}, "sum", {"f32"}},
    {{.buffers = CC_REGISTERED}, "sum", {"f32", "bf16"}},
    {{.buffers = CC_IN_WINDOW}, "sum", {"f32", "f16", "bf16", "e4m3", "e5m2"}},
    {{.device_scalar = true}, "premul_sum", {"f32", "f64", "f16", "bf16", "e4m3", "i8", "i32", "u64"}},
};

bool cc_supports_usage(const cc_capabilities *capabilities, const cc_gpu_usage *usage, cc_text *why)
{
    const char *lacking = NULL;

    if (usage->blocking_comm && !capabilities->has_blocking_comms)
        lacking = "choice of blocking communicators";
    if (usage->device_scalar && !capabilities->takes_device_scalars)
        lacking = "scalars in device memory";
    if (usage->buffers && !(capabilities->registrations & CC_MEMBER(usage->buffers)))
        lacking = usage->buffers == CC_IN_WINDOW ? "symmetric windows" : "registered buffers";
    if (lacking)
        cc_text_add(why, "the library has no %s", lacking);
    return !lacking;
}

typedef struct {
    const cc_selection *selection;
    const cc_capabilities *capabilities;
    cc_case_sink *sink;
} lister;

static void add_if_possible(const lister *to, const cc_case *c)
{
    cc_text why = {0};

    if (!cc_case_flaw(c) && cc_backend_supports(to->capabilities, &c->pattern, &why) &&
        cc_supports_usage(to->capabilities, &c->usage, &why))
        cc_offer(to->sink, (cc_scenario_case){.c = *c});
    cc_text_free(&why);
}

static void add_placements(const lister *to, cc_case c)
{
    add_if_possible(to, &c);
    c.pattern.in_place = true;
    add_if_possible(to, &c);
    c.pattern.in_place = false;
    /* Kernels that work on the program's own buffers have paths for their unaligned ends. */
    c.misaligned = true;
    if (c.usage.buffers && c.pattern.count != LARGE_COUNT)
        add_if_possible(to, &c);
}

static void add_counts(const lister *to, cc_case c, bool with_large)
{
    const bool is_slow = cc_is_costly_to_judge(c.pattern.type, c.pattern.op);
    uint64_t usual[] = {SHORT_COUNT, is_slow ? MOST_SLOW_ELEMENTS : MEDIUM_COUNT, LARGE_COUNT};
    const cc_numbers counts =
        cc_numbers_or(to->selection->counts, usual, CC_COUNT_OF(usual) - (is_slow || !with_large));

    for (size_t i = 0; i < counts.count; i++) {
        c.pattern.count = counts.at[i];
        if (!is_slow || c.pattern.count <= MOST_SLOW_ELEMENTS || to->selection->ops)
            add_placements(to, c);
    }
}

/* A captured call takes another path through the library; otherwise the forms differ only in the waiting. */
static void add_forms(const lister *to, cc_case c, bool is_first_type)
{
    const cc_set usual = CC_MEMBER(CC_BLOCKING) | (is_first_type ? CC_MEMBER(CC_PERSISTENT) : 0);
    const cc_set forms = to->selection->forms ? to->selection->forms : usual;

    for (c.pattern.form = 0; c.pattern.form < cc_forms.count; c.pattern.form++)
        if (forms & CC_MEMBER(c.pattern.form))
            add_counts(to, c, is_first_type && (forms & (CC_MEMBER(c.pattern.form) - 1)) == 0);
}

/* Returns false if none of the user's applies. */
static bool choose_family(const cc_selection *selection, cc_case *c)
{
    const cc_set families = selection->families ? selection->families : CC_MEMBER(CC_RANDOM);

    for (c->family = 0; c->family < cc_families.count; c->family++)
        if (families & CC_MEMBER(c->family) && cc_family_applies(c->family, c->pattern.type, c->pattern.op))
            return true;
    return false;
}

static cc_set usual_types(const row *r, bool reduces)
{
    cc_set types = 0;

    for (size_t i = 0; r->types[i] && (reduces || !i); i++)
        types |= cc_type_set(r->types[i]);
    return types;
}

static void add_types(const lister *to, const row *r, cc_case c)
{
    const cc_set types = to->selection->types ? to->selection->types : usual_types(r, c.pattern.op);

    for (size_t i = 0; i < cc_types.count; i++) {
        c.pattern.type = cc_type_at(i);
        if (types & CC_MEMBER(i) && choose_family(to->selection, &c))
            add_forms(to, c, c.pattern.type == cc_type_named(r->types[0]) || types == CC_MEMBER(i));
    }
}

static void add_ops(const lister *to, const row *r, cc_case c)
{
    const cc_set named = to->selection->ops;

    c.usage = r->usage;
    if (!c.pattern.op && !named)
        add_types(to, r, c);
    for (size_t i = 0; cc_reduces(c.pattern.collective) && i < cc_ops.count; i++) {
        c.pattern.op = cc_op_at(i);
        if (named ? named & CC_MEMBER(i) : c.pattern.op == cc_op_named(r->op))
            add_types(to, r, c);
    }
}

void cc_list_gpu_usage(const cc_selection *selection, const cc_capabilities *capabilities,
                       cc_numbers processes, cc_case_sink *sink)
{
    const lister to = {selection, capabilities, sink};
    const cc_set collectives =
        selection->collectives ? selection->collectives : cc_collectives_of(capabilities);

    if (!capabilities || !capabilities->has_streams || selection->algorithms)
        return;
    for (size_t i = 0; i < processes.count; i++) {
        for (const row *r = rows; r < rows + CC_COUNT_OF(rows); r++) {
            for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
                cc_case c = cc_plain_case(collective, (int)processes.at[i], 0);

                c.pattern.root = cc_is_rooted(collective) ? c.pattern.size / 2 : 0;
                if (collectives & CC_MEMBER(collective))
                    add_ops(&to, r, c);
            }
        }
    }
}
