#include "scenarios/mismatch/deviations.h"

#include "support/memory.h"

enum { STEP = 7 };

static cc_pattern *pattern_of(cc_script *script)
{
    return &script->calls[0].c.pattern;
}

static bool moves_data(const cc_pattern *p)
{
    return p->collective != CC_BARRIER && !p->op;
}

static bool set_count(cc_script *script, size_t count)
{
    cc_pattern *p = pattern_of(script);
    const bool differs = p->collective != CC_BARRIER && count != p->count;

    p->count = count;
    return differs;
}

/* Another type of that size which takes the op; one of the same sort where `alike`. */
static bool set_type(cc_script *script, size_t size, bool alike)
{
    cc_pattern *p = pattern_of(script);

    for (size_t i = 0; p->collective != CC_BARRIER && i < cc_types.count; i++) {
        const cc_type *type = cc_type_at(i);

        if (type != p->type && type->size == size && (!alike || type->group == p->type->group) &&
            (!type->is_fortran || p->type->is_fortran) && (!p->op || cc_op_applies(p->op, type))) {
            p->type = type;
            return true;
        }
    }
    return false;
}

static bool set_wider_or_narrower_type(cc_script *script)
{
    const size_t size = pattern_of(script)->type->size;

    return (size < 8 && set_type(script, 2 * size, true)) || set_type(script, size / 2, true);
}

static void add_second_call(cc_script *script)
{
    script->calls[1] = script->calls[0];
    script->calls[1].sequence++;
    script->count = 2;
}

static void set_form(cc_script *others, cc_script *deviant, cc_form form)
{
    pattern_of(others)->form = pattern_of(deviant)->form = form;
}

static void shorten_block_for_next_rank(cc_call *call)
{
    call->send.blocks[(call->rank + 1) % call->size].count--;
}

static void use_second_op_handle(cc_call *call)
{
    call->second_op_handle = true;
}

static void pass_nonsense_where_ignored(cc_call *call)
{
    cc_side *ignored = call->send.block_count ? &call->receive : &call->send;

    ignored->blocks = cc_reserve(ignored->blocks, &(size_t){0}, 1, sizeof *ignored->blocks);
    ignored->blocks[0] = (cc_block){12345, 0, CC_PLAIN};
    ignored->block_count = 1;
}

// NOLINTBEGIN(misc-unused-parameters): the table fixes the signature
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static bool count_off_by_one(cc_script *others, cc_script *deviant, int rank)
{
    return set_count(deviant, pattern_of(others)->count + 1);
}

static bool count_half(cc_script *others, cc_script *deviant, int rank)
{
    return pattern_of(others)->count > 1 && set_count(deviant, pattern_of(others)->count / 2);
}

static bool count_zero(cc_script *others, cc_script *deviant, int rank)
{
    return set_count(deviant, 0);
}

static bool count_of_one_pair(cc_script *others, cc_script *deviant, int rank)
{
    const cc_pattern *p = pattern_of(others);

    deviant->calls[0].edit = shorten_block_for_next_rank;
    return p->count && !p->in_place && p->layout == CC_EVEN &&
           (p->collective == CC_ALLTOALLV || p->collective == CC_ALLTOALLW);
}

static bool type_of_equal_width(cc_script *others, cc_script *deviant, int rank)
{
    return pattern_of(others)->count && set_type(deviant, pattern_of(others)->type->size, false);
}

static bool type_of_other_width(cc_script *others, cc_script *deviant, int rank)
{
    return pattern_of(others)->count && set_wider_or_narrower_type(deviant);
}

static bool equal_bytes(cc_script *others, cc_script *deviant, int rank)
{
    const size_t bytes = pattern_of(others)->count * pattern_of(others)->type->size;

    return set_wider_or_narrower_type(deviant) && bytes % pattern_of(deviant)->type->size == 0 &&
           set_count(deviant, bytes / pattern_of(deviant)->type->size);
}

static bool other_op(cc_script *others, cc_script *deviant, int rank)
{
    static const char *const choices[] = {"max",    "min", "bor",  "lor",  "maxloc",
                                          "minloc", "sum", "prod", "band", "land"};
    cc_pattern *p = pattern_of(deviant);

    for (size_t i = 0; p->op && i < CC_COUNT_OF(choices); i++) {
        if (cc_op_named(choices[i]) != p->op && cc_op_applies(cc_op_named(choices[i]), p->type)) {
            p->op = cc_op_named(choices[i]);
            return true;
        }
    }
    return false;
}

static bool other_root(cc_script *others, cc_script *deviant, int rank)
{
    cc_pattern *p = pattern_of(deviant);

    p->root = (p->root + 1) % p->size;
    return true;
}

static bool other_collective(cc_script *others, cc_script *deviant, int rank)
{
    const cc_pattern *p = pattern_of(others);
    cc_case *c = &deviant->calls[0].c;

    *c = cc_plain_case(p->collective == CC_BCAST ? CC_ALLREDUCE : CC_BCAST, p->size, p->count);
    c->pattern.form = p->form;
    if (!c->pattern.op || cc_op_applies(c->pattern.op, p->type))
        c->pattern.type = p->type;
    return true;
}

static bool other_form(cc_script *others, cc_script *deviant, int rank)
{
    pattern_of(deviant)->form = pattern_of(others)->form == CC_BLOCKING ? CC_NONBLOCKING : CC_BLOCKING;
    return true;
}

static bool may_differ_in_place(cc_collective collective)
{
    return collective == CC_REDUCE_SCATTER || collective == CC_SCAN || collective == CC_EXSCAN;
}

static bool in_place_alone(cc_script *others, cc_script *deviant, int rank)
{
    const cc_pattern *p = pattern_of(others);

    pattern_of(deviant)->in_place = !p->in_place;
    return !cc_is_rooted(p->collective) && !may_differ_in_place(p->collective);
}

static bool skipped_call(cc_script *others, cc_script *deviant, int rank)
{
    add_second_call(others);
    deviant->calls[0] = others->calls[1];
    return true;
}

static bool skipped_last_call(cc_script *others, cc_script *deviant, int rank)
{
    deviant->count = 0;
    return true;
}

static bool extra_call(cc_script *others, cc_script *deviant, int rank)
{
    add_second_call(deviant);
    return true;
}

static bool swapped_calls(cc_script *others, cc_script *deviant, int rank)
{
    skipped_call(others, deviant, rank);
    deviant->calls[deviant->count++] = others->calls[0];
    return true;
}

static bool swapped_creation(cc_script *others, cc_script *deviant, int rank)
{
    set_form(others, deviant, CC_PERSISTENT);
    others->starts_together = deviant->starts_together = deviant->starts_backwards = true;
    return swapped_calls(others, deviant, rank);
}

static bool wrong_communicator(cc_script *others, cc_script *deviant, int rank)
{
    deviant->calls[0].comm = CC_TWIN_COMM;
    return true;
}

static bool stale_generation(cc_script *others, cc_script *deviant, int rank)
{
    others->calls[0].comm = CC_NEWER_COMM;
    return true;
}

static bool stale_step(cc_script *others, cc_script *deviant, int rank)
{
    deviant->calls[0].step--;
    return true;
}

static bool legal_same_call(cc_script *others, cc_script *deviant, int rank)
{
    return true;
}

static bool legal_derived_type(cc_script *others, cc_script *deviant, int rank)
{
    cc_pattern *p = pattern_of(deviant);
    const bool plain = !cc_has_derived_types(p) && p->layout == CC_EVEN;

    p->datatypes = cc_datatype_pair_at((size_t)cc_table_index(&cc_datatype_pairs, "vector"));

    const size_t elements = (size_t)p->datatypes->send->elements;
    return moves_data(p) && plain && p->count % elements == 0 && set_count(deviant, p->count / elements);
}

static bool legal_empty_signatures(cc_script *others, cc_script *deviant, int rank)
{
    pattern_of(others)->count = pattern_of(deviant)->count = 0;
    return moves_data(pattern_of(others)) && set_wider_or_narrower_type(deviant);
}

static bool legal_uneven_counts(cc_script *others, cc_script *deviant, int rank)
{
    pattern_of(others)->layout = pattern_of(deviant)->layout = CC_UNEVEN;
    return true;
}

static bool legal_own_displacements(cc_script *others, cc_script *deviant, int rank)
{
    pattern_of(others)->layout = CC_UNEVEN;
    pattern_of(deviant)->layout = CC_DESCENDING;
    return true;
}

static bool legal_ignored_arguments(cc_script *others, cc_script *deviant, int rank)
{
    const cc_pattern *p = pattern_of(others);
    const cc_collective_contract *contract = cc_contract_of(p->collective);

    deviant->calls[0].edit = pass_nonsense_where_ignored;
    return rank != p->root && cc_is_rooted(p->collective) &&
           (contract->sends.per_peer || contract->receives.per_peer);
}

static bool legal_in_place_alone(cc_script *others, cc_script *deviant, int rank)
{
    const cc_pattern *p = pattern_of(others);

    pattern_of(deviant)->in_place = !p->in_place;
    return cc_is_rooted(p->collective) ? rank == p->root : may_differ_in_place(p->collective);
}

static bool legal_own_user_op(cc_script *others, cc_script *deviant, int rank)
{
    if (!pattern_of(others)->op)
        return false;
    if (!pattern_of(others)->op->user_defined)
        pattern_of(others)->op = pattern_of(deviant)->op = cc_op_named("user_sum");
    deviant->calls[0].edit = use_second_op_handle;
    return true;
}

static bool legal_start_order(cc_script *others, cc_script *deviant, int rank)
{
    set_form(others, deviant, CC_PERSISTENT);
    add_second_call(others);
    others->starts_together = true;
    *deviant = *others;
    deviant->starts_backwards = true;
    return true;
}
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

// clang-format off
static const cc_deviation deviations[] = {
    {{"count_off_by_one", "one more item", NULL}, CC_FIELD_COUNT, false, count_off_by_one},
    {{"count_half", "half the items", NULL}, CC_FIELD_COUNT, false, count_half},
    {{"count_zero", "no items", NULL}, CC_FIELD_COUNT, false, count_zero},
    {{"count_of_one_pair", "one item too few, for one peer only", NULL},
     CC_FIELD_COUNT, false, count_of_one_pair},
    {{"type_of_equal_width", "i32 for f32", NULL}, CC_FIELD_TYPE, false, type_of_equal_width},
    {{"type_of_other_width", "f64 for f32", NULL}, CC_FIELD_TYPE, false, type_of_other_width},
    {{"equal_bytes", "4 f64 for 8 f32", NULL}, CC_FIELD_TYPE, false, equal_bytes},
    {{"other_op", "max for sum", NULL}, CC_FIELD_OP, false, other_op},
    {{"other_root", "the next rank as root", NULL}, CC_FIELD_ROOT, false, other_root},
    {{"other_collective", "a bcast instead, or an allreduce for a bcast", NULL},
     CC_FIELD_COLLECTIVE, false, other_collective},
    {{"other_form", "nonblocking for blocking", NULL}, CC_FIELD_FORM, true, other_form},
    {{"in_place_alone", "in place, where all ranks or none must be", NULL},
     CC_FIELD_IN_PLACE, true, in_place_alone},
    {{"skipped_call", "the first of two like calls is left out", NULL}, CC_FIELD_SEQUENCE, false, skipped_call},
    {{"skipped_last_call", "the only call is left out", NULL}, CC_FIELD_PRESENCE, false, skipped_last_call},
    {{"extra_call", "one call more than the others", NULL}, CC_FIELD_PRESENCE, false, extra_call},
    {{"swapped_calls", "two like calls in the other order", NULL}, CC_FIELD_SEQUENCE, false, swapped_calls},
    {{"swapped_creation", "two persistent calls, created in the other order", NULL},
     CC_FIELD_SEQUENCE, true, swapped_creation},
    {{"wrong_communicator", "another communicator of the same ranks", NULL},
     CC_FIELD_COMMUNICATOR, false, wrong_communicator},
    {{"stale_generation", "the communicator that the others have replaced", NULL},
     CC_FIELD_GENERATION, false, stale_generation},
    {{"stale_step", "the tensor of the step before", NULL}, CC_FIELD_TAG, false, stale_step},

    {{"legal_same_call", "no difference", NULL}, CC_NO_FIELD, false, legal_same_call},
    {{"legal_derived_type", "2 vectors of 4 elements for 8 elements", NULL},
     CC_NO_FIELD, true, legal_derived_type},
    {{"legal_empty_signatures", "no items, of another type", NULL}, CC_NO_FIELD, true, legal_empty_signatures},
    {{"legal_uneven_counts", "counts that differ, and match pair by pair", NULL},
     CC_NO_FIELD, true, legal_uneven_counts},
    {{"legal_own_displacements", "the same blocks, at other places", NULL},
     CC_NO_FIELD, true, legal_own_displacements},
    {{"legal_ignored_arguments", "nonsense in what only the root's call reads", NULL},
     CC_NO_FIELD, true, legal_ignored_arguments},
    {{"legal_in_place_alone", "in place, where ranks may differ in that", NULL},
     CC_NO_FIELD, false, legal_in_place_alone},
    {{"legal_own_user_op", "another handle for the user op", NULL}, CC_NO_FIELD, true, legal_own_user_op},
    {{"legal_start_order", "two persistent calls, started in the other order", NULL},
     CC_NO_FIELD, true, legal_start_order},
};
// clang-format on

const cc_table cc_deviations = CC_TABLE("situation", deviations);

const cc_deviation *cc_deviation_at(size_t index)
{
    return &deviations[index];
}

bool cc_write_scripts(const cc_scenario_case *s, cc_script *others, cc_script *deviant)
{
    *others = *deviant = (cc_script){.calls = {{.c = s->c, .sequence = 1, .step = STEP}}, .count = 1};
    return deviations[s->situation].plant(others, deviant, s->actor) && !cc_case_flaw(&others->calls[0].c) &&
           !cc_case_flaw(&deviant->calls[0].c);
}
