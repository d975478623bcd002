/* Runs one call with the executor of `run --schedule`, over MPI's messages. */
#include "harness/apply/mpi/module.h"

#include "harness/backends/adapters/schedule/executor.h"
#include "support/memory.h"

#include <stdlib.h>

struct cc_traffic {
    bool is_complete;
};

/* Each test of MPI's runs its progress engine, and may give up the core. So all requests are tested at once.
 */
typedef struct {
    cc_backend base;
    MPI_Comm comm;
    MPI_Request *requests;
    cc_traffic **pending;
    MPI_Status *statuses;
    int *indices, count, code;
} transport;

static cc_status start_message(cc_backend *backend, const cc_comm *comm, const cc_transfer *transfer,
                               int count, cc_traffic **traffic, cc_error *err)
{
    transport *t = (transport *)backend;
    MPI_Request *request = &t->requests[t->count];

    (void)comm, (void)count, (void)err;
    t->code = transfer->sends ? PMPI_Isend(transfer->data, (int)transfer->bytes, MPI_BYTE, transfer->peer,
                                           transfer->tag, t->comm, request)
                              : PMPI_Irecv(transfer->data, (int)transfer->bytes, MPI_BYTE, transfer->peer,
                                           transfer->tag, t->comm, request);
    *traffic = t->code == MPI_SUCCESS ? t->pending[t->count++] = cc_alloc(1, sizeof **traffic) : NULL;
    return t->code == MPI_SUCCESS ? CC_OK : CC_ERR_LIBRARY;
}

static cc_status test_message(cc_backend *backend, cc_traffic *traffic, bool *complete, cc_error *err)
{
    (void)backend, (void)err;
    *complete = traffic->is_complete;
    if (*complete)
        free(traffic);
    return CC_OK;
}

static void test_all(transport *t)
{
    int completed = 0, kept = 0;

    t->code =
        t->count ? PMPI_Testsome(t->count, t->requests, &completed, t->indices, t->statuses) : MPI_SUCCESS;
    for (int i = 0; t->code == MPI_SUCCESS && completed > 0 && i < t->count; i++) {
        t->pending[i]->is_complete = t->requests[i] == MPI_REQUEST_NULL;
        t->requests[kept] = t->requests[i];
        t->pending[kept] = t->pending[i];
        kept += !t->pending[i]->is_complete;
    }
    t->count = completed > 0 ? kept : t->count;
}

static transport open_transport(const cc_schedule *s, int rank, MPI_Comm comm)
{
    static const cc_p2p_ops messages = {start_message, test_message};
    const size_t most = s->parts[rank].lanes * (size_t)(cc_protocol_of(s)->slots + 1);

    return (transport){{.memory = &cc_host_memory, .p2p = &messages},
                       comm,
                       cc_alloc(most, sizeof(MPI_Request)),
                       cc_alloc(most, sizeof(cc_traffic *)),
                       cc_alloc(most, sizeof(MPI_Status)),
                       cc_alloc(most, sizeof(int)),
                       0,
                       MPI_SUCCESS};
}

static void close_transport(const transport *t)
{
    free(t->requests);
    free(t->pending);
    free(t->statuses);
    free(t->indices);
}

static int run_task(cc_task *task, const cc_graph *graph, transport *t)
{
    cc_execution *execution = cc_lane_executor.open(graph, task);
    bool complete = false;
    cc_error err;

    if (cc_frame_open(&execution->frame, graph->s, task, execution->inbox_bytes, &err) != CC_OK) {
        cc_lane_executor.close(execution);
        return MPI_ERR_NO_MEM;
    }
    cc_frame_load(&execution->frame);
    cc_lane_executor.start(execution);
    for (uint64_t steps = 0; t->code == MPI_SUCCESS && !complete; steps = execution->steps_done)
        if (cc_lane_executor.advance(execution, &complete, &err) == CC_OK && execution->steps_done == steps)
            test_all(t);
    /* After an error, messages may still land in its memory. */
    if (t->code == MPI_SUCCESS) {
        cc_frame_store(&execution->frame);
        cc_frame_close(&execution->frame);
    }
    cc_lane_executor.close(execution);
    return t->code;
}

/* The program's own memory, or a copy with the blocks in a row. */
typedef struct {
    char *address, *copy;
    cc_block *blocks;
} staged_side;

static bool stage(const cc_program_call *call, const cc_program_side *side, bool needs_copy,
                  staged_side *staged)
{
    size_t bytes = 0;

    needs_copy = side->blocks && (needs_copy || !cc_is_dense(side));
    staged->blocks = cc_alloc((size_t)side->blocks, sizeof *staged->blocks);
    for (int i = 0; i < side->blocks; i++) {
        const size_t own = cc_bytes_of_block(call, side, i);

        staged->blocks[i] =
            (cc_block){own / call->type->size,
                       needs_copy ? (ptrdiff_t)bytes : cc_block_address(side, i) - side->buffer, CC_PLAIN};
        bytes += own;
    }
    staged->copy = needs_copy ? calloc(bytes + 1, 1) : NULL;
    staged->address = needs_copy ? staged->copy : side->buffer;
    return !needs_copy || staged->copy;
}

static int run_staged(const cc_program_call *call, const cc_graph *graph, const staged_side *input,
                      const staged_side *output)
{
    transport t = open_transport(graph->s, call->rank, call->private_comm);
    cc_task task = {.adapter = &(cc_adapter){.below = &t.base},
                    .on = &(cc_adapter_comm){0},
                    .call = &task.significant,
                    .significant = {.collective = call->collective,
                                    .type = call->type,
                                    .op = call->op,
                                    .rank = call->rank,
                                    .size = call->size,
                                    .root = call->root,
                                    .send = {input->blocks, call->input.blocks, {0}},
                                    .receive = {output->blocks, call->output.blocks, {0}},
                                    .wants_speed = true},
                    .send = input->address,
                    .receive = output->address,
                    .matrix = call->matrix};
    int code = run_task(&task, graph, &t);

    for (int from = 0; code == MPI_SUCCESS && call->matrix && from < call->size; from++)
        if (call->matrix[from * call->size + call->rank] > output->blocks[from].count)
            code = MPI_ERR_TRUNCATE;
    close_transport(&t);
    return code;
}

int cc_execute(const cc_program_call *call, const cc_graph *graph)
{
    staged_side input = {0}, output = {0};
    int code = stage(call, &call->input, call->overlaps, &input) && stage(call, &call->output, false, &output)
                   ? MPI_SUCCESS
                   : MPI_ERR_NO_MEM;

    if (code == MPI_SUCCESS && input.copy)
        code = cc_convert_side(call, &call->input, input.copy, true);
    if (code == MPI_SUCCESS)
        code = run_staged(call, graph, &input, &output);
    if (code == MPI_SUCCESS && output.copy)
        code = cc_convert_side(call, &call->output, output.copy, false);

    void *const arrays[] = {input.copy, input.blocks, output.copy, output.blocks};
    for (size_t i = 0; i < CC_COUNT_OF(arrays); i++)
        free(arrays[i]);
    return code;
}
