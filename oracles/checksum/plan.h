/* oracles/checksum/plan.h - what a rank keeps of one block of a call's buffers, so that the result can be
 * judged with no other rank's data at hand: digests, checksums and samples. Together they are its summary.
 *
 * All ranks that have the block work out the same plan. docs/matching.md derives what that finds. C and CUDA
 * both compile this file. Local. */
#ifndef CC_ORACLES_CHECKSUM_PLAN_H
#define CC_ORACLES_CHECKSUM_PLAN_H

#include "oracles/model/hash.h"
#include "oracles/model/plain_type.h"

enum { CC_WEIGHTS = 1024, CC_DRAWN_SAMPLES = 8, CC_MOST_SAMPLES = 16 };

/* What is the same for all blocks of a call. */
typedef struct {
    const cc_type *type; /* NULL for moved data whose elements differ */
    const cc_op *op;     /* NULL for moved data, and for an op that cannot be judged */
    bool reduces;
    bool is_shared; /* all ranks get the same result */
    int ranks;
    int blocks;    /* the most that a rank can have on one side */
    uint64_t seed; /* differs from call to call */
} cc_summarised_call;

/* Of the scalars of one segment. */
typedef struct {
    union {
        double real;
        uint64_t whole;
    } sum;            /* each times its weight */
    double magnitude; /* the sum of theirs, in an input of floats */
} cc_checksum;

/* A summary has the digests, then the checksums, and then the samples. Spans are powers of two. */
typedef struct {
    uint64_t bytes, elements; /* of the block; moved data has no elements */
    uint64_t digest_span;     /* the bytes of each digest */
    uint64_t checksum_span;   /* the elements of each checksum */
    uint64_t seed;
    uint32_t digests, checksums, samples;
    uint32_t summary_bytes; /* a multiple of 8 */
} cc_summary_plan;

CC_ANYWHERE size_t cc_checksums_offset(const cc_summary_plan *plan)
{
    return plan->digests * sizeof(uint64_t);
}

CC_ANYWHERE size_t cc_samples_offset(const cc_summary_plan *plan)
{
    return cc_checksums_offset(plan) + plan->checksums * sizeof(cc_checksum);
}

/* The element that a sample is of: the first, one from each of equal parts, and the last. */
CC_ANYWHERE uint64_t cc_sample_index(const cc_summary_plan *plan, uint32_t sample)
{
    const uint64_t inner = plan->elements - 2, parts = plan->samples - 2;

    if (plan->samples == plan->elements || !sample)
        return sample;
    if (sample > parts)
        return plan->elements - 1;

    const uint64_t first = inner * (sample - 1) / parts, end = inner * sample / parts;
    return 1 + first + cc_mix(plan->seed, sample) % (end - first);
}

/* A scalar's weight is the product of two of these: for its index modulo CC_WEIGHTS, and for the quotient. */

/* It is odd, so no error in one integer is lost modulo a power of two. */
CC_ANYWHERE uint32_t cc_integer_weight(uint64_t place)
{
    return (uint32_t)cc_mix(0, place) | 1;
}

/* Its magnitude is in [1, 17/16), and the product of two is exact. */
CC_ANYWHERE double cc_float_weight(uint64_t place)
{
    const uint32_t bits = cc_integer_weight(place);
    const double magnitude = 1 + (double)(bits >> 24) / 4096;

    return bits & 2 ? -magnitude : magnitude;
}

#define CC_LARGEST_WEIGHT (8.0 / 7)

/* What a device needs to summarise blocks of one length that follow each other. */
typedef struct {
    cc_summary_plan plan;
    cc_plain_type type;
    uint32_t blocks;
    bool reduces;
} cc_summary_job;

typedef struct {
    uint64_t digest, whole;
    double real, magnitude;
} cc_element_share;

/* Adds what one element of a block gives to its segment. A device's digests are not those of a host. */
CC_ANYWHERE void cc_add_element_share(const cc_summary_job *job, uint64_t index, uint64_t bits,
                                      cc_element_share *share)
{
    const double value = job->reduces && job->type.precision ? cc_widen(&job->type, bits) : 0;
    const uint64_t place = index % CC_WEIGHTS, run = index / CC_WEIGHTS;

    if (job->plan.digests)
        share->digest += cc_mix(isnan(value) ? UINT64_MAX : bits, index);
    if (job->plan.checksums && job->type.precision) {
        share->real += value * (cc_float_weight(place) * cc_float_weight(run));
        share->magnitude += fabs(value);
    } else if (job->plan.checksums) {
        share->whole += bits * cc_integer_weight(place) * cc_integer_weight(run);
    }
}

#endif
