/* A simulation by events. Each lane has at most one in the heap. */
#include "synth/cost/cost.h"

#include "support/memory.h"
#include "synth/schedule/graph.h"

#include <math.h>
#include <stdlib.h>

/* A time that is not yet known. */
#define UNKNOWN (-1.0)

typedef struct lane_state lane_state;

typedef struct {
    double ended, arrived; /* the second is of the message that it receives */
    lane_state *waiters;   /* for its end */
} step_state;

typedef struct {
    const cc_placed_schedule *placed;
    cc_graph graph;
    step_state *steps;
    lane_state *lanes;
    uint32_t started;
} run;

struct lane_state {
    run *run;
    const cc_message_path *path;
    lane_state *next_waiter;
    int device;
    uint32_t at, end; /* steps */
    int budgets_left; /* that its message has yet to pass */
    bool awaits_message, has_begun;
};

typedef struct {
    double time;
    uint64_t serial;  /* the earlier comes first among equal times */
    lane_state *lane; /* NULL for the next message to pass a budget */
    int budget;
} event;

typedef struct {
    event *at;
    size_t count, capacity;
} heap;

/* Its messages share it equally. So each has had `served` seconds more than it had when it came. */
typedef struct {
    heap messages; /* by what `served` will be when they have passed */
    double served, updated_at, expected_at;
    uint64_t serial; /* of the event that counts */
} budget_state;

typedef struct {
    const cc_cost_model *model;
    budget_state *budgets;
    double *sender_free_at, finish;
    heap events;
    uint64_t serial, steps_left;
} simulation;

cc_cost_model cc_cost_model_of(const cc_topology *t, double latency, double message_cost)
{
    double sum = 0;

    for (int i = 0; i < t->edge_count; i++)
        sum += cc_latency_of(&t->edges[i], latency);
    return (cc_cost_model){t, latency, message_cost, sum / fmax(1, t->edge_count), cc_router_new(t, latency)};
}

void cc_cost_model_free(const cc_cost_model *model)
{
    cc_router_free(model->router);
}

static bool is_before(const event *a, const event *b)
{
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void push(heap *h, event added)
{
    size_t at = h->count++;

    h->at = cc_reserve(h->at, &h->capacity, h->count, sizeof added);
    for (; at && is_before(&added, &h->at[(at - 1) / 2]); at = (at - 1) / 2)
        h->at[at] = h->at[(at - 1) / 2];
    h->at[at] = added;
}

static event pop(heap *h)
{
    const event first = h->at[0], last = h->at[--h->count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < h->count; at = child) {
        child += child + 1 < h->count && is_before(&h->at[child + 1], &h->at[child]);
        if (!is_before(&h->at[child], &last))
            break;
        h->at[at] = h->at[child];
    }
    h->at[at] = last;
    return first;
}

static void wake(simulation *sim, lane_state *lane, double time)
{
    push(&sim->events, (event){time, ++sim->serial, lane, 0});
}

/* UNKNOWN if another lane will wake it, or none ever will. */
static double ready_at(lane_state *lane, double now)
{
    const run *r = lane->run;
    const uint32_t awaited = r->graph.nodes[lane->at].awaited;

    if (awaited == CC_NEVER)
        return UNKNOWN;
    if (awaited != CC_NO_STEP && r->steps[awaited].ended < 0) {
        lane->next_waiter = r->steps[awaited].waiters;
        r->steps[awaited].waiters = lane;
        return UNKNOWN;
    }
    now = awaited == CC_NO_STEP ? now : fmax(now, r->steps[awaited].ended);
    if (!cc_step_does(&r->graph.s->steps[lane->at])->receives)
        return now;
    lane->awaits_message = r->steps[lane->at].arrived < 0;
    return lane->awaits_message ? UNKNOWN : fmax(now, r->steps[lane->at].arrived);
}

static void end_step(simulation *sim, lane_state *lane, double now)
{
    step_state *step = &lane->run->steps[lane->at];

    step->ended = now;
    for (lane_state *waiter = step->waiters; waiter; waiter = waiter->next_waiter)
        wake(sim, waiter, now);
    sim->finish = fmax(sim->finish, now);
    sim->steps_left--;
    lane->has_begun = false;
    lane->at++;
}

static void end_send(simulation *sim, lane_state *lane, double now)
{
    const run *r = lane->run;
    const uint32_t receive = r->graph.nodes[lane->at].receiver;
    lane_state *receiver = &r->lanes[r->graph.nodes[receive].lane];

    r->steps[receive].arrived = now + lane->path->latency;
    if (receiver->awaits_message && receiver->at == receive) {
        receiver->awaits_message = false;
        wake(sim, receiver, r->steps[receive].arrived);
    }
    end_step(sim, lane, now);
    wake(sim, lane, now);
}

static void serve_until(budget_state *b, double now)
{
    b->served = b->messages.count ? b->served + (now - b->updated_at) / (double)b->messages.count : 0;
    b->updated_at = now;
}

static double next_passing(const budget_state *b)
{
    return b->updated_at + fmax(0, b->messages.at->time - b->served) * (double)b->messages.count;
}

static void expect_passing(simulation *sim, int budget)
{
    budget_state *b = &sim->budgets[budget];

    b->serial = ++sim->serial;
    b->expected_at = b->messages.count ? next_passing(b) : INFINITY;
    if (b->messages.count)
        push(&sim->events, (event){b->expected_at, b->serial, NULL, budget});
}

/* It may come early, since messages that join slow the others. */
static void look_at_budget(simulation *sim, int budget, double now)
{
    budget_state *b = &sim->budgets[budget];

    serve_until(b, now);
    while (b->messages.count && next_passing(b) <= now * (1 + 1e-12)) {
        lane_state *lane = pop(&b->messages).lane;

        if (!--lane->budgets_left)
            end_send(sim, lane, now);
    }
    expect_passing(sim, budget);
}

/* One with no path or no receiver never ends. */
static void begin_send(simulation *sim, lane_state *lane, double now)
{
    const run *r = lane->run;
    const cc_step *step = &r->graph.s->steps[lane->at];
    const double bytes = step->count * r->placed->bytes / r->graph.s->chunks *
                         (r->placed->matrix ? (double)r->placed->matrix[step->block] * r->graph.s->ranks : 1);

    if (!lane->path || !lane->path->exists || r->graph.nodes[lane->at].receiver == CC_NO_STEP)
        return;
    lane->budgets_left = lane->path->load_count;
    for (const cc_path_load *load = lane->path->loads; load < lane->path->loads + lane->path->load_count;
         load++) {
        budget_state *b = &sim->budgets[load->budget];

        serve_until(b, now);
        push(&b->messages, (event){b->served + bytes * load->seconds, ++sim->serial, lane, 0});
        if (b->messages.count == 1 || next_passing(b) < b->expected_at)
            expect_passing(sim, load->budget);
    }
    if (!lane->budgets_left)
        end_send(sim, lane, now);
}

static void advance(simulation *sim, lane_state *lane, double now)
{
    run *r = lane->run;
    double *free_at = &sim->sender_free_at[lane->device], time = now;

    while (!lane->has_begun && lane->at < lane->end && (time = ready_at(lane, now)) == now) {
        if (r->placed->order)
            r->placed->order[r->started++] = lane->at;
        lane->has_begun = true;
        if (cc_step_does(&r->graph.s->steps[lane->at])->sends)
            time = *free_at = fmax(*free_at, now) + sim->model->message_cost;
        else
            end_step(sim, lane, now);
    }
    if (time > now)
        wake(sim, lane, time);
    else if (lane->has_begun)
        begin_send(sim, lane, now);
}

static void start(simulation *sim, run *r)
{
    const cc_schedule *s = r->placed->s;
    const int *devices = r->placed->devices;
    cc_findings unheard = {.s = s};
    const bool can_run = cc_graph_make(&r->graph, s, &unheard);

    cc_findings_free(&unheard);
    sim->steps_left += s->step_count;
    r->steps = cc_alloc(s->step_count, sizeof *r->steps);
    r->lanes = cc_alloc(s->lane_count, sizeof *r->lanes);
    for (uint32_t i = 0; i < s->step_count; i++)
        r->steps[i] = (step_state){UNKNOWN, UNKNOWN, NULL};
    for (uint32_t i = 0; can_run && i < s->lane_count; i++) {
        const cc_lane *lane = &s->lanes[i];
        const int device = devices ? devices[lane->rank] : lane->rank;

        r->lanes[i] =
            (lane_state){r, .device = device, .at = lane->first_step, .end = lane->first_step + lane->steps};
        if (lane->sends_to >= 0)
            r->lanes[i].path = cc_path_between(sim->model->router, device,
                                               devices ? devices[lane->sends_to] : lane->sends_to);
        wake(sim, &r->lanes[i], 0);
    }
}

double cc_time_schedules(const cc_cost_model *model, const cc_placed_schedule *schedules, int count)
{
    simulation sim = {model, cc_alloc((size_t)model->t->budget_count, sizeof(budget_state)),
                      cc_alloc((size_t)model->t->device_count, sizeof(double)), .finish = 0};
    run *runs = cc_alloc((size_t)count, sizeof *runs);

    for (int i = 0; i < count; i++) {
        runs[i].placed = &schedules[i];
        start(&sim, &runs[i]);
    }
    while (sim.events.count) {
        const event next = pop(&sim.events);

        if (next.lane)
            advance(&sim, next.lane, next.time);
        else if (next.serial == sim.budgets[next.budget].serial)
            look_at_budget(&sim, next.budget, next.time);
    }
    for (int i = 0; i < count; i++) {
        cc_graph_free(&runs[i].graph);
        free(runs[i].steps);
        free(runs[i].lanes);
    }
    free(runs);
    for (int i = 0; i < model->t->budget_count; i++)
        free(sim.budgets[i].messages.at);
    free(sim.events.at);
    free(sim.budgets);
    free(sim.sender_free_at);
    return sim.steps_left ? INFINITY : sim.finish;
}
