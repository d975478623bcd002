#include "harness/watch/nccl/device.h"

#include "harness/backends/nccl/kernels.h"
#include "support/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_DEVICES = 64,
    SUMS = 1 << 15,
    STAGE_BYTES = 1 << 20,
    SUMMARY_SLOTS = 16,
    SUMMARY_BYTES = 1 << 18
};

/* Page-locked, since a copy to other memory would wait for the stream. */
typedef struct {
    uint64_t sums[SUMS];
    char stage[STAGE_BYTES];
} landing;

/* A stream's order keeps one summary from the next, so one thread's calls on one stream can share a slot. */
typedef struct {
    void *stream;
    pthread_t thread;
    _Atomic int users;
} summary_slot;

typedef struct {
    uint64_t *sums; /* on the device */
    landing *host;
    _Atomic bool busy[SUMS];
    _Atomic unsigned next;
    char *summaries, *host_summaries; /* SUMMARY_BYTES for each slot; or NULL */
    summary_slot slots[SUMMARY_SLOTS];
} workspace;

typedef struct {
    cc_bytes_receiver *receive;
    void *context;
    const void *bytes;
    size_t length;
    _Atomic bool *busy;
    _Atomic int *users;
} delivery;

static _Atomic(workspace *) workspaces[MOST_DEVICES];
static _Atomic bool lacked_memory;

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);

    if (!memory)
        lacked_memory = true;
    return memory;
}

static bool has_lacked_memory(void)
{
    return lacked_memory;
}

/* Returns the device to go back to. */
static int switch_to(int device)
{
    int before = device;

    cudaGetDevice(&before);
    if (before != device)
        cudaSetDevice(device);
    return before;
}

/* Any thread may be capturing a graph, and there is no asking. Unless this one is relaxed, allocating would
 * end that capture. */
static void prepare(int device, bool summarises)
{
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;

    if (device == CC_CURRENT_DEVICE)
        cudaGetDevice(&device);
    if (device < 0 || device >= MOST_DEVICES || workspaces[device])
        return;
    cudaThreadExchangeStreamCaptureMode(&mode);

    workspace *w = allocate(sizeof *w);
    const int before = switch_to(device);
    if (w && cc_device_kernels()->load() == cudaSuccess &&
        cudaMalloc((void **)&w->sums, SUMS * sizeof *w->sums) == cudaSuccess &&
        cudaMallocHost((void **)&w->host, sizeof *w->host) == cudaSuccess &&
        (!summarises ||
         (cudaMalloc((void **)&w->summaries, (size_t)SUMMARY_SLOTS * SUMMARY_BYTES) == cudaSuccess &&
          cudaMallocHost((void **)&w->host_summaries, (size_t)SUMMARY_SLOTS * SUMMARY_BYTES) == cudaSuccess)))
        workspaces[device] = w;
    else
        free(w);
    switch_to(before);
    cudaThreadExchangeStreamCaptureMode(&mode);
}

/* NULL also while a graph is captured: its replays are not seen. */
static workspace *workspace_for(const cc_device_buffer *buffer)
{
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;

    cudaStreamIsCapturing(buffer->stream, &capture);
    return capture == cudaStreamCaptureStatusNone && buffer->device < MOST_DEVICES
               ? workspaces[buffer->device]
               : NULL;
}

static void deliver(void *context)
{
    delivery *d = context;

    d->receive(d->context, d->bytes, d->length);
    if (d->busy)
        *d->busy = false;
    if (d->users)
        --*d->users;
    free(d);
}

static bool fetch(cudaStream_t stream, const void *from, void *to, delivery what)
{
    delivery *d = allocate(sizeof *d);

    if (!d)
        return false;
    *d = what;
    d->bytes = to;
    if (cudaMemcpyAsync(to, from, d->length, cudaMemcpyDeviceToHost, stream) == cudaSuccess &&
        cudaLaunchHostFunc(stream, deliver, d) == cudaSuccess)
        return true;
    free(d);
    return false;
}

static bool queue_digest(workspace *w, const cc_device_buffer *buffer, cc_bytes_receiver *receive,
                         void *context)
{
    const unsigned i = w->next++ % SUMS;

    if (atomic_exchange(&w->busy[i], true))
        return false;
    if (cudaMemsetAsync(&w->sums[i], 0, sizeof *w->sums, buffer->stream) == cudaSuccess &&
        (!buffer->count || cc_device_kernels()->digest(buffer->stream, buffer->data, (int)buffer->type->size,
                                                       buffer->count, &w->sums[i]) == cudaSuccess) &&
        fetch(buffer->stream, &w->sums[i], &w->host->sums[i],
              (delivery){receive, context, NULL, sizeof *w->sums, &w->busy[i], NULL}))
        return true;
    w->busy[i] = false;
    return false;
}

static bool digest(const cc_device_buffer *buffer, cc_bytes_receiver *receive, void *context)
{
    const int before = switch_to(buffer->device);
    workspace *w = workspace_for(buffer);
    const bool queued = w && queue_digest(w, buffer, receive, context);

    switch_to(before);
    return queued;
}

static bool copy(const cc_device_buffer *buffer, cc_bytes_receiver *receive, void *context)
{
    const int before = switch_to(buffer->device);
    const size_t bytes = buffer->count * buffer->type->size;
    workspace *w = workspace_for(buffer);
    size_t done = 0;

    while (w && done < bytes &&
           fetch(buffer->stream, (const char *)buffer->data + done, w->host->stage,
                 (delivery){receive, context, NULL, cc_min_size(bytes - done, STAGE_BYTES), NULL, NULL}))
        done += STAGE_BYTES;
    switch_to(before);
    return done;
}

/* NULL if all are in use. */
static summary_slot *take_slot(workspace *w, void *stream)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    summary_slot *found = NULL;

    pthread_mutex_lock(&lock);
    for (summary_slot *slot = w->slots; slot < w->slots + SUMMARY_SLOTS; slot++)
        if (slot->users ? slot->stream == stream && pthread_equal(slot->thread, pthread_self()) : !found)
            found = slot;
    if (found) {
        found->stream = stream;
        found->thread = pthread_self();
        found->users++;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static bool summarise(const cc_device_buffer *buffer, const cc_summary_job *job, cc_bytes_receiver *receive,
                      void *context)
{
    const int before = switch_to(buffer->device);
    const size_t bytes = (size_t)job->blocks * job->plan.summary_bytes;
    workspace *w = workspace_for(buffer);
    summary_slot *slot = w && w->summaries && bytes <= SUMMARY_BYTES ? take_slot(w, buffer->stream) : NULL;
    const ptrdiff_t offset = slot ? (slot - w->slots) * SUMMARY_BYTES : 0;
    const bool queued =
        slot && cudaMemsetAsync(w->summaries + offset, 0, bytes, buffer->stream) == cudaSuccess &&
        cc_device_kernels()->summarise(buffer->stream, job, buffer->data, w->summaries + offset) ==
            cudaSuccess &&
        fetch(buffer->stream, w->summaries + offset, w->host_summaries + offset,
              (delivery){receive, context, NULL, bytes, NULL, &slot->users});

    if (slot && !queued)
        slot->users--;
    switch_to(before);
    return queued;
}

__attribute__((visibility("default")))
const cc_device_functions cc_device_access = {prepare, digest, copy, summarise, has_lacked_memory};
