/* oracles/inputs/draw_rounded_floats.h - floats that are drawn with 64 bits of significand, and rounded to
 * their format: special values, factors, and the witnesses of a minimum or maximum; see chance.h.
 *
 * All is done in integers, which no subnormal or NaN slows. Local. */
#ifndef CC_ORACLES_INPUTS_DRAW_ROUNDED_FLOATS_H
#define CC_ORACLES_INPUTS_DRAW_ROUNDED_FLOATS_H

#include "oracles/inputs/chance.h"

#include <math.h>

/* So many factors of a complex product are not 1. More could leave the range that is judged. */
enum { COMPLEX_WITNESS_FACTORS = 6, COMPLEX_RANDOM_FACTORS = 32 };

typedef enum {
    SPECIAL_VALUE,
    OVERFLOWING_ADDEND,
    WITNESS_FACTOR,
    RANDOM_FACTOR,
    COMPLEX_WITNESS_FACTOR,
    COMPLEX_RANDOM_FACTOR,
    EXTREME_WITNESS
} sort;

/* A number's bits in its format. A long double or binary128 is as x87 has it, with its sign and field in
 * `head`. */
typedef struct {
    word head, bits;
} number;

/* A "field" is a biased exponent. */
typedef struct {
    bool is_extended; /* a constant in each loop */
    word precision, bias, top_field, sign_place;
    number tiniest, largest, infinity, not_a_number; /* without infinities, `infinity` is NaN */
} layout;

/* `fraction` has the bits after the leading one, at its top. Rounds to nearest, ties to even; a carry raises
 * the field, as it must. */
CC_INLINED number encode(const layout *l, word field, word fraction)
{
    const word shift = WORD_BITS - l->precision;

    if (l->is_extended)
        return (number){field, fraction | (mask_of(field != 0) & TOP_BIT)};
    return (number){0, (field << (l->precision - 1)) +
                           ((fraction + ((word)1 << (shift - 1)) - 1 + (fraction >> shift & 1)) >> shift)};
}

static layout layout_of(const cc_float_format *format)
{
    layout l = {.is_extended = format == &cc_long_double || format == &cc_f128,
                .precision = (word)format->precision,
                .bias = (word)(1 - format->min_exponent),
                .sign_place = 8 * (word)format->size - 1};
    const word last_place = l.precision < WORD_BITS ? TOP_BIT >> (l.precision - 1) : 1,
               ones = TOP_BIT - last_place;

    l.top_field = l.bias + (word)format->max_exponent;
    l.tiniest = encode(&l, 0, last_place);
    l.largest = encode(&l, l.top_field, format->has_infinity ? ones : ones - last_place);
    l.not_a_number = encode(&l, l.top_field + format->has_infinity, format->size > 2 ? TOP_BIT / 2 : ones);
    l.infinity = format->has_infinity ? encode(&l, l.top_field + 1, 0) : l.not_a_number;
    return l;
}

CC_INLINED number choose(bool condition, number a, number b)
{
    return (number){condition ? a.head : b.head, condition ? a.bits : b.bits};
}

/* Negative if the lowest bit of `choice` is set. */
CC_INLINED number signed_by(const layout *l, word choice, number magnitude)
{
    if (l->is_extended)
        return (number){magnitude.head | (choice & 1) << 15, magnitude.bits};
    return (number){0, magnitude.bits | (choice & 1) << l->sign_place};
}

/* Whether any bit of the hash but its lowest is beyond a narrow word's, which can break a tie. */
CC_INLINED word sticky_bit(hash h)
{
    const word beyond = (h.top & 1) | h.low >> 1;

    return (beyond < 1 ? beyond : 1) & mask_of(WORD_BITS == 32);
}

/* With 63 random bits. */
CC_INLINED number in_binade(const layout *l, word field, hash h)
{
    return encode(l, field, h.top >> 1 | sticky_bit(h));
}

/* The contributors take one theme for an element, or nearly every result would be NaN. Some themes single
 * out one contributor, or two. A role is the theme, plus SINGLED_OUT for those. */
enum {
    MINUS_ZERO,
    ZERO,
    SUBNORMAL,
    TINIEST,
    HALFWAY,
    ONE_NAN,
    INFINITIES,
    LARGEST,
    SINGLED_OUT,
    ROLES = 2 * SINGLED_OUT
};

/* A special value has the `kept` bits of a random one, and those that are `set`. */
typedef struct {
    word kept_head[ROLES], kept_bits[ROLES], set_head[ROLES], set_bits[ROLES];
} role_table;

static void write_role_table(const layout *l, role_table *table)
{
    const number none = {0}, sign = signed_by(l, 1, none), all = {(word)-1, (word)-1};
    const number half_place = encode(l, l->bias - l->precision, 0);
    const number roles[SINGLED_OUT][4] = {
        /* kept and set for the others, then for those that are singled out */
        [MINUS_ZERO] = {none, sign, none, sign},       [ZERO] = {sign, none, sign, none},
        [SUBNORMAL] = {all, none, all, none},          [TINIEST] = {sign, l->tiniest, sign, l->tiniest},
        [HALFWAY] = {sign, half_place, all, none},     [ONE_NAN] = {all, none, none, l->not_a_number},
        [INFINITIES] = {all, none, sign, l->infinity}, [LARGEST] = {none, none, sign, l->largest}};

    for (size_t role = 0; role < ROLES; role++) {
        const number *pair = &roles[role % SINGLED_OUT][role / SINGLED_OUT * 2];

        table->kept_head[role] = pair[0].head;
        table->kept_bits[role] = pair[0].bits;
        table->set_head[role] = pair[1].head;
        table->set_bits[role] = pair[1].bits;
    }
}

/* Turns become roles. One loop with both hashes would wait for their long chains of products. */
static inline void write_roles(const cc_input_run *run, word *turns)
{
    uint64_t state = cc_mix_state(run->shared_key, run->first);

    for (size_t i = 0, count = run->count; i < count; i++, state += CC_MIX_STEP) {
        const hash shared = hash_of(state);
        const word last_singled_out = top_bits(shared, 1) & shared.low >> 1;

        turns[i] = shared.low % SINGLED_OUT + (turns[i] <= last_singled_out ? SINGLED_OUT : 0);
    }
}

/* In [1, 2); or else a subnormal, or one of the smallest normals. */
CC_INLINED number random_special(const layout *l, chance c)
{
    const word is_small = mask_of(c.turn % SINGLED_OUT == SUBNORMAL);
    const word shifted = c.own.top >> 1 << (c.own.low >> 1 & 1 & is_small);

    return signed_by(l, c.own.low,
                     encode(l, (l->bias & ~is_small) | shifted >> (WORD_BITS - 1),
                            (shifted & ~TOP_BIT) | sticky_bit(c.own)));
}

static void apply_roles(const word *kept, const word *set, const word *restrict roles, size_t count,
                        loose_word *restrict values)
{
    size_t i = 0;

#if defined(__AVX512F__) && !defined(__clang__) /* a table fits in two vectors */
    typedef word words __attribute__((vector_size(64), aligned(1), may_alias));
    enum { WORDS = sizeof(words) / sizeof(word) };

    for (; i + WORDS <= count; i += WORDS) {
        const words at = *(const words *)(roles + i);
        words *some = (words *)(values + i);

        *some =
            (*some & __builtin_shuffle(*(const words *)kept, *(const words *)(kept + ROLES - WORDS), at)) |
            __builtin_shuffle(*(const words *)set, *(const words *)(set + ROLES - WORDS), at);
    }
#endif
    for (; i < count; i++)
        values[i] = (values[i] & kept[roles[i]]) | set[roles[i]];
}

/* For fp8. Two contributors are near the largest value, with one sign. In half of the elements they surely
 * pass it, and in the others they come to either side of it. Two more add smaller values of any sign. The
 * rest add zero, so that the orders are few enough to search on any number of ranks. */
CC_INLINED number overflowing_addend(const layout *l, chance c)
{
    /* The remainder of a byte; `%` would not vectorise. */
    const word byte = c.shared.low >> 8 & 0xFF, divisor = l->precision + 1;
    const word remainder = byte - (byte * (0x10000 / divisor + 1) >> 16) * divisor;
    const word second_down = (1 + remainder) & mask_of(!(c.shared.low & 2)),
               other_down = 3 + (c.own.low >> 1 & 3);
    const number n = in_binade(l,
                               l->top_field - (c.turn == 0   ? 0
                                               : c.turn == 1 ? second_down
                                                             : other_down),
                               c.own);

    return choose(
        c.turn < 4,
        signed_by(l, c.turn < 2 ? c.shared.low : c.own.low, choose(n.bits > l->largest.bits, l->largest, n)),
        (number){0});
}

CC_INLINED number witness_factor(const layout *l, chance c)
{
    return signed_by(l, c.own.low,
                     choose(c.turn == 0, encode(l, l->bias + top_bits(c.own, 2), TOP_BIT / 2),
                            encode(l, l->bias + (c.turn < 3), 0)));
}

/* So few are not 1 that no partial product leaves the normal range. */
CC_INLINED number random_factor(const layout *l, chance c)
{
    return choose(c.turn < l->bias - 2,
                  signed_by(l, c.own.low, in_binade(l, l->bias - (c.own.low >> 1 & 1), c.own)),
                  encode(l, l->bias, 0));
}

/* 1, 2, 3 or 1 again, with a sign. */
CC_INLINED number small_whole_part(const layout *l, hash h)
{
    const word choice = top_bits(h, 2);

    return signed_by(l, h.low,
                     encode(l, l->bias + ((choice ^ choice >> 1) & 1), mask_of(choice == 2) & TOP_BIT / 2));
}

CC_INLINED number scalar_of(sort which, const layout *l, chance c, number part_of_one, word is_minimum)
{
    switch (which) {
    case SPECIAL_VALUE:
        return random_special(l, c);
    case OVERFLOWING_ADDEND:
        return overflowing_addend(l, c);
    case WITNESS_FACTOR:
        return witness_factor(l, c);
    case RANDOM_FACTOR:
        return random_factor(l, c);
    case COMPLEX_WITNESS_FACTOR:
        return choose(c.turn < COMPLEX_WITNESS_FACTORS, small_whole_part(l, c.own), part_of_one);
    case COMPLEX_RANDOM_FACTOR:
        return choose(c.turn < COMPLEX_RANDOM_FACTORS,
                      signed_by(l, c.own.low, in_binade(l, l->bias - 1, c.own)), part_of_one);
    default: /* one contributor lies beyond all others */
        return signed_by(l, c.turn == 0 ? is_minimum : c.own.low,
                         in_binade(l, c.turn == 0 ? l->bias + 2 : l->bias, c.own));
    }
}

/* One part of each element: the real or the imaginary. `heads` is for extended formats only. */
typedef struct {
    const cc_input_run *run;
    layout layout;
    size_t part;
    const word *turns;
    loose_word *bits;
    word *heads;
} float_job;

CC_INLINED void draw_floats_as(const float_job *job, sort which, bool is_extended)
{
    const cc_input_run *run = job->run;
    const word *restrict turns = job->turns, is_minimum = run->op->arithmetic == CC_MIN;
    loose_word *restrict bits = job->bits;
    word *restrict heads = job->heads;
    uint64_t own = cc_mix_state(run->own_key, 2 * (uint64_t)run->first + job->part);
    uint64_t shared = cc_mix_state(run->shared_key, run->first);
    layout l = job->layout;

    l.is_extended = is_extended;

    const number part_of_one = encode(&l, job->part ? 0 : l.bias, 0);
    for (size_t i = 0, count = run->count; i < count; i++, own += 2 * CC_MIX_STEP, shared += CC_MIX_STEP) {
        const number n =
            scalar_of(which, &l, (chance){hash_of(own), hash_of(shared), turns[i]}, part_of_one, is_minimum);

        bits[i] = n.bits;
        if (is_extended)
            heads[i] = n.head;
    }
}

CC_INLINED void draw_specials(const float_job *job, bool is_extended)
{
    role_table table;

    write_role_table(&job->layout, &table);
    draw_floats_as(job, SPECIAL_VALUE, is_extended);
    apply_roles(table.kept_bits, table.set_bits, job->turns, job->run->count, job->bits);
    if (is_extended)
        apply_roles(table.kept_head, table.set_head, job->turns, job->run->count, job->heads);
}

CC_INLINED void draw_part(const float_job *job, bool is_extended)
{
    const cc_input_run *run = job->run;
    const bool is_witness = run->family == CC_WITNESS;

    if (run->family == CC_SPECIAL)
        draw_specials(job, is_extended);
    else if (WORD_BITS == 32 && run->family == CC_OVERFLOW)
        draw_floats_as(job, OVERFLOWING_ADDEND, is_extended);
    else if (run->op->arithmetic != CC_PROD)
        draw_floats_as(job, EXTREME_WITNESS, is_extended);
    else if (run->type->group == CC_COMPLEX && is_witness)
        draw_floats_as(job, COMPLEX_WITNESS_FACTOR, is_extended);
    else if (run->type->group == CC_COMPLEX)
        draw_floats_as(job, COMPLEX_RANDOM_FACTOR, is_extended);
    else if (is_witness)
        draw_floats_as(job, WITNESS_FACTOR, is_extended);
    else
        draw_floats_as(job, RANDOM_FACTOR, is_extended);
}

static void write_turns_or_roles(const cc_input_run *run, word *turns)
{
    write_turns((word)run->turn, (word)run->contributors, run->count, turns);
    if (run->family == CC_SPECIAL)
        write_roles(run, turns);
}

/* For every format but the extended ones. */
static void draw_rounded_floats(const cc_input_run *run, void *out)
{
    const size_t parts = cc_type_scalars(run->type), count = run->count;
    const bool is_direct = run->type->size == sizeof(word) && parts == 1;
    _Alignas(CC_CACHE_LINE) word turns[CC_KERNEL_BLOCK], bits[CC_KERNEL_BLOCK];
    float_job job = {run, layout_of(run->type->format), 0, turns, is_direct ? out : bits, NULL};

    write_turns_or_roles(run, turns);
    for (; job.part < parts; job.part++, job.bits += count)
        draw_part(&job, false);
    if (parts == 2) {
        for (size_t i = 0; i < count; i++) {
            ((loose_word *)out)[2 * i] = bits[i];
            ((loose_word *)out)[2 * i + 1] = bits[count + i];
        }
    } else if (!is_direct) {
        store_narrowed(bits, count, run->type->size, out);
    }
}

#endif
