#include "scenarios/cases/idioms.h"

#define GATHERS (CC_MEMBER(CC_GATHER) | CC_MEMBER(CC_GATHERV))
#define SCATTERS (CC_MEMBER(CC_SCATTER) | CC_MEMBER(CC_SCATTERV))
#define ALLGATHERS (CC_MEMBER(CC_ALLGATHER) | CC_MEMBER(CC_ALLGATHERV))
#define ALLTOALLS (CC_MEMBER(CC_ALLTOALL) | CC_MEMBER(CC_ALLTOALLV) | CC_MEMBER(CC_ALLTOALLW))
#define MOVES \
    (CC_MEMBER(CC_BCAST) | GATHERS | SCATTERS | ALLGATHERS | ALLTOALLS | CC_NEIGHBOURHOOD_COLLECTIVES)
#define WITH_DATA (~CC_MEMBER(CC_BARRIER))

/* With a count above 0, every rank uses all the buffers that it passes to these. */
#define ALWAYS_FULL                                                                                     \
    (CC_MEMBER(CC_BCAST) | CC_MEMBER(CC_ALLREDUCE) | CC_MEMBER(CC_ALLGATHER) | CC_MEMBER(CC_ALLTOALL) | \
     CC_MEMBER(CC_REDUCE_SCATTER_BLOCK) | CC_MEMBER(CC_SCAN))

/* In torch.distributed, the first take one tensor for both input and result. */
#define ONE_TENSOR (CC_MEMBER(CC_BCAST) | CC_MEMBER(CC_REDUCE) | CC_MEMBER(CC_ALLREDUCE))
#define EVEN_EXCHANGES (CC_MEMBER(CC_ALLGATHER) | CC_MEMBER(CC_ALLTOALL) | CC_MEMBER(CC_REDUCE_SCATTER_BLOCK))
#define TWO_TENSORS (EVEN_EXCHANGES | CC_MEMBER(CC_GATHER) | CC_MEMBER(CC_SCATTER))

typedef struct {
    cc_set collectives;
    cc_set only_empty, only_in_place, never_in_place; /* collectives */
    cc_set never_forms;
    bool needs_items;
    bool derives_types; /* MPI's own ops take none of those */
    bool changes_items;
    bool needs_one_shape;
    /* Known defects go by the case's count, and some show only below a size: with derived types, with NaNs
     * and in scaled sums. */
    bool lowers_count;
} rule;

/* The ranks of a reduction must pass the same type, so none has absolute addresses or is packed. MPI does not
 * say what freeing a handle does to a persistent request that is not active. */
// clang-format off
static const rule rules[CC_IDIOM_COUNT] = {
    [CC_NULL_BUFFERS] = {WITH_DATA, .only_empty = ALWAYS_FULL},
    [CC_IGNORED_JUNK] = {
        GATHERS | SCATTERS | ALLGATHERS | ALLTOALLS | CC_MEMBER(CC_REDUCE) | CC_MEMBER(CC_EXSCAN),
        .only_in_place = ALLGATHERS | ALLTOALLS, .never_in_place = CC_MEMBER(CC_EXSCAN)},
    [CC_BOTTOM] = {MOVES, .derives_types = true},
    [CC_EMPTY_TYPES] = {WITH_DATA, .only_empty = CC_EVERYTHING, .derives_types = true},
    [CC_MIXED_EMPTIES] = {MOVES, .only_empty = CC_EVERYTHING, .derives_types = true},
    [CC_ONE_ITEM] = {WITH_DATA, .needs_items = true, .derives_types = true, .changes_items = true},
    [CC_NESTED_TYPES] = {WITH_DATA, .needs_items = true, .derives_types = true, .changes_items = true},
    [CC_BACKWARDS] = {MOVES, .needs_items = true, .derives_types = true, .changes_items = true,
        .needs_one_shape = true},
    [CC_PACKED_DATA] = {CC_MEMBER(CC_BCAST) | GATHERS | ALLGATHERS, .never_in_place = ALLGATHERS,
        .changes_items = true},
    [CC_FREED_TYPES] = {WITH_DATA, .never_forms = ~CC_MEMBER(CC_NONBLOCKING), .derives_types = true},
    [CC_FREED_COMM] = {CC_EVERYTHING, .never_forms = ~CC_MEMBER(CC_NONBLOCKING)},
    [CC_OTHER_COMPLETION] = {CC_EVERYTHING, .never_forms = CC_MEMBER(CC_BLOCKING)},
    [CC_PENDING_RECEIVE] = {.collectives = CC_EVERYTHING},
    [CC_MIXED_FORMS] = {.collectives = CC_EVERYTHING},
    [CC_THREADS] = {.collectives = CC_EVERYTHING},
    [CC_REMAPPED] = {WITH_DATA, .needs_items = true},
    [CC_CHANGING_COUNTS] = {WITH_DATA, .needs_items = true, .lowers_count = true},
    [CC_NEW_COMMS] = {.collectives = CC_EVERYTHING},
    [CC_SAME_INPUTS] = {WITH_DATA, .needs_items = true},
    [CC_LONG_RUN] = {.collectives = CC_EVERYTHING},
    [CC_TENSOR_LISTS] = {.collectives = EVEN_EXCHANGES | CC_MEMBER(CC_ALLTOALLV)},
    [CC_COALESCED] = {CC_MEMBER(CC_ALLREDUCE) | CC_MEMBER(CC_ALLGATHER), .never_in_place = ALLGATHERS},
    [CC_STRIDED_VIEW] = {ONE_TENSOR | TWO_TENSORS, .never_in_place = TWO_TENSORS, .needs_items = true},
    [CC_TRANSPOSED_VIEW] = {ONE_TENSOR | TWO_TENSORS, .never_in_place = TWO_TENSORS, .needs_items = true},
    [CC_EXPANDED_VIEW] = {TWO_TENSORS, .never_in_place = TWO_TENSORS, .needs_items = true},
};
// clang-format on

/* The others change arguments by what one group knows of a call, or make communicators. */
#define ON_INTERCOMMS                                                                     \
    (CC_MEMBER(CC_OTHER_COMPLETION) | CC_MEMBER(CC_MIXED_FORMS) | CC_MEMBER(CC_THREADS) | \
     CC_MEMBER(CC_REMAPPED) | CC_MEMBER(CC_CHANGING_COUNTS) | CC_MEMBER(CC_SAME_INPUTS) | \
     CC_MEMBER(CC_LONG_RUN))

bool cc_idiom_derives_types(cc_idiom idiom)
{
    return rules[idiom].derives_types;
}

bool cc_idiom_changes_items(cc_idiom idiom)
{
    return rules[idiom].changes_items;
}

static const char *in_place_flaw(const rule *r, const cc_pattern *p)
{
    if (p->in_place)
        return r->never_in_place & CC_MEMBER(p->collective)
                   ? "the idiom needs a send buffer in this collective"
                   : NULL;
    return r->only_in_place & CC_MEMBER(p->collective) ? "the idiom needs this collective to be in place"
                                                       : NULL;
}

static const char *datatype_flaw(const rule *r, const cc_datatype_pair *datatypes)
{
    if (r->needs_one_shape && datatypes->send != datatypes->receive)
        return "the idiom needs one shape on both sides";
    return r->lowers_count && datatypes != cc_datatype_pair_at(0) ? "the idiom needs the plain shape" : NULL;
}

static const char *op_flaw(const rule *r, const cc_op *op)
{
    if (r->derives_types && !op->user_defined)
        return "the idiom derives types, on which a reduction needs a user op";
    if (r->lowers_count && (op->arithmetic == CC_AVG || op->arithmetic == CC_PREMUL_SUM))
        return "the idiom does not go with a scaled sum";
    return NULL;
}

static const char *size_flaw(const rule *r, const cc_pattern *p)
{
    if (p->count)
        return r->only_empty & CC_MEMBER(p->collective) ? "the idiom needs a count of 0 in this collective"
                                                        : NULL;
    return r->needs_items ? "the idiom needs a count above 0" : NULL;
}

const char *cc_idiom_flaw(const cc_case *c, cc_parameter_row parameter)
{
    static const char *const not_on_gpu = "an idiom does not go with the other ways to call a GPU library";
    const rule *r = &rules[c->idiom];
    const cc_pattern *p = &c->pattern;

    if (!c->idiom)
        return NULL;
    switch (parameter) {
    case CC_PARAMETER_IDIOM:
        return r->collectives & CC_MEMBER(p->collective) ? NULL
                                                         : "the idiom does not apply to the collective";
    case CC_PARAMETER_ALGORITHM:
        return c->algorithm[0] ? "an idiom does not go with a forced algorithm" : NULL;
    case CC_PARAMETER_FORM:
        return r->never_forms & CC_MEMBER(p->form) ? "the idiom does not apply to this form of the call"
                                                   : NULL;
    case CC_PARAMETER_COMM:
        if (c->idiom == CC_THREADS && c->comm == CC_SESSION)
            return "the session does not ask for threads";
        return cc_first_group(c) && !(ON_INTERCOMMS & CC_MEMBER(c->idiom))
                   ? "the idiom does not go with an intercommunicator"
                   : NULL;
    case CC_PARAMETER_IN_PLACE:
        return in_place_flaw(r, p);
    case CC_PARAMETER_DATATYPE:
        return datatype_flaw(r, p->datatypes);
    case CC_PARAMETER_OP:
        return p->op ? op_flaw(r, p->op) : NULL;
    case CC_PARAMETER_FAMILY:
        return r->lowers_count && cc_reduces(p->collective) && c->family == CC_SPECIAL
                   ? "the idiom does not go with special values"
                   : NULL;
    case CC_PARAMETER_SIZE:
        return size_flaw(r, p);
    case CC_PARAMETER_BLOCKING_COMM:
        return c->usage.blocking_comm ? not_on_gpu : NULL;
    case CC_PARAMETER_BUFFERS:
        return c->usage.buffers ? not_on_gpu : NULL;
    case CC_PARAMETER_DEVICE_SCALAR:
        return c->usage.device_scalar ? not_on_gpu : NULL;
    default:
        return NULL;
    }
}
