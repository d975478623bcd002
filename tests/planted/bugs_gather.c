/* bugs_gather.c - broken gathers. */
#include "bug.h"

#include <stdlib.h>

/* Blocks are stored in the order of the senders' ranks in the world. */
static int uses_world_order(const call *c)
{
    if (c->rank != c->root || c->recv.count == 0 || !is_reordered(c))
        return NOT_FIRED;
    int status = forward(c);
    block right = block_clone(slice(whole(&c->recv), 0, c->recv.count * c->size));

    for (int r = 0; r < c->size; r++) {
        int place = 0;

        for (int other = 0; other < c->size; other++)
            place += world_rank(c, other) < world_rank(c, r);
        block_copy(block_of(&c->recv, place), slice(right, r * c->recv.count, c->recv.count));
    }
    free(right.owned);
    return status;
}

/* The root's local copy takes a shortcut that handles only types which begin at their address. */
static int skips_own_block(const call *c)
{
    if (c->rank != c->root || is_in_place(c) || c->recv.count == 0 || !has_lower_bound(c->recv.type))
        return NOT_FIRED;
    packed before = save(block_of(&c->recv, c->rank));
    int status = forward(c);

    restore(block_of(&c->recv, c->rank), before);
    return status;
}

/* The blocks are gathered in a staging buffer, whose whole span is then copied out. */
static int fills_gaps(const call *c)
{
    if (c->rank != c->root || c->size < 3 || displs_descend(&c->recv, c->size))
        return NOT_FIRED;
    int status = forward(c);
    char *gap = NULL;

    for (int r = 0; r < c->size; r++) {
        block b = block_of(&c->recv, r);

        if (b.count == 0)
            continue;
        if (gap)
            scribble(gap, block_begin(b));
        gap = block_begin(slice(b, b.count, 1)); /* not block_end: the type's padding is no gap */
    }
    return status;
}

/* The unpacking loop says `break` where it means `continue`. */
static int stops_at_empty_block(const call *c)
{
    if (c->rank != c->root || !some_counts_are_zero(&c->recv, c->size))
        return NOT_FIRED;
    packed *before = allocate((size_t)c->size * sizeof *before);
    int empty = 0;

    while (c->recv.counts[empty] > 0)
        empty++;
    for (int r = empty; r < c->size; r++)
        before[r] = save(block_of(&c->recv, r));
    int status = forward(c);
    for (int r = empty; r < c->size; r++)
        restore(block_of(&c->recv, r), before[r]);
    free(before);
    return status;
}

const bug gather_bugs[] = {
    {"gather_uses_world_order", GATHER, BLOCKING, .run = uses_world_order},
    {"gather_skips_own_block", GATHER, BLOCKING, .run = skips_own_block},
    {"gatherv_fills_gaps", GATHERV, BLOCKING, .run = fills_gaps},
    {"gatherv_stops_at_empty_block", GATHERV, BLOCKING, .run = stops_at_empty_block},
    {0},
};
