/* Integers and rounded floats of 8 bytes and more. */
#define WORD_BITS 64
#include "oracles/inputs/draw_integers.h"
#include "oracles/inputs/draw_rounded_floats.h"

/* Where a long double is wider than x87's, the ends of its range have bits beyond the 64. */
static long double long_double_of(const layout *l, word field, word significand)
{
    if (field > l->top_field)
        return significand == TOP_BIT ? INFINITY : NAN;
    if (field == l->top_field)
        return LDBL_MAX;
    if (!field && significand == 1)
        return LDBL_TRUE_MIN;
    return ldexpl(significand, (int)(field ? field : 1) - (int)l->bias - 63);
}

static void store_long_double(const layout *l, word head, word significand, char *out)
{
    if (LDBL_MANT_DIG == 64) {
        memcpy(out, &significand, sizeof significand);
        memcpy(out + sizeof significand, &head, sizeof head);
    } else {
        cc_long_double_store(out, (head >> 15 ? -1 : 1) * long_double_of(l, head & 0x7FFF, significand));
    }
}

/* The 49 bits below those drawn are zeros in a round number, ones in the largest, and otherwise random. */
static void store_binary128(const layout *l, word head, word significand, char *out)
{
    const word field = head & 0x7FFF, is_tiniest = !field && significand == 1;
    const word fraction = is_tiniest ? 0 : significand << 1;
    const word below = field == l->top_field ? UINT64_MAX : (uint32_t)fraction ? cc_mix(fraction, 0) : 0;

    ((loose_u64 *)out)[0] = fraction << 48 | below >> 15 | is_tiniest;
    ((loose_u64 *)out)[1] = head << 48 | fraction >> 16;
}

static void draw_extended(const cc_input_run *run, char *out)
{
    const size_t size = run->type->size, count = run->count;
    _Alignas(CC_CACHE_LINE) word turns[CC_KERNEL_BLOCK], significands[CC_KERNEL_BLOCK],
        heads[CC_KERNEL_BLOCK];
    float_job job = {run, layout_of(run->type->format), 0, turns, significands, heads};

    write_turns_or_roles(run, turns);
    for (; job.part < cc_type_scalars(run->type); job.part++, out += run->type->scalar_size) {
        draw_part(&job, true);
        if (run->type->format == &cc_f128)
            for (size_t i = 0; i < count; i++)
                store_binary128(&job.layout, heads[i], significands[i], out + i * size);
        else
            for (size_t i = 0; i < count; i++)
                store_long_double(&job.layout, heads[i], significands[i], out + i * size);
    }
}

void CC_TWIN(cc_draw_wide)(const cc_input_run *run, void *out)
{
    if (run->type->format == &cc_long_double || run->type->format == &cc_f128)
        draw_extended(run, out);
    else
        (run->type->format ? draw_rounded_floats : draw_integers)(run, out);
}
