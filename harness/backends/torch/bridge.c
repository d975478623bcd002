/* The backend for torch.distributed. Python owns the process and loads this as a shared library, so the build
 * needs neither libtorch nor libpython. Each hook passes its arguments on; the verdicts stay in C. */
#include "harness/backends/launcher_env.h"
#include "harness/backends/torch/groups.h"
#include "harness/backends/torch/python.h"
#include "harness/worker/current_function.h"
#include "harness/worker/evidence.h"
#include "harness/worker/serve/serve.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <stdlib.h>

typedef struct {
    cc_backend base;
    char *subject; /* as the results name the user's function or hook; or NULL */
} torch_backend;

struct cc_request {
    json_int_t number;
    int rank;
    char function[CC_FUNCTION_NAME_SIZE];
};

struct cc_traffic {
    json_int_t number;
};

static json_int_t as_number(const void *address)
{
    return (json_int_t)(uintptr_t)address;
}

/* Memory. The library gets tensors that PyTorch has allocated, on whatever device. */

static cc_status buffer_open(cc_backend *backend, cc_buffer *buffer, size_t bytes, cc_error *err)
{
    json_int_t address = 0;
    cc_status status = cc_host_memory.open(backend, buffer, bytes, err);

    if (status != CC_OK)
        return status;
    status = cc_ask_python_for("allocate", json_pack("[II]", as_number(buffer->host), (json_int_t)bytes),
                               &address, err);
    buffer->device =
        (unsigned char *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): Python's pointer
    if (status == CC_OK)
        return CC_OK;
    cc_host_memory.close(backend, buffer);
    *buffer = (cc_buffer){0};
    return CC_ERR_SYSTEM;
}

static void buffer_close(cc_backend *backend, cc_buffer *buffer)
{
    cc_tell_python("free", json_pack("[I]", as_number(buffer->device)));
    cc_host_memory.close(backend, buffer);
}

static cc_status upload(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    (void)backend;
    return cc_ask_python("upload", json_pack("[II]", as_number(buffer->device), (json_int_t)bytes), NULL,
                         err);
}

static cc_status download(cc_backend *backend, const cc_buffer *buffer, size_t bytes, cc_error *err)
{
    (void)backend;
    return cc_ask_python("download", json_pack("[II]", as_number(buffer->device), (json_int_t)bytes), NULL,
                         err);
}

/* Calls */

/* A new array: where the side starts, and the count of each block. They follow each other. */
static json_t *describe_side(const cc_side *side, const void *buffer)
{
    json_t *counts = json_array();

    for (int i = 0; i < side->block_count; i++)
        json_array_append_new(counts, json_integer((json_int_t)side->blocks[i].count));
    return json_pack("[Io]", as_number(buffer) + (side->block_count ? side->blocks->offset : 0), counts);
}

static cc_status prepare(cc_backend *backend, const cc_comm *comm, const cc_call *call, void *send,
                         void *receive, cc_request **prepared, cc_error *err)
{
    const bool sends_from_receive = call->in_place && cc_contract_of(call->collective)->sends.who != CC_ROOT;
    json_t *answer = NULL;

    (void)backend;

    const cc_status status = cc_ask_python(
        "prepare",
        json_pack("[I s s s? s i b b I o o]", cc_group_of(comm), cc_contract_of(call->collective)->label.name,
                  call->type->label.name, call->op ? call->op->label.name : NULL,
                  cc_table_label(&cc_idioms, (size_t)call->idiom)->name, call->root, call->in_place,
                  call->form != CC_BLOCKING, (json_int_t)call->row_length,
                  describe_side(&call->send, sends_from_receive ? receive : send),
                  describe_side(&call->receive, receive)),
        &answer, err);
    if (status == CC_OK) {
        *prepared = cc_alloc(1, sizeof **prepared);
        **prepared = (cc_request){json_integer_value(json_array_get(answer, 0)), call->rank, ""};
        snprintf((*prepared)->function, sizeof(*prepared)->function, "%s", cc_json_text_at(answer, 1));
    }
    json_decref(answer);
    return status;
}

static cc_status post(cc_backend *backend, cc_request *request, cc_error *err)
{
    const char *subject = ((torch_backend *)backend)->subject;

    if (subject)
        cc_evidence_count(CC_FACT_ENTERED, subject);
    cc_enter_function(request->function);
    return cc_ask_python("post", json_pack("[I]", request->number), NULL, err);
}

/* Python makes the views, so only it can see what lies between their elements. */
static cc_status wait_for(cc_backend *backend, cc_request *request, cc_error *err)
{
    json_int_t spoiled = 0;

    cc_enter_function(request->function);

    const cc_status status = cc_ask_python_for("wait", json_pack("[I]", request->number), &spoiled, err);
    if (spoiled)
        backend->control->report(
            backend->control,
            cc_finding_new(CC_KIND_GAP_WRITTEN, request->rank,
                           "rank %d: the call changed %lld element%s of the tensor that its view leaves out",
                           request->rank, spoiled, cc_plural((unsigned long long)spoiled)));
    return status;
}

static cc_status test(cc_backend *backend, cc_request *request, bool *complete, cc_error *err)
{
    json_int_t is_complete = 0;

    cc_enter_function(request->function);

    const cc_status status =
        cc_ask_python_for("is_complete", json_pack("[I]", request->number), &is_complete, err);
    *complete = is_complete;
    return is_complete ? wait_for(backend, request, err) : status;
}

static void release(cc_backend *backend, cc_request *request, cc_request_facts *seen)
{
    seen->executor = ((torch_backend *)backend)->subject ? "python" : NULL;
    cc_tell_python("release", json_pack("[I]", request->number));
    free(request);
}

/* Messages */

static cc_status traffic_start(cc_backend *backend, const cc_comm *comm, const cc_transfer *transfers,
                               int count, cc_traffic **traffic, cc_error *err)
{
    json_t *all = json_array();
    json_int_t number = 0;

    (void)backend;
    for (const cc_transfer *t = transfers; t < transfers + count; t++)
        json_array_append_new(
            all, json_pack("[biiII]", t->sends, t->peer, t->tag, as_number(t->data), (json_int_t)t->bytes));

    const cc_status status =
        cc_ask_python_for("start_traffic", json_pack("[Io]", cc_group_of(comm), all), &number, err);
    if (status == CC_OK)
        *traffic = memcpy(cc_alloc(1, sizeof **traffic), &(cc_traffic){number}, sizeof **traffic);
    return status;
}

static cc_status traffic_test(cc_backend *backend, cc_traffic *traffic, bool *complete, cc_error *err)
{
    json_int_t is_complete = 0;
    const cc_status status =
        cc_ask_python_for("test_traffic", json_pack("[I]", traffic->number), &is_complete, err);

    (void)backend;
    *complete = is_complete;
    if (is_complete || status != CC_OK)
        free(traffic);
    return status;
}

/* The backend */

static const cc_memory_ops memory_ops = {buffer_open, buffer_close, upload, download};
static const cc_collective_ops collective_ops = {
    .prepare = prepare, .post = post, .test = test, .wait = wait_for, .release = release};
static const cc_p2p_ops p2p_ops = {traffic_start, traffic_test};

/* Python names those in which its library differs from these. */
static cc_status read_capabilities(json_t *declared, cc_capabilities *capabilities, cc_error *err)
{
    json_t *all = cc_write_capabilities(&(cc_capabilities){.datatypes = CC_MEMBER(0),
                                                           .largest_span = (double)CC_LARGEST_COUNT,
                                                           .ranks_agree = true,
                                                           .has_tensors = true,
                                                           .scatters_to_own_block = true,
                                                           .matching_rules = CC_NCCL_RULES});

    json_object_update(all, declared);

    const cc_status status = cc_read_capabilities(all, capabilities, err);
    json_decref(all);
    return status;
}

static cc_status open_backend(const json_t *setup, cc_backend **backend, json_t *library, cc_error *err)
{
    const cc_launched_place place = cc_place_from_launcher();
    torch_backend *torch = cc_alloc(1, sizeof *torch);
    json_t *answer = NULL;
    cc_status status = cc_ask_python(
        "open", json_pack("[Oiii]", setup, place.process, place.processes, place.on_host), &answer, err);

    *backend = &torch->base;
    torch->base =
        (cc_backend){.comm = &cc_torch_groups,
                     .memory = &memory_ops,
                     .collective = &collective_ops,
                     .p2p = json_is_true(json_object_get(answer, CC_KEY_MESSAGES)) ? &p2p_ops : NULL,
                     .process = place.process,
                     .processes = place.processes};
    json_object_update(library, json_object_get(answer, CC_KEY_LIBRARY));
    if (json_object_get(library, CC_KEY_LAYER))
        torch->subject = cc_subject_name(json_object_get(library, CC_KEY_LAYER));
    if (status == CC_OK)
        status =
            read_capabilities(json_object_get(answer, CC_KEY_CAPABILITIES), &torch->base.capabilities, err);
    json_decref(answer);
    return status == CC_ERR_LIBRARY ? CC_ERR_SYSTEM : status;
}

static void close_backend(cc_backend *backend)
{
    cc_enter_function("destroy_process_group");
    cc_tell_python("close", NULL);
    cc_leave_function(0);
    free(((torch_backend *)backend)->subject);
    free(backend);
}

/* What worker.py calls. It returns an exit status. */
int collcheck_serve(const char *address, cc_python_callback *callback);
int collcheck_serve(const char *address, cc_python_callback *callback)
{
    static const cc_backend_class torch = {.open = open_backend, .close = close_backend};

    cc_set_python_callback(callback);
    return cc_worker_serve(address, &torch);
}
