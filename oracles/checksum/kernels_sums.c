#include "oracles/checksum/kernels.h"

#include "oracles/fast/lanes.h"

/* The shared library is built for the oldest CPUs. */
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHAINS = 4, STEP = CHAINS * LANES, CACHE_LINE = 64, PREFETCH_BYTES = 2048 };

CC_INLINED uint64_t load_bits(const char *scalars, int size, size_t i)
{
    return size == 1   ? ((const uint8_t *)scalars)[i]
           : size == 2 ? ((const loose_u16 *)scalars)[i]
           : size == 4 ? ((const loose_u32 *)scalars)[i]
                       : ((const loose_u64 *)scalars)[i];
}

CC_INLINED lanes multiply_add(lanes a, lanes b, lanes c)
{
#if defined(__AVX512DQ__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

CC_INLINED double total_of(const lanes chains[CHAINS])
{
    const lanes sum = chains[0] + chains[1] + (chains[2] + chains[3]);
    double halves[2] = {0};

    for (int lane = 0; lane < LANES; lane++)
        halves[lane % 2] += sum[lane];
    return halves[0] + halves[1];
}

CC_INLINED cc_checksum add_native(const char *scalars, size_t count, const double *weights, bool doubles,
                                  bool with_magnitude)
{
    lanes sums[CHAINS] = {0}, magnitudes[CHAINS] = {0};
    size_t i = 0;

    for (; i + STEP <= count; i += STEP) {
        for (size_t line = 0; line < STEP * (doubles ? 8 : 4); line += CACHE_LINE)
            __builtin_prefetch(scalars + i * (doubles ? 8 : 4) + line + PREFETCH_BYTES);
#pragma GCC unroll 4
        for (size_t k = 0; k < CHAINS; k++) {
            const lanes x = lanes_load(scalars, i + k * LANES, doubles);

            sums[k] = multiply_add(x, lanes_load((const char *)weights, i + k * LANES, true), sums[k]);
            if (with_magnitude)
                magnitudes[k] += lanes_abs(x);
        }
    }

    cc_checksum all = {.sum.real = total_of(sums), .magnitude = with_magnitude ? total_of(magnitudes) : 0};
    for (; i < count; i++) {
        float narrow = 0;

        memcpy(&narrow, scalars + i * sizeof narrow, sizeof narrow);

        const double x = doubles ? cc_double_of(load_bits(scalars, sizeof x, i)) : narrow;
        all.sum.real += x * weights[i];
        all.magnitude += with_magnitude ? fabs(x) : 0;
    }
    return all;
}

CC_INLINED void widen(cc_plain_type type, int size, const char *scalars, size_t count, double *wide)
{
    type.size = size;
    for (size_t i = 0; i < count; i++)
        wide[i] = cc_widen(&type, load_bits(scalars, size, i));
}

static cc_checksum add_floats(const cc_plain_type *type, const char *scalars, size_t count,
                              const double *weights, bool with_magnitude)
{
    double wide[CC_WEIGHTS];

    if (type->size == sizeof(float))
        return with_magnitude ? add_native(scalars, count, weights, false, true)
                              : add_native(scalars, count, weights, false, false);
    if (type->size == 1)
        widen(*type, 1, scalars, count, wide);
    else if (type->size != sizeof(double))
        widen(*type, 2, scalars, count, wide);
    scalars = type->size == sizeof(double) ? scalars : (const char *)wide;
    return with_magnitude ? add_native(scalars, count, weights, true, true)
                          : add_native(scalars, count, weights, true, false);
}

CC_INLINED uint32_t add_narrow(int size, const char *integers, size_t count, const uint32_t *weights)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += (uint32_t)load_bits(integers, size, i) * weights[i];
    return sum;
}

static uint64_t add_integers(int size, const char *integers, size_t count, const uint32_t *weights)
{
    uint64_t sum = 0;

    if (size < 8)
        return size == 1   ? add_narrow(1, integers, count, weights)
               : size == 2 ? add_narrow(2, integers, count, weights)
                           : add_narrow(4, integers, count, weights);
    for (size_t i = 0; i < count; i++)
        sum += load_bits(integers, 8, i) * weights[i];
    return sum;
}

CC_INLINED bool has_special_of(cc_plain_type type, int size, const char *scalars, size_t count)
{
    type.size = size;

    const uint64_t mask = cc_sign_bit(&type) - 1, smallest = UINT64_C(1) << (type.precision - 1),
                   normals = cc_overflow_bits(&type) - smallest;
    uint64_t found = 0;

    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = load_bits(scalars, size, i);

        found |= (bits & mask) - smallest >= normals ? bits : 0;
    }
    return found;
}

static bool has_special(const cc_plain_type *type, const char *scalars, size_t count)
{
    return type->size == 1   ? has_special_of(*type, 1, scalars, count)
           : type->size == 2 ? has_special_of(*type, 2, scalars, count)
           : type->size == 4 ? has_special_of(*type, 4, scalars, count)
                             : has_special_of(*type, 8, scalars, count);
}

CC_INLINED bool has_above_of(int size, bool is_signed, const char *integers, size_t count, uint32_t limit)
{
    const uint32_t mask = (UINT32_C(1) << 8 * size) - 1, shift = is_signed ? limit : 0;
    uint32_t found = 0;

    for (size_t i = 0; i < count; i++)
        found |= (((uint32_t)load_bits(integers, size, i) + shift) & mask) > limit + shift;
    return found;
}

/* For those of one or two bytes. */
static bool has_above(const cc_plain_type *type, const char *integers, size_t count, uint32_t limit)
{
    return type->size == 1 ? has_above_of(1, type->is_signed, integers, count, limit)
                           : has_above_of(2, type->is_signed, integers, count, limit);
}

static uint64_t digest(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}

const cc_checksum_kernels CC_TWIN(cc_checksum_kernels) = {add_floats, add_integers, has_special, has_above,
                                                          digest};
