/* A preload in front of the stand-in, which spoils its launch table as $FAULTY_KERNEL says. With a kernel's
 * name, that kernel stops one element short. */
#include "harness/backends/nccl/kernels.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const cc_launch_table *sound;

static bool fault_is(const char *name)
{
    const char *planted = getenv("FAULTY_KERNEL");

    return planted && strcmp(planted, name) == 0;
}

static cudaError_t draw(cudaStream_t stream, const cc_element_recipe *recipe, uint32_t first, uint32_t count,
                        void *out)
{
    while (fault_is("hang")) {
        signal(SIGTERM, SIG_IGN);
        pause();
    }
    return sound->draw(stream, recipe, first, count - fault_is("draw") + fault_is("overrun"), out);
}

static cudaError_t filter(cudaStream_t stream, const cc_element_recipe *terms, int term_count, uint32_t first,
                          uint32_t count, const void *results, uint64_t place, cc_filter_result *filtered)
{
    return sound->filter(stream, terms, term_count, first, count - fault_is("filter"), results, place,
                         filtered);
}

static cudaError_t combine(cudaStream_t stream, cc_arithmetic arithmetic, const cc_plain_type *type,
                           const void *left, const void *right, void *out, size_t count)
{
    return sound->combine(stream, arithmetic, type, left, right, out, count - fault_is("combine"));
}

static cudaError_t delay(cudaStream_t stream, double seconds)
{
    return sound->delay(stream, fault_is("delay") ? 0 : seconds);
}

static cudaError_t digest(cudaStream_t stream, const void *elements, int size, size_t count, uint64_t *sum)
{
    return sound->digest(stream, elements, size, count - fault_is("digest"), sum);
}

static cudaError_t summarise(cudaStream_t stream, const cc_summary_job *job, const void *elements,
                             void *summaries)
{
    cc_summary_job shorter = *job;

    shorter.plan.bytes -= (uint64_t)(fault_is("summarise") * job->type.size);
    return sound->summarise(stream, &shorter, elements, summaries);
}

const cc_launch_table *cc_device_kernels(void)
{
    static cc_launch_table table;
    const cc_launch_table *(*next)(void);

    *(void **)&next = dlsym(RTLD_NEXT, "cc_device_kernels");
    sound = next();
    table = (cc_launch_table){sound->load, draw, filter, combine, delay, digest, summarise};
    return &table;
}
