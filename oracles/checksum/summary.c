#include "oracles/checksum/summary.h"

#include "oracles/inputs/inputs.h"
#include "oracles/judge/fp_env.h"
#include "support/memory.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

/* Of a whole side; and of one block. */
enum { MOST_CHECKSUMS = 4096, MOST_DIGESTS = 1024, MOST_DIGESTS_OF_A_BLOCK = 32 };

/* A block is taken in units, which stay in the first cache from one pass to the next. */
enum { LEAST_DIGEST_SPAN = 256, LARGEST_UNIT = 16384 };

/* The bound of a small float's checksum is a large share of one element, so its segments are shorter. */
enum { LEAST_CHECKSUM_SPAN = CC_WEIGHTS, LEAST_SPAN_OF_SMALL_FLOATS = 32 };

static uint64_t span_for(uint64_t length, uint64_t span, uint64_t most_parts)
{
    while ((length - 1) / span >= cc_max_size(most_parts, 1))
        span *= 2;
    return span;
}

static bool has_checksums(const cc_summarised_call *call)
{
    return call->op &&
           (call->op->arithmetic == CC_SUM || (call->op->arithmetic == CC_AVG && call->type->format));
}

cc_summary_plan cc_plan_summary(const cc_summarised_call *call, bool is_output, uint64_t bytes)
{
    cc_summary_plan plan = {
        .bytes = bytes, .elements = call->reduces ? bytes / call->type->size : 0, .seed = call->seed};
    const size_t blocks = (size_t)call->blocks;

    if (bytes && (!call->reduces || (is_output && call->is_shared))) {
        plan.digest_span =
            span_for(bytes, LEAST_DIGEST_SPAN, cc_min_size(MOST_DIGESTS / blocks, MOST_DIGESTS_OF_A_BLOCK));
        plan.digests = (uint32_t)((bytes - 1) / plan.digest_span + 1);
    }
    if (plan.elements > CC_MOST_SAMPLES && has_checksums(call)) {
        const bool is_small_float = call->type->format && call->type->scalar_size < sizeof(float);

        plan.checksum_span =
            span_for(plan.elements, is_small_float ? LEAST_SPAN_OF_SMALL_FLOATS : LEAST_CHECKSUM_SPAN,
                     MOST_CHECKSUMS / blocks);
        plan.checksums = (uint32_t)((plan.elements - 1) / plan.checksum_span + 1);
    }
    if (call->op)
        plan.samples = plan.elements > CC_MOST_SAMPLES ? CC_DRAWN_SAMPLES : (uint32_t)plan.elements;
    plan.summary_bytes =
        (uint32_t)(cc_samples_offset(&plan) + (call->op ? (plan.samples * call->type->size + 7) / 8 * 8 : 0));
    return plan;
}

const cc_checksum_kernels *cc_checksum_kernels_at(size_t index)
{
    static const cc_checksum_kernels *const twins[] = {
        &cc_checksum_kernels_portable,
#ifdef CC_HAVE_X86_VECTORS
        &cc_checksum_kernels_avx2,
        &cc_checksum_kernels_avx512,
#endif
    };

    return twins[index];
}

static _Alignas(64) double float_weights[CC_WEIGHTS];
static _Alignas(64) uint32_t integer_weights[CC_WEIGHTS];
static const cc_checksum_kernels *fastest;

static void prepare(void)
{
    for (size_t i = 0; i < CC_WEIGHTS; i++) {
        float_weights[i] = cc_float_weight(i);
        integer_weights[i] = cc_integer_weight(i);
    }
    fastest = cc_checksum_kernels_at(cc_kernels_count() - 1);
}

static cc_plain_type scalar_of(const cc_type *type)
{
    cc_plain_type plain = cc_plain_type_of(type);

    plain.size = (int32_t)type->scalar_size;
    return plain;
}

static bool is_plain(const cc_type *type)
{
    return type->scalar_size <= sizeof(double) && type->group != CC_PAIR;
}

/* For those that are wider than a double. */
static cc_checksum add_rounded(const cc_summariser *s, const char *scalars, size_t count,
                               const double *weights)
{
    const cc_type *type = s->call->type;
    double rounded[CC_WEIGHTS];

    for (size_t i = 0; i < count; i++)
        rounded[i] = (double)cc_float_load(type->format, scalars + i * type->scalar_size);
    return s->kernels->add_floats(&(cc_plain_type){.size = sizeof(double)}, (const char *)rounded, count,
                                  weights, !s->is_output);
}

/* Returns whether some sum is NaN. */
static bool add_to_checksums(const cc_summariser *s, const char *unit, size_t bytes)
{
    const cc_type *type = s->call->type;
    const uint64_t span = s->plan.checksum_span * cc_type_scalars(type), first = s->done / type->scalar_size,
                   end = first + bytes / type->scalar_size, run = cc_min_size(span, CC_WEIGHTS);
    cc_checksum *checksums = (cc_checksum *)(s->summary + cc_checksums_offset(&s->plan));
    const cc_plain_type plain = scalar_of(type);
    bool has_nan = false;

    for (uint64_t at = first, count; at < end; at += count) {
        const char *scalars = unit + (at - first) * type->scalar_size;
        cc_checksum *checksum = &checksums[at >> __builtin_ctzll(span)];

        count = cc_min_size(end - at, run - (at & (run - 1)));
        if (type->format) {
            const double *weights = float_weights + at % CC_WEIGHTS;
            const cc_checksum part =
                is_plain(type) ? s->kernels->add_floats(&plain, scalars, count, weights, !s->is_output)
                               : add_rounded(s, scalars, count, weights);

            checksum->sum.real += part.sum.real * cc_float_weight(at / CC_WEIGHTS);
            checksum->magnitude += part.magnitude;
            has_nan |= isnan(part.sum.real);
        } else {
            checksum->sum.whole +=
                s->kernels->add_integers((int)type->size, scalars, count, integer_weights + at % CC_WEIGHTS) *
                cc_integer_weight(at / CC_WEIGHTS);
        }
    }
    return has_nan;
}

/* Of the floats of a unit. */
static size_t stride_of(const cc_type *type)
{
    return type->size / cc_type_scalars(type);
}

static bool has_special(const cc_summariser *s, const char *unit, size_t bytes)
{
    const cc_type *type = s->call->type;
    const cc_plain_type plain = scalar_of(type);
    bool found = is_plain(type) && s->kernels->has_special(&plain, unit, bytes / type->scalar_size);

    for (size_t at = 0; !is_plain(type) && at < bytes; at += stride_of(type)) {
        const long double value = cc_float_load(type->format, unit + at);

        found |= isnan(value) || (value == 0 && signbit(value));
    }
    return found;
}

static bool is_unusual(const cc_summariser *s, const char *unit, size_t bytes)
{
    const cc_type *type = s->call->type;
    const cc_plain_type plain = scalar_of(type);
    const bool is_small = type->size < sizeof(float);

    if (type->format)
        return (is_small || !has_checksums(s->call)) && has_special(s, unit, bytes);
    return is_small && has_checksums(s->call) &&
           s->kernels->has_above(&plain, unit, bytes / type->size,
                                 (uint32_t)(cc_integer_largest(type) / (uint64_t)s->call->ranks));
}

static size_t unit_bytes(const cc_summariser *s)
{
    return cc_min_size(s->plan.digests ? s->plan.digest_span : LARGEST_UNIT, LARGEST_UNIT);
}

static char *stage_of(cc_summariser *s)
{
    return s->stage ? s->stage : (s->stage = cc_alloc(cc_min_size(unit_bytes(s), s->plan.bytes), 1));
}

static char *on_stage(cc_summariser *s, const char *unit, size_t bytes)
{
    return unit == s->stage ? s->stage : memcpy(stage_of(s), unit, bytes);
}

static void make_nans_equal(const cc_type *type, char *unit, size_t bytes)
{
    for (char *scalar = unit; scalar < unit + bytes; scalar += stride_of(type))
        if (isnan(cc_float_load(type->format, scalar)))
            memset(scalar, UCHAR_MAX, type->format->value_size);
}

static void take_samples(cc_summariser *s, const char *unit, size_t bytes)
{
    const size_t size = s->call->type->size;

    for (; s->sampled < s->plan.samples; s->sampled++) {
        const uint64_t at = cc_sample_index(&s->plan, s->sampled) * size - s->done;

        if (at >= bytes)
            break;
        memcpy(s->summary + cc_samples_offset(&s->plan) + s->sampled * size, unit + at, size);
    }
}

/* Returns the unit as it is digested. */
static const char *take_elements(cc_summariser *s, const char *unit, size_t bytes)
{
    const cc_type *type = s->call->type;

    if (cc_type_has_padding(type)) {
        cc_type_clear_padding(type, on_stage(s, unit, bytes), bytes / type->size);
        unit = s->stage;
    }
    take_samples(s, unit, bytes);
    s->is_unusual = s->is_unusual || (!s->is_output && is_unusual(s, unit, bytes));

    const bool may_have_nan = s->plan.checksums
                                  ? add_to_checksums(s, unit, bytes)
                                  : s->plan.digests && type->format && has_special(s, unit, bytes);
    if (!may_have_nan || !s->plan.digests)
        return unit;
    make_nans_equal(type, on_stage(s, unit, bytes), bytes);
    return s->stage;
}

static void take_unit(cc_summariser *s, const char *unit, size_t bytes)
{
    if (s->call->reduces)
        unit = take_elements(s, unit, bytes);
    if (s->plan.digests)
        ((uint64_t *)s->summary)[s->done / s->plan.digest_span] +=
            cc_mix(s->kernels->digest(unit, bytes), s->done);
    s->done += bytes;
}

static void take_units(cc_summariser *s, const char *bytes, size_t length)
{
    for (size_t part; length && s->done < s->plan.bytes; bytes += part, length -= part) {
        const size_t unit = cc_min_size(unit_bytes(s), s->plan.bytes - s->done);

        part = cc_min_size(length, unit - s->staged);
        if (part == unit) {
            take_unit(s, bytes, unit);
            continue;
        }
        memcpy(stage_of(s) + s->staged, bytes, part);
        s->staged = (s->staged + part) % unit;
        if (!s->staged)
            take_unit(s, s->stage, unit);
    }
}

void cc_summarise(cc_summariser *s, const void *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare);
    s->kernels = s->kernels ? s->kernels : fastest;
    if (s->call->reduces && s->call->type->format) {
        const fenv_t callers = cc_fp_env_reset();

        take_units(s, bytes, length);
        cc_fp_env_restore(&callers);
    } else {
        take_units(s, bytes, length);
    }
    if (s->done == s->plan.bytes) {
        free(s->stage);
        s->stage = NULL;
    }
}
