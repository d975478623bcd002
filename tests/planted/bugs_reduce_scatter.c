/* bugs_reduce_scatter.c - broken reduce-scatters. */
#include "bug.h"
#include "reduction.h"

#include <math.h>
#include <stdlib.h>

/* A rank finds its part of the result as if every part were as long as its own. */
static int assumes_even_counts(const call *c)
{
    if (c->size < 3 || !counts_are_uneven(&c->recv, c->size))
        return NOT_FIRED;
    block all = fold(c, 0, 1, c->size);
    int count = c->recv.counts[c->rank], first = c->rank * count;

    if (first > all.count - count)
        first = all.count - count;
    block_copy(slice(whole(&c->recv), 0, count), slice(all, first, count));
    free(all.owned);
    return MPI_SUCCESS;
}

static void nan_to_zero(char *element, MPI_Datatype type)
{
    if (isnan(load_real(element, type)))
        store_real(element, type, 0.0);
}

/* A low-latency protocol marks its empty slots with NaN, and skips them when it adds. */
static int skips_nan(const call *c)
{
    if (c->size < 2 || c->op != MPI_SUM || !is_real(c->recv.type) || side_bytes(&c->recv) > 16 * KIB)
        return NOT_FIRED;
    return forward_edited(c, nan_to_zero, NULL);
}

/* Recursive halving rounds an odd count up, and stores the element it added. */
static int stores_padding(const call *c)
{
    if (c->size < 2 || !is_power_of_two(c->size) || c->recv.count % 2 == 0 || is_in_place(c) ||
        !is_predefined(c->recv.type))
        return NOT_FIRED;
    int status = forward(c);
    block beyond = slice(whole(&c->recv), c->recv.count, 1);

    scribble(block_begin(beyond), block_end(beyond));
    return status;
}

const bug reduce_scatter_bugs[] = {
    {"reduce_scatter_assumes_even_counts", REDUCE_SCATTER, BLOCKING, .run = assumes_even_counts},
    {"reduce_scatter_block_skips_nan", REDUCE_SCATTER_BLOCK, BLOCKING, .run = skips_nan},
    {"reduce_scatter_block_stores_padding", REDUCE_SCATTER_BLOCK, BLOCKING, .run = stores_padding},
    {0},
};
