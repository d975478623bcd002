#include "harness/standalone/mpi_sides.h"

#include "harness/standalone/mpi_constructors.h"
#include "harness/standalone/mpi_types.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

static cc_written_side translate(const cc_program_call *call, const cc_side *side, cc_buffer_id id)
{
    const cc_pattern *p = &call->c->pattern;
    const cc_block *blocks = side->block_count ? side->blocks : &side->no_neighbour;
    cc_written_side out = {.id = id, .block_count = side->block_count};
    const size_t count = cc_max_size((size_t)side->block_count, 1);

    if (!blocks->datatype)
        return out;
    out.blocks = cc_alloc(count, sizeof *out.blocks);
    for (size_t i = 0; i < count; i++) {
        const cc_datatype *datatype = blocks[i].datatype;
        const ptrdiff_t unit =
            cc_contract_of(p->collective)->typed_blocks ? 1 : datatype->extent * (ptrdiff_t)p->type->size;

        out.blocks[i] = (cc_written_block){(long long)blocks[i].count, blocks[i].offset / unit, datatype,
                                           cc_mpi_type_text(call, datatype)};
    }
    return out;
}

/* Blocks of one side that share a type. */
typedef struct {
    const cc_program_call *call;
    cc_written_side *side;
    cc_written_block *blocks;
    int count;
    bool has_displacements; /* in extents */
    bool is_tiled, is_chosen;
    long long items;
} group;

static long long longest(const group *g)
{
    long long most = 0;

    for (int i = 0; i < g->count; i++)
        most = g->blocks[i].count > most ? g->blocks[i].count : most;
    return most;
}

static long long enlarge_items(group *g)
{
    long long unit = 0;

    for (int i = 0; i < g->count; i++)
        unit = cc_gcd(cc_gcd(unit, g->blocks[i].count), g->has_displacements ? g->blocks[i].displacement : 0);
    g->items = unit ? unit : 1;
    for (int i = 0; i < g->count; i++) {
        g->blocks[i].count /= g->items;
        g->blocks[i].displacement /= g->has_displacements ? g->items : 1;
    }
    return g->items;
}

static const char *from_bottom(group *g)
{
    g->side->passes = CC_PASSES_BOTTOM;
    return cc_at_address_text(g->call->source, g->blocks->type, cc_buffer_of(g->call, g->side->id)->name);
}

static const char *of_size_0(group *g)
{
    enum { EMPTY_ITEMS = 3 };

    for (int i = 0; i < g->count; i++)
        g->blocks[i].count = EMPTY_ITEMS;
    g->items = 0;
    return cc_row_text(g->call->source, g->blocks->type, 0);
}

static const char *of_size_0_if_chosen(group *g)
{
    return g->is_chosen ? of_size_0(g) : g->blocks->type;
}

static const char *as_one_item_if_chosen(group *g)
{
    return g->is_chosen ? cc_row_text(g->call->source, g->blocks->type, enlarge_items(g)) : g->blocks->type;
}

static bool is_small(const group *g)
{
    enum { MOST_BYTES = 2048 };
    const cc_type *type = g->call->c->pattern.type;
    const size_t size = type->group == CC_PAIR ? type->scalar_size + cc_pair_index_size(type) : type->size;

    return (size_t)(longest(g) * g->blocks->datatype->elements) * size <= MOST_BYTES;
}

static const char *nested(group *g)
{
    const uint32_t variant = g->call->step->variant;
    const char *type = g->blocks->type;
    const bool nests_items = is_small(g);
    cc_source *source = g->call->source;

    if (cc_contract_of(g->call->c->pattern.collective)->variable)
        return nests_items ? cc_nested_text(source, type, variant) : cc_row_text(source, type, 1);
    if (!nests_items)
        return cc_nested_text(source, cc_row_text(source, type, enlarge_items(g)), variant);
    type = cc_nested_text(source, type, variant / 2);
    return variant % 2 ? type : cc_row_of_halves_text(source, type, enlarge_items(g));
}

static const char *backwards(group *g)
{
    const cc_pattern *p = &g->call->c->pattern;
    const long long to_last = (g->blocks->count - 1) * g->blocks->datatype->extent * (long long)p->type->size;

    if (!longest(g))
        return g->blocks->type;
    if (g->is_tiled)
        return cc_reversed_row_text(g->call->source, g->blocks->type, enlarge_items(g));
    for (cc_written_block *b = g->blocks; g->has_displacements && b < g->blocks + g->count; b++)
        b->displacement = -(b->displacement + (b->count ? b->count - 1 : 0));
    if (cc_contract_of(p->collective)->typed_blocks)
        g->blocks->displacement += to_last;
    else if (!g->has_displacements)
        g->side->shift = to_last;
    return cc_descending_text(g->call->source, g->blocks->type);
}

static const char *as_copy(group *g)
{
    return cc_row_text(g->call->source, g->blocks->type, 1);
}

static const char *(*const retypings[CC_IDIOM_COUNT])(group *g) = {[CC_BOTTOM] = from_bottom,
                                                                   [CC_EMPTY_TYPES] = of_size_0,
                                                                   [CC_MIXED_EMPTIES] = of_size_0_if_chosen,
                                                                   [CC_ONE_ITEM] = as_one_item_if_chosen,
                                                                   [CC_NESTED_TYPES] = nested,
                                                                   [CC_BACKWARDS] = backwards,
                                                                   [CC_FREED_TYPES] = as_copy};

bool cc_idiom_retypes(cc_idiom idiom)
{
    return retypings[idiom];
}

static bool is_chosen(const cc_call *own, uint32_t variant, bool sending)
{
    const bool flips = variant / 2 % 2;

    if (own->op)
        return true;
    if (variant % 2 == 0 && !own->in_place)
        return sending != flips;
    return own->size == 1 || own->rank % 2 == flips;
}

/* Returns how many of the old items are in a new one. */
static long long retype(const cc_program_call *call, const cc_call *own, bool sending, cc_written_side *side)
{
    const cc_collective_contract *contract = cc_contract_of(own->collective);
    const bool per_peer = (sending ? contract->sends : contract->receives).per_peer;
    const bool has_displacements = per_peer && contract->variable && !contract->typed_blocks;
    group g = {call,
               side,
               .count = has_displacements ? side->block_count : 1,
               .has_displacements = has_displacements,
               .is_tiled = per_peer && !contract->variable,
               .is_chosen = is_chosen(own, call->step->variant, sending),
               .items = 1};

    for (int i = 0; side->blocks && (!i || (contract->typed_blocks && i < side->block_count)); i++) {
        g.blocks = &side->blocks[i];
        g.blocks->type = retypings[call->c->idiom](&g);
    }
    return g.items;
}

cc_written_sides cc_written_sides_of(const cc_program_call *call, int rank)
{
    static const cc_side ignored = {0};
    const cc_call *own = &call->parts[rank].placement.call;
    const bool keeps_own_block = own->in_place && cc_contract_of(own->collective)->sends.who == CC_ROOT;
    const bool sends_from_output = own->in_place && !keeps_own_block;
    cc_written_sides sides = {
        translate(call, sends_from_output && !own->op ? &ignored : &own->send, CC_SEND_BUFFER),
        translate(call, keeps_own_block ? &ignored : &own->receive, CC_RECEIVE_BUFFER),
        translate(call, &own->shares, CC_SEND_BUFFER), 1};

    if (own->in_place)
        (keeps_own_block ? &sides.receive : &sides.send)->passes = CC_PASSES_IN_PLACE;
    if (!cc_idiom_retypes(call->c->idiom))
        return sides;
    sides.items = retype(call, own, true, &sides.send);
    if (!own->op)
        retype(call, own, false, &sides.receive);
    return sides;
}

void cc_written_sides_free(cc_written_sides *sides)
{
    free(sides->send.blocks);
    free(sides->receive.blocks);
    free(sides->shares.blocks);
}
