/* synth/solver/pose.h - the options of `collcheck synth`, and the problem that they pose. Local. */
#ifndef CC_SYNTH_SOLVER_POSE_H
#define CC_SYNTH_SOLVER_POSE_H

#include "synth/routing/plan_file.h"
#include "synth/schedule/runtimes.h"
#include "synth/solver/solve.h"

/* The members are the command's options, and errors call them by those names. */
typedef struct {
    char *topology, *workload, *collective, *root, *nvlink_peers, *matrix, *out, *msccl; /* or NULL */
    json_t *ranks, *degraded, *removed; /* arrays of strings */
    cc_topology_facts facts;
    cc_solver_options solver;
    cc_runtime runtime;
    int layers;
    double bytes, latency, message_cost, time_limit; /* 0 until given */
    double sizes[2];                                 /* the ends of a range, or 0 */
    double started;                                  /* as cc_now counts */
    bool same_order;
} cc_synth_config;

/* The caller ends with cc_synth_config_free, which also frees the strings. */
cc_synth_config cc_new_synth_config(void);
void cc_synth_config_free(cc_synth_config *config);

/* The config's topology with its changes, finished. Whatever the status, the caller ends with
 * cc_topology_free. */
cc_status cc_load_topology(const cc_synth_config *config, cc_topology *t, cc_error *err);

/* Sets the topology and the problem of a plan that is {0}. Whatever the status, the caller ends with
 * cc_synthesis_free. */
cc_status cc_pose_problem(const cc_synth_config *config, cc_synthesis *plan, cc_error *err);

#endif
