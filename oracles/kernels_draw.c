/* Loops without branches, for the compiler to vectorise. Compiled once for each instruction set. */
#include "oracles/hash.h"
#include "oracles/kernels.h"

#include <string.h>

enum { GRADIENT_BLOCK_SHIFT = 6, JITTER_BITS = 3 };

/* The word that holds sign and exponent: the whole value, or the upper half of a binary64. */
typedef struct {
    int sign_shift, fraction_bits;
    uint32_t fraction_mask;
} word_layout;

static void draw_words(uint64_t key, uint32_t first, size_t count, void *out)
{
    loose_u32 *words = out;

    for (uint32_t i = 0; i < (uint32_t)count; i++)
        words[i] = cc_word(key, first + i);
}

/* A field below zero gives a subnormal. */
static inline uint32_t assemble(word_layout layout, uint32_t sign, int32_t field, uint32_t fraction)
{
    return sign << layout.sign_shift | (uint32_t)(field < 0 ? 0 : field) << layout.fraction_bits |
           (fraction & layout.fraction_mask);
}

/* From 0 to range - 1, out of the bits of `hash` that are neither sign nor fraction. */
static inline int32_t below(uint32_t hash, int32_t range)
{
    return (int32_t)(hash >> 23 & 0xFF) * range >> 8;
}

static inline uint32_t gradient_word(const cc_float_recipe *recipe, word_layout layout, uint32_t index)
{
    /* The sum of four bytes is close to normal, with a deviation near 2^7; more bits fill the fraction. */
    uint32_t hash = cc_word(recipe->own_key, index), pairs = (hash & 0x00FF00FF) + (hash >> 8 & 0x00FF00FF);
    int32_t centred = (int32_t)((pairs & 0xFFFF) + (pairs >> 16)) - 510;
    float normal = (float)(centred * (1 << 20) + (int32_t)(hash * UINT32_C(0x2C1B3C6D) >> 12));
    int32_t scale = below(cc_word(recipe->shared_key, index >> GRADIENT_BLOCK_SHIFT), recipe->spread);
    uint32_t bits;

    memcpy(&bits, &normal, sizeof bits);
    return assemble(layout, bits >> 31, recipe->top_field - scale + (int32_t)(bits >> 23 & 0xFF) - (127 + 29),
                    (bits & 0x7FFFFF) >> (23 - layout.fraction_bits));
}

static void draw_top_words(const cc_float_recipe *given, uint32_t first, uint32_t count, loose_u32 *out)
{
    const cc_float_recipe recipe = *given; /* a copy, which the stores cannot alias */
    const int precision = recipe.format->precision;
    const bool halved = recipe.format->size == 8;
    const int fraction_bits = precision - (halved ? 33 : 1);
    const word_layout layout = {halved ? 31 : 8 * (int)recipe.format->size - 1, fraction_bits,
                                (1U << fraction_bits) - 1};
    const float reciprocal = 1.0F / (float)recipe.period;

    switch (recipe.draw) {
    case CC_DRAW_RANDOM:
        for (uint32_t i = 0; i < count; i++) {
            uint32_t own = cc_word(recipe.own_key, first + i);

            out[i] = assemble(layout, own >> 31, recipe.top_field - (int32_t)(own >> 23 & 3), own);
        }
        break;
    case CC_DRAW_WIDE:
        /* The terms of one element lie close enough together to round against each other. */
        for (uint32_t i = 0; i < count; i++) {
            uint32_t own = cc_word(recipe.own_key, first + i), shared = cc_word(recipe.shared_key, first + i);
            int32_t field = recipe.top_field - ((int32_t)(shared >> 16) * recipe.spread >> 16);

            out[i] = assemble(layout, own >> 31, field - below(own, 3 * precision / 2), own);
        }
        break;
    case CC_DRAW_CANCELLING:
        for (uint32_t i = 0; i < count; i++) {
            uint32_t own = cc_word(recipe.own_key, first + i), shared = cc_word(recipe.shared_key, first + i);

            out[i] = assemble(layout, (shared >> 31) ^ recipe.negate,
                              recipe.top_field - below(shared, recipe.spread),
                              shared ^ (own & (halved ? 0 : JITTER_BITS)));
        }
        break;
    case CC_DRAW_GRADIENT:
        for (uint32_t i = 0; i < count; i++)
            out[i] = gradient_word(&recipe, layout, first + i);
        break;
    case CC_DRAW_WITNESS:
        for (uint32_t i = 0; i < count; i++) {
            uint32_t shared = cc_word(recipe.shared_key, first + i);
            int32_t turn = recipe.turn + (int32_t)i;
            int32_t digit = turn - (int32_t)(((float)turn + 0.5F) * reciprocal) * recipe.period;
            int32_t field = recipe.top_field - below(shared, recipe.spread) + 2 * digit;

            out[i] = assemble(layout, shared >> 31, field, 0) & -(uint32_t)(digit < recipe.window);
        }
        break;
    }
}

/* The commonest large input. It has the bits of CC_DRAW_RANDOM, whose fields a hash has in place already. */
static void draw_random_f32(uint64_t key, uint32_t top_field, uint32_t first, uint32_t count, loose_u32 *out)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t own = cc_word(key, first + i);

        out[i] = (own & UINT32_C(0x807FFFFF)) + (top_field << 23) - (own & 3U << 23);
    }
}

static void join_low_words(const cc_float_recipe *recipe, uint32_t first, uint32_t count, const uint32_t *top,
                           loose_u32 *out)
{
    const bool cancelling = recipe->draw == CC_DRAW_CANCELLING;
    const uint64_t own_key = cc_mix(recipe->own_key, 0), shared_key = cc_mix(recipe->shared_key, 0);
    const uint32_t own_mask = cancelling ? JITTER_BITS : recipe->draw == CC_DRAW_WITNESS ? 0 : UINT32_MAX;
    const uint32_t shared_mask = cancelling ? UINT32_MAX : 0;

    for (uint32_t i = 0; i < count; i++, out += 2) {
        out[0] = (cc_word(own_key, first + i) & own_mask) ^ (cc_word(shared_key, first + i) & shared_mask);
        out[1] = top[i];
    }
}

static void draw_floats(const cc_float_recipe *recipe, uint32_t first, size_t count, void *out)
{
    uint32_t top[CC_KERNEL_BLOCK];
    size_t size = recipe->format->size;

    if (size == 4 && recipe->draw == CC_DRAW_RANDOM)
        draw_random_f32(recipe->own_key, (uint32_t)recipe->top_field, first, (uint32_t)count, out);
    else
        draw_top_words(recipe, first, (uint32_t)count, size == 4 ? out : top);
    if (size == 1)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)top[i];
    if (size == 2)
        for (size_t i = 0; i < count; i++)
            ((loose_u16 *)out)[i] = (uint16_t)top[i];
    if (size == 8)
        join_low_words(recipe, first, (uint32_t)count, top, out);
}

#ifndef CC_DRAW_KERNELS
#define CC_DRAW_KERNELS cc_draw_portable
#endif
const cc_draw_kernels CC_DRAW_KERNELS = {draw_words, draw_floats};
