/* The pairs of minloc and maxloc. */
#define WORD_BITS 64
#include "oracles/inputs/chance.h"

/* A float is this number, times 2^-60 if it is random. */
CC_INLINED int64_t value_of(cc_family family, chance c, bool is_minimum, bool is_float, size_t size)
{
    if (family == CC_TIES) /* one of two neighbouring values */
        return (int64_t)top_bits(c.shared, 8) - 128 + (int64_t)top_bits(c.own, 1);
    if (family == CC_WITNESS) /* one contributor lies beyond all others */
        return (int64_t)top_bits(c.own, 10) - 1024 * ((c.turn == 0) == is_minimum);
    return (int64_t)(c.own.top | is_float) >> (is_float ? 0 : 64 - 8 * size);
}

/* The values start as the turns. */
CC_INLINED void draw(cc_family family, const cc_input_run *run, uint64_t *values, uint64_t *indices)
{
    const bool is_minimum = run->op && run->op->arithmetic == CC_MINLOC, is_float = run->type->format;
    const size_t size = run->type->scalar_size, count = run->count;
    uint64_t own = cc_mix_state(run->own_key, run->first), shared = cc_mix_state(run->shared_key, run->first);

    for (size_t i = 0; i < count; i++, own += CC_MIX_STEP, shared += CC_MIX_STEP) {
        const chance c = {hash_of(own), hash_of(shared), values[i]};

        values[i] = (uint64_t)value_of(family, c, is_minimum, is_float, size);
        /* Indices do not rise with the rank, or "the lowest rank wins a tie" would pass. */
        indices[i] = cc_mix(c.own.top, 0) >> 33;
    }
}

/* Each value becomes its bits in the type, without an extended sign. */
static void encode(const cc_type *type, double scale, size_t count, uint64_t *values)
{
    const uint64_t mask = UINT64_MAX >> (64 - 8 * type->scalar_size);

    if (type->format == &cc_f32) {
        for (size_t i = 0; i < count; i++) {
            uint32_t bits;

            memcpy(&bits, &(float){(float)(int64_t)values[i] * (float)scale}, sizeof bits);
            values[i] = bits;
        }
    } else if (type->format) {
        for (size_t i = 0; i < count; i++)
            memcpy(&values[i], &(double){(double)(int64_t)values[i] * scale}, sizeof(double));
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] &= mask;
    }
}

void CC_TWIN(cc_draw_pairs)(const cc_input_run *run, void *out)
{
    const cc_type *type = run->type;
    const size_t count = run->count;
    const double scale = run->family == CC_TIES || run->family == CC_WITNESS ? 1 : 0x1p-60;
    uint64_t values[CC_KERNEL_BLOCK], indices[CC_KERNEL_BLOCK];
    loose_u64 *words = out;

    write_turns((word)run->turn, (word)run->contributors, count, values);
    if (run->family == CC_TIES)
        draw(CC_TIES, run, values, indices);
    else if (run->family == CC_WITNESS)
        draw(CC_WITNESS, run, values, indices);
    else
        draw(CC_RANDOM, run, values, indices);

    if (type->format == &cc_long_double) {
        memset(out, 0, count * type->size);
        for (size_t i = 0; i < count; i++) {
            char *pair = (char *)out + i * type->size;

            cc_long_double_store(pair, (long double)(int64_t)values[i] * scale);
            memcpy(pair + type->index_offset, &indices[i], sizeof(int));
        }
        return;
    }
    encode(type, scale, count, values);
    if (cc_pair_has_float_index(type))
        encode(type, 1, count, indices);
    if (type->size == sizeof(uint64_t)) {
        for (size_t i = 0; i < count; i++)
            words[i] = values[i] | indices[i] << 32;
    } else {
        for (size_t i = 0; i < count; i++) {
            words[2 * i] = values[i];
            words[2 * i + 1] = indices[i];
        }
    }
}
