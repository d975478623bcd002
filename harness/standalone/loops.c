#include "harness/standalone/loops.h"

#include "harness/standalone/cells.h"
#include "harness/standalone/elements.h"
#include "support/memory.h"

#include <stdlib.h>

static bool continues(const cc_region *before, const cc_region *next, const cc_type *type)
{
    const size_t items = before->elements / (size_t)before->datatype->elements;

    return next->datatype == before->datatype && next->contributors.first == before->contributors.first &&
           next->first_index == before->first_index + before->elements &&
           next->offset == before->offset + (ptrdiff_t)(items * type->size) * before->datatype->extent;
}

/* The blocks of a variable collective keep their places in the list, so that its counts can serve the loop.
 */
static cc_regions simplify(cc_regions all, const cc_pattern *p)
{
    cc_regions kept = {cc_alloc((size_t)all.count, sizeof *all.at), 0};
    size_t elements = 0;

    for (int i = 0; i < all.count; i++) {
        if (kept.count && (p->layout == CC_EVEN || p->op) &&
            continues(&kept.at[kept.count - 1], &all.at[i], p->type))
            kept.at[kept.count - 1].elements += all.at[i].elements;
        else
            kept.at[kept.count++] = all.at[i];
        elements += all.at[i].elements;
    }
    kept.count = elements ? kept.count : 0;
    return kept;
}

cc_loop cc_loop_over(const cc_program_call *call, const char *prefix, cc_region_choice *choose,
                     const void *context)
{
    cc_loop loop = {call, cc_alloc((size_t)call->source->ranks, sizeof(cc_regions)), 0, prefix};

    for (int rank = 0; rank < call->source->ranks; rank++) {
        loop.regions[rank] = simplify(choose(&call->parts[rank], context), &call->c->pattern);
        loop.most = loop.regions[rank].count > loop.most ? loop.regions[rank].count : loop.most;
    }
    return loop;
}

void cc_loop_free(cc_loop *loop)
{
    for (int rank = 0; rank < loop->call->source->ranks; rank++)
        free(loop->regions[rank].at);
    free(loop->regions);
}

typedef enum { LENGTH, START, FIRST_INDEX, FIRST_CONTRIBUTOR, LAST_CONTRIBUTOR, IS_PLAIN } property;

static long long value_of(const cc_rank_part *part, const cc_region *region, property which)
{
    switch (which) {
    case LENGTH:
        return (long long)region->elements;
    case START:
        return region->offset / (ptrdiff_t)part->placement.call.type->size;
    case FIRST_INDEX:
        return (long long)region->first_index;
    case IS_PLAIN:
        return region->datatype == CC_PLAIN;
    default:
        return part->members[cc_peer_at(region->contributors,
                                        which == LAST_CONTRIBUTOR ? region->contributors.count - 1 : 0)];
    }
}

static const char *expression_for(const cc_loop *loop, property which)
{
    static const char *const names[] = {"lengths", "starts",       "indices",
                                        "sources", "last_sources", "is_plain"};
    cc_source *source = loop->call->source;
    const cc_cells cells = (which <= FIRST_INDEX ? cc_item_cells_new : cc_cells_new)(source, loop->most);

    for (int rank = 0; rank < source->ranks; rank++)
        for (int b = 0; b < loop->regions[rank].count; b++)
            cc_set_number(cells, rank, b,
                          value_of(&loop->call->parts[rank], &loop->regions[rank].at[b], which));
    return cc_expression_of(cells, "int", cc_code(source, "%s_%s", loop->prefix, names[which]));
}

const char *cc_loop_head(const cc_loop *loop)
{
    cc_source *source = loop->call->source;
    const char *length = cc_operand(source, expression_for(loop, LENGTH));
    const cc_cells counts = cc_cells_new(source, 1);

    for (int rank = 0; rank < source->ranks; rank++)
        cc_set_number(counts, rank, 0, loop->regions[rank].count);
    if (loop->most > 1)
        return cc_code(
            source, "for (int b = 0; b < %s; b++)\nfor (long i = 0; i < %s; i++)",
            cc_operand(source, cc_expression_of(counts, "int", cc_code(source, "%s_blocks", loop->prefix))),
            length);

    const char *takes_part = cc_condition_of(counts, cc_code(source, "%s_is_used", loop->prefix));
    return cc_code(source, "for (long i = 0; %s%si < %s; i++)", takes_part ? takes_part : "",
                   takes_part ? " && " : "", length);
}

const char *cc_loop_buffer(const cc_loop *loop)
{
    cc_source *source = loop->call->source;
    const cc_cells names = cc_cells_new(source, 1);

    for (int rank = 0; rank < source->ranks; rank++)
        if (loop->regions[rank].count)
            cc_set_word(names, rank, 0, cc_buffer_of(loop->call, loop->regions[rank].at->buffer)->name);
    return cc_operand(
        source, cc_expression_of(
                    names, cc_code(source, "%s *", cc_stored_type(source, &loop->call->c->pattern)), ""));
}

/* A side has one derived type at most, but in an alltoallw some of its blocks are plain. */
const char *cc_loop_place(const cc_loop *loop)
{
    cc_source *source = loop->call->source;
    const char *derived = NULL;
    bool mixes_types = false;

    for (int rank = 0; rank < source->ranks; rank++) {
        for (int b = 0; b < loop->regions[rank].count; b++) {
            const cc_datatype *datatype = loop->regions[rank].at[b].datatype;
            const char *place = cc_place_of_element(source, datatype);

            derived = strcmp(place, "i") != 0 ? place : derived;
            mixes_types |= datatype == CC_PLAIN;
        }
    }
    if (derived && mixes_types)
        derived = cc_code(source, "%s ? i : %s", cc_operand(source, expression_for(loop, IS_PLAIN)), derived);
    return cc_plus(source, expression_for(loop, START), derived ? derived : "i");
}

const char *cc_loop_index(const cc_loop *loop)
{
    return cc_plus(loop->call->source, expression_for(loop, FIRST_INDEX), "i");
}

const char *cc_loop_contributor(const cc_loop *loop, bool is_last)
{
    return expression_for(loop, is_last ? LAST_CONTRIBUTOR : FIRST_CONTRIBUTOR);
}

int cc_loop_contributor_step(const cc_loop *loop)
{
    for (int rank = 0; rank < loop->call->source->ranks; rank++) {
        const int *members = loop->call->parts[rank].members;
        const cc_regions regions = loop->regions[rank];

        if (regions.count && regions.at->contributors.count > 1)
            return members[cc_peer_at(regions.at->contributors, 1)] -
                   members[cc_peer_at(regions.at->contributors, 0)];
    }
    return 0;
}
