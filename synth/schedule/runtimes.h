/* synth/schedule/runtimes.h - what each runtime of MSCCL XML can load. All functions are Local. */
#ifndef CC_SYNTH_SCHEDULE_RUNTIMES_H
#define CC_SYNTH_SCHEDULE_RUNTIMES_H

#include "synth/schedule/findings.h"

typedef enum { CC_ANY_RUNTIME, CC_MSCCL, CC_RCCL, CC_AZURE } cc_runtime;

typedef struct {
    cc_label label;
    int steps, lanes, lanes_per_channel, channels, count, offset, elements; /* the most; 0 for no limit */
    bool omits_underscore; /* it spells the collective "reducescatter" */
} cc_runtime_limits;

extern const cc_table cc_runtimes;

const cc_runtime_limits *cc_limits_of(cc_runtime runtime);

/* NULL, or why the runtime would give wrong results with any file for that collective. It continues a
 * sentence whose subject is the runtime. */
const char *cc_why_runtime_errs(cc_runtime runtime, cc_collective collective, int root);

/* Sets the range of sizes and the protocol of a schedule that is to be exported. With 0 bytes, it only keeps
 * the range to the sizes whose scratch memory a GPU can spare. */
void cc_aim_at_size(cc_schedule *s, uint64_t bytes);

/* Reports what would keep the runtime from loading the schedule, or from running it right. */
void cc_check_limits(const cc_schedule *s, cc_runtime runtime, cc_findings *findings);

/* As f32, or as bytes if they are no whole number of those. */
static inline uint64_t cc_elements_of_block(uint64_t bytes)
{
    return bytes % sizeof(float) ? bytes : bytes / sizeof(float);
}

/* A runtime passes over a file whose chunks do not divide the call's elements. */
cc_status cc_check_chunks_divide(const cc_schedule *s, uint64_t bytes, cc_error *err);

#endif
