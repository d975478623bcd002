/* synth/cost/fit_runtime.h - routes as a schedule that a runtime of MSCCL XML can load, and will choose.
 * Local. */
#ifndef CC_SYNTH_COST_FIT_RUNTIME_H
#define CC_SYNTH_COST_FIT_RUNTIME_H

#include "synth/cost/cost.h"
#include "synth/routing/solution.h"
#include "synth/schedule/runtimes.h"

typedef struct {
    cc_runtime runtime;
    uint64_t bytes;                   /* of a buffer of f32 that its chunks must divide */
    uint64_t least_bytes, most_bytes; /* its range; 0 for one around that size */
} cc_export_aim;

/* Sets the schedule's range and protocol, and refuses it unless the runtime would then use it. */
cc_status cc_aim_export(cc_schedule *schedule, const cc_export_aim *aim, cc_error *err);

/* The best pipeline of the only collective that fits the aim. Its delay is in the same proportion as in the
 * one that it replaces. Changes how the chunks are shared. On success the caller ends with cc_schedule_free.
 */
cc_status cc_fit_runtime(const cc_cost_model *model, cc_solution *solution, const cc_export_aim *aim,
                         cc_schedule *schedule, cc_pipeline *pipeline, cc_error *err);

#endif
