/* synth/cost/fit_runtime.h - routes as a schedule that a runtime of MSCCL XML can load, and will choose.
 * Local. */
#ifndef CC_SYNTH_COST_FIT_RUNTIME_H
#define CC_SYNTH_COST_FIT_RUNTIME_H

#include "synth/cost/cost.h"
#include "synth/routing/solution.h"
#include "synth/schedule/runtimes.h"

/* The best pipeline of the only collective that fits the runtime. Its chunks divide a buffer of f32 with so
 * many `bytes`, which its range of sizes has. Changes how the chunks are shared. On success the caller ends
 * with cc_schedule_free. */
cc_status cc_fit_runtime(const cc_cost_model *model, cc_solution *solution, cc_runtime runtime,
                         uint64_t bytes, cc_schedule *schedule, cc_pipeline *pipeline, cc_error *err);

#endif
