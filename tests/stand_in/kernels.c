/* The launch table, with the same element functions as the GPU's. */
#include "tests/stand_in/stand_in.h"

#include "harness/backends/nccl/kernels.h"
#include "support/clock.h"

typedef struct {
    cc_element_recipe recipe;
    const cc_element_recipe *terms;
    int term_count;
    cc_arithmetic arithmetic;
    uint32_t first;
    size_t count;
    uint64_t place;
    const void *left, *right;
    void *out;
    cc_summary_job job;
} launch;

static cudaError_t queue(cudaStream_t stream, step_function *kernel, const launch *l)
{
    enqueue(stream, kernel, l, sizeof *l, false);
    return cudaSuccess;
}

static bool draw_elements(void *data)
{
    const launch *l = data;
    void *out = host_view(l->out, l->count * (size_t)l->recipe.type.size);

    for (uint32_t i = 0; i < l->count; i++)
        cc_set_bits_at(out, l->recipe.type.size, i, cc_draw_element(&l->recipe, l->first + i));
    return true;
}

static cudaError_t draw(cudaStream_t stream, const cc_element_recipe *recipe, uint32_t first, uint32_t count,
                        void *out)
{
    return queue(stream, draw_elements,
                 &(launch){.recipe = *recipe, .first = first, .count = count, .out = out});
}

static bool filter_elements(void *data)
{
    const launch *l = data;
    const cc_element_recipe *terms = (const void *)host_view(l->terms, (size_t)l->term_count * sizeof *terms);
    const void *results = host_view(l->left, l->count * (size_t)terms->type.size);
    cc_filter_result *filtered = (void *)host_view(l->out, sizeof *filtered);

    for (uint32_t i = 0; i < l->count; i++) {
        const uint64_t bits = cc_bits_at(results, terms->type.size, i);
        const cc_proof proof = cc_prove_element(terms, l->term_count, l->first + i, l->place + i, bits);
        const bool is_undecided = proof == CC_UNDECIDED || (i % 1000 == 7 && setting("STAND_IN_DOUBTS", 0));

        filtered->digest += cc_element_digest(l->place + i, bits);
        filtered->too_wide += !is_undecided && proof == CC_PROVED_TOO_WIDE;
        if (is_undecided && filtered->undecided_count++ < CC_MOST_UNDECIDED) {
            filtered->listed[filtered->undecided_count - 1].place = i;
            filtered->listed[filtered->undecided_count - 1].bits = bits;
        }
    }
    return true;
}

static cudaError_t filter(cudaStream_t stream, const cc_element_recipe *terms, int term_count, uint32_t first,
                          uint32_t count, const void *results, uint64_t place, cc_filter_result *filtered)
{
    return queue(stream, filter_elements,
                 &(launch){.terms = terms,
                           .term_count = term_count,
                           .first = first,
                           .count = count,
                           .left = results,
                           .place = place,
                           .out = filtered});
}

static bool combine_elements(void *data)
{
    const launch *l = data;
    const cc_plain_type *type = &l->recipe.type;
    const size_t bytes = l->count * (size_t)type->size;
    const void *left = host_view(l->left, bytes), *right = host_view(l->right, bytes);
    void *out = host_view(l->out, bytes);

    for (size_t i = 0; i < l->count; i++)
        cc_set_bits_at(out, type->size, i,
                       cc_combine_bits(l->arithmetic, type, cc_bits_at(left, type->size, i),
                                       cc_bits_at(right, type->size, i)));
    return true;
}

static cudaError_t combine(cudaStream_t stream, cc_arithmetic arithmetic, const cc_plain_type *type,
                           const void *left, const void *right, void *out, size_t count)
{
    return queue(stream, combine_elements,
                 &(launch){.recipe.type = *type,
                           .arithmetic = arithmetic,
                           .left = left,
                           .right = right,
                           .out = out,
                           .count = count});
}

/* The seconds, and then their end. */
static bool pass_time(void *data)
{
    double *times = data;

    times[1] = times[1] > 0 ? times[1] : cc_now() + times[0];
    return cc_now() >= times[1];
}

static cudaError_t delay(cudaStream_t stream, double seconds)
{
    enqueue(stream, pass_time, (double[]){seconds, 0}, 2 * sizeof(double), false);
    return cudaSuccess;
}

static bool digest_elements(void *data)
{
    const launch *l = data;
    const void *elements = host_view(l->left, l->count * (size_t)l->recipe.type.size);
    uint64_t *sum = (void *)host_view(l->out, sizeof *sum);

    for (size_t i = 0; i < l->count; i++)
        *sum += cc_element_digest(i, cc_bits_at(elements, l->recipe.type.size, i));
    return true;
}

static cudaError_t digest(cudaStream_t stream, const void *elements, int size, size_t count, uint64_t *sum)
{
    return queue(stream, digest_elements,
                 &(launch){.recipe.type.size = size, .left = elements, .count = count, .out = sum});
}

static void summarise_block(const cc_summary_job *job, const char *block, char *summary)
{
    const cc_summary_plan *plan = &job->plan;
    const int size = job->type.size;

    for (uint64_t i = 0; i < plan->bytes / (uint64_t)size; i++) {
        cc_element_share share = {0};

        cc_add_element_share(job, i, cc_bits_at(block, size, i), &share);
        if (plan->digests)
            ((uint64_t *)summary)[i * (uint64_t)size / plan->digest_span] += share.digest;
        if (!plan->checksums)
            continue;

        cc_checksum *checksum =
            (cc_checksum *)(summary + cc_checksums_offset(plan)) + i / plan->checksum_span;
        if (job->type.precision)
            checksum->sum.real += share.real;
        else
            checksum->sum.whole += share.whole;
        checksum->magnitude += share.magnitude;
    }
    for (uint32_t i = 0; i < plan->samples; i++)
        cc_set_bits_at(summary + cc_samples_offset(plan), size, i,
                       cc_bits_at(block, size, cc_sample_index(plan, i)));
}

static bool summarise_elements(void *data)
{
    const launch *l = data;
    const cc_summary_plan *plan = &l->job.plan;
    const char *elements = host_view(l->left, l->job.blocks * plan->bytes);
    char *summaries = host_view(l->out, (size_t)l->job.blocks * plan->summary_bytes);

    for (size_t block = 0; block < l->job.blocks; block++)
        summarise_block(&l->job, elements + block * plan->bytes, summaries + block * plan->summary_bytes);
    return true;
}

static cudaError_t summarise(cudaStream_t stream, const cc_summary_job *job, const void *elements,
                             void *summaries)
{
    return queue(stream, summarise_elements, &(launch){.job = *job, .left = elements, .out = summaries});
}

static cudaError_t load(void)
{
    return cudaSuccess;
}

const cc_launch_table *cc_device_kernels(void)
{
    static const cc_launch_table table = {load, draw, filter, combine, delay, digest, summarise};

    return &table;
}
