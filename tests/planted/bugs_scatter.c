/* bugs_scatter.c - broken scatters. */
#include "bug.h"

#include <limits.h>
#include <stdlib.h>

/* The copy out of shared memory moves whole words. */
static int rounds_up_to_words(const call *c)
{
    if (c->rank == c->root)
        return NOT_FIRED;
    size_t bytes = side_bytes(&c->recv);

    if (bytes < 32 || bytes % 8 == 0 || !is_predefined(c->recv.type))
        return NOT_FIRED;
    int status = forward(c);
    char *end = slice(whole(&c->recv), c->recv.count, 0).at;

    scribble(end, end + 8 - bytes % 8);
    return status;
}

/* The tree wants the root's block first. To save memory it is swapped there, and never swapped back. */
static int reorders_input(const call *c)
{
    if (c->rank != c->root || c->root == 0 || is_in_place(c) || side_bytes(&c->send) < 8 * KIB)
        return NOT_FIRED;
    int status = forward(c);
    packed first = save(block_of(&c->send, 0));

    block_copy(block_of(&c->send, 0), block_of(&c->send, c->root));
    restore(block_of(&c->send, c->root), first);
    return status;
}

/* The root walks its buffer from the lowest block up, as if the blocks were in rank order. */
static int assumes_ascending(const call *c)
{
    int low = INT_MAX, high = INT_MIN, total = 0;

    if (c->rank != c->root || !displs_descend(&c->send, c->size))
        return NOT_FIRED;
    for (int r = 0; r < c->size; r++) {
        int first = c->send.displs[r], end = first + c->send.counts[r];

        if (end > first) {
            low = first < low ? first : low;
            high = end > high ? end : high;
            total += end - first;
        }
    }
    if (high - low < total) /* blocks that overlap would be read from beyond the buffer */
        return NOT_FIRED;
    int *displs = allocate((size_t)c->size * sizeof *displs);
    call ascending = *c;

    for (int r = 0; r < c->size; r++)
        displs[r] = r == 0 ? low : displs[r - 1] + c->send.counts[r - 1];
    ascending.send.displs = displs;
    int status = forward(&ascending);
    free(displs);
    return status;
}

/* The root skips an empty block, but its receiver waits for one. */
static int waits_for_empty_block(const call *c)
{
    if (c->size < 3 || c->rank == c->root || c->root == 0 || c->recv.count > 0)
        return NOT_FIRED;
    forward(c);
    hang();
}

const bug scatter_bugs[] = {
    {"scatter_rounds_up_to_words", SCATTER, BLOCKING, .run = rounds_up_to_words},
    {"scatter_reorders_input", SCATTER, BLOCKING, .run = reorders_input},
    {"scatterv_assumes_ascending", SCATTERV, BLOCKING, .run = assumes_ascending},
    {"scatterv_waits_for_empty_block", SCATTERV, BLOCKING, .run = waits_for_empty_block},
    {0},
};
