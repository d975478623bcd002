/* The families of draw.h in binary128, over its own range and with all 113 bits. */
#include "oracles/inputs/generators.h"

enum { WORDS = 4, TOP_WORD_PRECISION = 17, WIDE_JITTER = 3 * 113 / 2 };

/* Sign, field and 16 bits of the fraction. `r` describes that word as if it were a whole float. */
static uint32_t top_word(const cc_float_recipe *r, uint32_t index, int32_t digit)
{
    const uint32_t own = cc_word(r->own_key, index), shared = cc_word(r->shared_key, index);

    switch (r->draw) {
    case CC_DRAW_WIDE:
        return cc_assemble(r, own >> 31,
                           r->top_field - ((int32_t)(shared >> 16) * r->spread >> 16) -
                               cc_field_below(own, WIDE_JITTER),
                           own);
    case CC_DRAW_CANCELLING: /* partners differ only in their lowest word */
        return cc_cancelling_word(r, 0, shared);
    case CC_DRAW_GRADIENT:
        return cc_gradient_word(r, own, cc_word(r->shared_key, index >> CC_GRADIENT_BLOCK_SHIFT));
    case CC_DRAW_WITNESS:
        return cc_witness_word(r, shared, digit);
    default:
        return cc_assemble(r, own >> 31, r->top_field - cc_field_below(own, 4), own);
    }
}

void cc_generate_binary128(const cc_input_run *run, void *out)
{
    const uint32_t scalars = (uint32_t)cc_type_scalars(run->type), first = scalars * run->first;
    cc_float_recipe r = cc_float_recipe_of(run, &cc_f128);
    const uint64_t own_key = cc_low_key(r.own_key), shared_key = cc_low_key(r.shared_key);
    loose_u32 *words = out;

    r.size = sizeof(uint32_t);
    r.precision = TOP_WORD_PRECISION;
    for (uint32_t i = 0; i < scalars * run->count; i++, words += WORDS) {
        for (uint32_t k = 0; k < WORDS - 1; k++) {
            const uint32_t index = WORDS * (first + i) + k;
            const bool is_shared = r.draw == CC_DRAW_CANCELLING && k;

            words[k] =
                cc_low_word(r.draw, is_shared ? 0 : cc_word(own_key, index), cc_word(shared_key, index));
        }
        words[WORDS - 1] = top_word(&r, first + i, (r.turn + (int32_t)i) % r.period);
    }
}
