#include "harness/standalone/mpi_arguments.h"

#include "harness/backends/mpi/signatures.h"
#include "harness/standalone/cells.h"
#include "harness/standalone/mpi_constructors.h"
#include "harness/standalone/mpi_sides.h"
#include "harness/standalone/mpi_types.h"
#include "support/memory.h"

#include <ctype.h>
#include <stdlib.h>

/* No process has memory so low. */
#define WILD_POINTER "(void *)0xbad0"

typedef struct {
    const cc_program_call *call;
    cc_source *source;
    cc_idiom idiom;
    cc_written_sides *sides; /* by rank */
    cc_call_lines *lines;
    const char *packed; /* the buffer of packed data, once there is one */

    /* Of the parameter at hand. */
    bool is_receiving;
    const char *side_name;
} listing;

static const cc_call *call_of(const listing *l, int rank)
{
    return &l->call->parts[rank].placement.call;
}

static const cc_written_side *side_of(const listing *l, int rank)
{
    const cc_call *own = call_of(l, rank);
    const bool only_receives = own->collective == CC_BCAST && own->rank != own->root;

    return l->is_receiving || only_receives ? &l->sides[rank].receive : &l->sides[rank].send;
}

static const cc_written_side *counted_side_of(const listing *l, int rank)
{
    return l->sides[rank].shares.blocks ? &l->sides[rank].shares : side_of(l, rank);
}

static bool is_packed(const listing *l, int rank)
{
    return l->packed && side_of(l, rank) == &l->sides[rank].send && l->sides[rank].send.blocks;
}

/* Sets a rank's cell of a side that MPI ignores, unless any value will do. An idiom that frees or packs the
 * side's type needs a real one on every rank. */
static void set_ignored(const listing *l, cc_cells cells, int rank, const char *nothing, const char *junk)
{
    if (l->idiom == CC_IGNORED_JUNK)
        cc_set_word(cells, rank, 0, junk);
    else if ((l->call->outline->closeness & CC_WITH_DETAILS && l->idiom != CC_FREED_TYPES &&
              l->idiom != CC_PACKED_DATA) ||
             (side_of(l, rank)->passes == CC_PASSES_IN_PLACE && !cc_is_rooted(call_of(l, rank)->collective)))
        cc_set_word(cells, rank, 0, nothing);
}

static bool ignores_buffer(const cc_call *own, const cc_written_side *side)
{
    return !side->blocks || (side->id == CC_RECEIVE_BUFFER && cc_mpi_ignores_receive_buffer(own));
}

static const char *buffer_on(const listing *l, int rank)
{
    const cc_written_side *side = side_of(l, rank);

    if (side->passes != CC_PASSES_BUFFER)
        return side->passes == CC_PASSES_BOTTOM ? "MPI_BOTTOM" : "MPI_IN_PLACE";
    if (is_packed(l, rank))
        return l->packed;
    if (l->idiom == CC_NULL_BUFFERS && cc_mpi_may_pass_null(call_of(l, rank), side->id == CC_SEND_BUFFER))
        return "NULL";
    if (l->idiom == CC_IGNORED_JUNK && ignores_buffer(call_of(l, rank), side))
        return WILD_POINTER;

    const char *name = cc_buffer_of(l->call, side->id)->name;
    if (cc_has_far_bound(l->call))
        return cc_code(l->source, "(void *)((size_t)%s - FAR)", name);
    /* The branches of a conditional must agree in their type. */
    if (l->packed || l->idiom == CC_BACKWARDS)
        return side->shift ? cc_code(l->source, "(char *)%s + %lld", name, side->shift)
                           : cc_code(l->source, "(char *)%s", name);
    return name;
}

static const char *buffer_argument(const listing *l)
{
    const cc_cells cells = cc_cells_new(l->source, 1);

    for (int rank = 0; rank < l->source->ranks; rank++)
        cc_set_word(cells, rank, 0, buffer_on(l, rank));
    return cc_expression_of(cells, "void *", "");
}

static const char *count_argument(const listing *l)
{
    const cc_cells cells = cc_item_cells_new(l->source, 1);

    for (int rank = 0; rank < l->source->ranks; rank++) {
        const cc_written_side *side = counted_side_of(l, rank);

        if (is_packed(l, rank))
            cc_set_word(cells, rank, 0, cc_code(l->source, "%s_bytes", l->packed));
        else if (side->blocks)
            cc_set_number(cells, rank, 0, side->blocks->count);
        else
            set_ignored(l, cells, rank, "0", l->call->step->variant % 2 ? "-1" : "1 << 24");
    }
    return cc_expression_of(cells, l->call->c->pattern.large_count ? "MPI_Count" : "int",
                            cc_code(l->source, "%s_count", l->side_name));
}

/* Another type takes the place of a freed one, so that a library that still uses that goes wrong. */
static void free_while_pending(const listing *l, const char *head, const char *type)
{
    cc_add_line(&l->lines->complete, "%sMPI_Type_free(&%s);\n%s; /* may take its place */", head, type,
                cc_row_text(l->source, "MPI_SHORT", 7));
}

static const char *type_argument(const listing *l)
{
    const cc_cells cells = cc_cells_new(l->source, 1);
    bool is_passed = false;

    for (int rank = 0; rank < l->source->ranks; rank++) {
        const cc_written_side *side = side_of(l, rank);

        is_passed |= side->blocks != NULL;
        if (side->blocks)
            cc_set_word(cells, rank, 0, is_packed(l, rank) ? "MPI_PACKED" : side->blocks->type);
        else
            set_ignored(l, cells, rank, "MPI_DATATYPE_NULL", "MPI_LONG_DOUBLE");
    }

    const char *type = cc_expression_of(cells, "MPI_Datatype", "");
    if (!is_passed || !cc_idiom_retypes(l->idiom))
        return strcmp(type, "0") == 0 ? "MPI_DATATYPE_NULL" : type;

    const char *name = cc_new_name(l->source, cc_code(l->source, "%s_type", l->side_name));
    cc_add_line(&l->lines->create, "MPI_Datatype %s = %s;", name, type);
    if (l->idiom == CC_FREED_TYPES)
        free_while_pending(l, "", name);
    return name;
}

/* 0 if every rank ignores the side. */
static int most_blocks(const listing *l)
{
    int most = 0;

    for (int rank = 0; rank < l->source->ranks; rank++)
        if (counted_side_of(l, rank)->blocks)
            most =
                (int)cc_max_size((size_t)most, cc_max_size((size_t)counted_side_of(l, rank)->block_count, 1));
    return most;
}

static const char *type_array(const listing *l, int most)
{
    const cc_cells cells = cc_cells_new(l->source, most);

    for (int rank = 0; rank < l->source->ranks; rank++) {
        const cc_written_side *side = side_of(l, rank);

        for (int b = 0; side->blocks && (!b || b < side->block_count); b++)
            cc_set_word(cells, rank, b, side->blocks[b].type);
    }

    const char *array = cc_word_array_of(cells, "MPI_Datatype", cc_code(l->source, "%s_types", l->side_name),
                                         &l->lines->create);
    if (l->idiom == CC_FREED_TYPES)
        free_while_pending(l, cc_code(l->source, "for (int b = 0; b < %d; b++)\n", most),
                           cc_code(l->source, "%s[b]", array));
    return array;
}

static const char *number_array(const listing *l, int most, bool of_counts)
{
    const cc_pattern *p = &l->call->c->pattern;
    const bool are_addresses = p->large_count || p->collective == CC_NEIGHBOR_ALLTOALLW;
    const cc_cells cells = cc_item_cells_new(l->source, most);

    for (int rank = 0; rank < l->source->ranks; rank++) {
        const cc_written_side *side = counted_side_of(l, rank);

        for (int b = 0; side->blocks && b < side->block_count; b++)
            cc_set_number(cells, rank, b, of_counts ? side->blocks[b].count : side->blocks[b].displacement);
    }
    return cc_number_array_of(
        cells,
        of_counts       ? (p->large_count ? "MPI_Count" : "int")
        : are_addresses ? "MPI_Aint"
                        : "int",
        cc_code(l->source, "%s_%s", p->op ? "recv" : l->side_name, of_counts ? "counts" : "displs"));
}

static const char *array_argument(const listing *l, char letter)
{
    const int most = most_blocks(l);
    const char *array = !most           ? "NULL"
                        : letter == 'w' ? type_array(l, most)
                                        : number_array(l, most, letter == 'v');
    const cc_cells cells = cc_cells_new(l->source, 1);

    for (int rank = 0; rank < l->source->ranks; rank++)
        if (counted_side_of(l, rank)->blocks)
            cc_set_word(cells, rank, 0, array);
        else
            set_ignored(l, cells, rank, "NULL", WILD_POINTER);
    return cc_expression_of(cells, "const void *", "");
}

static const char *op_argument(const listing *l)
{
    const long long items = l->sides->items;

    if (l->idiom != CC_FREED_TYPES)
        return cc_mpi_op_text(l->call, items);

    const char *name = cc_new_name(l->source, "op");
    cc_add_line(&l->lines->create, "MPI_Op %s;\nMPI_Op_create(%s, %d, &%s);", name,
                cc_user_function(l->call, items), l->call->c->pattern.op->arithmetic != CC_COMPOSE, name);
    cc_add_line(&l->lines->complete, "MPI_Op_free(&%s);", name);
    return name;
}

/* On an intercommunicator, the other group names the root by its rank in its own group. */
static const char *root_argument(const listing *l)
{
    const cc_cells cells = cc_cells_new(l->source, 1);

    for (int rank = 0; rank < l->source->ranks; rank++) {
        const cc_call *own = call_of(l, rank);
        const bool root_in_second = own->root >= own->first_group;

        if (own->first_group && (own->rank >= own->first_group) == root_in_second)
            cc_set_word(cells, rank, 0, own->rank == own->root ? "MPI_ROOT" : "MPI_PROC_NULL");
        else
            cc_set_number(cells, rank, 0, own->root - (root_in_second ? own->first_group : 0));
    }
    return cc_expression_of(cells, "int", "roots");
}

static const char *argument(listing *l, char letter)
{
    const char small = (char)tolower((unsigned char)letter);

    l->is_receiving = letter == 'r' || letter != small;
    l->side_name = l->is_receiving ? "recv" : "send";
    if (letter == 'R' || letter == 'o')
        return letter == 'R' ? root_argument(l) : op_argument(l);
    if (small == 'c' || small == 't')
        return small == 'c' ? count_argument(l) : type_argument(l);
    return small == 's' || small == 'r' ? buffer_argument(l) : array_argument(l, small);
}

/* MPI_Pack_size gives only an upper bound, so the count is known once something has been packed. */
static void pack(listing *l, const char *comm)
{
    const char *count = argument(l, 'c'), *type = argument(l, 't'), *name = cc_new_name(l->source, "packed");
    const char *packing = cc_code(l->source, "MPI_Pack(%s, %s, %s, @, @_room, ",
                                  cc_buffer_of(l->call, CC_SEND_BUFFER)->name, count, type);

    cc_add_line(&l->lines->create, "%s",
                cc_named(l->source,
                         cc_code(l->source,
                                 "int @_room, @_bytes = 0;\nMPI_Pack_size(%s, %s, %s, &@_room);\n"
                                 "char *@ = malloc(@_room + 1);\n%s&@_bytes, %s);",
                                 count, type, comm, packing, comm),
                         name));
    if (l->call->c->pattern.form == CC_PERSISTENT)
        cc_add_line(&l->lines->post, "%s&(int){0}, %s);", cc_named(l->source, packing, name), comm);
    cc_add_line(&l->lines->release, "free(%s);", name);
    l->packed = name;
}

const char *cc_mpi_arguments_text(const cc_program_call *call, const char *comm, cc_call_lines *lines)
{
    cc_source *source = call->source;
    listing l = {call, source, call->c->idiom, cc_alloc((size_t)source->ranks, sizeof *l.sides),
                 .lines = lines};
    cc_text list = {0};

    for (int rank = 0; rank < source->ranks; rank++)
        l.sides[rank] = cc_written_sides_of(call, rank);
    if (l.idiom == CC_PACKED_DATA)
        pack(&l, comm);
    for (const char *letter = cc_mpi_signature(call->c->pattern.collective); *letter != 'M'; letter++)
        cc_text_add(&list, "%s, ", argument(&l, *letter));
    for (int rank = 0; rank < source->ranks; rank++)
        cc_written_sides_free(&l.sides[rank]);
    free(l.sides);
    return cc_keep_text(source, &list);
}
