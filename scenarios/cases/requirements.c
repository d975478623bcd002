#include "scenarios/cases/requirements.h"

#include "scenarios/cases/size_classes.h"
#include "scenarios/cases/space.h"

static bool has_algorithm(const cc_capabilities *capabilities, const cc_case *c)
{
    const size_t level = cc_level_of(&(cc_space){.forcing = capabilities}, c, CC_PARAMETER_ALGORITHM);

    return level < (size_t)capabilities->algorithm_count &&
           (capabilities->algorithms[level].segmented || !c->segment);
}

bool cc_is_costly_to_judge(const cc_type *type, const cc_op *op)
{
    if (!op || !(type->group & (CC_FLOAT | CC_COMPLEX)))
        return false;
    return type->format == &cc_long_double || type->format == &cc_f128 ||
           (op->arithmetic != CC_SUM && op->arithmetic != CC_MIN && op->arithmetic != CC_MAX);
}

bool cc_one_call_will_do(const cc_case *c, double block_bytes)
{
    return c->pattern.form == CC_BLOCKING && !c->idiom && block_bytes > CC_LARGE_BLOCK_BYTES;
}

static double blocks_in(cc_role role, double ranks, double peers)
{
    return (role.who == CC_NOBODY ? 0 : role.who == CC_ROOT ? 1 : ranks) * (role.per_peer ? peers : 1);
}

/* That are filled or judged, over all ranks. */
static double blocks_of(const cc_pattern *p)
{
    const cc_collective_contract *contract = cc_contract_of(p->collective);
    /* The hub of a star is the only rank with many neighbours. */
    const double ranks = p->size, peers = !contract->neighbourhood ? ranks
                                          : p->topology == CC_STAR ? 2
                                                                   : cc_most_neighbours(p->topology, p->size);
    const double all = blocks_in(contract->sends, ranks, peers) +
                       blocks_in(contract->receives, ranks, peers) +
                       (cc_scans(p->collective) ? ranks * ranks / 2 : 0);

    if (p->layout == CC_SINGLE)
        return contract->sends.per_peer && contract->receives.per_peer ? 3 : all / ranks;
    return all * (p->layout == CC_EVEN ? 1 : p->layout == CC_EMPTY ? 0.3 : 0.7);
}

/* This and the next are in nanoseconds, and were fitted to Open MPI on two cores. */
static double cost_of_byte(const cc_case *c)
{
    const cc_pattern *p = &c->pattern;
    const cc_datatype *send = p->datatypes->send, *receive = p->datatypes->receive;
    const double with_holes =
        ((double)send->extent / send->elements + (double)receive->extent / receive->elements) / 2;

    return 0.5 * with_holes * (p->in_place ? 0.7 : 1) * (c->misaligned ? 1.2 : 1) *
           (p->type->format == &cc_long_double ? 2.5 : 1);
}

static double cost_of_element(const cc_case *c)
{
    const cc_pattern *p = &c->pattern;
    const bool is_dense =
        cc_datatype_is_dense(p->datatypes->send) && cc_datatype_is_dense(p->datatypes->receive);
    const double moving =
        (is_dense ? 0 : 5) + (p->type->group == CC_PAIR && cc_type_has_padding(p->type) ? 8 : 0);

    if (!p->op)
        return moving;
    /* MPFR judges every element of binary128. */
    if (p->type->format == &cc_f128)
        return moving + (p->op->arithmetic == CC_PROD ? 800 : 100) * (double)cc_type_scalars(p->type);
    return moving +
           (cc_is_costly_to_judge(p->type, p->op) ? 3
            : p->op->user_defined                 ? 0.3
                                                  : 0) +
           (p->type->format && p->type->size < sizeof(float) ? 1 : 0) +
           (c->family == CC_RANDOM    ? 0
            : c->family == CC_WITNESS ? 0.3
                                      : 4);
}

double cc_usual_seconds(const cc_case *c, double block_bytes)
{
    /* Three ranks show much more than two, so they count as no dearer. */
    const double per_turn = 60e3, fewest_turns = 3, ranks = c->pattern.size;
    const double calls = cc_one_call_will_do(c, block_bytes) ? 1 : 2;
    const double per_block =
        block_bytes * (cost_of_byte(c) + cost_of_element(c) / (double)c->pattern.type->size);

    return ((ranks < fewest_turns ? fewest_turns : ranks) * per_turn +
            calls * blocks_of(&c->pattern) * per_block) *
           1e-9;
}

static cc_pattern whole_pattern(const cc_case *c)
{
    cc_pattern pattern = c->pattern;

    pattern.first_group = cc_first_group(c);
    return pattern;
}

double cc_case_span(const cc_case *c)
{
    const cc_pattern p = whole_pattern(c);
    const bool counts_bytes = p.collective == CC_ALLTOALLW || c->idiom == CC_PACKED_DATA;

    return cc_pattern_span(&p) * (counts_bytes ? (double)p.type->size : 1);
}

void cc_case_requirements(const cc_case *c, double calls, const cc_capabilities *capabilities,
                          cc_requirements *requirements)
{
    /* Some twenty times what one busy core needs: for a byte, for a term that MPFR may see, and for a
     * rank's turn on the core. */
    const double per_byte = 2e-8;
    /* Once a result is wrong, MPFR judges every element of binary128. */
    const double per_term =
        c->pattern.type->format == &cc_f128 ? 2e-5 * (double)cc_type_scalars(c->pattern.type) : 2e-6;
    /* In a long run the slow turns average out. */
    const double per_turn = cc_idiom_is_long(c->idiom) ? 0.002 : 0.02;
    const cc_pattern whole = whole_pattern(c), *p = &whole;
    const bool slow = cc_is_costly_to_judge(p->type, p->op) || (p->op && !cc_family_is_plain(c->family));
    const double terms = cc_pattern_span(p) * p->size * (cc_scans(p->collective) ? p->size : 2);

    requirements->processes = p->size;
    /* An idiom passes the counts to functions that make types or pack, and those take ints. */
    requirements->span = p->large_count && !c->idiom ? 0 : cc_case_span(c);
    requirements->memory = cc_pattern_bytes(p) * p->size;
    requirements->seconds = calls * (p->size * per_turn + requirements->memory * per_byte +
                                     (!p->op ? 0 : terms * (slow ? per_term : per_byte)));
    if (!capabilities || !cc_backend_supports(capabilities, p, &requirements->unsupported))
        return;
    if (!(cc_comms_of(capabilities) & CC_MEMBER(c->comm)))
        cc_text_add(&requirements->unsupported, "the library has no communicator %s",
                    cc_table_label(&cc_comm_kinds, c->comm)->name);
    else if (c->family == CC_OVERFLOW && p->type->format && !cc_saturates(capabilities, p))
        cc_text_add(&requirements->unsupported,
                    "the library's fp8 does not saturate, so an overflow has no rule");
    else if (c->algorithm[0] && !has_algorithm(capabilities, c))
        cc_text_add(&requirements->unsupported, "the library has no algorithm %s for this call",
                    c->algorithm);
}
