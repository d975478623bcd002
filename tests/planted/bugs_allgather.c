/* bugs_allgather.c - broken allgathers. */
#include "bug.h"

#include <stdlib.h>

/* A registration cache knows the buffer by its address, and serves the next rank's block from the
 * last call. A hit empties the cache, so the stale data is never more than one call old. */
static int trusts_cached_address(const call *c)
{
    static const void *cached_for;
    static packed cached;

    if (c->size < 2 || side_bytes(&c->recv) < 32 * KIB)
        return NOT_FIRED;
    int status = forward(c);
    block next = block_of(&c->recv, (c->rank + 1) % c->size);

    if (cached.bytes && cached_for == c->recv.buf && cached.size == side_bytes(&c->recv)) {
        restore(next, cached);
        cached = (packed){0};
    } else {
        free(cached.bytes);
        cached = save(next);
        cached_for = c->recv.buf;
    }
    return status;
}

/* A header goes in front of the data, where a staging buffer has room and the caller's has none. */
static int writes_header_before_buffer(const call *c)
{
    if (!is_in_place(c) || is_power_of_two(c->size) || c->recv.count == 0 || !is_predefined(c->recv.type))
        return NOT_FIRED;
    int status = forward(c);
    char *begin = c->recv.buf;

    scribble(begin - sizeof(int), begin);
    return status;
}

/* The ring takes its number of segments from rank 0's block, and pads a longer block with zeros. */
static int pads_longer_blocks(const call *c)
{
    if (!is_in_place(c) || !counts_are_uneven(&c->recv, c->size))
        return NOT_FIRED;
    int status = forward(c), sent = c->recv.counts[0];

    for (int r = 0; r < c->size; r++)
        if (r != c->rank && c->recv.counts[r] > sent)
            block_zero(slice(block_of(&c->recv, r), sent, c->recv.counts[r] - sent));
    return status;
}

const bug allgather_bugs[] = {
    {"allgather_trusts_cached_address", ALLGATHER, BLOCKING, .run = trusts_cached_address},
    {"allgather_writes_header_before_buffer", ALLGATHER, BLOCKING, .run = writes_header_before_buffer},
    {"allgatherv_pads_longer_blocks", ALLGATHERV, BLOCKING, .run = pads_longer_blocks},
    {0},
};
