#include "harness/backends/adapters/schedule/executor.h"

#include "support/memory.h"
#include "synth/schedule/rounds.h"

#include <stdlib.h>

typedef struct {
    size_t inbox_offset; /* where its message arrives */
    char *sent;
} step_run;

typedef struct {
    cc_execution base;
    cc_action *actions;
    size_t count, next;
    uint32_t *first_of_lane; /* into `steps`, by the lane's id */
    step_run *steps;
    cc_transfer *transfers;
    cc_traffic *traffic;
} execution;

static step_run *run_of(const execution *e, uint32_t step)
{
    const cc_lane *lane = cc_step_site(e->base.graph, step).lane;

    return &e->steps[e->first_of_lane[lane->id] + step - lane->first_step];
}

static cc_execution *open_rounds(const cc_graph *graph, cc_task *task)
{
    const int rank = task->call->rank;
    execution *e = cc_alloc(1, sizeof *e);
    uint32_t steps = 0;

    e->base = (cc_execution){.graph = graph, .task = task};
    e->actions = cc_lower_to_rounds(graph, rank, &e->count);
    e->first_of_lane = cc_alloc(graph->s->parts[rank].lanes, sizeof *e->first_of_lane);
    for (uint32_t id = 0; id < graph->s->parts[rank].lanes; id++) {
        e->first_of_lane[id] = steps;
        steps += cc_lane_of_rank(graph->s, rank, (int)id)->steps;
    }
    e->steps = cc_alloc(steps, sizeof *e->steps);
    e->transfers = cc_alloc(e->count, sizeof *e->transfers);
    for (const cc_action *action = e->actions; action < e->actions + e->count; action++) {
        if (action->type == CC_RECEIVE) {
            run_of(e, action->step)->inbox_offset = e->base.inbox_bytes;
            e->base.inbox_bytes += cc_step_bytes(graph->s, task, &graph->s->steps[action->step]);
        }
    }
    return &e->base;
}

static void start_rounds(cc_execution *base)
{
    ((execution *)base)->next = 0;
}

static cc_status play_round(execution *e, cc_error *err)
{
    const cc_frame *frame = &e->base.frame;
    const uint32_t round = e->actions[e->next].round;
    int count = 0;

    for (; e->next < e->count && e->actions[e->next].round == round; e->next++) {
        const cc_action *action = &e->actions[e->next];
        const cc_step *step = &frame->s->steps[action->step];
        const cc_lane *lane = cc_step_site(e->base.graph, action->step).lane;
        const size_t bytes = cc_step_bytes(frame->s, e->base.task, step);
        step_run *run = run_of(e, action->step);
        char *message = frame->inbox + run->inbox_offset;

        if (action->type == CC_WORK)
            run->sent = cc_frame_work(frame, step, message);
        else if (action->type == CC_SEND)
            e->transfers[count++] = (cc_transfer){true, lane->sends_to, 0, run->sent, bytes};
        else
            e->transfers[count++] = (cc_transfer){false, lane->receives_from, 0, message, bytes};
    }
    return count ? cc_task_send(e->base.task, e->transfers, count, &e->traffic, err) : CC_OK;
}

static cc_status advance_rounds(cc_execution *base, bool *complete, cc_error *err)
{
    execution *e = (execution *)base;
    cc_status status = cc_task_test(base->task, &e->traffic, err);

    while (status == CC_OK && !e->traffic && e->next < e->count)
        status = play_round(e, err);
    *complete = !e->traffic;
    return status;
}

static void close_rounds(cc_execution *base)
{
    execution *e = (execution *)base;

    free(e->actions);
    free(e->first_of_lane);
    free(e->steps);
    free(e->transfers);
    free(e);
}

const cc_executor cc_round_executor = {"collcheck, by rounds", open_rounds, start_rounds, advance_rounds,
                                       close_rounds};
