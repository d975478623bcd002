/* What this release of NCCL can do. */
#include "harness/backends/nccl/gpu.h"

#include "harness/backends/nccl/choice.h"
#include "harness/worker/loaded.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The first with nonblocking communicators, with fp8, and with NCCL_LAUNCH_ORDER_IMPLICIT. */
enum { OLDEST_VERSION = 21403, FP8_VERSION = 22403, IMPLICIT_ORDER_VERSION = 22602 };

static void find_extras(cc_gpu *gpu, json_t *library)
{
    cc_nccl_extras *e = &gpu->extras;
    const struct {
        const char *name;
        int since;
        void *slot;
    } extras[] = {{"ncclCommSplit", 21801, &e->split},
                  {"ncclCommShrink", 22703, &e->shrink},
                  {"ncclAlltoAll", 22803, &e->alltoall},
                  {"ncclGather", 22803, &e->gather},
                  {"ncclScatter", 22803, &e->scatter},
                  {"ncclCommGrow", 22902, &e->grow},
                  {"ncclCommGetUniqueId", 22902, &e->id_to_grow},
                  {"ncclCommRevoke", 22807, &e->revoke},
                  {"ncclMemAlloc", 21901, &e->mem_alloc},
                  {"ncclMemFree", 21901, &e->mem_free},
                  {"ncclCommRegister", 21901, &e->register_buffer},
                  {"ncclCommDeregister", 21901, &e->deregister_buffer},
                  {"ncclCommWindowRegister", 22703, &e->register_window},
                  {"ncclCommWindowDeregister", 22703, &e->deregister_window}};
    cc_text absent = {0};

    for (size_t i = 0; i < CC_COUNT_OF(extras); i++) {
        const void *found = gpu->version >= extras[i].since ? dlsym(RTLD_DEFAULT, extras[i].name) : NULL;

        memcpy(extras[i].slot, &found, sizeof found);
        if (!found)
            cc_text_add_item(&absent, ", ", "%s", extras[i].name);
    }
    if (absent.length)
        cc_json_set_text(library, CC_KEY_LACKS, absent.bytes);
    cc_text_free(&absent);
}

/* LL128 can corrupt data where NCCL would not choose it, as between ranks that share a device. */
static void list_algorithms(cc_capabilities *capabilities, bool shares_device)
{
    static const char *const protocols[] = {"", "_simple", "_ll", "_ll128"};
    const cc_set sums = CC_MEMBER(CC_ALLREDUCE),
                 halves = CC_MEMBER(CC_ALLGATHER) | CC_MEMBER(CC_REDUCE_SCATTER);
    const struct {
        const char *name;
        cc_set collectives;
        bool has_protocols;
    } algorithms[] = {{"ring", sums | halves | CC_MEMBER(CC_BCAST) | CC_MEMBER(CC_REDUCE), true},
                      {"tree", sums, true},
                      {"collnetchain", sums, false},
                      {"collnetdirect", sums | halves, false},
                      {"nvls", sums | halves, false},
                      {"nvlstree", sums, false},
                      {"pat", halves, false}};

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++) {
        for (size_t i = 0; i < CC_COUNT_OF(algorithms); i++) {
            const size_t variants = !(algorithms[i].collectives & CC_MEMBER(collective)) ? 0
                                    : algorithms[i].has_protocols ? CC_COUNT_OF(protocols) - shares_device
                                                                  : 1;

            for (size_t k = 0; k < variants; k++) {
                cc_algorithm *added = &capabilities->algorithms[capabilities->algorithm_count++];

                *added = (cc_algorithm){"", collective, capabilities->forms, false};
                snprintf(added->name, sizeof added->name, "%s%s", algorithms[i].name, protocols[k]);
            }
        }
    }
}

static void declare(cc_gpu *gpu)
{
    cc_capabilities *capabilities = &gpu->base.capabilities;
    const cc_nccl_extras *e = &gpu->extras;

    capabilities->collectives =
        CC_MEMBER(CC_ALLREDUCE) | CC_MEMBER(CC_REDUCE) | CC_MEMBER(CC_BCAST) | CC_MEMBER(CC_ALLGATHER) |
        CC_MEMBER(CC_REDUCE_SCATTER) | (e->alltoall ? CC_MEMBER(CC_ALLTOALL) : 0) |
        (e->gather ? CC_MEMBER(CC_GATHER) : 0) | (e->scatter ? CC_MEMBER(CC_SCATTER) : 0);
    for (size_t i = 0; i < cc_types.count; i++)
        if (cc_nccl_type(cc_type_at(i)) >= 0 &&
            (gpu->version >= FP8_VERSION || !cc_type_at(i)->format || cc_type_at(i)->size > 1))
            capabilities->types |= CC_MEMBER(i);
    for (size_t i = 0; i < cc_ops.count; i++)
        if ((cc_arithmetic_is_basic(cc_op_at(i)->arithmetic) ||
             cc_arithmetic_adds(cc_op_at(i)->arithmetic)) &&
            !cc_op_at(i)->user_defined)
            capabilities->ops |= CC_MEMBER(i);
    capabilities->forms = CC_MEMBER(CC_BLOCKING) | CC_MEMBER(CC_NONBLOCKING) | CC_MEMBER(CC_PERSISTENT);
    capabilities->datatypes = CC_MEMBER(0);
    capabilities->layouts = CC_MEMBER(CC_EVEN);
    capabilities->never_in_place = CC_MEMBER(CC_ALLTOALL);
    /* Making a communicator for each call would take seconds. */
    capabilities->idioms = (CC_PLAIN_IDIOMS & ~CC_MEMBER(CC_NEW_COMMS)) | CC_MEMBER(CC_MIXED_FORMS);
    capabilities->largest_span = 0x1p48;
    capabilities->matching_rules = CC_NCCL_RULES;
    capabilities->recoveries = CC_MEMBER(CC_RECOVER_SURVIVORS);
    capabilities->ranks_agree = capabilities->tagless = capabilities->can_force =
        capabilities->saturates_fp8 = capabilities->has_streams = capabilities->scatters_to_own_block = true;
    capabilities->has_blocking_comms = capabilities->takes_device_scalars = capabilities->connects_lazily =
        true;
    capabilities->shrinks_by_abort = e->shrink;
    capabilities->revokes = e->shrink && e->revoke;
    if (e->mem_alloc && e->mem_free)
        capabilities->registrations =
            (e->register_buffer && e->deregister_buffer ? CC_MEMBER(CC_REGISTERED) : 0) |
            (e->register_window && e->deregister_window ? CC_MEMBER(CC_IN_WINDOW) : 0);
}

static bool orders_its_own_launches(const cc_gpu *gpu)
{
    const char *asked = getenv("NCCL_LAUNCH_ORDER_IMPLICIT");

    return gpu->version >= IMPLICIT_ORDER_VERSION && asked && strcmp(asked, "1") == 0;
}

static void close_backend(cc_backend *backend)
{
    cc_gpu *gpu = (cc_gpu *)backend;

    if (gpu->workspace.host)
        backend->memory->close(backend, &gpu->workspace);
    cc_nccl_forcing_free(&gpu->users_settings);
    free(gpu);
}

static void describe(json_t *library)
{
    const bool stands_in = dlsym(RTLD_DEFAULT, "collcheck_stand_in");
    int version = 0, runtime = 0;

    ncclGetVersion(&version);
    cudaRuntimeGetVersion(&runtime);
    json_object_update_new(
        library,
        json_pack("{ss so so}", CC_KEY_NAME, stands_in ? "stand-in for NCCL" : "NCCL", CC_KEY_VERSION,
                  cc_json_format("%d.%d.%d", version / 10000, version / 100 % 100, version % 100),
                  CC_KEY_CUDA, cc_json_format("%d.%d", runtime / 1000, runtime % 1000 / 10)));
    if (stands_in)
        json_object_update_new(library, json_pack("{sb ss}", CC_KEY_STAND_IN, true, CC_KEY_IMITATES, "NCCL"));
    cc_describe_library_of(cc_nccl_interface.probe, library);
    if (version < OLDEST_VERSION)
        json_object_set_new(library, CC_KEY_REFUSAL,
                            cc_json_format("%s is older than NCCL 2.14.3, so its calls cannot be polled",
                                           cc_json_get_text(library, CC_KEY_PATH)));
}

static cc_status identify(cc_gpu *gpu, json_t *library, cc_error *err)
{
    describe(library);
    if (json_object_get(library, CC_KEY_REFUSAL))
        return cc_fail(err, CC_ERR_SYSTEM, "%s", cc_json_get_text(library, CC_KEY_REFUSAL));
    find_extras(gpu, library);
    cc_nccl_observe_choices(gpu->version, library);
    return CC_OK;
}

static cc_status open_backend(const json_t *setup, cc_backend **backend, json_t *library, cc_error *err)
{
    static cc_device_ops device;
    cc_gpu *gpu = cc_alloc(1, sizeof *gpu);

    /* It would override the communicators' configuration. */
    unsetenv("NCCL_COMM_BLOCKING");
    cc_gpu_offer_comms(&gpu->base, &device);
    cc_gpu_offer_calls(&gpu->base, &device);
    cc_gpu_offer_memory(&gpu->base, &device);
    gpu->base.device = &device;
    gpu->kernels = cc_device_kernels();
    ncclGetVersion(&gpu->version);
    gpu->orders_launches = !orders_its_own_launches(gpu);
    gpu->users_settings = cc_nccl_read_forcing();
    *backend = &gpu->base;

    cc_status status = cc_gpu_choose_device(gpu, setup, library, err);
    if (status == CC_OK)
        status = identify(gpu, library, err);
    if (status != CC_OK)
        return status;
    declare(gpu);
    list_algorithms(&gpu->base.capabilities, json_is_true(json_object_get(setup, CC_KEY_SHARE_DEVICE)));
    cc_gpu_note(gpu, cudaStreamCreateWithFlags(&gpu->transfers, cudaStreamNonBlocking));
    cc_gpu_note(gpu, cudaEventCreateWithFlags(&gpu->uploaded, cudaEventDisableTiming));
    cc_gpu_note(gpu, cudaEventCreateWithFlags(&gpu->ordered, cudaEventDisableTiming));
    return gpu->failure == cudaSuccess
               ? CC_OK
               : cc_fail(err, CC_ERR_SYSTEM, "CUDA reports: %s", cudaGetErrorString(gpu->failure));
}

const cc_backend_class cc_nccl_backend = {.describe = describe, .open = open_backend, .close = close_backend};
