#include "harness/backends/mpi/retype.h"

#include "harness/backends/mpi/datatypes.h"
#include "harness/backends/mpi/equivalent_types.h"
#include "support/assert.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

MPI_Datatype cc_mpi_types_add(cc_mpi_types *types, MPI_Datatype type)
{
    MPI_Type_commit(&type);
    types->at = cc_reserve(types->at, &types->capacity, types->count + 1, sizeof(MPI_Datatype));
    return types->at[types->count++] = type;
}

void cc_mpi_types_free(cc_mpi_types *types)
{
    while (types->count)
        MPI_Type_free(&types->at[--types->count]);
    free(types->at);
    *types = (cc_mpi_types){0};
}

/* Blocks of one side that share a type. The pointers lead into the call's arguments. */
typedef struct {
    MPI_Datatype type;
    int blocks;
    MPI_Count *counts;
    MPI_Aint *displacements;     /* in extents; or NULL */
    MPI_Aint *byte_displacement; /* of a block with a type of its own; or NULL */
    bool is_tiled;    /* the one count holds for a block for each rank, and they follow each other */
    bool is_variable; /* the collective's blocks may differ in length */
    void **buffer;

    uint32_t variant;
    bool is_chosen; /* to differ from the blocks that it matches, where an idiom wants both kinds */
    int items;      /* of the old type, in one of the new */
} group;

/* Returns a new type for the group, whose numbers it changes to suit; or the old one. */
typedef MPI_Datatype retyping(group *g);

static bool is_empty(const group *g)
{
    for (int i = 0; i < g->blocks; i++)
        if (g->counts[i])
            return false;
    return true;
}

/* Counts in the largest unit that the blocks allow. */
static void enlarge_items(group *g)
{
    int unit = 0;

    for (int i = 0; i < g->blocks; i++)
        unit = (int)cc_gcd(cc_gcd(unit, g->counts[i]), g->displacements ? g->displacements[i] : 0);
    g->items = unit ? unit : 1;
    for (int i = 0; i < g->blocks; i++) {
        g->counts[i] /= g->items;
        if (g->displacements)
            g->displacements[i] /= g->items;
    }
}

static MPI_Datatype from_bottom(group *g)
{
    return cc_mpi_at_address(g->type, *g->buffer);
}

static MPI_Datatype of_size_0(group *g)
{
    enum { EMPTY_ITEMS = 3 };

    CC_ASSERT(is_empty(g));
    for (int i = 0; i < g->blocks; i++)
        g->counts[i] = EMPTY_ITEMS;
    g->items = 0;
    return cc_mpi_row(g->type, 0);
}

static MPI_Datatype of_size_0_if_chosen(group *g)
{
    return g->is_chosen ? of_size_0(g) : g->type;
}

static MPI_Datatype as_one_item_if_chosen(group *g)
{
    if (!g->is_chosen)
        return g->type;
    enlarge_items(g);
    return cc_mpi_row(g->type, g->items);
}

static bool is_small(const group *g)
{
    enum { MOST_BYTES = 2048 };
    int size = 0;

    MPI_Type_size(g->type, &size);
    for (int i = 0; i < g->blocks; i++)
        if ((double)g->counts[i] * size > MOST_BYTES)
            return false;
    return true;
}

/* A library may walk down through all the levels for each item, so in a large block they go round the whole.
 * Large blocks of different lengths have no such whole, and get one level. A library can flatten the levels
 * of one item, but the halves of a block with holes are real loops. */
static MPI_Datatype nested(group *g)
{
    const bool nests_items = is_small(g);

    if (g->is_variable)
        return nests_items ? cc_mpi_nested(g->type, g->variant) : cc_mpi_row(g->type, 1);
    if (nests_items && g->variant % 2)
        return cc_mpi_nested(g->type, g->variant / 2);
    enlarge_items(g);

    MPI_Datatype inner = nests_items ? cc_mpi_nested(g->type, g->variant / 2) : cc_mpi_row(g->type, g->items);
    MPI_Datatype block =
        nests_items ? cc_mpi_row_of_halves(inner, g->items) : cc_mpi_nested(inner, g->variant);
    MPI_Type_free(&inner);
    return block;
}

/* Every rank reverses every block, so each item lands where it would have. */
static MPI_Datatype backwards(group *g)
{
    if (is_empty(g))
        return g->type;
    /* A negative extent would reverse the order of the ranks' blocks too. */
    if (g->is_tiled) {
        enlarge_items(g);
        return cc_mpi_reversed_row(g->type, g->items);
    }

    const MPI_Aint to_last = (MPI_Aint)(g->counts[0] - 1) * cc_mpi_extent_of(g->type);
    if (g->displacements)
        for (int i = 0; i < g->blocks; i++)
            g->displacements[i] = -(g->displacements[i] + (g->counts[i] ? (MPI_Aint)g->counts[i] - 1 : 0));
    else if (g->byte_displacement)
        *g->byte_displacement += to_last;
    else
        *g->buffer = (char *)*g->buffer + to_last;
    return cc_mpi_descending(g->type);
}

static MPI_Datatype as_copy(group *g)
{
    return cc_mpi_row(g->type, 1);
}

static retyping *const retypings[CC_IDIOM_COUNT] = {
    [CC_BOTTOM] = from_bottom,
    [CC_EMPTY_TYPES] = of_size_0,
    [CC_MIXED_EMPTIES] = of_size_0_if_chosen,
    [CC_ONE_ITEM] = as_one_item_if_chosen,
    [CC_NESTED_TYPES] = nested,
    [CC_BACKWARDS] = backwards,
    [CC_FREED_TYPES] = as_copy,
};

/* By turns, senders differ from receivers, and odd ranks from even ones. In a reduction all must be alike. */
static bool is_chosen(const cc_call *call, bool sending)
{
    const bool flips = call->variant / 2 % 2;

    if (call->op)
        return true;
    if (call->variant % 2 == 0 && !call->in_place)
        return sending != flips;
    return call->size == 1 || call->rank % 2 == flips;
}

static MPI_Datatype retype_group(const cc_call *call, group *g, cc_mpi_types *made)
{
    MPI_Datatype type = retypings[call->idiom](g);

    return type == g->type ? type : cc_mpi_types_add(made, type);
}

/* Returns how many of the old items are in a new one. */
static int retype_side(const cc_call *call, bool sending, cc_mpi_side *side, cc_mpi_types *made)
{
    const cc_collective_contract *contract = cc_contract_of(call->collective);
    const bool per_peer = (sending ? contract->sends : contract->receives).per_peer;
    group g = {side->type,
               1,
               &side->count,
               .is_tiled = per_peer && !contract->variable,
               .is_variable = contract->variable,
               .buffer = &side->buffer,
               .variant = call->variant,
               .is_chosen = is_chosen(call, sending),
               .items = 1};

    if (side->type == MPI_DATATYPE_NULL)
        return 1;
    if (contract->typed_blocks) {
        for (int i = 0; i < side->blocks; i++) {
            g.type = side->types[i];
            g.counts = &side->counts[i];
            g.byte_displacement = &side->displacements[i];
            side->types[i] = retype_group(call, &g, made);
        }
        side->type = side->blocks ? side->types[0] : side->type;
    } else {
        if (per_peer && contract->variable) {
            g.blocks = side->blocks;
            g.counts = side->counts;
            g.displacements = side->displacements;
        }
        side->type = retype_group(call, &g, made);
    }
    if (call->idiom == CC_BOTTOM)
        side->buffer = MPI_BOTTOM;
    return g.items;
}

void cc_mpi_retype(const cc_call *call, cc_mpi_call *arguments, cc_mpi_types *made)
{
    if (!retypings[call->idiom])
        return;

    const int items = retype_side(call, true, &arguments->send, made);
    if (call->op) {
        arguments->receive.type = arguments->send.type;
        cc_mpi_set_alias(arguments->send.type, call->type, call->send.blocks[0].datatype, (size_t)items);
    } else {
        retype_side(call, false, &arguments->receive, made);
    }
}
