/* harness/backends/nccl/kernels.h - the one table through which kernels are launched.
 *
 * It lies in a library of its own, so that tests can put host code in its place. Local. */
#ifndef CC_HARNESS_BACKENDS_NCCL_KERNELS_H
#define CC_HARNESS_BACKENDS_NCCL_KERNELS_H

#include "oracles/checksum/plan.h"
#include "oracles/fast/elementwise.h"

#include <cuda_runtime_api.h>

/* Pointers are to device memory, but for `recipe` and `type`. */
typedef struct {
    /* A kernel that is first loaded while NCCL's is waiting for a peer can deadlock, so all are loaded early.
     */
    cudaError_t (*load)(void);

    cudaError_t (*draw)(cudaStream_t stream, const cc_element_recipe *recipe, uint32_t first, uint32_t count,
                        void *out);

    /* Adds to `filtered`, which must start zeroed. */
    cudaError_t (*filter)(cudaStream_t stream, const cc_element_recipe *terms, int term_count, uint32_t first,
                          uint32_t count, const void *results, uint64_t place, cc_filter_result *filtered);
    cudaError_t (*combine)(cudaStream_t stream, cc_arithmetic arithmetic, const cc_plain_type *type,
                           const void *left, const void *right, void *out, size_t count);
    cudaError_t (*delay)(cudaStream_t stream, double seconds);

    /* Adds to `*sum`. */
    cudaError_t (*digest)(cudaStream_t stream, const void *elements, int size, size_t count, uint64_t *sum);

    /* Writes the blocks' summaries one after another, to memory that starts zeroed. */
    cudaError_t (*summarise)(cudaStream_t stream, const cc_summary_job *job, const void *elements,
                             void *summaries);
} cc_launch_table;

#ifdef __cplusplus
extern "C"
#endif
    const cc_launch_table *
    cc_device_kernels(void);

#endif
