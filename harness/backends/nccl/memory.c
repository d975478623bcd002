/* Buffers, and the work on them that is not NCCL's. */
#include "harness/backends/nccl/gpu.h"

#include "oracles/inputs/inputs.h"

static cc_status finish(cc_gpu *gpu, cc_gpu_comm *comm, cudaStream_t stream, cc_error *err)
{
    cc_gpu_note(gpu, cudaEventRecord(gpu->ordered, stream));
    return cc_gpu_await(gpu, comm, gpu->ordered, err);
}

/* The host's side is not pinned, so its pages cost nothing until they are used. */
static cc_status buffer_open(cc_backend *backend, cc_buffer *buffer, size_t bytes, cc_error *err)
{
    const cc_status status = cc_host_memory.open(backend, buffer, bytes, err);
    void *device = NULL;
    const cudaError_t code = status == CC_OK ? cudaMalloc(&device, bytes + 1) : cudaSuccess;

    buffer->device = device;
    if (code == cudaSuccess)
        return status;
    cc_host_memory.close(backend, buffer);
    *buffer = (cc_buffer){0};
    return cc_fail(err, CC_ERR_SYSTEM, "process %d cannot have %zu bytes on its device (%s); lower --count",
                   backend->process, bytes, cudaGetErrorString(code));
}

static cc_status buffer_open_registered(cc_backend *backend, const cc_comm *comm, cc_registration how,
                                        cc_buffer *buffer, size_t bytes, cc_error *err)
{
    cc_status status = cc_host_memory.open(backend, buffer, bytes, err);

    if (status != CC_OK)
        return status;
    status = cc_gpu_open_registered((cc_gpu *)backend, comm->handle, how, buffer, err);
    if (status != CC_OK) {
        cc_host_memory.close(backend, buffer);
        *buffer = (cc_buffer){0};
    }
    return status;
}

static void buffer_close(cc_backend *backend, cc_buffer *buffer)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_error ignored;

    finish(gpu, NULL, gpu->transfers, &ignored);
    if (buffer->registered)
        cc_gpu_close_registered(gpu, buffer);
    else
        cc_gpu_note(gpu, cudaFree(buffer->device));
    cc_host_memory.close(backend, buffer);
}

static cc_status upload(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    cc_gpu *gpu = (cc_gpu *)backend;

    (void)err;
    gpu->uploads++;
    cc_gpu_note(gpu,
                cudaMemcpyAsync(buffer->device, buffer->host, bytes, cudaMemcpyHostToDevice, gpu->transfers));
    return CC_OK;
}

static cc_status download(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    cc_gpu *gpu = (cc_gpu *)backend;

    cc_gpu_note(gpu,
                cudaMemcpyAsync(buffer->host, buffer->device, bytes, cudaMemcpyDeviceToHost, gpu->transfers));
    return finish(gpu, NULL, gpu->transfers, err);
}

static void copy(cc_backend *backend, const cc_comm *comm, bool on_side, void *to, const void *from,
                 size_t bytes)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_gpu_comm *own = comm->handle;
    cudaStream_t stream = cc_gpu_stream(gpu, own);

    cc_gpu_note(gpu,
                cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, on_side ? own->side : stream));
}

static void combine(cc_backend *backend, const cc_comm *comm, cc_arithmetic arithmetic, const cc_type *type,
                    const void *left, const void *right, void *out, size_t count)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    const cc_plain_type plain = cc_plain_type_of(type);

    cc_gpu_note(gpu, gpu->kernels->combine(cc_gpu_stream(gpu, comm->handle), arithmetic, &plain, left, right,
                                           out, count));
}

static void delay(cc_backend *backend, const cc_comm *comm, double seconds)
{
    cc_gpu *gpu = (cc_gpu *)backend;

    cc_gpu_note(gpu, gpu->kernels->delay(cc_gpu_stream(gpu, comm->handle), seconds));
}

static void order_side(cc_backend *backend, const cc_comm *comm)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_gpu_comm *own = comm->handle;

    cc_gpu_note(gpu, cudaEventRecord(gpu->ordered, own->stream));
    cc_gpu_note(gpu, cudaStreamWaitEvent(own->side, gpu->ordered, 0));
}

static cc_status finish_side(cc_backend *backend, const cc_comm *comm, cc_error *err)
{
    cc_gpu_comm *own = comm->handle;

    return finish((cc_gpu *)backend, own, own->side, err);
}

static void set(cc_backend *backend, void *to, unsigned char byte, size_t bytes)
{
    cc_gpu *gpu = (cc_gpu *)backend;

    gpu->uploads++;
    cc_gpu_note(gpu, cudaMemsetAsync(to, byte, bytes, gpu->transfers));
}

static void draw(cc_backend *backend, const cc_element_recipe *recipe, uint32_t first, uint32_t count,
                 void *to)
{
    cc_gpu *gpu = (cc_gpu *)backend;

    gpu->uploads++;
    cc_gpu_note(gpu, gpu->kernels->draw(gpu->transfers, recipe, first, count, to));
}

/* The workspace holds the filter's result, and then the terms. */
static cc_status filter(cc_backend *backend, const cc_element_recipe *terms, int term_count, uint32_t first,
                        uint32_t count, const void *results, uint64_t place, cc_filter_result *filtered,
                        cc_error *err)
{
    cc_gpu *gpu = (cc_gpu *)backend;
    cc_buffer *space = &gpu->workspace;
    cc_status status =
        space->host
            ? CC_OK
            : buffer_open(backend, space, sizeof *filtered + (size_t)backend->processes * sizeof *terms, err);

    if (status != CC_OK)
        return status;
    memset(space->host, 0, sizeof *filtered);
    memcpy(space->host + sizeof *filtered, terms, (size_t)term_count * sizeof *terms);
    upload(backend, space, space->bytes, err);
    cc_gpu_note(gpu, gpu->kernels->filter(gpu->transfers, (const void *)(space->device + sizeof *filtered),
                                          term_count, first, count, results, place, (void *)space->device));
    status = download(backend, space, sizeof *filtered, err);
    memcpy(filtered, space->host, sizeof *filtered);
    return status;
}

void cc_gpu_offer_memory(cc_backend *backend, cc_device_ops *device)
{
    static const cc_memory_ops ops = {
        .open = buffer_open, .close = buffer_close, .upload = upload, .download = download};

    backend->memory = &ops;
    device->buffer_open_registered = buffer_open_registered;
    device->copy = copy;
    device->combine = combine;
    device->delay = delay;
    device->order_side = order_side;
    device->finish_side = finish_side;
    device->set = set;
    device->draw = draw;
    device->filter = filter;
}
