/* synth/msccl.h - schedules as MSCCL XML, and what each runtime of that format demands. All are Local. */
#ifndef CC_SYNTH_MSCCL_H
#define CC_SYNTH_MSCCL_H

#include "synth/schedule.h"

typedef enum { CC_ANY_RUNTIME, CC_MSCCL, CC_RCCL, CC_AZURE } cc_runtime;

typedef struct {
    cc_label label;
    int steps, lanes, lanes_per_channel, channels, count, offset, elements; /* the most; 0 for no limit */
} cc_runtime_limits;

extern const cc_table cc_runtimes;

const cc_runtime_limits *cc_limits_of(cc_runtime runtime);

/* Refuses only what is no schedule at all; what its steps refer to is the prover's to check. Whatever the
 * status, the caller ends with cc_schedule_free. */
cc_status cc_msccl_read(const char *path, cc_schedule *schedule, cc_error *err);

/* In the runtime's spelling. */
cc_status cc_msccl_write(const char *path, const cc_schedule *schedule, cc_runtime runtime, cc_error *err);

#endif
