/* A FIFO is a few receives that are always posted. A send is complete once it has met one of them, so it
 * blocks where it would in the runtime, for steps that fit one message. */
#include "harness/backends/adapters/schedule/executor.h"

#include "oracles/model/hash.h"
#include "support/clock.h"
#include "support/memory.h"

#include <stdlib.h>

enum { MOST_SLOTS = 8, STEPS_FOR_A_STALL = 8, LONGEST_STALL = 24, WORTH_NO_COPY = 256 << 10 };

/* How long a large receive waits for its step, so as to land in place, before it takes a slot after all. */
#define PATIENCE 0.02

typedef struct {
    const cc_lane *lane;
    size_t first_byte, slot_bytes; /* in the inbox */
    uint32_t slots;

    uint32_t done, next_to_post; /* steps */
    uint32_t posted, consumed;   /* messages */
    cc_traffic *incoming[MOST_SLOTS], *outgoing;
    char *landing[MOST_SLOTS];
    double deferred_since; /* or 0 */
    bool worked;           /* on the current step, which now only waits for its send */
    uint32_t stall;        /* turns to sit out, so that the order of lanes varies */
} lane_run;

typedef struct {
    cc_execution base;
    lane_run *lanes;
    uint32_t count;
} execution;

static cc_execution *open_lanes(const cc_graph *graph, cc_task *task)
{
    const cc_schedule *s = graph->s;
    execution *e = cc_alloc(1, sizeof *e);

    e->base = (cc_execution){.graph = graph, .task = task};
    e->count = s->parts[task->call->rank].lanes;
    e->lanes = cc_alloc(e->count, sizeof *e->lanes);
    for (uint32_t id = 0; id < e->count; id++) {
        lane_run *run = &e->lanes[id];

        run->lane = cc_lane_of_rank(s, task->call->rank, (int)id);
        for (const cc_step *step = s->steps + run->lane->first_step;
             step < s->steps + run->lane->first_step + run->lane->steps; step++) {
            if (!cc_step_does(step)->receives)
                continue;
            run->slot_bytes = cc_max_size(run->slot_bytes, cc_step_bytes(s, task, step));
            run->slots += run->slots < cc_protocol_of(s)->slots;
        }
        run->first_byte = e->base.inbox_bytes;
        e->base.inbox_bytes += run->slots * run->slot_bytes;
    }
    return &e->base;
}

static uint32_t draw(execution *e, uint32_t below)
{
    e->base.jitter = cc_mix(e->base.jitter, 0);
    return (uint32_t)(e->base.jitter >> 32) % below;
}

/* In turns; none but once in `rarity` times. */
static uint32_t draw_stall(execution *e, uint32_t rarity)
{
    return e->base.task->call->wants_speed || draw(e, rarity) ? 0 : draw(e, LONGEST_STALL);
}

static void start_lanes(cc_execution *base)
{
    execution *e = (execution *)base;

    for (lane_run *run = e->lanes; run < e->lanes + e->count; run++) {
        run->done = run->next_to_post = run->posted = run->consumed = 0;
        run->stall = draw_stall(e, 2);
    }
}

static char *slot_of(const execution *e, const lane_run *run, uint32_t message)
{
    return e->base.frame.inbox + run->first_byte + message % run->slots * run->slot_bytes;
}

static size_t bytes_of(const execution *e, const cc_step *step)
{
    return cc_step_bytes(e->base.graph->s, e->base.task, step);
}

static bool wait_is_over(const execution *e, uint32_t step)
{
    const cc_graph *graph = e->base.graph;
    const uint32_t awaited = graph->nodes[step].awaited;

    if (awaited == CC_NO_STEP || awaited == CC_NEVER)
        return awaited == CC_NO_STEP;

    const cc_lane *other = cc_step_site(graph, awaited).lane;
    return awaited - other->first_step < e->lanes[other->id].done;
}

/* Where the next message is to land, or NULL for "not yet". */
static char *choose_landing(const execution *e, lane_run *run, uint32_t at)
{
    const cc_step *step = &e->base.graph->s->steps[at];
    const cc_frame *frame = &e->base.frame;

    if (cc_step_does(step)->reduces || bytes_of(e, step) < WORTH_NO_COPY)
        return slot_of(e, run, run->posted);
    if (run->next_to_post == run->done && wait_is_over(e, at))
        return cc_frame_address(frame, step->destination);
    run->deferred_since = run->deferred_since > 0 ? run->deferred_since : cc_now();
    return cc_now() - run->deferred_since < PATIENCE ? NULL : slot_of(e, run, run->posted);
}

static cc_status fill_fifo(const execution *e, lane_run *run, cc_error *err)
{
    cc_status status = CC_OK;

    for (;
         status == CC_OK && run->posted - run->consumed < run->slots && run->next_to_post < run->lane->steps;
         run->next_to_post++) {
        const uint32_t at = run->lane->first_step + run->next_to_post, slot = run->posted % run->slots;
        const cc_step *step = &e->base.graph->s->steps[at];

        if (!cc_step_does(step)->receives)
            continue;

        cc_transfer receive = {false, run->lane->receives_from, run->lane->channel,
                               choose_landing(e, run, at), bytes_of(e, step)};
        if (!receive.data)
            break;
        run->landing[slot] = receive.data;
        run->deferred_since = 0;
        run->posted++;
        status = cc_task_send(e->base.task, &receive, 1, &run->incoming[slot], err);
    }
    return status;
}

/* Sets run->worked if the step's wait and its message are there. */
static cc_status try_work(const execution *e, lane_run *run, uint32_t at, cc_error *err)
{
    const cc_step *step = &e->base.graph->s->steps[at];
    cc_traffic **incoming = cc_step_does(step)->receives ? &run->incoming[run->consumed % run->slots] : NULL;

    if (!wait_is_over(e, at) || (incoming && run->posted == run->consumed))
        return CC_OK;

    const cc_status status = incoming ? cc_task_test(e->base.task, incoming, err) : CC_OK;
    if (status != CC_OK || (incoming && *incoming))
        return status;

    cc_transfer send = {
        true, run->lane->sends_to, run->lane->channel,
        cc_frame_work(&e->base.frame, step, incoming ? run->landing[run->consumed % run->slots] : NULL),
        bytes_of(e, step)};
    run->worked = true;
    return cc_step_does(step)->sends ? cc_task_send(e->base.task, &send, 1, &run->outgoing, err) : CC_OK;
}

static cc_status advance_lane(execution *e, lane_run *run, cc_error *err)
{
    cc_status status = fill_fifo(e, run, err);

    while (status == CC_OK && run->done < run->lane->steps) {
        const uint32_t at = run->lane->first_step + run->done;

        if (run->stall) {
            run->stall--;
            break;
        }
        status = run->worked ? CC_OK : try_work(e, run, at, err);
        if (status == CC_OK)
            status = cc_task_test(e->base.task, &run->outgoing, err);
        if (status != CC_OK || !run->worked || run->outgoing)
            break;
        run->worked = false;
        run->done++;
        e->base.steps_done++;
        run->consumed += cc_step_does(&e->base.graph->s->steps[at])->receives;
        run->stall = draw_stall(e, STEPS_FOR_A_STALL);
        status = fill_fifo(e, run, err);
    }
    return status;
}

/* Moving or adding a large chunk takes a while, and the peers should have what is ready for them first. */
static cc_status send_what_is_ready(execution *e, cc_error *err)
{
    cc_status status = CC_OK;

    for (lane_run *run = e->lanes; status == CC_OK && run < e->lanes + e->count; run++) {
        if (run->done == run->lane->steps || run->worked)
            continue;

        const uint32_t at = run->lane->first_step + run->done;
        const cc_step_meaning *meaning = cc_step_does(&e->base.graph->s->steps[at]);
        if (!meaning->writes && !meaning->receives)
            status = try_work(e, run, at, err);
    }
    return status;
}

static cc_status advance_lanes(cc_execution *base, bool *complete, cc_error *err)
{
    execution *e = (execution *)base;
    cc_status status = CC_OK;

    *complete = true;
    for (uint32_t i = 0, first = e->count ? draw(e, e->count) : 0; status == CC_OK && i < e->count; i++) {
        lane_run *run = &e->lanes[(first + i) % e->count];

        status = base->frame.chunk_bytes < WORTH_NO_COPY ? CC_OK : send_what_is_ready(e, err);
        if (status == CC_OK)
            status = advance_lane(e, run, err);
        *complete &= run->done == run->lane->steps;
    }
    return status;
}

static void close_lanes(cc_execution *base)
{
    free(((execution *)base)->lanes);
    free(base);
}

const cc_executor cc_lane_executor = {"collcheck, by lanes", open_lanes, start_lanes, advance_lanes,
                                      close_lanes};
