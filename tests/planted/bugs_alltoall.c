/* bugs_alltoall.c - broken all-to-all exchanges. */
#include "bug.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The last step of Bruck's algorithm rotates the blocks one place too far. */
static int rotates_too_far(const call *c)
{
    if (is_power_of_two(c->size) || c->recv.count == 0 || side_bytes(&c->recv) > 256)
        return NOT_FIRED;
    int status = forward(c);
    packed first = save(block_of(&c->recv, 0));

    for (int r = 1; r < c->size; r++)
        block_copy(block_of(&c->recv, r - 1), block_of(&c->recv, r));
    restore(block_of(&c->recv, c->size - 1), first);
    return status;
}

/* Predefined types only, since a program may free any other while it is in use. */
static bool is_long_exchange(call *c)
{
    return c->size > 1 && !is_in_place(c) && side_bytes(&c->recv) >= KIB && is_predefined(c->recv.type);
}

static block last_to_arrive(const call *c)
{
    return block_of(&c->recv, (c->rank + 1) % c->size);
}

static void remember_last_block(operation *o)
{
    o->kept = save(last_to_arrive(&o->call));
}

/* MPI_Test reports completion once the last round is posted; MPI_Wait also drains it. */
static void undo_last_block(operation *o)
{
    if (o->by_test) {
        restore(last_to_arrive(&o->call), o->kept);
        o->kept = (packed){0};
    }
}

/* The header that announces a block of irregular size has 16 bits for its length. */
static int truncates_length(const call *c)
{
    if (is_in_place(c) || !counts_are_uneven(&c->recv, c->size))
        return NOT_FIRED;
    packed *before = allocate((size_t)c->size * sizeof *before);

    for (int r = 0; r < c->size; r++)
        before[r] = save(block_of(&c->recv, r));
    int status = forward(c);
    for (int r = 0; r < c->size; r++) {
        packed sent = save(block_of(&c->recv, r));

        memcpy(before[r].bytes, sent.bytes, r == c->rank ? sent.size : sent.size & 0xffff);
        restore(block_of(&c->recv, r), before[r]);
        free(sent.bytes);
    }
    free(before);
    return status;
}

/* The in-place exchange divides its scratch space by the size of each block. */
static int divides_by_zero_count(const call *c)
{
    if (!is_in_place(c) || !some_counts_are_zero(&c->recv, c->size))
        return NOT_FIRED;
    crash(SIGFPE);
}

/* A rank's block for itself is copied by extent. */
static int copies_own_holes(const call *c)
{
    block own = block_of(&c->recv, c->rank);

    if (is_in_place(c) || own.count == 0 || !has_holes(own.type))
        return NOT_FIRED;
    int status = forward(c);

    scribble_on_holes(own);
    return status;
}

/* A check for overlapping blocks compares each with the one before. */
static int rejects_descending(const call *c)
{
    if (!displs_descend(&c->recv, c->size))
        return NOT_FIRED;
    forward(c); /* the other ranks' blocks may ascend */
    return fail(c, MPI_ERR_ARG);
}

const bug alltoall_bugs[] = {
    {"alltoall_rotates_too_far", ALLTOALL, BLOCKING, .run = rotates_too_far},
    {"ialltoall_test_completes_early", ALLTOALL, NONBLOCKING, .post = is_long_exchange,
     .start = remember_last_block, .finish = undo_last_block},
    {"alltoallv_truncates_length", ALLTOALLV, BLOCKING, .run = truncates_length},
    {"alltoallv_divides_by_zero_count", ALLTOALLV, BLOCKING, .run = divides_by_zero_count},
    {"alltoallw_copies_own_holes", ALLTOALLW, BLOCKING, .run = copies_own_holes},
    {"alltoallw_rejects_descending", ALLTOALLW, BLOCKING, .run = rejects_descending},
    {0},
};
