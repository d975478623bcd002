/* synth/time_sources.h - adds to a proof the time that its schedule takes by the cost model. Local. */
#ifndef CC_SYNTH_TIME_SOURCES_H
#define CC_SYNTH_TIME_SOURCES_H

#include "synth/routing/plan_file.h"

/* The members are the options of `prove`, and errors call them by those names. */
typedef struct {
    const cc_topology *topology;         /* or NULL */
    double bytes, latency, message_cost; /* 0 until given */
    const json_t *ranks;                 /* words for the topology's ranks that a schedule runs on; or none */
} cc_timing_config;

/* Both do nothing unless the config asks for a time, and the proof has passed. A plan has its own topology
 * and size, unless the config gives others. */
cc_status cc_add_schedule_time(const cc_timing_config *config, const cc_schedule *schedule, json_t *proof,
                               cc_error *err);
cc_status cc_add_plan_time(const cc_timing_config *config, const cc_synthesis *plan, int part, json_t *proof,
                           cc_error *err);

#endif
