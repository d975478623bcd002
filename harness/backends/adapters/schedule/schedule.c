/* Runs a schedule as it is, right or wrong, and never the collective of the library below. */
#include "harness/backends/adapters/schedule/executor.h"

#include "oracles/model/hash.h"
#include "reports/record/fields.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/prove/prove.h"
#include "synth/source.h"

#include <stdlib.h>

enum { STARTS_FOR_A_LATE_ONE = 8, LATE_MICROSECOND_BITS = 7 };

typedef struct loaded {
    struct loaded *next;
    cc_schedule s;
    cc_graph graph;
    double from_bytes;
    char *flaw;                          /* why it cannot be run at all, or NULL */
    cc_symbolic proofs[CC_ARRANGEMENTS]; /* each made when it is first needed */
} loaded;

typedef struct {
    cc_adapter base;
    const cc_generator *generator; /* or NULL, for the schedules of a file */
    const cc_executor *executor;
    uint64_t seed;
    loaded *all;
} schedule_adapter;

typedef struct {
    loaded *schedule;
    cc_execution *execution;
    cc_traffic *last_copies; /* on a device */
    cc_buffer matrix;        /* of an alltoallv, and the messages that bring its rows */
    cc_traffic *rows;
    uint32_t starts, tree_node;
    cc_tree tree;
} schedule_task;

static void add_loaded(schedule_adapter *adapter, loaded *l)
{
    cc_findings findings = {.s = &l->s};
    const bool sound = cc_graph_make(&l->graph, &l->s, &findings);
    const bool unmatched = findings.totals[CC_KIND_UNMATCHED];

    if (sound)
        cc_check_progress(&l->graph, &findings);
    if (!sound || (adapter->executor == &cc_round_executor && (unmatched || !l->graph.order)))
        l->flaw = cc_copy_string(findings.listed[findings.count - 1].message);
    cc_findings_free(&findings);
    l->next = adapter->all;
    adapter->all = l;
}

static loaded *schedule_for(schedule_adapter *adapter, const cc_call *call)
{
    const cc_collective collective = cc_scheduled_as(call->collective);
    /* The ranks of an alltoallv share no size, and its plan has no table. */
    const double bytes = (double)cc_block_elements(call) * (double)call->type->size *
                         (cc_has_shares(collective) ? call->size : 1);

    for (loaded *l = adapter->all; l; l = l->next)
        if (l->s.collective == collective && l->s.ranks == call->size && l->s.root == call->root &&
            l->from_bytes <= bytes)
            return l;
    if (!adapter->generator || !cc_generates(adapter->generator, collective))
        return NULL;

    loaded *made = cc_alloc(1, sizeof *made);
    cc_generate(adapter->generator, collective, call->size, call->root, &made->s);
    add_loaded(adapter, made);
    return made;
}

static cc_symbolic *proof_of(loaded *l, cc_arrangement arrangement)
{
    if (!l->proofs[arrangement].graph)
        cc_run_symbolically(&l->proofs[arrangement], &l->graph, arrangement, false);
    return &l->proofs[arrangement];
}

/* A wrong schedule is run, to show what it does; only one that is right for commutative ops is refused. */
static bool reorders_operands(loaded *l)
{
    cc_findings unheard = {.s = &l->s};
    bool reorders = false;

    for (cc_arrangement arrangement = 0; l->graph.order && arrangement < CC_ARRANGEMENTS; arrangement++)
        reorders |= cc_declares(&l->s, arrangement) && !cc_keeps_rank_order(proof_of(l, arrangement)) &&
                    cc_check_contents(proof_of(l, arrangement), &unheard);
    cc_findings_free(&unheard);
    return reorders;
}

static cc_status open_execution(cc_task *task, cc_error *err)
{
    schedule_task *own = task->own;

    own->execution = ((schedule_adapter *)task->adapter)->executor->open(&own->schedule->graph, task);
    return cc_frame_open(&own->execution->frame, &own->schedule->s, task, own->execution->inbox_bytes, err);
}

/* A rank that relays a block must know its size, so all first tell each other what they send. */
static cc_status exchange_rows(cc_task *task, cc_error *err)
{
    schedule_task *own = task->own;
    const size_t size = (size_t)task->call->size, rank = (size_t)task->call->rank;
    uint64_t *matrix = (void *)own->matrix.host;
    cc_transfer *transfers = cc_alloc(2 * size, sizeof *transfers);
    int count = 0;

    cc_count_sent(task, matrix + rank * size);
    for (size_t peer = 0; peer < size; peer++)
        for (int sends = 0; peer != rank && sends < 2; sends++)
            transfers[count++] = (cc_transfer){sends, (int)peer, 0, matrix + (sends ? rank : peer) * size,
                                               size * sizeof *matrix};

    const cc_status status = count ? cc_task_send(task, transfers, count, &own->rows, err) : CC_OK;
    free(transfers);
    return status;
}

static cc_status prepare(cc_task *task, cc_error *err)
{
    schedule_adapter *adapter = (schedule_adapter *)task->adapter;
    schedule_task *own = task->own = cc_alloc(1, sizeof *own);
    const cc_call *call = task->call;

    own->schedule = schedule_for(adapter, call);
    if (!own->schedule)
        return cc_fail(err, CC_ERR_UNSUPPORTED,
                       "the schedule is not for this collective, rank count and root");
    if (own->schedule->flaw)
        return cc_fail(err, CC_ERR_LIBRARY, "the schedule cannot be run: %s", own->schedule->flaw);
    if (call->op && call->op->arithmetic == CC_COMPOSE && reorders_operands(own->schedule))
        return cc_fail(
            err, CC_ERR_UNSUPPORTED,
            "the schedule does not combine the ranks in order, which an op that is not commutative needs");
    if (call->collective == CC_ALLTOALLV)
        return task->adapter->below->memory->open(task->adapter->below, &own->matrix,
                                                  (size_t)call->size * (size_t)call->size * sizeof(uint64_t),
                                                  err);
    return open_execution(task, err);
}

static void start_execution(cc_task *task)
{
    const schedule_adapter *adapter = (schedule_adapter *)task->adapter;
    schedule_task *own = task->own;
    cc_execution *execution = own->execution;

    execution->jitter = cc_mix(
        cc_mix(cc_mix(adapter->seed, (uint64_t)task->call->rank), execution->frame.elements), own->starts++);
    if (!task->call->wants_speed && execution->jitter % STARTS_FOR_A_LATE_ONE == 0)
        cc_sleep(1e-6 * (double)(execution->jitter >> (64 - LATE_MICROSECOND_BITS)));
    cc_frame_load(&execution->frame);
    adapter->executor->start(execution);
}

static cc_status start(cc_task *task, cc_error *err)
{
    if (!((schedule_task *)task->own)->execution)
        return exchange_rows(task, err);
    start_execution(task);
    return CC_OK;
}

static cc_status start_once_rows_came(cc_task *task, cc_error *err)
{
    schedule_task *own = task->own;
    cc_status status = cc_task_test(task, &own->rows, err);

    if (status != CC_OK || own->rows)
        return status;
    task->matrix = (void *)own->matrix.host;
    if ((status = open_execution(task, err)) == CC_OK)
        start_execution(task);
    return status;
}

static cc_status advance(cc_task *task, bool *complete, cc_error *err)
{
    schedule_task *own = task->own;
    cc_status status = own->execution ? CC_OK : start_once_rows_came(task, err);

    *complete = false;
    if (status != CC_OK || !own->execution)
        return status;
    if (!own->last_copies) {
        status = ((schedule_adapter *)task->adapter)->executor->advance(own->execution, complete, err);
        if (status != CC_OK || !*complete)
            return status;
        cc_frame_store(&own->execution->frame);
        if (task->adapter->on_device)
            status = cc_task_send(task, NULL, 0, &own->last_copies, err);
    }
    if (status == CC_OK)
        status = cc_task_test(task, &own->last_copies, err);
    *complete = !own->last_copies;
    return status;
}

static void release(cc_task *task)
{
    schedule_task *own = task->own;

    if (own->execution) {
        cc_frame_close(&own->execution->frame);
        ((schedule_adapter *)task->adapter)->executor->close(own->execution);
    }
    if (own->matrix.host)
        task->adapter->below->memory->close(task->adapter->below, &own->matrix);
    cc_tree_free(&own->tree);
    free(own);
}

static const cc_tree *tree_of(cc_task *task, size_t element, size_t *end)
{
    schedule_task *own = task->own;
    const cc_frame *frame = &own->execution->frame;
    const size_t chunk = element / frame->chunk_elements;

    if (!own->schedule->graph.order)
        return NULL;

    cc_symbolic *proof =
        proof_of(own->schedule, !frame->together                             ? CC_APART
                                : cc_declares(frame->s, CC_TOGETHER_AT_ROOT) ? CC_TOGETHER_AT_ROOT
                                                                             : CC_TOGETHER);
    const uint32_t node = cc_output_content(proof, task->call->rank, (int)chunk).node;
    if (!cc_is_whole_sum(proof, node))
        return NULL;
    if (node != own->tree_node) {
        cc_tree_free(&own->tree);
        own->tree = cc_tree_of_node(proof, node);
        own->tree_node = node;
    }
    *end = (chunk + 1) * frame->chunk_elements;
    return &own->tree;
}

static const cc_adapter_ops ops = {
    .prepare = prepare, .start = start, .advance = advance, .release = release, .tree_of = tree_of};

static cc_status load_file(schedule_adapter *adapter, const char *path, json_t *about, cc_error *err)
{
    cc_capabilities *capabilities = &adapter->base.base.capabilities;
    cc_schedules schedules;
    const cc_status status = cc_schedules_load(path, &schedules, err);
    uint64_t digest = 0;

    if (status != CC_OK) {
        cc_schedules_free(&schedules);
        return status;
    }
    for (int i = 0; i < schedules.count; i++) {
        loaded *l = cc_alloc(1, sizeof *l);

        *l = (loaded){.s = schedules.at[i], .from_bytes = schedules.from_bytes[i]};
        add_loaded(adapter, l);
        digest = i ? cc_mix(digest, cc_schedule_digest(&l->s)) : cc_schedule_digest(&l->s);
    }
    capabilities->collectives = CC_MEMBER(schedules.at->collective);
    capabilities->only_size = schedules.at->ranks;
    capabilities->only_root = schedules.at->root;
    cc_json_set_text(about, CC_KEY_NAME, schedules.count > 1 ? "table" : schedules.at->name);
    json_object_set_new(about, CC_KEY_DIGEST, cc_json_format("%016llx", (unsigned long long)digest));
    return CC_OK;
}

cc_status cc_open_schedule_adapter(const json_t *setup, uint64_t seed, cc_backend **backend, json_t *about,
                                   cc_error *err)
{
    schedule_adapter *adapter = cc_alloc(1, sizeof *adapter);
    cc_capabilities *capabilities = &adapter->base.base.capabilities;
    const char *word = cc_json_get_text(setup, CC_KEY_SCHEDULE);

    adapter->executor =
        (*backend)->capabilities.tagless || json_is_true(json_object_get(setup, CC_KEY_ROUNDS))
            ? &cc_round_executor
            : &cc_lane_executor;
    adapter->generator = cc_generator_named(word);
    adapter->seed = seed;
    cc_adapter_init(&adapter->base, *backend, &ops, adapter->executor->name);
    *backend = &adapter->base.base;
    capabilities->datatypes = CC_EVERYTHING;
    if (adapter->base.below->device) {
        adapter->base.on_device = true;
        capabilities->datatypes = CC_MEMBER(0);
        capabilities->types = adapter->base.below->capabilities.types;
        capabilities->ops = 0;
        for (size_t i = 0; i < cc_ops.count; i++)
            capabilities->ops |= cc_arithmetic_is_basic(cc_op_at(i)->arithmetic)
                                     ? CC_MEMBER(i) & adapter->base.below->capabilities.ops
                                     : 0;
    }
    cc_json_set_text(about, CC_KEY_KIND, "schedule");
    cc_json_set_text(about, CC_KEY_NAME, word);
    for (cc_collective collective = 0; adapter->generator && collective < CC_COLLECTIVE_COUNT; collective++)
        capabilities->collectives |= cc_generates(adapter->generator, collective) ? CC_MEMBER(collective) : 0;

    const cc_status status = adapter->generator ? CC_OK : load_file(adapter, word, about, err);
    if (adapter->base.on_device)
        capabilities->collectives &= ~CC_MEMBER(CC_ALLTOALLV);
    if (capabilities->collectives == CC_MEMBER(CC_ALLTOALLV))
        capabilities->layouts = CC_EVERYTHING;
    if (capabilities->collectives & CC_MEMBER(CC_REDUCE_SCATTER))
        capabilities->collectives |= CC_MEMBER(CC_REDUCE_SCATTER_BLOCK);
    return status;
}
