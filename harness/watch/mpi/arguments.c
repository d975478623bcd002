/* A collective's arguments: which of them count on this rank, whether they are valid, and what they say. */
#include "harness/watch/mpi/interceptor.h"

enum { SEND, RECEIVE };

// NOLINTNEXTLINE(performance-no-int-to-ptr): the libraries define it so
static const void *const in_place_mark = MPI_IN_PLACE;

static bool is_inter(const cc_watched_call *call)
{
    return call->comm->comm_slot.is.split;
}

/* `letters` are those of the count, counts, displacements, type and types. */
static inline void read_side(cc_watched_side *side, const cc_invocation *invocation,
                             const cc_mpi_function *function, const char *letters)
{
    const cc_argument count = cc_argument_of(invocation, function, letters[0]);

    side->large = side->wide_places = function->large;
    side->peers = NULL;
    side->count = function->large ? count.wide : count.narrow;
    side->counts = cc_argument_of(invocation, function, letters[1]).pointer;
    side->places = cc_argument_of(invocation, function, letters[2]).pointer;
    side->type = cc_handle_of(invocation, function, letters[3]).type;
    side->types = cc_argument_of(invocation, function, letters[4]).pointer;
}

static bool takes_part(const cc_watched_call *call, cc_who who)
{
    if (!is_inter(call))
        return cc_takes_part(who, call->comm->rank, call->root);
    if (who == CC_NOBODY || !cc_is_rooted(call->collective))
        return who != CC_NOBODY;
    return who == CC_ROOT ? call->root == MPI_ROOT : call->root != MPI_ROOT && call->root != MPI_PROC_NULL;
}

static inline int blocks_of(const cc_watched_call *call, cc_role role)
{
    if (!takes_part(call, role.who))
        return 0;
    if (!role.per_peer)
        return 1;
    return cc_reduces(call->collective) ? call->comm->size : call->comm->peers;
}

static void read_sides(cc_watched_call *call, const cc_invocation *invocation,
                       const cc_mpi_function *function)
{
    cc_watched_side *send = &call->sides[SEND], *receive = &call->sides[RECEIVE];

    read_side(send, invocation, function, "cvdtw");
    if (cc_contract_of(call->collective)->reach == CC_MOVES && call->collective != CC_BCAST)
        read_side(receive, invocation, function, "CVDTW");
    else
        *receive = (cc_watched_side){
            .count = send->counts ? cc_count_at(send, call->comm->rank) : send->count, .type = send->type};
    send->buffer = cc_argument_of(invocation, function, 's').pointer;
    receive->buffer = cc_argument_of(invocation, function, call->collective == CC_BCAST ? 's' : 'r').pointer;
}

/* A side with no neighbour but MPI_PROC_NULL moves nothing, whatever its arguments. */
static void fit_to_neighbours(cc_watched_call *call, int which, cc_role role)
{
    const cc_watched_topology *topology = call->comm->topology;
    cc_watched_side *side = &call->sides[which];

    side->wide_places |= cc_contract_of(call->collective)->typed_blocks;
    if (!topology || !topology->has_peers[which]) {
        side->blocks = 0;
    } else if (role.per_peer) {
        side->blocks = topology->degrees[which];
        side->peers = topology->ranks + (which == RECEIVE ? topology->degrees[SEND] : 0);
    }
}

void cc_read_call(cc_watched_call *call, const cc_invocation *invocation, const cc_mpi_function *function,
                  const cc_watched_comm *comm)
{
    const cc_collective_contract *contract = cc_contract_of(function->collective);
    cc_watched_side *send = &call->sides[SEND], *receive = &call->sides[RECEIVE];

    call->collective = function->collective;
    call->comm = comm;
    call->root = cc_argument_of(invocation, function, 'R').narrow;
    call->op = cc_handle_of(invocation, function, 'o').op;
    read_sides(call, invocation, function);
    send->blocks = blocks_of(call, contract->sends);
    receive->blocks = blocks_of(call, contract->receives);
    if (contract->neighbourhood) {
        fit_to_neighbours(call, SEND, contract->sends);
        fit_to_neighbours(call, RECEIVE, contract->receives);
    }

    cc_watched_side *marked = contract->sends.who == CC_ROOT ? receive : send;
    call->in_place = marked->blocks && marked->buffer == in_place_mark && cc_has_in_place(call->collective) &&
                     !is_inter(call);
    if (call->in_place && contract->reach == CC_MOVES)
        marked->blocks = 0;
    else if (call->in_place)
        send->buffer = receive->blocks ? receive->buffer : NULL;
}

void cc_read_message_call(cc_watched_call *call, const cc_invocation *invocation,
                          const cc_mpi_function *function, const cc_watched_comm *comm)
{
    cc_watched_side *send = &call->sides[SEND], *receive = &call->sides[RECEIVE];
    const bool replaces =
        cc_has_argument(function, 's') && cc_has_argument(function, 'P') && !cc_has_argument(function, 'r');

    *call = (cc_watched_call){.collective = CC_ALLTOALL, .comm = comm};
    read_sides(call, invocation, function);
    if (replaces)
        *receive = *send;
    send->blocks =
        cc_has_argument(function, 's') && cc_argument_of(invocation, function, 'p').narrow != MPI_PROC_NULL;
    receive->blocks = (replaces || cc_has_argument(function, 'r')) &&
                      cc_argument_of(invocation, function, 'P').narrow != MPI_PROC_NULL;
    call->in_place = replaces && receive->blocks;
}

int64_t cc_count_at(const cc_watched_side *side, int block)
{
    return !side->counts ? side->count
           : side->large ? ((const MPI_Count *)side->counts)[block]
                         : ((const int *)side->counts)[block];
}

MPI_Datatype cc_type_at_block(const cc_watched_side *side, int block)
{
    return side->types ? side->types[block] : side->type;
}

/* How many of a side's blocks can differ. */
static int distinct_blocks(const cc_watched_side *side)
{
    return side->counts || !side->blocks ? side->blocks : 1;
}

/* For one of the distinct blocks. */
static bool is_ignored(const cc_watched_side *side, int block)
{
    return side->counts && !cc_block_has_peer(side, block);
}

static const char *check_side(const cc_watched_call *call, int which, cc_text *why)
{
    const cc_watched_side *side = &call->sides[which];
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const char *name = call->collective == CC_BCAST ? "" : which == SEND ? "send " : "receive ";

    if (side->blocks && side->buffer == in_place_mark) {
        cc_text_add(why, "the %sbuffer is MPI_IN_PLACE, which %s does not allow", name,
                    is_inter(call) ? "an intercommunicator" : "this call");
        return "in_place";
    }
    if (side->blocks && !side->counts && contract->variable &&
        (which == SEND ? contract->sends : contract->receives).per_peer) {
        cc_text_add(why, "the array of %scounts is null", name);
        return "count";
    }
    for (int block = 0; block < distinct_blocks(side); block++) {
        const int64_t count = is_ignored(side, block) ? 0 : cc_count_at(side, block);
        MPI_Datatype type = cc_type_at_block(side, block);

        if (count < 0) {
            cc_text_add(why, "a %scount is %lld", contract->reach == CC_MOVES ? name : "", (long long)count);
            return "count";
        }
        if (count && (!type || type == MPI_DATATYPE_NULL)) {
            cc_text_add(why, "a %stype is MPI_DATATYPE_NULL", contract->reach == CC_MOVES ? name : "");
            return "type";
        }
        /* With displacements, or a type that holds addresses, a null buffer is MPI_BOTTOM. */
        if (count && !side->buffer && !side->places && !call->in_place && cc_facts_of(type)->named &&
            !(call->collective == CC_EXSCAN && which == RECEIVE && call->comm->rank == 0)) {
            cc_text_add(why, "the %sbuffer is null", name);
            return "buffer";
        }
    }
    return NULL;
}

const char *cc_check_sides(const cc_watched_call *call, cc_text *why)
{
    const char *field = check_side(call, SEND, why);

    return field ? field : check_side(call, RECEIVE, why);
}

static const char *check_op(const cc_watched_call *call, cc_text *why)
{
    const cc_watched_side *send = &call->sides[SEND];

    if (!call->op || call->op == MPI_OP_NULL || call->op == MPI_REPLACE || call->op == MPI_NO_OP) {
        cc_text_add(why, "the op is null, or one for one-sided calls");
        return "op";
    }

    const int row = cc_op_row(call->op);
    const cc_type *type =
        row >= 0 && send->type && send->type != MPI_DATATYPE_NULL ? cc_facts_of(send->type)->named : NULL;
    /* Libraries take more ops on characters, bytes and the like than the standard asks, and programs use
     * them. */
    if (!type ||
        !(type->group &
          (CC_INTEGER | CC_FLOAT | CC_COMPLEX | CC_PAIR | (type->is_fortran ? 0 : CC_LOGICAL))) ||
        cc_op_applies(cc_op_at((size_t)row), type))
        return NULL;
    cc_text_add(why, "the op %s does not apply to %s", cc_op_at((size_t)row)->label.name, type->label.name);
    return "op";
}

bool cc_buffers_are_aliased(const cc_watched_call *call)
{
    const cc_watched_side *send = &call->sides[SEND], *receive = &call->sides[RECEIVE];

    return send->buffer == receive->buffer && send->blocks && receive->blocks && !call->in_place &&
           cc_block_has_peer(send, 0) && cc_block_has_peer(receive, 0) &&
           !cc_contract_of(call->collective)->variable && send->count && receive->count &&
           cc_facts_of(send->type)->dense && cc_facts_of(send->type)->size &&
           cc_facts_of(receive->type)->dense && !(call->collective == CC_EXSCAN && call->comm->rank == 0);
}

const char *cc_check_call(const cc_watched_call *call, cc_text *why)
{
    const bool root_fits = (call->root >= 0 && call->root < call->comm->peers) ||
                           (is_inter(call) && (call->root == MPI_ROOT || call->root == MPI_PROC_NULL));

    if (!root_fits) {
        cc_text_add(why, "the root is %d, and the %s has %d rank%s", call->root,
                    is_inter(call) ? "other group" : "communicator", call->comm->peers,
                    cc_plural((unsigned)call->comm->peers));
        return "root";
    }
    if (is_inter(call) && cc_scans(call->collective)) {
        cc_text_add(why, "an intercommunicator has no scan");
        return "communicator";
    }
    if (cc_is_neighbourhood(call->collective) && !call->comm->topology) {
        cc_text_add(why, "the communicator has no topology, so its ranks have no neighbours");
        return "communicator";
    }

    const char *field = cc_check_sides(call, why);
    if (!field && cc_reduces(call->collective) && (call->sides[SEND].blocks || call->sides[RECEIVE].blocks))
        field = check_op(call, why);
    if (field || !cc_buffers_are_aliased(call))
        return field;
    cc_text_add(why, "the send and receive buffers are the same, which needs MPI_IN_PLACE");
    return "buffer";
}

int cc_describe_side(const cc_watched_side *side, cc_payload *payloads)
{
    const int count = distinct_blocks(side);

    for (int block = 0; block < count; block++) {
        if (is_ignored(side, block)) {
            payloads[block] = (cc_payload){0};
            continue;
        }

        MPI_Datatype type = cc_type_at_block(side, block);
        const cc_type_facts *facts = type && type != MPI_DATATYPE_NULL ? cc_facts_of(type) : NULL;

        payloads[block] =
            (cc_payload){(uint64_t)cc_count_at(side, block), facts ? facts->signature : (cc_signature){0}};
        if (facts && !facts->comparable && payloads[block].count) {
            cc_event_buffer_unchecked("the counts and types of packed data, and of rare named types");
            return 0;
        }
    }
    return count;
}

size_t cc_most_payloads(const cc_watched_call *call)
{
    return (size_t)distinct_blocks(&call->sides[SEND]) + (size_t)distinct_blocks(&call->sides[RECEIVE]);
}

void cc_describe_call(const cc_watched_call *call, cc_event_definition *definition, cc_payload *payloads)
{
    const cc_watched_side *send = &call->sides[SEND], *receive = &call->sides[RECEIVE];

    definition->head.collective = call->collective;
    definition->head.in_place = call->in_place;
    definition->head.root = call->root >= 0          ? call->root
                            : call->root == MPI_ROOT ? CC_IS_ROOT
                                                     : CC_BESIDE_ROOT;
    if (!cc_reduces(call->collective)) {
        definition->blocks[SEND] = cc_describe_side(send, payloads);
        definition->blocks[RECEIVE] = cc_describe_side(receive, payloads + definition->blocks[SEND]);
        return;
    }
    definition->head.op = cc_op_row(call->op);
    definition->head.user_op = definition->head.op < 0;
    definition->blocks[SEND] = cc_describe_side(send->blocks ? send : receive, payloads);
}

/* The format of digests has only the total of an intercommunicator's reduce-scatter. */
uint64_t cc_digest_call_arguments(const cc_watched_call *call, const cc_event_definition *definition,
                                  const cc_payload *payloads)
{
    if (cc_is_neighbourhood(call->collective))
        return cc_digest_neighbour_arguments(call);
    if (!is_inter(call) || !cc_reduces(call->collective) || !definition->blocks[SEND])
        return cc_digest_arguments(definition, payloads);

    cc_event_definition whole = *definition;
    cc_payload total = *payloads;
    for (int block = 1; block < call->sides[SEND].blocks; block++)
        total.count += (uint64_t)cc_count_at(&call->sides[SEND], block);
    whole.blocks[SEND] = 1;
    return cc_digest_arguments(&whole, &total);
}
