/* The statements of a reproducer for NCCL. It needs no launcher: it forks a process for each rank, on one
 * host. */
#include "harness/standalone/cells.h"
#include "harness/standalone/elements.h"
#include "harness/standalone/interface.h"
#include "support/memory.h"

#include <ctype.h>

// clang-format off
static const char check[] =
    "\n/* NCCL and CUDA both have 0 for success. */\n"
    "#define CHECK(call) check(rank, call, #call)\n"
    "static void check(int rank, int code, const char *call)\n"
    "{\n"
    "if (!code)\n"
    "return;\n"
    "printf(\"%s\\n\", rank, code, call);\n"
    "exit(1);\n"
    "}";

static const char settle[] =
    "static int @(ncclResult_t code, ncclComm_t *comm)\n"
    "{\n"
    "while (code == ncclInProgress)\n"
    "ncclCommGetAsyncError(*comm, &code);\n"
    "return code;\n"
    "}";

static const char finish[] =
    "static int @(ncclComm_t comm, cudaStream_t stream)\n"
    "{\n"
    "ncclResult_t error = ncclSuccess;\n"
    "\n"
    "for (int is_done = 0; !is_done && !error; ncclCommGetAsyncError(comm, &error))\n"
    "is_done = cudaStreamQuery(stream) != cudaErrorNotReady;\n"
    "return error ? (int)error : (int)cudaStreamQuery(stream);\n"
    "}";

static const char forking[] =
    "int rank = 0, wrong = 0, ends[2], status = 0;\n"
    "ncclUniqueId id;\n"
    "ncclComm_t world;\n"
    "cudaStream_t stream;\n"
    "\n"
    "CHECK(pipe(ends));\n"
    "while (rank + 1 < RANKS && fork() == 0)\n"
    "rank++;\n"
    "alarm(60);\n"
    "CHECK(rank == 0 ? (int)ncclGetUniqueId(&id) : read(ends[0], &id, sizeof id) < 0);\n"
    "for (int other = 1; rank == 0 && other < RANKS; other++)\n"
    "CHECK(write(ends[1], &id, sizeof id) < 0);";
// clang-format on

/* A case's communicator is nonblocking, unless it says otherwise. Few failures depend on that. */
static bool is_polled(const cc_outline *outline)
{
    return outline->closeness & CC_WITH_DETAILS && !cc_last_step(outline)->c.usage.blocking_comm;
}

static const char *checked(cc_source *source, const cc_outline *outline, const char *call, const char *comm)
{
    if (!is_polled(outline))
        return cc_code(source, "CHECK(%s);", call);
    return cc_code(source, "CHECK(%s(%s, &%s));", cc_define_function(source, "settle", settle), call, comm);
}

/* A case's ranks are numbered as its communicator has them, and its processes take the devices in turn. */
static const char *device_of(cc_source *source, const cc_outline *outline)
{
    const cc_numbers named = outline->job->devices;
    const int count = outline->job->capabilities->device_count;
    const cc_cells devices = cc_cells_new(source, 1);

    for (int rank = 0; rank < outline->ranks; rank++) {
        const int process = cc_process_of_rank(outline, rank);

        cc_set_number(devices, rank, 0,
                      named.count ? (long long)named.at[(size_t)process % named.count]
                                  : process % (count ? count : 1));
    }
    return cc_expression_of(devices, "int", "devices");
}

static const char *start(cc_source *source, const cc_outline *outline, bool has_threads)
{
    static const char *const headers[] = {"cuda_runtime_api.h", "nccl.h", "stdlib.h", "sys/wait.h"};

    (void)has_threads;
    for (size_t i = 0; i < CC_COUNT_OF(headers); i++)
        cc_include(source, headers[i]);
    cc_put(source, CC_SECTION_FUNCTIONS, check,
           outline->kind == CC_KIND_ERROR ? CC_FAILURE_MARK "%d: " CC_ERROR_MARK "%d: %s"
                                          : "rank %d: code %d from %s");
    cc_put(source, CC_SECTION_START, "%s\nCHECK(cudaSetDevice(%s));", forking, device_of(source, outline));
    cc_put(source, CC_SECTION_START, "CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));");
    if (is_polled(outline))
        cc_put(source, CC_SECTION_START,
               "ncclConfig_t config = NCCL_CONFIG_INITIALIZER;\nconfig.blocking = 0;");
    cc_put(source, CC_SECTION_START, "%s",
           checked(source, outline,
                   is_polled(outline) ? "ncclCommInitRankConfig(&world, RANKS, id, rank, &config)"
                                      : "ncclCommInitRank(&world, RANKS, id, rank)",
                   "world"));
    return "ncclCommDestroy(world);\nwait(&status); /* for the next rank */\nreturn wrong || status;";
}

static const char *function_of(cc_source *source, const cc_pattern *p)
{
    static const char *const names[CC_COLLECTIVE_COUNT] = {
        [CC_ALLREDUCE] = "AllReduce", [CC_REDUCE] = "Reduce",       [CC_REDUCE_SCATTER] = "ReduceScatter",
        [CC_BCAST] = "Broadcast",     [CC_ALLGATHER] = "AllGather", [CC_ALLTOALL] = "AlltoAll",
        [CC_GATHER] = "Gather",       [CC_SCATTER] = "Scatter"};

    return cc_code(source, "nccl%s", names[p->collective] ? names[p->collective] : "");
}

/* The child of a nonblocking communicator appears only once its parent's work is under way. */
static const char *comm_of(const cc_program_call *call)
{
    cc_source *source = call->source;
    const cc_cells colours = cc_cells_new(source, 1), keys = cc_cells_new(source, 1);
    bool is_world = true;

    for (int rank = 0; rank < source->ranks; rank++) {
        const cc_call *own = &call->parts[rank].placement.call;

        is_world &= own->rank == rank && own->size == source->ranks;
        cc_set_number(colours, rank, 0, call->parts[rank].members[0]);
        cc_set_number(keys, rank, 0,
                      call->c->comm == CC_SPLIT && !call->parts[0].members[0] ? rank : own->rank);
    }

    const char *colour = cc_expression_of(colours, "int", "colours"),
               *key = cc_expression_of(keys, "int", "keys");
    if (is_world)
        return "world";

    const char *splitting =
        checked(source, call->outline, cc_code(source, "ncclCommSplit(world, %s, %s, &@, NULL)", colour, key),
                "world");
    if (is_polled(call->outline))
        splitting = cc_code(source, "%s\nwhile (!@)\nncclCommGetAsyncError(world, &(ncclResult_t){0});\n%s",
                            splitting, checked(source, call->outline, "ncclInProgress", "@"));
    return cc_define(source, (cc_definition){CC_SECTION_START, "comm",
                                             cc_code(source, "ncclComm_t @ = NULL;\n%s", splitting),
                                             "ncclCommDestroy(@);"});
}

static const char *type_of(cc_source *source, const cc_type *type)
{
    if (!type->format)
        return cc_code(source, "nccl%s%zu", type->is_signed ? "Int" : "Uint", 8 * type->size);
    if (type->format == &cc_bf16)
        return "ncclBfloat16";
    return cc_code(source, "ncclFloat%zu%s", 8 * type->size, type->size == 1 ? type->label.name : "");
}

static void register_buffer(const cc_program_call *call, const char *name, const char *size)
{
    const bool is_window = call->c->usage.buffers == CC_IN_WINDOW;
    cc_source *source = call->source;
    const char *comm = comm_of(call), *sort = is_window ? "Window" : "";
    const char *registering = cc_code(source, "ncclComm%sRegister(%s, %s, %s, &@%s)", sort, comm, name, size,
                                      is_window ? ", NCCL_WIN_COLL_SYMMETRIC" : "");
    const char *making = cc_code(source, "%s@;\n%s", is_window ? "ncclWindow_t " : "void *",
                                 checked(source, call->outline, registering, comm)),
               *freeing = checked(source, call->outline,
                                  cc_code(source, "ncclComm%sDeregister(%s, @)", sort, comm), comm);

    cc_define(source, (cc_definition){CC_SECTION_OBJECTS, "handle", making, freeing});
}

/* Returns the copy on the device of a buffer's whole allocation, which all steps share. */
static const char *on_device(const cc_program_call *call, const cc_program_buffer *buffer)
{
    enum { WINDOW_ALIGNMENT = 4096 };
    const cc_registration how = cc_last_step(call->outline)->c.usage.buffers;
    cc_source *source = call->source;
    const char *size = how ? cc_code(source, "%zu", (buffer->bytes / WINDOW_ALIGNMENT + 1) * WINDOW_ALIGNMENT)
                           : buffer->size;
    const char *text =
        cc_code(source, "char *@;\nCHECK(%s((void **)&@, %s));", how ? "ncclMemAlloc" : "cudaMalloc", size);
    const char *name =
        cc_define(source, (cc_definition){CC_SECTION_OBJECTS, cc_code(source, "%s_on_device", buffer->name),
                                          text, NULL});

    if (how && call->c->usage.buffers == how)
        register_buffer(call, name, size);
    return name;
}

static const char *on_host(const cc_program_call *call, const cc_program_buffer *buffer)
{
    return buffer->lead ? cc_code(call->source, "(char *)%s - %zu", buffer->name, buffer->lead)
                        : buffer->name;
}

/* NCCL has no marker for a call in place: one pointer lies at its own place within the other buffer. */
static const char *pointer_on(const cc_program_call *call, int rank, cc_buffer_id id,
                              bool used[CC_BUFFER_COUNT])
{
    const cc_call *own = &call->parts[rank].placement.call;
    const cc_collective_contract *contract = cc_contract_of(own->collective);
    const cc_buffer_id shared = own->collective == CC_SCATTER ? CC_SEND_BUFFER : CC_RECEIVE_BUFFER;
    const bool is_inside = id == CC_SEND_BUFFER ? contract->receives.per_peer : contract->sends.per_peer;
    const cc_buffer_id home = own->in_place || own->collective == CC_BCAST ? shared : id;
    const cc_program_buffer *buffer = cc_buffer_of(call, home);
    const size_t blocks = own->in_place && is_inside ? (size_t)own->rank : 0;
    const size_t offset = buffer->lead + blocks * call->c->pattern.count * own->type->size;

    used[home] = true;
    return cc_plus(call->source, on_device(call, buffer), cc_items(call->source, (long long)offset));
}

static const char *pointer_of(const cc_program_call *call, cc_buffer_id id, bool used[CC_BUFFER_COUNT])
{
    const cc_cells cells = cc_cells_new(call->source, 1);

    for (int rank = 0; rank < call->source->ranks; rank++)
        cc_set_word(cells, rank, 0, pointer_on(call, rank, id, used));
    return cc_expression_of(cells, "char *", "");
}

static const char *scaling_op(const cc_program_call *call, const char *comm)
{
    const cc_pattern *p = &call->c->pattern;
    cc_source *source = call->source;
    unsigned char scalar[CC_LARGEST_ELEMENT] = {0};

    if (p->type->format)
        cc_float_store(p->type->format, scalar, cc_premul_scalar(p->type));
    else
        cc_integer_store(p->type, scalar, (uint64_t)cc_premul_scalar(p->type));

    const bool is_on_device = call->c->usage.device_scalar;
    const char *making = cc_code(source, "ncclRedOpCreatePreMulSum(&@, %s, %s, ncclScalar%s, %s)",
                                 is_on_device ? "@_on_device" : "&@_scalar", type_of(source, p->type),
                                 is_on_device ? "Device" : "HostImmediate", comm);
    const char *text =
        cc_code(source, "ncclRedOp_t @;\n%s @_scalar = %s;\n%s%s", cc_stored_type(source, p),
                cc_stored_constant(source, p, scalar),
                is_on_device ? "void *@_on_device;\nCHECK(cudaMalloc(&@_on_device, sizeof @_scalar));\n"
                               "CHECK(cudaMemcpyAsync(@_on_device, &@_scalar, sizeof @_scalar, "
                               "cudaMemcpyHostToDevice, stream));\n"
                             : "",
                checked(source, call->outline, making, comm));
    return cc_define(source, (cc_definition){CC_SECTION_OBJECTS, "op", text, NULL});
}

static const char *enqueuing(const cc_program_call *call, bool used[CC_BUFFER_COUNT])
{
    const cc_pattern *p = &call->c->pattern;
    cc_source *source = call->source;
    const char *comm = comm_of(call), *send = pointer_of(call, CC_SEND_BUFFER, used);
    cc_text text = {0};

    cc_text_add(&text, "%s(%s, %s, %s, %s, ", function_of(source, p), send,
                pointer_of(call, CC_RECEIVE_BUFFER, used), cc_items(source, (long long)p->count),
                type_of(source, p->type));
    if (p->op && p->op->arithmetic == CC_PREMUL_SUM)
        cc_text_add(&text, "%s, ", scaling_op(call, comm));
    else if (p->op)
        cc_text_add(&text, "nccl%c%s, ", toupper((unsigned char)*p->op->label.name), p->op->label.name + 1);
    if (cc_is_rooted(p->collective))
        cc_text_add(&text, "%d, ", p->root);
    cc_text_add(&text, "%s, stream)", comm);
    return checked(source, call->outline, cc_keep_text(source, &text), comm);
}

/* A persistent call is a CUDA graph. Returns the statement that launches it. */
static const char *capture(cc_source *source, const char *enqueuing_text, cc_call_lines *lines)
{
    const char *name = cc_new_name(source, "graph");
    const char *text = cc_code(
        source,
        "cudaGraph_t @;\ncudaGraphExec_t @_exec;\n"
        "CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));\n%s\n"
        "CHECK(cudaStreamEndCapture(stream, &@));\nCHECK(cudaGraphInstantiateWithFlags(&@_exec, @, 0));",
        enqueuing_text);

    cc_add_line(&lines->create, "%s", cc_named(source, text, name));
    cc_add_line(&lines->release, "cudaGraphExecDestroy(%s_exec);\ncudaGraphDestroy(%s);", name, name);
    return cc_code(source, "CHECK(cudaGraphLaunch(%s_exec, stream));", name);
}

static void write_call(const cc_program_call *call, cc_call_lines *lines)
{
    const cc_outline *outline = call->outline;
    const bool checks_all = outline->kind != CC_KIND_WRONG_RESULT;
    bool used[CC_BUFFER_COUNT] = {false};
    const char *starting = enqueuing(call, used);

    if (call->c->pattern.form == CC_PERSISTENT)
        starting = capture(call->source, starting, lines);
    for (cc_buffer_id id = 0; id < CC_BUFFER_COUNT; id++) {
        const cc_program_buffer *buffer = used[id] ? cc_buffer_of(call, id) : NULL;

        if (buffer)
            cc_add_line(&lines->post, "CHECK(cudaMemcpyAsync(%s, %s, %s, cudaMemcpyHostToDevice, stream));",
                        on_device(call, buffer), on_host(call, buffer), buffer->size);
        if (buffer && (checks_all || id == CC_RECEIVE_BUFFER))
            cc_add_line(&lines->complete,
                        "CHECK(cudaMemcpyAsync(%s, %s, %s, cudaMemcpyDeviceToHost, stream));",
                        on_host(call, buffer), on_device(call, buffer), buffer->size);
    }
    cc_add_line(&lines->post, "%s", starting);
    if (outline->kind == CC_KIND_ERROR)
        cc_add_line(&lines->complete, "CHECK(%s(%s, stream));",
                    cc_define_function(call->source, "finish", finish), comm_of(call));
    else
        cc_add_line(&lines->complete, "while (cudaStreamQuery(stream) == "
                                      "cudaErrorNotReady)\ncontinue;\nCHECK(cudaStreamQuery(stream));");
}

/* The pipe is empty again once every rank has joined the communicator. */
static cc_message_lines pass(const cc_program_call *call, int from, int to, const char *variable)
{
    (void)from;
    (void)to;
    return (cc_message_lines){
        cc_code(call->source, "CHECK(write(ends[1], &%s, sizeof %s) < 0);", variable, variable),
        cc_code(call->source, "CHECK(read(ends[0], &%s, sizeof %s) < 0);", variable, variable), ""};
}

const cc_program_interface cc_nccl_programs = {.label = {"nccl", "", NULL},
                                               .start = start,
                                               .function_of = function_of,
                                               .last_function = "ncclCommDestroy",
                                               .starts_ranks = true,
                                               .write_call = write_call,
                                               .pass = pass};
