/* harness/backends/adapters/schedule/executor.h - one rank's share of a schedule, on real data. There are two
 * ways to run it. All functions are Local. */
#ifndef CC_HARNESS_BACKENDS_ADAPTERS_SCHEDULE_EXECUTOR_H
#define CC_HARNESS_BACKENDS_ADAPTERS_SCHEDULE_EXECUTOR_H

#include "harness/backends/adapters/schedule/frame.h"
#include "synth/schedule/graph.h"

/* The first member of each executor's own structure. */
typedef struct {
    const cc_graph *graph;
    cc_task *task;
    cc_frame frame;
    size_t inbox_bytes;  /* that it needs of the frame */
    uint64_t steps_done; /* by lanes, in all starts */
    uint64_t jitter;     /* the state of its random choices */
} cc_execution;

typedef struct {
    const char *name;
    cc_execution *(*open)(const cc_graph *graph, cc_task *task); /* the caller then opens the frame */
    void (*start)(cc_execution *execution);
    cc_status (*advance)(cc_execution *execution, bool *complete, cc_error *err);
    void (*close)(cc_execution *execution);
} cc_executor;

/* Lanes run at once and in a random order, over FIFOs as deep as the runtime's. */
extern const cc_executor cc_lane_executor;

/* As synth/schedule/rounds.h lowers it; the graph needs an order. */
extern const cc_executor cc_round_executor;

#endif
