/* bugs_bcast.c - broken broadcasts. */
#include "bug.h"

#include <stdlib.h>
#include <string.h>

/* The number of segments is rounded down. */
static int drops_last_segment(const call *c)
{
    size_t bytes = side_bytes(&c->recv), tail = bytes % (8 * KIB);

    if (c->rank == c->root || bytes <= 64 * KIB || tail == 0)
        return NOT_FIRED;
    packed result = save(whole(&c->recv));
    int status = forward(c);
    packed sent = save(whole(&c->recv));

    memcpy(result.bytes, sent.bytes, bytes - tail);
    restore(whole(&c->recv), result);
    free(sent.bytes);
    return status;
}

/* The staging buffer is copied out by extent instead of being unpacked. */
static int fills_holes(const call *c)
{
    if (c->rank == c->root || side_bytes(&c->recv) < KIB || !has_holes(c->recv.type))
        return NOT_FIRED;
    int status = forward(c);

    scribble_on_holes(whole(&c->recv));
    return status;
}

/* The rendezvous reply goes to the root's number in the world, where nobody expects it. */
static int hangs_when_reordered(const call *c)
{
    if (c->root == 0 || side_bytes(&c->recv) <= 32 * KIB || !is_reordered(c))
        return NOT_FIRED;
    hang();
}

/* The end of the chain clears a "segment ready" flag that shares a byte with the data. */
static int flips_bit(const call *c)
{
    if (c->size < 3 || c->rank != (c->root + c->size - 1) % c->size || side_bytes(&c->recv) < 512 * KIB)
        return NOT_FIRED;
    int status = forward(c);
    packed data = save(whole(&c->recv));

    data.bytes[256 * KIB] ^= 0x10;
    restore(whole(&c->recv), data);
    return status;
}

/* The request hooks keep to predefined types, since a program may free any other while it is in use. */
static bool is_short_receive(call *c)
{
    return c->rank != c->root && c->recv.count > 0 && side_bytes(&c->recv) <= 4 * KIB &&
           is_predefined(c->recv.type);
}

/* A short message is packed into the schedule once, and every restart sends that copy. */
static void replay_first_message(operation *o)
{
    block buffer = whole(&o->call.recv);

    if (o->starts > 1)
        restore(buffer, o->kept);
    o->kept = save(buffer);
}

static bool is_long_leaf_receive(call *c)
{
    int distance = (c->rank - c->root + c->size) % c->size;

    return c->root != 0 && distance % 2 == 1 && side_bytes(&c->recv) > 16 * KIB &&
           is_predefined(c->recv.type);
}

/* The second half is copied out of a fresh staging buffer before it has arrived there. */
static void zero_second_half(operation *o)
{
    block buffer = whole(&o->call.recv);

    block_zero(slice(buffer, buffer.count / 2, buffer.count - buffer.count / 2));
}

/* A sparse encoding leaves out whatever compares equal to zero. */
static int drops_sign_of_zero(const call *c)
{
    if (c->rank == c->root || c->recv.type != MPI_FLOAT)
        return NOT_FIRED;
    int status = forward(c);
    float *values = c->recv.buf;

    for (int i = 0; i < c->recv.count; i++)
        values[i] = values[i] == 0 ? 0 : values[i];
    return status;
}

const bug bcast_bugs[] = {
    {"bcast_drops_sign_of_zero", BCAST, BLOCKING, .run = drops_sign_of_zero},
    {"bcast_drops_last_segment", BCAST, BLOCKING, .run = drops_last_segment},
    {"bcast_fills_holes", BCAST, BLOCKING, .run = fills_holes},
    {"bcast_hangs_when_reordered", BCAST, BLOCKING, .run = hangs_when_reordered},
    {"bcast_flips_bit", BCAST, BLOCKING, .run = flips_bit},
    {"ibcast_copies_out_early", BCAST, NONBLOCKING, .post = is_long_leaf_receive, .finish = zero_second_half},
    {"bcast_init_packs_once", BCAST, PERSISTENT, .post = is_short_receive, .finish = replay_first_message},
    {0},
};
