/* Inputs for integers, truths, bytes and the pairs of minloc and maxloc. */
#include "oracles/generators.h"

#include <string.h>

#define CC_INLINED inline __attribute__((always_inline))

typedef struct {
    cc_arithmetic arithmetic;
    int bits, contributors;
    bool is_signed, is_bool;
    uint64_t largest;
    int sum_window;     /* how many contributors add something to one element */
    uint64_t sum_limit; /* how much each may add without overflow in any order */
} integer_plan;

typedef struct {
    uint64_t own, shared;
    int turn;
} chance;

/* From 0 to range - 1, without a division. */
static uint64_t below(uint64_t hash, uint64_t range)
{
    __extension__ typedef unsigned __int128 product;

    return (uint64_t)((product)hash * range >> 64);
}

static uint64_t with_sign(const integer_plan *plan, uint64_t magnitude, uint64_t hash)
{
    /* No branch, because no processor can predict a hash. */
    const uint64_t negative = plan->is_signed & hash;

    return (magnitude ^ -negative) + negative;
}

/* A single bit, so that a truth which is narrowed, or combined bitwise, turns false. */
static uint64_t truth(const integer_plan *plan, bool value, uint64_t hash)
{
    return plan->is_bool ? value : (uint64_t)value << (hash & (uint64_t)(plan->bits - 1));
}

static CC_INLINED uint64_t witness(const integer_plan *plan, chance c)
{
    const bool chosen = c.turn == 0;
    const int usable_bits = plan->bits - (plan->arithmetic == CC_PREMUL_SUM ? 3 : 1);
    const int digits = plan->contributors < usable_bits / 2 ? plan->contributors : usable_bits / 2;
    const uint64_t own_bit =
        c.turn < plan->bits ? UINT64_C(1) << ((c.shared + (uint64_t)c.turn) & (uint64_t)(plan->bits - 1)) : 0;

    switch (plan->arithmetic) {
    case CC_PROD:
        return with_sign(plan, c.turn < 2 ? 2 + below(c.own, 10) : 1, c.own);
    case CC_MIN:
    case CC_MAX:
        return (c.own & plan->largest >> 1) +
               (chosen == (plan->arithmetic == CC_MAX) ? plan->largest / 2 + 1 : 0);
    case CC_LAND:
        return truth(plan, !chosen, c.own);
    case CC_LOR:
    case CC_LXOR:
        return truth(plan, chosen, c.own);
    case CC_BAND:
        return ~own_bit;
    case CC_BOR:
    case CC_BXOR:
        return own_bit;
    case CC_COMPOSE: /* invertible, and never the identity */
        return c.own | UINT64_C(1) << plan->bits / 2 | 1;
    default: /* one base-4 digit each: 0 is missing, 2 doubled */
        if (c.turn >= digits)
            return 0;
        return with_sign(plan, UINT64_C(1) << (2 * c.turn + below(c.shared, usable_bits - 2 * digits + 1)),
                         c.shared);
    }
}

static CC_INLINED uint64_t random_value(const integer_plan *plan, chance c)
{
    /* So rare that about half of the results are true, whatever the number of contributors. */
    const bool rare = below(c.own, 3 * (uint64_t)plan->contributors + 1) < 2;

    switch (plan->arithmetic) {
    case CC_PROD:
        return with_sign(plan, c.turn < 2 ? c.own >> (64 - (plan->bits - plan->is_signed) / 2) : 1, c.own);
    case CC_LAND:
        return truth(plan, !rare, c.own);
    case CC_LOR:
        return truth(plan, rare, c.own);
    case CC_LXOR:
        return truth(plan, c.own >> 63, c.own);
    case CC_COMPOSE:
        return c.own | UINT64_C(1) << plan->bits / 2;
    default:
        return c.turn < plan->sum_window ? with_sign(plan, below(c.own, plan->sum_limit), c.own) : 0;
    }
}

/* Only two contributors add to an element, so a library that saturates has one predictable answer. */
static uint64_t overflowing(const integer_plan *plan, chance c)
{
    if (plan->arithmetic == CC_PROD)
        return c.own | 1;
    return c.turn < 2 ? c.own : 0;
}

static uint64_t range_end(const integer_plan *plan, chance c)
{
    const uint64_t top_bit = UINT64_C(1) << (plan->bits - 1);

    return (c.own >> 63 ? top_bit : 0) + (c.own & 3) - 2;
}

static integer_plan make_plan(const cc_inputs *inputs)
{
    const cc_type *type = inputs->type;
    integer_plan plan = {.arithmetic = inputs->op->arithmetic,
                         .bits = 8 * (int)type->size,
                         .contributors = inputs->contributors,
                         .is_signed = type->is_signed,
                         .is_bool = type->group == CC_LOGICAL,
                         .largest = cc_integer_largest(type)};
    uint64_t room = plan.largest / (plan.arithmetic == CC_PREMUL_SUM ? (uint64_t)cc_premul_scalar(type) : 1);

    plan.sum_window = (uint64_t)plan.contributors < room / 4 ? plan.contributors : (int)(room / 4);
    plan.sum_limit = room / (uint64_t)plan.sum_window;
    return plan;
}

static bool takes_any_bits(cc_arithmetic arithmetic)
{
    return arithmetic == CC_MIN || arithmetic == CC_MAX || arithmetic == CC_BAND || arithmetic == CC_BOR ||
           arithmetic == CC_BXOR;
}

static CC_INLINED void narrow(const uint64_t *values, size_t count, size_t size, char *out)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, &values[i], size);
}

/* Inlined with a constant family, and for sums a constant arithmetic, so that the loop has no choices. */
static CC_INLINED void draw(const cc_input_run *run, integer_plan plan, cc_family family,
                            cc_arithmetic arithmetic, uint64_t *values)
{
    const cc_input_run own = *run;
    int turn = own.turn;

    plan.arithmetic = arithmetic;
    for (size_t i = 0; i < own.count; i++, turn = cc_next_turn(&own, turn)) {
        chance c = {cc_mix(own.own_key, own.first + i), cc_mix(own.shared_key, own.first + i), turn};

        values[i] = family == CC_WITNESS    ? witness(&plan, c)
                    : family == CC_RANDOM   ? random_value(&plan, c)
                    : family == CC_OVERFLOW ? overflowing(&plan, c)
                                            : range_end(&plan, c);
    }
}

static CC_INLINED void draw_family(const cc_input_run *run, integer_plan plan, cc_family family,
                                   uint64_t *values)
{
    if (plan.arithmetic == CC_SUM)
        draw(run, plan, family, CC_SUM, values);
    else if (plan.arithmetic == CC_COMPOSE)
        draw(run, plan, family, CC_COMPOSE, values);
    else
        draw(run, plan, family, plan.arithmetic, values);
}

void cc_generate_integers(const cc_input_run *run, void *out)
{
    const integer_plan plan = make_plan(run->inputs);
    const cc_family family = run->inputs->family;
    uint64_t values[CC_KERNEL_BLOCK];

    if (family == CC_RANDOM && takes_any_bits(plan.arithmetic)) {
        cc_generate_bytes(run, out);
        return;
    }
    if (family == CC_WITNESS)
        draw_family(run, plan, CC_WITNESS, values);
    else if (family == CC_RANDOM)
        draw_family(run, plan, CC_RANDOM, values);
    else
        draw(run, plan, family, plan.arithmetic, values);
    if (plan.bits == 8)
        narrow(values, run->count, 1, out);
    else if (plan.bits == 16)
        narrow(values, run->count, 2, out);
    else if (plan.bits == 32)
        narrow(values, run->count, 4, out);
    else
        narrow(values, run->count, 8, out);
}

static long double pair_value(const cc_inputs *inputs, chance c)
{
    const cc_type *type = inputs->type;

    if (inputs->family == CC_TIES)
        return (int)(c.shared >> 56) - 128 + (int)(c.own >> 63);
    if (inputs->family == CC_WITNESS)
        return (int)(c.own >> 54) - ((c.turn == 0) == (inputs->op->arithmetic == CC_MINLOC) ? 1024 : 0);
    if (type->format)
        return (int64_t)(c.own | 1) * 0x1p-60L;
    return (int64_t)c.own >> (64 - 8 * type->scalar_size);
}

void cc_generate_pairs(const cc_input_run *run, void *out)
{
    const cc_type *type = run->inputs->type;
    int turn = run->turn;

    for (size_t i = 0; i < run->count; i++, turn = cc_next_turn(run, turn)) {
        chance c = {cc_mix(run->own_key, run->first + i), cc_mix(run->shared_key, run->first + i), turn};
        /* Indices do not rise with the rank, or "the lowest rank wins a tie" would pass. */
        int index = (int)(cc_mix(c.own, 0) >> 33);

        cc_pair_store(type, (char *)out + i * type->size, pair_value(run->inputs, c), index);
    }
}
