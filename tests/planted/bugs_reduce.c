/* bugs_reduce.c - broken reductions to a root. */
#include "bug.h"
#include "reduction.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* An inner node of the tree takes its receive buffer for scratch space. */
static int writes_non_root_buffer(const call *c)
{
    int distance = (c->rank - c->root + c->size) % c->size;
    bool is_inner = distance > 0 && distance % 2 == 0 && distance + 1 < c->size;

    if (!is_inner || !c->recv.buf || c->recv.buf == c->send.buf || side_bytes(&c->recv) < 256)
        return NOT_FIRED;
    int status = forward(c);
    block first = slice(whole(&c->recv), 0, 1); /* any more might leave a token buffer's guard zone */

    scribble(block_begin(first), block_end(first));
    return status;
}

/* The vector loop uses aligned loads. */
static int crashes_when_misaligned(const call *c)
{
    if (c->size < 2 || c->rank != c->root || !is_real(c->recv.type) || c->recv.count < 64 ||
        (uintptr_t)input_of(c).at % 16 == 0)
        return NOT_FIRED;
    crash(SIGSEGV);
}

/* The tree is numbered from the root, which is right only for an operator that commutes. */
static int starts_at_root(const call *c)
{
    if (c->root == 0 || c->recv.count == 0 || is_commutative(c->op))
        return NOT_FIRED;
    return fold_into_result(c, c->root, 1, c->size);
}

/* Rank 0 forwards the total, and the root adds it to its buffer instead of replacing that. */
static int counts_root_twice(const call *c)
{
    if (c->root == 0 || !is_in_place(c) || c->op != MPI_SUM || c->recv.count == 0 ||
        side_bytes(&c->recv) > 2 * KIB)
        return NOT_FIRED;
    block own = block_clone(input_of(c));
    int status = forward(c);

    PMPI_Reduce_local(own.at, c->recv.buf, own.count, own.type, c->op);
    free(own.owned);
    return status;
}

static void complement_index(char *element, MPI_Datatype type)
{
    char *at = element + (type == MPI_DOUBLE_INT ? sizeof(double) : sizeof(float));
    int index;

    memcpy(&index, at, sizeof index);
    index = ~index;
    memcpy(at, &index, sizeof index);
}

/* Complementing the indices reverses their order, so a tie goes to the highest. */
static int tie_takes_highest(const call *c)
{
    if ((c->op != MPI_MINLOC && c->op != MPI_MAXLOC) ||
        (c->recv.type != MPI_FLOAT_INT && c->recv.type != MPI_DOUBLE_INT))
        return NOT_FIRED;
    return forward_edited(c, complement_index, complement_index);
}

/* The middle of a pipeline saves a copy by accumulating in the send buffer. */
static int accumulates_in_input(const call *c)
{
    if (c->size < 3 || c->op != MPI_SUM || side_bytes(&c->recv) < 64 * KIB)
        return NOT_FIRED;
    block partial = fold(c, c->root + 1, 1, 2);
    int status = forward(c);

    if (c->rank == (c->root + 1) % c->size)
        block_copy(input_of(c), partial);
    free(partial.owned);
    return status;
}

static void flip_top_bit(char *element, MPI_Datatype type)
{
    uint64_t value;

    (void)type;
    memcpy(&value, element, sizeof value);
    value ^= UINT64_C(1) << 63;
    memcpy(element, &value, sizeof value);
}

/* With their top bits flipped, signed numbers compare as unsigned ones do. */
static int compares_as_unsigned(const call *c)
{
    if ((c->op != MPI_MIN && c->op != MPI_MAX) ||
        (c->recv.type != MPI_INT64_T && c->recv.type != MPI_LONG_LONG) || c->recv.count < 8)
        return NOT_FIRED;
    return forward_edited(c, flip_top_bit, flip_top_bit);
}

const bug reduce_bugs[] = {
    {"reduce_writes_non_root_buffer", REDUCE, BLOCKING, .run = writes_non_root_buffer},
    {"reduce_crashes_when_misaligned", REDUCE, BLOCKING, .run = crashes_when_misaligned},
    {"reduce_starts_at_root", REDUCE, BLOCKING, .run = starts_at_root},
    {"reduce_counts_root_twice", REDUCE, BLOCKING, .run = counts_root_twice},
    {"reduce_tie_takes_highest", REDUCE, BLOCKING, .run = tie_takes_highest},
    {"reduce_accumulates_in_input", REDUCE, BLOCKING, .run = accumulates_in_input},
    {"reduce_compares_as_unsigned", REDUCE, BLOCKING, .run = compares_as_unsigned},
    {0},
};
