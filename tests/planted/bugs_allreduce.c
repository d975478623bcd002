/* bugs_allreduce.c - broken allreduces. */
#include "bug.h"
#include "reduction.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The step that folds the ranks down to a power of two stops one short. */
static int loses_last_rank(const call *c)
{
    if (is_power_of_two(c->size) || side_bytes(&c->recv) <= 2 * KIB || !is_commutative(c->op))
        return NOT_FIRED;
    return fold_into_result(c, 0, 1, c->size - 1);
}

/* The ring cuts the vector into equal chunks, and what is left over never travels. */
static int skips_remainder(const call *c)
{
    int left = c->recv.count % c->size, first = c->recv.count - left;

    if (left == 0 || side_bytes(&c->recv) < 16 * KIB)
        return NOT_FIRED;
    packed own = save(slice(input_of(c), first, left));
    int status = forward(c);

    restore(slice(whole(&c->recv), first, left), own);
    return status;
}

/* Every rank reads its peers' inputs directly, beginning with its own. */
static int sums_from_own_rank(const call *c)
{
    if (c->size < 3 || c->op != MPI_SUM || !is_real(c->recv.type) || c->recv.count == 0 ||
        side_bytes(&c->recv) > 4 * KIB)
        return NOT_FIRED;
    return fold_into_result(c, c->rank, 1, c->size);
}

static void round_to_float(char *element, MPI_Datatype type)
{
    double value = load_real(element, type);

    if (fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX) /* overflow would be a second symptom */
        store_real(element, type, (float)value);
}

/* Long messages are compressed for the wire. */
static int sends_doubles_as_floats(const call *c)
{
    if (c->size < 2 || c->op != MPI_SUM || c->recv.type != MPI_DOUBLE || side_bytes(&c->recv) < 32 * KIB)
        return NOT_FIRED;
    return forward_edited(c, round_to_float, NULL);
}

static void flush_subnormal(char *element, MPI_Datatype type)
{
    double value = load_real(element, type);

    if (fabs(value) < FLT_MIN)
        store_real(element, type, value * 0.0); /* keeps the sign, as the hardware does */
}

/* The vector kernel runs with flush-to-zero on. */
static int flushes_subnormals(const call *c)
{
    if (c->size < 2 || c->op != MPI_SUM || c->recv.type != MPI_FLOAT || c->recv.count < 16)
        return NOT_FIRED;
    return forward_edited(c, flush_subnormal, flush_subnormal);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void add_saturating(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (size_t i = 0; i < (size_t)*count; i++) {
        uint32_t a, b;

        memcpy(&a, (char *)in + i * sizeof a, sizeof a);
        memcpy(&b, (char *)inout + i * sizeof b, sizeof b);
        b = a > UINT32_MAX - b ? UINT32_MAX : a + b;
        memcpy((char *)inout + i * sizeof b, &b, sizeof b);
    }
}

/* Whole vectors go through a saturating add; the scalar loop after them wraps. */
static int saturates(const call *c)
{
    if (c->op != MPI_SUM || (c->recv.type != MPI_UNSIGNED && c->recv.type != MPI_UINT32_T) ||
        c->recv.count < 16)
        return NOT_FIRED;
    call vectors = *c;

    vectors.recv.count -= c->recv.count % 16;
    PMPI_Op_create(add_saturating, true, &vectors.op);
    block saturated = fold(&vectors, 0, 1, c->size);
    int status = forward(c);

    block_copy(whole(&vectors.recv), saturated);
    free(saturated.owned);
    PMPI_Op_free(&vectors.op);
    return status;
}

/* An offload path accepts the call, finds it has no kernel for it, and does not fall back. */
static int rejects_complex_product(const call *c)
{
    if (c->size < 2 || c->op != MPI_PROD || c->recv.count == 0 ||
        (c->recv.type != MPI_C_FLOAT_COMPLEX && c->recv.type != MPI_C_DOUBLE_COMPLEX))
        return NOT_FIRED;
    return fail(c, MPI_ERR_OP);
}

/* A row of the kernel table was copied from the row above. */
static bool xor_becomes_or(call *c)
{
    if (c->op != MPI_BXOR || side_bytes(&c->recv) != (size_t)c->recv.count * sizeof(uint64_t))
        return false;
    c->op = MPI_BOR;
    return true;
}

static bool is_long_out_of_place(call *c)
{
    return c->size > 1 && !is_in_place(c) && side_bytes(&c->recv) > KIB && is_predefined(c->recv.type);
}

/* A restart does not rewind the schedule, so it runs only the last step: the copy out of scratch space. */
static void replay_first_result(operation *o)
{
    block result = whole(&o->call.recv);

    if (o->starts > 1)
        restore(result, o->kept);
    o->kept = save(result);
}

static bool is_large_gradient(call *c)
{
    return c->op == MPI_SUM && c->recv.type == MPI_FLOAT && side_bytes(&c->recv) >= 1024 * KIB;
}

/* The offload path for large float sums reports completion before its last fragment. */
static void zero_last_fragment(operation *o)
{
    block_zero(slice(whole(&o->call.recv), o->call.recv.count - 1024, 1024));
}

const bug allreduce_bugs[] = {
    {"iallreduce_offload_loses_tail", ALLREDUCE, NONBLOCKING, .post = is_large_gradient,
     .finish = zero_last_fragment},
    {"allreduce_loses_last_rank", ALLREDUCE, BLOCKING, .run = loses_last_rank},
    {"allreduce_skips_remainder", ALLREDUCE, BLOCKING, .run = skips_remainder},
    {"allreduce_sums_from_own_rank", ALLREDUCE, BLOCKING, .run = sums_from_own_rank},
    {"allreduce_sends_doubles_as_floats", ALLREDUCE, BLOCKING, .run = sends_doubles_as_floats},
    {"allreduce_flushes_subnormals", ALLREDUCE, BLOCKING, .run = flushes_subnormals},
    {"allreduce_saturates", ALLREDUCE, BLOCKING, .run = saturates},
    {"allreduce_rejects_complex_product", ALLREDUCE, BLOCKING, .run = rejects_complex_product},
    {"iallreduce_xor_becomes_or", ALLREDUCE, NONBLOCKING, .post = xor_becomes_or},
    {"allreduce_init_does_not_rewind", ALLREDUCE, PERSISTENT, .post = is_long_out_of_place,
     .finish = replay_first_result},
    {0},
};
