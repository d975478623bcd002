#include "synth/schedule/runtimes.h"

#include "support/memory.h"

#include <stdlib.h>

/* Of scratch memory: what a file is kept to if its size allows, and more than a job can give up. */
#define SPARE_BYTES 0x1p32
#define TOO_MANY_BYTES 0x1p35

/* LL has the least latency, and half the bandwidth. LL128 is safe only on some hardware. */
enum { LARGEST_FOR_LL = 256 << 10 };

#define COMMON_LIMITS \
    .lanes_per_channel = 32, .channels = 32, .count = CC_MOST_CHUNKS_AT_ONCE, .offset = INT16_MAX

// clang-format off
static const cc_runtime_limits runtimes[] = {
    [CC_ANY_RUNTIME] = {.label = {"any", "no limits; a run of local reductions starts from its destination", "none"}},
    [CC_MSCCL] = {{"msccl", "Microsoft's MSCCL", NULL},               .steps = 256, .lanes = 216, .elements = 4096, COMMON_LIMITS},
    [CC_RCCL] =  {{"rccl", "AMD's RCCL", NULL},                       .steps = 64, .lanes = 64, .elements = 4096, .omits_underscore = true, COMMON_LIMITS},
    [CC_AZURE] = {{"azure", "Azure's MSCCL executor for NCCL", NULL}, .steps = 64, .lanes = 1024, .omits_underscore = true, COMMON_LIMITS},
};
// clang-format on

const cc_table cc_runtimes = CC_TABLE("runtime", runtimes);

const cc_runtime_limits *cc_limits_of(cc_runtime runtime)
{
    return &runtimes[runtime];
}

const char *cc_why_runtime_errs(cc_runtime runtime, cc_collective collective, int root)
{
    if (collective == CC_ALLTOALLV && runtime != CC_ANY_RUNTIME)
        return "has only chunks of one size, and so no alltoallv";
    if (runtime == CC_ANY_RUNTIME || !cc_is_rooted(collective))
        return NULL;
    if (!cc_has_shares(collective) && runtime == CC_MSCCL)
        return root ? "does not read a file's root, so it cannot know that this one is not for root 0" : NULL;
    if (!cc_has_shares(collective))
        return "does not read a file's root, and would use it for calls with any other root too";
    return runtime == CC_MSCCL
               ? "has no gather or scatter"
               : "does not read a file's root, and takes one block of a gather or scatter for all";
}

/* For each byte of the larger buffer, on the rank that needs most. */
static double scratch_share(const cc_schedule *s)
{
    int chunks = 0;

    for (int rank = 0; rank < s->ranks; rank++)
        chunks = s->parts[rank].scratch_chunks > chunks ? s->parts[rank].scratch_chunks : chunks;
    return (double)chunks / s->chunks;
}

void cc_aim_at_size(cc_schedule *s, uint64_t bytes)
{
    const double share = scratch_share(s);

    if (bytes) {
        s->protocol = bytes <= LARGEST_FOR_LL ? CC_LL : CC_SIMPLE;
        s->least_bytes = bytes / 2;
        s->most_bytes = 2 * bytes + 1;
    }
    /* MSCCL takes a size only below the end of the range. */
    if (share * (double)s->most_bytes > SPARE_BYTES)
        s->most_bytes = cc_max_size(bytes + 1, (uint64_t)(SPARE_BYTES / share));
}

typedef struct {
    const cc_runtime_limits *limits;
    cc_findings *findings;
} checker;

static void hold(const checker *c, cc_site site, int64_t value, int most, const char *what)
{
    if (most && value > most)
        cc_add_finding(c->findings, CC_KIND_LIMIT, site, "%s: %lld, where %s takes at most %d", what,
                       (long long)value, c->limits->label.name, most);
}

static bool is_empty(const cc_schedule *s, int rank, cc_spot spot)
{
    return spot.store != CC_SCRATCH && s->parts[rank].declared_empty[spot.store];
}

static void check_rank(const checker *c, const cc_schedule *s, int rank)
{
    int(*on_channel)[2] = cc_alloc(CC_MOST_CHANNELS, sizeof *on_channel);
    const cc_site whole = {rank, NULL, CC_NO_STEP};
    /* A runtime keeps every <gpu>, but only its own one's children. */
    int64_t elements = 1 + s->ranks;

    for (uint32_t id = 0; id < s->parts[rank].lanes; id++) {
        const cc_lane *lane = cc_lane_of_rank(s, rank, (int)id);

        on_channel[lane->channel][0] += lane->sends_to >= 0;
        on_channel[lane->channel][1] += lane->receives_from >= 0;
        elements += 1 + lane->steps;
        hold(c, cc_lane_site(lane, CC_NO_STEP), lane->steps, c->limits->steps, "steps in the block");
        for (uint32_t at = lane->first_step; at < lane->first_step + lane->steps; at++) {
            const cc_step *step = &s->steps[at];

            if (((cc_step_does(step)->reads && is_empty(s, rank, step->source)) ||
                 (cc_step_does(step)->writes && is_empty(s, rank, step->destination))))
                cc_add_finding(c->findings, CC_KIND_LIMIT, cc_lane_site(lane, at),
                               "it uses a buffer for which its <gpu> declares 0 chunks");
            hold(c, cc_lane_site(lane, at), step->count, c->limits->count, "chunks in the step");
            hold(c, cc_lane_site(lane, at),
                 step->source.offset > step->destination.offset ? step->source.offset
                                                                : step->destination.offset,
                 c->limits->offset, "its offset");
        }
    }
    for (int channel = 0; channel < CC_MOST_CHANNELS; channel++) {
        hold(c, whole, on_channel[channel][0], c->limits->lanes_per_channel,
             "blocks that send on one channel");
        hold(c, whole, on_channel[channel][1], c->limits->lanes_per_channel,
             "blocks that receive on one channel");
    }
    hold(c, whole, s->parts[rank].lanes, c->limits->lanes, "blocks");
    hold(c, whole, elements, c->limits->elements, "XML elements that the rank loads");
    free(on_channel);
}

void cc_check_limits(const cc_schedule *s, cc_runtime runtime, cc_findings *findings)
{
    const checker c = {&runtimes[runtime], findings};
    const cc_site whole = {-1, NULL, CC_NO_STEP};

    if (runtime == CC_ANY_RUNTIME)
        return;
    if (cc_why_runtime_errs(runtime, s->collective, s->root))
        cc_add_finding(findings, CC_KIND_LIMIT, whole, "%s %s", c.limits->label.name,
                       cc_why_runtime_errs(runtime, s->collective, s->root));
    /* MSCCL allocates scratch memory for the largest size; the others, for the call at hand. */
    const double scratch = scratch_share(s) * (double)(runtime == CC_MSCCL ? s->most_bytes : s->least_bytes);
    if (scratch > TOO_MANY_BYTES)
        cc_add_finding(findings, CC_KIND_LIMIT, whole,
                       "%s would allocate %.0f GiB of scratch memory on a GPU, for %s", c.limits->label.name,
                       scratch / 0x1p30, runtime == CC_MSCCL ? "maxBytes" : "minBytes");
    if (!(runtime == CC_MSCCL ? s->msccl_spelling : s->rccl_spelling))
        cc_add_finding(findings, CC_KIND_LIMIT, whole,
                       "%s does not know this value of coll. All have broadcast. MSCCL has reduce_scatter; "
                       "the others have reducescatter, gather and scatter",
                       c.limits->label.name);
    if (runtime != CC_MSCCL && !s->has_rccl_attributes)
        cc_add_finding(findings, CC_KIND_LIMIT, whole,
                       "%s needs the attributes outofplace, minBytes and maxBytes", c.limits->label.name);
    if (s->missing_attribute)
        cc_add_finding(findings, CC_KIND_LIMIT, whole, "%s needs the attribute %s, which an element lacks",
                       c.limits->label.name, s->missing_attribute);
    if (s->respelled_attribute)
        cc_add_finding(findings, CC_KIND_LIMIT, whole,
                       "%s does not know a value of %s as it is spelled; letter case counts",
                       c.limits->label.name, s->respelled_attribute);
    hold(&c, whole, s->channels, c.limits->channels, "channels");
    for (int rank = 0; rank < s->ranks; rank++)
        check_rank(&c, s, rank);
}

cc_status cc_check_chunks_divide(const cc_schedule *s, uint64_t bytes, cc_error *err)
{
    const uint64_t blocks = (uint64_t)(s->chunks / cc_block_chunks(s));

    return bytes % blocks || cc_elements_of_block(bytes / blocks) % (uint64_t)cc_block_chunks(s)
               ? cc_fail(err, CC_ERR_INPUT,
                         "its %d chunks do not divide the elements of %llu bytes, so no runtime would use it "
                         "for that size",
                         s->chunks, (unsigned long long)bytes)
               : CC_OK;
}
