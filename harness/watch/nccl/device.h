/* harness/watch/nccl/device.h - looking at a buffer in its stream's order, without waiting. Local.
 *
 * It is a module of its own, so that CUDA's runtime is loaded only for digests, a capture or --verify. */
#ifndef CC_HARNESS_WATCH_NCCL_DEVICE_H
#define CC_HARNESS_WATCH_NCCL_DEVICE_H

#include "oracles/checksum/plan.h"

enum { CC_CURRENT_DEVICE = -1 };

typedef struct {
    int device;
    void *stream;
    const void *data;
    const cc_type *type;
    size_t count;
} cc_device_buffer;

/* Called on a thread of CUDA's. */
typedef void cc_bytes_receiver(void *context, const void *bytes, size_t length);

/* What the module exports, as `cc_device_access`. `digest`, `copy` and `summarise` return whether `receive`
 * will be called: once with a uint64_t, with each part of the elements, or once with the blocks' summaries.
 */
typedef struct {
    void (*prepare)(int device,
                    bool summarises); /* the only one that allocates; it takes CC_CURRENT_DEVICE */
    bool (*digest)(const cc_device_buffer *buffer, cc_bytes_receiver *receive, void *context);
    bool (*copy)(const cc_device_buffer *buffer, cc_bytes_receiver *receive, void *context);
    bool (*summarise)(const cc_device_buffer *buffer, const cc_summary_job *job, cc_bytes_receiver *receive,
                      void *context);

    /* Has one of those failed for want of the host's memory? They return as usual then, so that the program
     * gets its device and its capture mode back. */
    bool (*has_lacked_memory)(void);
} cc_device_functions;

#endif
