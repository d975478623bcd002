/* Only indexing and synchronisation are here. What happens to an element is in oracles/fast/elementwise.h. */
#include "harness/backends/nccl/kernels.h"

namespace
{

constexpr unsigned threads = 256, most_blocks = 4096, whole_warp = 0xffffffffU;

unsigned blocks_for(size_t count)
{
    return count / threads < most_blocks ? static_cast<unsigned>(count / threads) + 1 : most_blocks;
}

__device__ size_t first_element()
{
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ size_t stride()
{
    return static_cast<size_t>(gridDim.x) * blockDim.x;
}

/* For all threads of a warp. */
template <typename Number> __device__ void add_up(Number own, void *sum)
{
    for (int distance = warpSize / 2; distance; distance /= 2)
        own += __shfl_down_sync(whole_warp, own, distance);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(static_cast<Number *>(sum), own);
}

__global__ void draw_elements(cc_element_recipe recipe, uint32_t first, uint32_t count, void *out)
{
    for (size_t i = first_element(); i < count; i += stride())
        cc_set_bits_at(out, recipe.type.size, i, cc_draw_element(&recipe, first + static_cast<uint32_t>(i)));
}

__global__ void filter_elements(const cc_element_recipe *terms, int term_count, uint32_t first,
                                uint32_t count, const void *results, uint64_t place,
                                cc_filter_result *filtered)
{
    unsigned long long digest = 0, too_wide = 0;

    for (size_t i = first_element(); i < count; i += stride()) {
        const uint64_t bits = cc_bits_at(results, terms->type.size, i);
        const cc_proof proof =
            cc_prove_element(terms, term_count, first + static_cast<uint32_t>(i), place + i, bits);

        digest += cc_element_digest(place + i, bits);
        too_wide += proof == CC_PROVED_TOO_WIDE;
        if (proof != CC_UNDECIDED)
            continue;

        const unsigned slot = atomicAdd(&filtered->undecided_count, 1U);
        if (slot < CC_MOST_UNDECIDED) {
            filtered->listed[slot].place = static_cast<uint32_t>(i);
            filtered->listed[slot].bits = bits;
        }
    }
    add_up(digest, &filtered->digest);
    add_up(too_wide, &filtered->too_wide);
}

__global__ void digest_elements(const void *elements, int size, size_t count, uint64_t *sum)
{
    unsigned long long digest = 0;

    for (size_t i = first_element(); i < count; i += stride())
        digest += cc_element_digest(i, cc_bits_at(elements, size, i));
    add_up(digest, sum);
}

/* A warp takes a run of elements at a time, and no run crosses from one segment into the next. */
__global__ void summarise_elements(cc_summary_job job, uint64_t run, const char *elements, char *summaries)
{
    const cc_summary_plan &plan = job.plan;
    const uint64_t count = plan.bytes / job.type.size, runs = (count + run - 1) / run;
    const unsigned lane = threadIdx.x % warpSize;

    for (size_t task = first_element() / warpSize; task < runs * job.blocks; task += stride() / warpSize) {
        const char *block = elements + task / runs * plan.bytes;
        char *summary = summaries + task / runs * plan.summary_bytes;
        const uint64_t first = task % runs * run, end = first + run < count ? first + run : count;
        cc_element_share share = {};

        for (uint64_t i = first + lane; i < end; i += warpSize)
            cc_add_element_share(&job, i, cc_bits_at(block, job.type.size, i), &share);
        if (!first && lane < plan.samples)
            cc_set_bits_at(summary + cc_samples_offset(&plan), job.type.size, lane,
                           cc_bits_at(block, job.type.size, cc_sample_index(&plan, lane)));
        if (plan.digests)
            add_up<unsigned long long>(share.digest, reinterpret_cast<uint64_t *>(summary) +
                                                         first * job.type.size / plan.digest_span);
        if (!plan.checksums)
            continue;

        cc_checksum *checksum = reinterpret_cast<cc_checksum *>(summary + cc_checksums_offset(&plan)) +
                                first / plan.checksum_span;
        if (job.type.precision) {
            add_up(share.real, &checksum->sum.real);
            add_up(share.magnitude, &checksum->magnitude);
        } else {
            add_up<unsigned long long>(share.whole, &checksum->sum.whole);
        }
    }
}

__global__ void combine_elements(cc_arithmetic arithmetic, cc_plain_type type, const void *left,
                                 const void *right, void *out, size_t count)
{
    for (size_t i = first_element(); i < count; i += stride())
        cc_set_bits_at(out, type.size, i,
                       cc_combine_bits(arithmetic, &type, cc_bits_at(left, type.size, i),
                                       cc_bits_at(right, type.size, i)));
}

__device__ unsigned long long nanoseconds_now()
{
    unsigned long long now;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void pass_time(unsigned long long nanoseconds)
{
    for (const unsigned long long end = nanoseconds_now() + nanoseconds; nanoseconds_now() < end;)
        __nanosleep(1000);
}

/* A launch in chevrons leaves its outcome to cudaGetLastError, which would take and clear a watched program's
 * own. */
template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), unsigned blocks, unsigned block_threads,
                   cudaStream_t stream, Arguments... arguments)
{
    cudaLaunchConfig_t config = {};

    config.gridDim = dim3(blocks);
    config.blockDim = dim3(block_threads);
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

cudaError_t load()
{
    const void *const kernels[] = {
        reinterpret_cast<const void *>(draw_elements),    reinterpret_cast<const void *>(filter_elements),
        reinterpret_cast<const void *>(combine_elements), reinterpret_cast<const void *>(pass_time),
        reinterpret_cast<const void *>(digest_elements),  reinterpret_cast<const void *>(summarise_elements)};
    cudaFuncAttributes attributes;

    for (const void *kernel : kernels)
        if (const cudaError_t code = cudaFuncGetAttributes(&attributes, kernel); code != cudaSuccess)
            return code;
    return cudaSuccess;
}

cudaError_t draw(cudaStream_t stream, const cc_element_recipe *recipe, uint32_t first, uint32_t count,
                 void *out)
{
    return launch(draw_elements, blocks_for(count), threads, stream, *recipe, first, count, out);
}

cudaError_t filter(cudaStream_t stream, const cc_element_recipe *terms, int term_count, uint32_t first,
                   uint32_t count, const void *results, uint64_t place, cc_filter_result *filtered)
{
    return launch(filter_elements, blocks_for(count), threads, stream, terms, term_count, first, count,
                  results, place, filtered);
}

cudaError_t combine(cudaStream_t stream, cc_arithmetic arithmetic, const cc_plain_type *type,
                    const void *left, const void *right, void *out, size_t count)
{
    return launch(combine_elements, blocks_for(count), threads, stream, arithmetic, *type, left, right, out,
                  count);
}

cudaError_t delay(cudaStream_t stream, double seconds)
{
    return launch(pass_time, 1, 1, stream, static_cast<unsigned long long>(1e9 * seconds));
}

cudaError_t digest(cudaStream_t stream, const void *elements, int size, size_t count, uint64_t *sum)
{
    return launch(digest_elements, blocks_for(count), threads, stream, elements, size, count, sum);
}

cudaError_t summarise(cudaStream_t stream, const cc_summary_job *job, const void *elements, void *summaries)
{
    const cc_summary_plan &plan = job->plan;
    uint64_t run = CC_WEIGHTS;

    while ((plan.digests && run * job->type.size > plan.digest_span) ||
           (plan.checksums && run > plan.checksum_span))
        run /= 2;
    return launch(summarise_elements, blocks_for(plan.bytes / job->type.size * job->blocks), threads, stream,
                  *job, run, static_cast<const char *>(elements), static_cast<char *>(summaries));
}

} // namespace

const cc_launch_table *cc_device_kernels(void)
{
    static const cc_launch_table table = {load, draw, filter, combine, delay, digest, summarise};

    return &table;
}
