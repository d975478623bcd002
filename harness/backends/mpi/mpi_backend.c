#include "harness/backends/mpi/mpi_backend.h"

#include "harness/backends/mpi/algorithms.h"
#include "harness/backends/mpi/calls.h"
#include "harness/backends/mpi/comm_constructors.h"
#include "harness/backends/mpi/completion.h"
#include "harness/backends/mpi/datatypes.h"
#include "harness/backends/mpi/functions.h"
#include "harness/backends/mpi/idioms.h"
#include "harness/backends/mpi/library.h"
#include "harness/backends/mpi/sessions.h"
#include "harness/backends/mpi/traffic.h"
#include "harness/backends/mpi/ulfm.h"
#include "harness/worker/current_function.h"
#include "harness/worker/evidence.h"
#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cc_backend base;
    const cc_algorithm_control *algorithm_control; /* NULL unless algorithms are forced */
    const cc_algorithm_control *watching; /* NULL unless the algorithms that it chooses are looked for */
    MPI_Comm parent; /* of every communicator we make, so that no call under test shares it */
    json_t *setup;
} mpi_backend;

struct cc_request {
    cc_mpi_call arguments;
    cc_mpi_idiom idiom;
    cc_mpi_completion completion;
    MPI_Request handle;
    const cc_forced_algorithm *forced; /* NULL unless an algorithm is forced */
    bool holds_variables;
    cc_mpi_forced before;
    const char *algorithm_seen;
};

static cc_status status_of(const cc_backend *backend, int code, const char *doing, cc_error *err)
{
    const cc_algorithm_control *algorithm_control = ((const mpi_backend *)backend)->algorithm_control;
    char message[MPI_MAX_ERROR_STRING + 1] = "";
    int length, error_class = 0;

    if (code == MPI_SUCCESS)
        return CC_OK;
    MPI_Error_string(code, message, &length);
    MPI_Error_class(code, &error_class);
    if (algorithm_control && algorithm_control->declines(error_class, message))
        return cc_fail(err, CC_ERR_UNSUPPORTED, "the library says that the algorithm cannot take this call");
    /* MPICH gives a stack of calls, of which the first line and the end of the last say what went wrong. */
    const char *last_line = strrchr(message, '\n'), *detail = last_line ? strstr(last_line, ": ") : NULL;
    return cc_fail(err, CC_ERR_LIBRARY, "%s returned %.*s%s", doing, (int)strcspn(message, ",\n"), message,
                   detail ? detail : "");
}

static bool is_world(const cc_backend *backend, const cc_comm *comm)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (comm->members[rank] != rank)
            return false;
    return comm->size == backend->processes && comm->id == 0 && comm->generation == 0 &&
           !comm->structure.has_topology;
}

static bool binds_to_comm(const cc_backend *backend, const cc_forced_algorithm *forced)
{
    return forced->name[0] && forced->form == CC_BLOCKING &&
           ((const mpi_backend *)backend)->algorithm_control->binds_to_comm;
}

static cc_status comm_open(cc_backend *backend, cc_comm *comm, cc_error *err)
{
    const mpi_backend *mpi = (mpi_backend *)backend;
    const bool forces = binds_to_comm(backend, &comm->forced);
    MPI_Comm handle = MPI_COMM_WORLD;
    cc_mpi_forced before;
    cc_status status = forces ? cc_mpi_force(mpi->algorithm_control, &comm->forced, &before, err) : CC_OK;

    if (status != CC_OK)
        return status;
    if (forces || !is_world(backend, comm))
        status =
            status_of(backend, cc_mpi_make_comm(mpi->parent, comm, &handle), "making the communicator", err);
    if (forces)
        cc_mpi_unforce(mpi->algorithm_control, &comm->forced, &before);
    if (status == CC_OK)
        comm->handle = memcpy(cc_alloc(1, sizeof(MPI_Comm)), &handle, sizeof(MPI_Comm));
    return status;
}

static void comm_close(cc_backend *backend, cc_comm *comm)
{
    MPI_Comm *handle = comm->handle;

    (void)backend;
    if (*handle != MPI_COMM_WORLD)
        CC_NAMED_CALL(MPI_Comm_free, handle);
    free(handle);
}

/* MPI cannot cancel a collective, so the communicator and its requests are left as they are. */
static void comm_abort(cc_backend *backend, cc_comm *comm)
{
    (void)backend;
    free(comm->handle);
    comm->handle = NULL;
}

static cc_status comm_shrink(cc_backend *backend, cc_comm *comm, bool *alive, uint16_t *step, cc_error *err)
{
    return status_of(backend, cc_mpi_shrink(comm->handle, alive, step), "shrinking the communicator", err);
}

static cc_status comm_grow(cc_backend *backend, cc_comm *comm, int newcomers, cc_error *err)
{
    if (!comm->handle) {
        comm->handle = cc_alloc(1, sizeof(MPI_Comm));
        *(MPI_Comm *)comm->handle = MPI_COMM_NULL;
    }
    return status_of(backend,
                     cc_mpi_grow(comm->handle, newcomers, comm->rank, ((mpi_backend *)backend)->setup),
                     "spawning and merging replacements", err);
}

static void release(cc_backend *backend, cc_request *request, cc_request_facts *seen)
{
    cc_mpi_settle(&request->completion, &request->handle);
    if (request->arguments.form == CC_PERSISTENT && request->handle != MPI_REQUEST_NULL)
        CC_NAMED_CALL(MPI_Request_free, &request->handle);
    if (request->holds_variables)
        cc_mpi_unforce(((mpi_backend *)backend)->algorithm_control, request->forced, &request->before);
    if (request->algorithm_seen)
        snprintf(seen->algorithm, sizeof seen->algorithm, "%s", request->algorithm_seen);
    cc_mpi_idiom_end(&request->idiom, &request->arguments);
    cc_mpi_call_free(&request->arguments);
    free(request);
}

static cc_status prepare(cc_backend *backend, const cc_comm *comm, const cc_call *call, void *send,
                         void *receive, cc_request **prepared, cc_error *err)
{
    cc_request *request = cc_alloc(1, sizeof *request);

    cc_mpi_call_init(&request->arguments, call, send, receive, *(MPI_Comm *)comm->handle);

    cc_status status = status_of(backend, cc_mpi_idiom_begin(&request->idiom, call, &request->arguments),
                                 "making the arguments", err);
    cc_mpi_call_finish(&request->arguments);
    cc_expect_handles(request->idiom.handles);
    request->completion =
        (cc_mpi_completion){call->idiom == CC_OTHER_COMPLETION, call->variant + (uint32_t)call->rank, false};
    request->handle = MPI_REQUEST_NULL;
    request->forced = comm->forced.name[0] ? &comm->forced : NULL;
    if (request->forced && !binds_to_comm(backend, request->forced)) {
        status =
            cc_mpi_force(((mpi_backend *)backend)->algorithm_control, request->forced, &request->before, err);
        request->holds_variables = status == CC_OK;
    }
    if (status == CC_OK && call->form == CC_PERSISTENT)
        status =
            status_of(backend, cc_leave_function(cc_mpi_call_make(&request->arguments, &request->handle)),
                      "creating the call", err);
    if (status == CC_OK) {
        *prepared = request;
    } else {
        request->handle = MPI_REQUEST_NULL;
        release(backend, request, &(cc_request_facts){0});
    }
    return status;
}

/* A hang while the call is started or waited for is still that call's. */
static void name_call(const cc_request *request)
{
    const cc_mpi_call *call = &request->arguments;

    cc_enter_function(cc_mpi_function_name(call->collective, call->form, call->large_count));
}

static cc_status post(cc_backend *backend, cc_request *request, cc_error *err)
{
    const mpi_backend *mpi = (mpi_backend *)backend;
    const cc_algorithm_control *algorithm_control = request->forced ? mpi->algorithm_control : mpi->watching;
    const cc_forced_algorithm unforced = {"", request->arguments.collective, request->arguments.form, 0},
                              *forced = request->forced ? request->forced : &unforced;

    if (algorithm_control && algorithm_control->watch)
        algorithm_control->watch(forced);

    name_call(request);

    int code = cc_mpi_idiom_before_post(&request->idiom, &request->arguments);
    if (code == MPI_SUCCESS)
        code = request->arguments.form == CC_PERSISTENT
                   ? cc_mpi_start(&request->completion, &request->handle)
                   : cc_mpi_call_make(&request->arguments, &request->handle);
    if (code == MPI_SUCCESS)
        code = cc_mpi_idiom_after_post(&request->idiom);

    const char *seen = algorithm_control ? algorithm_control->seen(forced) : NULL;
    if (seen && code == MPI_SUCCESS) {
        request->algorithm_seen = seen;
        cc_evidence_count(request->forced ? CC_FACT_ALGORITHMS : CC_FACT_CHOICES, seen);
    }
    return status_of(backend, code, "the call", err);
}

static cc_status test(cc_backend *backend, cc_request *request, bool *complete, cc_error *err)
{
    *complete = true;
    if (request->arguments.form == CC_BLOCKING)
        return CC_OK;

    name_call(request);

    const cc_mpi_result result = cc_mpi_test(&request->completion, &request->handle, complete);
    return status_of(backend, result.code, result.function, err);
}

static cc_status wait_for(cc_backend *backend, cc_request *request, cc_error *err)
{
    if (request->arguments.form == CC_BLOCKING)
        return CC_OK;

    name_call(request);

    const cc_mpi_result result = cc_mpi_wait(&request->completion, &request->handle);
    return status_of(backend, result.code, result.function, err);
}

static cc_status traffic_start(cc_backend *backend, const cc_comm *comm, const cc_transfer *transfers,
                               int count, cc_traffic **traffic, cc_error *err)
{
    return status_of(backend, cc_mpi_traffic_start(*(MPI_Comm *)comm->handle, transfers, count, traffic),
                     "posting a message", err);
}

static cc_status traffic_test(cc_backend *backend, cc_traffic *traffic, bool *complete, cc_error *err)
{
    return status_of(backend, cc_mpi_traffic_test(traffic, complete), "testing a message", err);
}

static void progress(cc_backend *backend)
{
    int arrived;

#ifndef OPEN_MPI
    /* MPICH answers a probe on a communicator of one rank without a look at the network. */
    MPI_Iprobe(0, MPI_ANY_TAG, ((mpi_backend *)backend)->parent, &arrived, MPI_STATUS_IGNORE);
#else
    (void)backend;
    /* On a communicator with a dead member, a probe could fail before it does any work. */
    MPI_Iprobe(0, MPI_ANY_TAG, MPI_COMM_SELF, &arrived, MPI_STATUS_IGNORE);
#endif
}

static void close_backend(cc_backend *backend)
{
    mpi_backend *mpi = (mpi_backend *)backend;

    cc_mpi_free_types();
    cc_mpi_end_session();
    CC_NAMED_CALL(MPI_Comm_free, &mpi->parent);
    if (mpi->algorithm_control)
        MPI_T_finalize();
    cc_enter_function("MPI_Finalize");
    cc_leave_function(MPI_Finalize());
    json_decref(mpi->setup);
    free(mpi);
}

static const cc_comm_ops comm_ops = {.open = comm_open, .close = comm_close, .abort = comm_abort};
static const cc_collective_ops collective_ops = {.prepare = prepare,
                                                 .post = post,
                                                 .test = test,
                                                 .wait = wait_for,
                                                 .release = release,
                                                 .progress = progress};
static const cc_p2p_ops p2p_ops = {.start = traffic_start, .test = traffic_test};
static const cc_recovery_ops recovery_ops = {.shrink = comm_shrink, .grow = comm_grow};

static void describe(json_t *library)
{
    cc_mpi_identify(library);
}

/* False only if threads were asked for, and the library has none. */
static bool initialize(bool has_threads)
{
    int provided = MPI_THREAD_MULTIPLE;

    if (has_threads)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(NULL, NULL);
    return provided == MPI_THREAD_MULTIPLE;
}

static cc_status open_backend(const json_t *setup, cc_backend **backend, json_t *library, cc_error *err)
{
    const bool forces = json_is_true(json_object_get(setup, CC_KEY_FORCES_ALGORITHMS));
    const cc_algorithm_control *algorithm_control = cc_mpi_identify(library);
    const cc_status status = cc_mpi_prepare_library(library, forces, err);

    if (status != CC_OK)
        return status;
    if (forces)
        algorithm_control->prepare();

    const bool may_have_threads = initialize(json_is_true(json_object_get(setup, CC_KEY_HAS_THREADS)));
    mpi_backend *mpi = cc_alloc(1, sizeof *mpi);
    cc_capabilities *capabilities = &mpi->base.capabilities;
    *backend = &mpi->base;
    mpi->base = (cc_backend){.comm = &comm_ops,
                             .memory = &cc_host_memory,
                             .collective = &collective_ops,
                             .p2p = &p2p_ops,
                             .recovery = &recovery_ops};
    mpi->algorithm_control = forces ? algorithm_control : NULL;
    if (algorithm_control && algorithm_control->watch &&
        json_is_true(json_object_get(setup, CC_KEY_WATCHES_ALGORITHMS)))
        mpi->watching = algorithm_control;
    if (json_is_true(json_object_get(setup, CC_KEY_LISTS_THRESHOLDS)))
        json_object_set_new(library, CC_KEY_THRESHOLDS, cc_tunable_thresholds());
    MPI_Comm_rank(MPI_COMM_WORLD, &mpi->base.process);
    MPI_Comm_size(MPI_COMM_WORLD, &mpi->base.processes);
    mpi->setup = json_deep_copy(setup);
    if (json_object_get(setup, CC_KEY_PROCESS)) {
        mpi->base.process = (int)cc_json_get_integer(setup, CC_KEY_PROCESS);
        mpi->base.processes = mpi->base.process + 1;
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    /* Since MPI 4, errors that belong to no communicator are raised on this one. */
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &mpi->parent);
    cc_mpi_find_collectives();

    capabilities->collectives = capabilities->datatypes = capabilities->layouts = CC_EVERYTHING;
    capabilities->comms = CC_INTERCOMMS | (cc_mpi_has_sessions() ? CC_MEMBER(CC_SESSION) : 0);
    capabilities->has_large_counts = cc_mpi_has_function(CC_BCAST, CC_BLOCKING, true);
    capabilities->forms =
        CC_MEMBER(CC_BLOCKING) | CC_MEMBER(CC_NONBLOCKING) |
        (cc_mpi_has_function(CC_BARRIER, CC_PERSISTENT, false) ? CC_MEMBER(CC_PERSISTENT) : 0);
    capabilities->idioms = ~CC_TENSOR_IDIOMS & ~(may_have_threads ? 0 : CC_MEMBER(CC_THREADS));
    capabilities->largest_span = INT_MAX;
    capabilities->ranks_agree = true;
    capabilities->can_force = algorithm_control != NULL;
    capabilities->matching_rules = CC_MPI_RULES;
    capabilities->recoveries = cc_mpi_recoveries(library);
    cc_mpi_declare_types(capabilities);
    return forces ? cc_mpi_list_algorithms(algorithm_control, capabilities, err) : CC_OK;
}

const cc_backend_class cc_mpi_backend = {.describe = describe, .open = open_backend, .close = close_backend};
